(* What the 30 operators compute (§4, §5): one output element, and its named intermediates. *)
From Wai Require Export Basics.

Record tensor := { channels : Z; size_of : size; data : list1 Z }.

Definition get (t : tensor) (c y x : Z) : Z :=
  pick ((c * height (size_of t) + y) * width (size_of t) + x) (data t).

Definition has_position (t : tensor) (y x : Z) : bool :=
  (0 <=? y) && (y <? height (size_of t)) && (0 <=? x) && (x <? width (size_of t)).

Definition plane (t : tensor) (c : Z) : list1 Z :=
  let w := width (size_of t) in map1 (fun i => get t c (i / w) (i mod w)) (below (area (size_of t))).

(* An intermediate is one value, or a sum. A sum takes the total of any part of its terms, so it
   covers every order and grouping of the additions. A bias is one of the terms. *)
Inductive quantity := Value (v : Z) | Sum (terms : list Z).

Definition takes (q : quantity) (v : Z) : Prop :=
  match q with
  | Value own => v = own
  | Sum terms => exists part rest, Permutation terms (part ++ rest) /\ v = sum part
  end.

Record computed := { value : Z; seen : list (string * quantity) }.

Definition just (v : Z) : computed := {| value := v; seen := [] |}.
Definition noting (intermediates : list (string * quantity)) (e : computed) : computed :=
  {| value := value e; seen := intermediates ++ seen e |}.
Definition values {K} (key : K) (vs : list Z) := map (fun v => (key, Value v)) vs.

Definition rq (r : requant) (v : Z) : computed :=
  let t := v + pre r in
  let p := t * multiplier r in
  let q := rounded p (shift r) (mode r) in
  noting [("rq.t", Value t); ("rq.p", Value p);
          ("rq.p", Value (p + rounding_constant (shift r) (mode r)));
          ("rq.q", Value q); ("rq.y", Value (q + post r))]
    (just (q + post r)).

Definition rq_of_sum (term acc : string) (terms : list Z) (r : requant) : computed :=
  noting (values term terms) (noting [(acc, Sum (pre r :: terms))] (rq r (sum terms))).

Definition rsqrt (v : Z) : Z := if v =? 0 then 0 else 2 ^ 32 / Z.sqrt v.

(* For x <= 0. *)
Definition exp (x : Z) : computed :=
  let n := - x / 45426 in
  let t := x + 45426 * n + 88670 in
  let c := 23495 * (t * t >> 16) in
  noting [("exp.negx", Value (- x)); ("exp.nl", Value (45426 * n)); ("exp.t2", Value (t * t));
          ("exp.c", Value c)]
    (just (if 63 <=? n then 0 else ((c >> 16) + 22544) / 2 ^ n)).

Definition operand_value (scalars : list Z) (o : operand) : Z :=
  match o with Constant v => v | Scalar number => nth number scalars 0 end.

(* The input that holds channel c of their concatenation, and its own number for that channel. *)
Fixpoint holder (c : Z) (t : tensor) (later : list tensor) : tensor * Z :=
  match later with
  | next :: rest => if c <? channels t then (t, c) else holder (c - channels t) next rest
  | [] => (t, c)
  end.

Section Element.
  (* The first two inputs, and the place of the output element. *)
  Variables (a b : tensor) (c y x : Z).

  (* Sums *)

  (* The taps of a group's channels count from the first channel of the whole input. *)
  Definition conv (rows columns : axis) (kernels : list1 kernel) : computed :=
    let k := pick c kernels in
    let row t := y * stride rows + tap_row t - padding rows in
    let column t := x * stride columns + tap_column t - padding columns in
    rq_of_sum "conv.term" "conv.acc"
      (map (fun t => weight t * get a (tap_channel t) (row t) (column t))
         (filter (fun t => has_position a (row t) (column t)) (items (taps k))))
      (kernel_requant k).

  Definition conv_transpose (rows columns : axis) (kernels : list1 kernel) : computed :=
    let k := pick c kernels in
    let down t := y + padding rows - tap_row t in
    let across t := x + padding columns - tap_column t in
    let row t := down t / stride rows in
    let column t := across t / stride columns in
    let reaches t := (down t mod stride rows =? 0) && (across t mod stride columns =? 0) in
    rq_of_sum "convT.term" "convT.acc"
      (map (fun t => weight t * get a (tap_channel t) (row t) (column t))
         (filter (fun t => reaches t && has_position a (row t) (column t)) (items (taps k))))
      (kernel_requant k).

  (* `group` is the number of channels in each group. *)
  Definition gram (group : positive) (s : N) (r : rounding) : computed :=
    let w := width (size_of a) in
    let partner := c / group * group + x in
    rq_of_sum "gram.term" "gram.acc"
      (map (fun i => get a c (i / w) (i mod w) * get b partner (i / w) (i mod w))
         (items (below (area (size_of a)))))
      (plain_requant 1 s r).

  Definition apply (group : positive) (s : N) (r : rounding) : computed :=
    rq_of_sum "apply.term" "apply.acc"
      (map (fun j => get a c 0 j * get b (c / group * group + j) y x) (items (below group)))
      (plain_requant 1 s r).

  (* Element by element *)

  Let own := get a c y x.

  Definition rescale (block : list1 requant) : computed := rq (pick c block) own.

  Definition chscale (row : Z) (table : list1 (list1 Z)) (s : N) (r : rounding) : computed :=
    rq (plain_requant (pick c (pick row table)) s r) own.

  Definition mul (multipliers_and_shifts : list1 (Z * N)) (r : rounding) : computed :=
    let (m, s) := pick c multipliers_and_shifts in
    let p := own * get b (if channels b =? 1 then 0 else c) y x in
    noting [("mul.p", Value p)] (rq (plain_requant m s r) p).

  Definition lut16 (table : Z -> Z) : computed := just (table (own + 32768)).
  Definition add : computed := just (own + get b c y x).
  Definition chunk_add : computed := just (own + get a (c + channels a / 2) y x).
  Definition clamp (l h : Z) : computed := just (clamped l h own).
  Definition relu : computed := just (Z.max own 0).
  Definition abs : computed := just (Z.abs own).

  Definition leaky (slope : Z) (f : N) : computed :=
    if 0 <=? own then just own else noting [("leaky.p", Value (own * slope))] (just (own * slope >> f)).

  Definition fill (scalars : list Z) (o : operand) : computed := just (operand_value scalars o).

  (* Moving elements *)

  Definition concat (inputs : list1 tensor) : computed :=
    let (t, channel) := holder c (first inputs) (others inputs) in just (get t channel y x).

  Definition split (start : Z) : computed := just (get a (start + c) y x).

  Definition pixel_shuffle (r : Z) : computed :=
    just (get a (c * r * r + y mod r * r + x mod r) (y / r) (x / r)).

  Definition pixel_unshuffle (r : Z) : computed :=
    just (get a (c / (r * r)) (y * r + (c / r) mod r) (x * r + c mod r)).

  Definition pad_rep : computed :=
    just (get a c (Z.min y (height (size_of a) - 1)) (Z.min x (width (size_of a) - 1))).

  Definition crop (top left : Z) : computed := just (get a c (top + y) (left + x)).
  Definition crop_to : computed := just own.

  (* One of the four outputs. `corner` is its entry in the node's order. *)
  Definition subpos_split (corner : Z) : computed :=
    just (get a c (2 * y + corner / 2) (2 * x + corner mod 2)).

  Definition subpos_merge (inputs : list1 tensor) (order : list Z) : computed :=
    let corner := 2 * (y mod 2) + x mod 2 in
    let k := match find (fun entry => snd entry =? corner) (numbered order) with
             | Some (k, _) => k
             | None => 0
             end in
    just (get (pick k inputs) c (y / 2) (x / 2)).

  (* Norms *)

  Definition igdn (gf frac : N) (parameters : list1 igdn_channel) : computed :=
    let p := pick c parameters in
    let each (f : Z * Z -> Z) := map f (numbered (gammas p)) in
    let x2 entry := get a (fst entry) y x * get a (fst entry) y x in
    let gx2 entry := snd entry * x2 entry in
    let terms := each (fun entry => gx2 entry >> gf) in
    let r := Z.sqrt (Z.max 0 (igdn_beta p + sum terms)) in
    noting (values "igdn.x2" (each x2))
      (noting (values "igdn.gx2" (each gx2))
         (noting (values "igdn.term" terms)
            (noting [("igdn.N", Sum (igdn_beta p :: terms)); ("igdn.r", Value r);
                     ("igdn.xr", Value (own * r))]
               (just (own * r >> frac))))).

  (* `xs` are the channels at one position, and `v` is one of them. *)
  Definition normalised (eps : positive) (xs : list1 Z) (v : Z) : computed :=
    let C := count xs in
    let S := sum (items xs) in
    let M := S + Z.sgn S * (C / 2) in
    let d u := u - Z.quot M C in
    let squares := map (fun u => d u * d u) (items xs) in
    let variance := sum squares / C + eps in
    let k := rsqrt variance in
    noting [("ln.S", Sum (items xs)); ("ln.m", Value M); ("ln.d", Value (d v));
            ("ln.T", Sum squares); ("ln.v", Value variance); ("rsq.num", Value (2 ^ 32));
            ("ln.k", Value k); ("ln.dk", Value (d v * k)); ("ln.n", Value (d v * k >> 16))]
      (just (d v * k >> 16)).

  Definition layernorm_c (eps : positive) (parameters : list1 layernorm_channel) : computed :=
    let xs := map1 (fun j => get a j y x) (below (count parameters)) in
    let n := normalised eps xs (pick c xs) in
    let p := pick c parameters in
    let ng := value n * gamma p in
    noting (seen n) (noting [("ln.ng", Value ng)] (just ((ng >> 16) + beta p))).

  Definition l2norm (eps : positive) : computed :=
    let xs := plane a c in
    let squares := map (fun u => u * u) (items xs) in
    let k := rsqrt (sum squares + eps) in
    let vk := pick (y * width (size_of a) + x) xs * k in
    noting [("l2.T", Sum (Z.pos eps :: squares)); ("rsq.num", Value (2 ^ 32)); ("l2.k", Value k);
            ("l2.vk", Value vk)]
      (just (vk >> 16)).

  (* Exponentials *)

  Definition softmax : computed :=
    let row := map1 (get a c y) (below (width (size_of a))) in
    let maximum := fold_right Z.max (first row) (others row) in
    let terms := map (fun u => value (exp (u - maximum))) (items row) in
    let diff := pick x row - maximum in
    let num := value (exp diff) * 2 ^ 16 + sum terms / 2 in
    noting (seen (exp diff))
      (noting [("sm.diff", Value diff); ("sm.sum", Sum terms); ("sm.num", Value num)]
         (just (num / sum terms))).

  Definition sigmoid : computed :=
    let e := exp (- Z.abs own) in
    let num := if 0 <=? own then 2 ^ 32 else value e * 2 ^ 16 in
    noting (seen e) (noting [("sig.num", Value num)] (just (num / (2 ^ 16 + value e)))).

  Definition elu (alpha : Z) : computed :=
    if 0 <? own then just own else
    let p := alpha * (value (exp own) - 2 ^ 16) in
    noting (seen (exp own)) (noting [("elu.p", Value p)] (just (p >> 16))).
End Element.

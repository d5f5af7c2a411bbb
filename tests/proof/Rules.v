(* The rules of the bounds pass (§8.2, §8.3), in unbounded integers. A node is `saturated` when
   §8.1's saturation changes any result, so a node that is not has exactly these intervals. *)
From Wai Require Export Basics.

(* Building blocks (§8.2) *)

Definition point (v : Z) := between v v.
Definition symmetric (reach : Z) := between (- reach) reach.
Definition at_ends (f : Z -> Z) (X : interval) := between (f (lo X)) (f (hi X)).
Definition hull (X Y : interval) := between (Z.min (lo X) (lo Y)) (Z.max (hi X) (hi Y)).
Definition plus (X Y : interval) := between (lo X + lo Y) (hi X + hi Y).
Definition scaled (w : Z) (X : interval) := hull (point (w * lo X)) (point (w * hi X)).
Definition product (X Y : interval) := hull (scaled (lo X) Y) (scaled (hi X) Y).
Definition shifted (X : interval) (s : N) := at_ends (fun v => v >> s) X.
Definition hull_of (l : list1 interval) := fold_right hull (first l) (others l).
Definition total : list interval -> interval := fold_right plus (point 0).

Definition absolute (X : interval) :=
  if 0 <=? lo X then X
  else if hi X <=? 0 then between (- hi X) (- lo X)
  else between 0 (Z.max (- lo X) (hi X)).

Definition with_zero (X : interval) := between (Z.min 0 (lo X)) (Z.max 0 (hi X)).

(* The specification's A(terms, b). *)
Definition partial_sums (terms : list interval) (bias : Z) :=
  total (map with_zero (point bias :: terms)).

(* The partial sums of `length` terms of one interval. *)
Definition repeated (length : Z) (term : interval) := at_ends (Z.mul length) (with_zero term).

(* A key may be recorded several times. The certificate has their hull: see `stated` in Graph.v. *)
Record bounded := { result : interval; records : list (string * interval) }.

Definition only (X : interval) : bounded := {| result := X; records := [] |}.
Definition recording (intermediates : list (string * interval)) (b : bounded) : bounded :=
  {| result := result b; records := intermediates ++ records b |}.
Definition intervals (key : string) (Xs : list interval) := map (pair key) Xs.

Definition over {A} (l : list1 A) (rule : A -> bounded) : bounded :=
  let each := map1 rule l in
  {| result := hull_of (map1 result each); records := flat_map records (items each) |}.

(* T holds the pre bias already. *)
Definition RQ (T : interval) (r : requant) : bounded :=
  let P := scaled (multiplier r) T in
  let Q := at_ends (fun p => rounded p (shift r) (mode r)) P in
  let Y := plus Q (point (post r)) in
  recording [("rq.t", T); ("rq.p", between (lo P) (hi P + rounding_constant (shift r) (mode r)));
             ("rq.q", Q); ("rq.y", Y)]
    (only Y).

Definition EXP (U : interval) : list (string * interval) :=
  [("exp.negx", U); ("exp.nl", at_ends (fun u => 45426 * (u / 45426)) U);
   ("exp.t2", between (43245 * 43245) (88670 * 88670));
   ("exp.c", between 0 (23495 * (88670 * 88670 >> 16)))].

Definition operand_range (ranges : list interval) (o : operand) : interval :=
  match o with Constant v => point v | Scalar number => nth number ranges (point 0) end.

(* Rules (§8.3) *)

Section Rule.
  (* The intervals of the first two inputs, and the planned size of the first. *)
  Variables (X Y : interval) (planned : size).

  Let l := lo X.
  Let h := hi X.

  Definition tap_terms (ts : list tap) := map (fun t => scaled (weight t) X) ts.

  Definition kernel_rule (term acc : string) (k : kernel) (sums : interval) : bounded :=
    recording (intervals term (tap_terms (items (taps k))))
      (recording [(acc, sums)] (RQ sums (kernel_requant k))).

  Definition conv_rule (kernels : list1 kernel) : bounded :=
    over kernels (fun k =>
      kernel_rule "conv.term" "conv.acc" k
        (partial_sums (tap_terms (items (taps k))) (pre (kernel_requant k)))).

  Definition same_class (rows columns : axis) (t u : tap) : bool :=
    (tap_row t mod stride rows =? tap_row u mod stride rows) &&
    (tap_column t mod stride columns =? tap_column u mod stride columns).

  Definition conv_transpose_rule (rows columns : axis) (kernels : list1 kernel) : bounded :=
    over kernels (fun k =>
      let class_of t := filter (same_class rows columns t) (items (taps k)) in
      kernel_rule "convT.term" "convT.acc" k
        (hull_of (map1 (fun t => partial_sums (tap_terms (class_of t)) (pre (kernel_requant k)))
                    (taps k)))).

  Definition products_rule (term acc : string) (length : Z) (s : N) (r : rounding) : bounded :=
    let sums := repeated length (product X Y) in
    recording [(term, product X Y)] (recording [(acc, sums)] (RQ sums (plain_requant 1 s r))).

  Definition gram_rule := products_rule "gram.term" "gram.acc" (area planned).
  Definition apply_rule (group : positive) := products_rule "apply.term" "apply.acc" group.

  Definition rescale_rule (block : list1 requant) : bounded :=
    over block (fun r => RQ (plus X (point (pre r))) r).

  Definition chscale_rule (rows : interval) (table : list1 (list1 Z)) (s : N) (r : rounding) :=
    over (from_to (lo rows) (hi rows)) (fun row =>
      over (pick row table) (fun m => RQ X (plain_requant m s r))).

  Definition mul_rule (multipliers_and_shifts : list1 (Z * N)) (r : rounding) : bounded :=
    recording [("mul.p", product X Y)]
      (over multipliers_and_shifts (fun '(m, s) => RQ (product X Y) (plain_requant m s r))).

  Definition lut16_refuses : bool := negb ((-32767 <=? l) && (h <=? 32767)).
  Definition lut16_rule (table : Z -> Z) : bounded :=
    over (from_to l h) (fun v => only (point (table (v + 32768)))).

  Definition add_rule := only (plus X Y).
  Definition chunk_add_rule := only (between (2 * l) (2 * h)).
  Definition clamp_rule (least greatest : Z) := only (at_ends (clamped least greatest) X).
  Definition relu_rule := only (between (Z.max l 0) (Z.max h 0)).
  Definition abs_rule := only (absolute X).

  Definition leaky_rule (slope : Z) (f : N) : bounded :=
    let P := if l <? 0 then scaled slope (between l (Z.min h (-1))) else point 0 in
    let kept := between (Z.max l 0) h in
    recording [("leaky.p", P)]
      (only (if l <? 0 then if 0 <=? h then hull (shifted P f) kept else shifted P f else kept)).

  Definition fill_rule (ranges : list interval) (o : operand) := only (operand_range ranges o).

  (* concat and subpos_merge *)
  Definition joining_rule (inputs : list1 interval) := only (hull_of inputs).
  (* split, pixel_shuffle, pixel_unshuffle, pad_rep, crop, crop_to and subpos_split *)
  Definition moving_rule := only X.

  Definition squared : interval :=
    if (l <=? 0) && (0 <=? h) then between 0 (Z.max (l * l) (h * h))
    else hull (point (l * l)) (point (h * h)).

  Definition igdn_rule (gf frac : N) (parameters : list1 igdn_channel) : bounded :=
    recording [("igdn.x2", squared)]
      (over parameters (fun p =>
         let each (f : Z * Z -> interval) := map f (numbered (gammas p)) in
         let gx2 entry := scaled (snd entry) squared in
         let terms := each (fun entry => shifted (gx2 entry) gf) in
         let R := at_ends (fun v => Z.sqrt (Z.max 0 v)) (plus (point (igdn_beta p)) (total terms)) in
         recording (intervals "igdn.gx2" (each gx2))
           (recording (intervals "igdn.term" terms)
              (recording [("igdn.N", partial_sums terms (igdn_beta p)); ("igdn.r", R);
                          ("igdn.xr", product X R)]
                 (only (shifted (product X R) frac)))))).

  Definition normalised_rule (eps : positive) (C : Z) : bounded :=
    let d := h - l in
    let r0 := Z.sqrt eps in
    let k := 2 ^ 32 / r0 in
    let c := Z.sqrt_up C in
    let D := Z.min (d * k) ((c * 2 ^ 32 * (r0 + 1) + r0 - 1) / r0) in
    let N := Z.min ((d * k >> 16) + 1) (c * 2 ^ 16 * (r0 + 1) / r0 + 1) in
    recording [("ln.S", repeated C X); ("ln.m", between (C * l - C / 2) (C * h + C / 2));
               ("ln.d", between (l - h) d); ("ln.T", between 0 (C * (d * d)));
               ("ln.v", between eps (d * d + eps)); ("rsq.num", point (2 ^ 32));
               ("ln.k", between 0 k); ("ln.dk", symmetric D); ("ln.n", symmetric N)]
      (only (symmetric N)).

  Definition layernorm_c_rule (eps : positive) (parameters : list1 layernorm_channel) : bounded :=
    let n := normalised_rule eps (count parameters) in
    recording (records n)
      (over parameters (fun p =>
         let NG := scaled (gamma p) (result n) in
         recording [("ln.ng", NG)] (only (plus (shifted NG 16) (point (beta p)))))).

  Definition l2norm_rule (eps : positive) : bounded :=
    let most := Z.max (Z.abs l) (Z.abs h) in
    recording [("l2.T", between 0 (area planned * (most * most) + eps));
               ("rsq.num", point (2 ^ 32)); ("l2.k", between 0 (2 ^ 32 / Z.sqrt eps));
               ("l2.vk", symmetric (2 ^ 32))]
      (only (symmetric (2 ^ 16))).

  Definition softmax_rule : bounded :=
    let most := width planned * 65553 in
    recording (EXP (between 0 (h - l)))
      (recording [("sm.diff", between (l - h) 0); ("sm.sum", between 0 most);
                  ("sm.num", between 0 (65553 * 2 ^ 16 + most / 2))]
         (only (between 0 (2 ^ 16)))).

  Definition sigmoid_rule : bounded :=
    recording (EXP (absolute X))
      (recording [("sig.num", between 0 (65553 * 2 ^ 16))] (only (between 0 (2 ^ 16)))).

  Definition elu_rule (alpha : Z) : bounded :=
    let P := scaled alpha (between (- 2 ^ 16) 17) in
    let kept := between (Z.max l 1) h in
    recording (EXP (between (Z.max 0 (- h)) (Z.max 0 (- l))))
      (recording [("elu.p", P)]
         (only (if 0 <? h then if l <=? 0 then hull kept (shifted P 16) else kept
                else shifted P 16))).
End Rule.

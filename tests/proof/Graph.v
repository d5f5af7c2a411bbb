(* A whole graph: `decode` runs it (§4), and `certify` bounds it (§8). *)
From Wai Require Export Rules Operators.

Inductive operator :=
| Conv (rows columns : axis) (kernels : list1 kernel)
| ConvTranspose (rows columns : axis) (kernels : list1 kernel)
| Gram (group : positive) (s : N) (r : rounding)
| Apply (group : positive) (s : N) (r : rounding)
| Rescale (block : list1 requant)
| Chscale (scalar : nat) (table : list1 (list1 Z)) (s : N) (r : rounding)
| Mul (multipliers_and_shifts : list1 (Z * N)) (r : rounding)
| Lut16 (table : Z -> Z)
| Add
| ChunkAdd
| Clamp (l h : Z)
| Relu
| Abs
| Leaky (slope : Z) (f : N)
| Fill (o : operand)
| Concat
| Split (start : Z)
| PixelShuffle (r : positive)
| PixelUnshuffle (r : positive)
| PadRep (m : positive)
| Crop (top left rows columns : operand)
| CropTo
| SubposSplit (corner : Z)
| SubposMerge (order : list Z)
| Igdn (gf frac : N) (parameters : list1 igdn_channel)
| LayernormC (eps : positive) (parameters : list1 layernorm_channel)
| L2norm (eps : positive)
| Softmax
| Sigmoid
| Elu (alpha : Z).

Inductive policy := Derived | Saturate (range : interval) | Check (range : interval).

(* A graph has a step for each tensor, so a subpos_split is four steps of one node. A state input is
   an input like any other, since the theorem is about all inputs. *)
Inductive source :=
| Input (position : nat) (largest : size)
| Node (index : Z) (op : operator) (inputs : list1 Z).

Record step := { tensor_id : Z; step_channels : Z; step_policy : policy; source_of : source }.
Record graph := { scalar_ranges : list interval; steps : list step }.

(* What a certificate has an interval for. A node's result is its output before the policy. *)
Inductive place := Tensor (id : Z) | Result (id : Z) | Intermediate (node : Z) (key : string).

Definition of_node {A} (index : Z) (entries : list (string * A)) : list (place * A) :=
  map (fun entry => (Intermediate index (fst entry), snd entry)) entries.

Definition set {A} (table : Z -> A) (id : Z) (entry : A) : Z -> A :=
  fun other => if other =? id then entry else table other.

(* Sizes. `cropped` gives one side of a crop from its start, its length and its input's side. *)

Definition size_after (op : operator) (cropped : operand -> operand -> Z -> Z) (a b : size) : size :=
  let sides f g := {| height := f (height a); width := g (width a) |} in
  let conv ax side := (side + 2 * padding ax - extent ax) / stride ax + 1 in
  let transposed ax side := (side - 1) * stride ax + extent ax + output_padding ax - 2 * padding ax in
  let both f := sides f f in
  match op with
  | Conv rows columns _ => sides (conv rows) (conv columns)
  | ConvTranspose rows columns _ => sides (transposed rows) (transposed columns)
  | Gram group _ _ => {| height := 1; width := group |}
  | Apply _ _ _ | CropTo => b
  | PixelShuffle r => both (fun side => side * r)
  | PixelUnshuffle r => both (fun side => side / r)
  | PadRep m => both (fun side => (side + m - 1) / m * m)
  | Crop top left_ rows columns => sides (cropped top rows) (cropped left_ columns)
  | SubposSplit _ => both (fun side => side / 2)
  | SubposMerge _ => both (fun side => side * 2)
  | _ => a
  end.

(* Running. `decode` refuses only what the bounds rely on: a scalar out of range, an input past its
   largest size, a crop that leaves its input, an empty tensor, and a check. It runs whatever the
   standard runs, and more. *)

Definition element (op : operator) (inputs : list1 tensor) (scalars : list Z) (c y x : Z) :=
  let a := pick 0 inputs in
  let b := pick 1 inputs in
  match op with
  | Conv rows columns kernels => conv a c y x rows columns kernels
  | ConvTranspose rows columns kernels => conv_transpose a c y x rows columns kernels
  | Gram group s r => gram a b c x group s r
  | Apply group s r => apply a b c y x group s r
  | Rescale block => rescale a c y x block
  | Chscale scalar table s r => chscale a c y x (operand_value scalars (Scalar scalar)) table s r
  | Mul parameters r => mul a b c y x parameters r
  | Lut16 table => lut16 a c y x table
  | Add => add a b c y x
  | ChunkAdd => chunk_add a c y x
  | Clamp l h => clamp a c y x l h
  | Relu => relu a c y x
  | Abs => abs a c y x
  | Leaky slope f => leaky a c y x slope f
  | Fill o => fill scalars o
  | Concat => concat c y x inputs
  | Split start => split a c y x start
  | PixelShuffle r => pixel_shuffle a c y x r
  | PixelUnshuffle r => pixel_unshuffle a c y x r
  | PadRep _ => pad_rep a c y x
  | Crop top left_ _ _ => crop a c y x (operand_value scalars top) (operand_value scalars left_)
  | CropTo => crop_to a c y x
  | SubposSplit corner => subpos_split a c y x corner
  | SubposMerge order => subpos_merge c y x inputs order
  | Igdn gf frac parameters => igdn a c y x gf frac parameters
  | LayernormC eps parameters => layernorm_c a c y x eps parameters
  | L2norm eps => l2norm a c y x eps
  | Softmax => softmax a c y x
  | Sigmoid => sigmoid a c y x
  | Elu alpha => elu a c y x alpha
  end.

(* 0, and so an empty tensor, if the crop leaves its input. *)
Definition real_crop (scalars : list Z) (start length : operand) (side : Z) : Z :=
  let (start, length) := (operand_value scalars start, operand_value scalars length) in
  if (0 <=? start) && (start + length <=? side) then length else 0.

Definition is_filled (s : size) : bool := (1 <=? height s) && (1 <=? width s).
Definition is_at_most (s largest : size) := (height s <=? height largest) && (width s <=? width largest).

Definition trace := list (place * quantity).

(* A step's tensor before its policy, and what is computed on the way. *)
Definition produce (s : step) (given : list tensor) (scalars : list Z) (tensors : Z -> tensor)
  : option (tensor * trace) :=
  match source_of s with
  | Input position largest =>
      match nth_error given position with
      | Some t => if is_filled (size_of t) && is_at_most (size_of t) largest then Some (t, []) else None
      | None => None
      end
  | Node index op ids =>
      let inputs := map1 tensors ids in
      let out := size_after op (real_crop scalars) (size_of (pick 0 inputs)) (size_of (pick 1 inputs)) in
      if is_filled out then
        let at_index i := element op inputs scalars (i / area out) (i / width out mod height out)
                            (i mod width out) in
        let all := map1 at_index (below (step_channels s * area out)) in
        Some ({| channels := step_channels s; size_of := out; data := map1 value all |},
              values (Result (tensor_id s)) (items (map1 value all))
                ++ of_node index (flat_map seen (items all)))
      else None
  end.

Definition apply_policy (p : policy) (t : tensor) : option tensor :=
  match p with
  | Derived => Some t
  | Saturate range => Some {| channels := channels t; size_of := size_of t;
                              data := map1 (clamped (lo range) (hi range)) (data t) |}
  | Check range => if forallb (fun v => is_inside v range) (items (data t)) then Some t else None
  end.

(* All that is computed until the end or a refusal and, at the end, every tensor. *)
Fixpoint run (todo : list step) (given : list tensor) (scalars : list Z) (tensors : Z -> tensor)
  : trace * option (Z -> tensor) :=
  match todo with
  | [] => ([], Some tensors)
  | s :: rest =>
      match produce s given scalars tensors with
      | None => ([], None)
      | Some (raw, computed) =>
          match apply_policy (step_policy s) raw with
          | None => (computed, None)
          | Some t =>
              let (later, final) := run rest given scalars (set tensors (tensor_id s) t) in
              (computed ++ values (Tensor (tensor_id s)) (items (data t)) ++ later, final)
          end
      end
  end.

Fixpoint are_in_range (scalars : list Z) (ranges : list interval) : bool :=
  match scalars, ranges with
  | [], [] => true
  | v :: vs, range :: rest => is_inside v range && are_in_range vs rest
  | _, _ => false
  end.

Definition one_by_one := {| height := 1; width := 1 |}.

Definition decode (g : graph) (inputs : list tensor) (scalars : list Z) :=
  if are_in_range scalars (scalar_ranges g)
  then run (steps g) inputs scalars (fun _ => {| channels := 1; size_of := one_by_one; data := List1 0 [] |})
  else ([], None).

Definition occurs (g : graph) (inputs : list tensor) (scalars : list Z) (at_ : place) (v : Z) :=
  exists q, In (at_, q) (fst (decode g inputs scalars)) /\ takes q v.

(* Bounding *)

Record fact := { interval_of : interval; planned_size : size }.

Definition rule (op : operator) (inputs : list1 fact) (ranges : list interval) : bounded :=
  let X := interval_of (pick 0 inputs) in
  let Y := interval_of (pick 1 inputs) in
  let planned := planned_size (pick 0 inputs) in
  match op with
  | Conv _ _ kernels => conv_rule X kernels
  | ConvTranspose rows columns kernels => conv_transpose_rule X rows columns kernels
  | Gram _ s r => gram_rule X Y planned s r
  | Apply group s r => apply_rule X Y group s r
  | Rescale block => rescale_rule X block
  | Chscale scalar table s r => chscale_rule X (operand_range ranges (Scalar scalar)) table s r
  | Mul parameters r => mul_rule X Y parameters r
  | Lut16 table => lut16_rule X table
  | Add => add_rule X Y
  | ChunkAdd => chunk_add_rule X
  | Clamp l h => clamp_rule X l h
  | Relu => relu_rule X
  | Abs => abs_rule X
  | Leaky slope f => leaky_rule X slope f
  | Fill o => fill_rule ranges o
  | Concat | SubposMerge _ => joining_rule (map1 interval_of inputs)
  | Split _ | PixelShuffle _ | PixelUnshuffle _ | PadRep _ | Crop _ _ _ _ | CropTo
  | SubposSplit _ => moving_rule X
  | Igdn gf frac parameters => igdn_rule X gf frac parameters
  | LayernormC eps parameters => layernorm_c_rule X eps parameters
  | L2norm eps => l2norm_rule X planned eps
  | Softmax => softmax_rule X planned
  | Sigmoid => sigmoid_rule X
  | Elu alpha => elu_rule X alpha
  end.

Definition planned_crop (ranges : list interval) (start length : operand) (side : Z) : Z :=
  match length with
  | Constant v => v
  | Scalar _ => Z.min (hi (operand_range ranges length))
                  (side - match start with Constant v => v | Scalar _ => 0 end)
  end.

Definition unless_empty (X : interval) := if lo X <=? hi X then Some X else None.

(* Tensor policies (§8.4). None refuses the graph. *)

Definition input_interval (p : policy) : option interval :=
  match p with Derived => None | Saturate range | Check range => unless_empty range end.

Definition output_interval (p : policy) (R : interval) : option interval :=
  match p with
  | Derived => Some R
  | Saturate range => Some (at_ends (clamped (lo range) (hi range)) R)
  | Check range => unless_empty (between (Z.max (lo R) (lo range)) (Z.min (hi R) (hi range)))
  end.

Definition certificate := list (place * interval).

Definition bound_step (s : step) (ranges : list interval) (facts : Z -> fact)
  : option (fact * certificate) :=
  match source_of s with
  | Input _ largest =>
      option_map (fun X => (Build_fact X largest, [])) (input_interval (step_policy s))
  | Node index op ids =>
      let inputs := map1 facts ids in
      if match op with Lut16 _ => lut16_refuses (interval_of (pick 0 inputs)) | _ => false end
      then None else
      let b := rule op inputs ranges in
      let out := size_after op (planned_crop ranges) (planned_size (pick 0 inputs))
                   (planned_size (pick 1 inputs)) in
      option_map (fun X => (Build_fact X out,
                            (Result (tensor_id s), result b) :: of_node index (records b)))
        (output_interval (step_policy s) (result b))
  end.

Fixpoint bound_steps (todo : list step) (ranges : list interval) (facts : Z -> fact)
  : option certificate :=
  match todo with
  | [] => Some []
  | s :: rest =>
      match bound_step s ranges facts with
      | None => None
      | Some (f, own) =>
          option_map (fun later => own ++ (Tensor (tensor_id s), interval_of f) :: later)
            (bound_steps rest ranges (set facts (tensor_id s) f))
      end
  end.

Definition certify (g : graph) : option certificate :=
  bound_steps (steps g) (scalar_ranges g) (fun _ => Build_fact (point 0) one_by_one).

Definition is_same_place (p q : place) : bool :=
  match p, q with
  | Tensor i, Tensor j | Result i, Result j => i =? j
  | Intermediate i key, Intermediate j other => (i =? j) && String.eqb key other
  | _, _ => false
  end.

(* The hull of all that is recorded for the place. *)
Definition stated (c : certificate) (at_ : place) : option interval :=
  match map snd (filter (fun entry => is_same_place (fst entry) at_) c) with
  | [] => None
  | X :: more => Some (hull_of (List1 X more))
  end.

(* The arithmetic and the lists that the semantics and the rules both use.

   A sceptic reads four files, which hold all the definitions and no proof: this one, Operators.v,
   Rules.v and Graph.v. The main theorem is at the end of GraphSound.v, and Coq checks the rest.

   Z is the unbounded integers, N those from 0 and positive those from 1. `/` rounds down. *)
From Coq Require Export String ZArith List Bool Permutation.
Export ListNotations.
#[global] Open Scope string_scope.
#[global] Open Scope list_scope.
#[global] Open Scope Z_scope.

Coercion Z.pos : positive >-> Z.
Coercion Z.of_N : N >-> Z.

(* Lists that are never empty *)

Record list1 (A : Type) := List1 { first : A; others : list A }.
Arguments List1 {A}.
Arguments first {A}.
Arguments others {A}.

Definition items {A} (l : list1 A) : list A := first l :: others l.
Definition count {A} (l : list1 A) : Z := Z.of_nat (length (items l)).
Definition map1 {A B} (f : A -> B) (l : list1 A) := List1 (f (first l)) (map f (others l)).

(* A position past the end gives the first item. So one item can serve every channel, and the
   theorems hold whichever element an operator reads. *)
Definition pick {A} (position : Z) (l : list1 A) : A := nth (Z.to_nat position) (items l) (first l).

Fixpoint count_from (start : Z) (n : nat) : list Z :=
  match n with O => [] | S fewer => start :: count_from (start + 1) fewer end.

(* Both ends included. *)
Definition from_to (l h : Z) : list1 Z := List1 l (count_from (l + 1) (Z.to_nat (h - l))).
Definition below (n : Z) : list1 Z := from_to 0 (n - 1).
Definition numbered {A} (l : list A) : list (Z * A) := combine (count_from 0 (length l)) l.

Definition sum : list Z -> Z := fold_right Z.add 0.

(* Arithmetic (§2) *)

Definition shift_down (a : Z) (s : N) : Z := a / 2 ^ s.
Infix ">>" := shift_down (at level 45, left associativity).

Definition clamped (l h v : Z) : Z := Z.max l (Z.min h v).

Inductive rounding := Floor | HalfUp | HalfEven.

Definition rounded (p : Z) (s : N) (mode : rounding) : Z :=
  if (s =? 0)%N then p else
  let half := 2 ^ (s - 1) in
  match mode with
  | Floor => p >> s
  | HalfUp => (p + half) >> s
  | HalfEven =>
      let q := p >> s in
      let r := p - q * 2 ^ s in
      if (half <? r) || ((r =? half) && Z.odd q) then q + 1 else q
  end.

Definition rounding_constant (s : N) (mode : rounding) : Z :=
  match mode with Floor => 0 | _ => if (s =? 0)%N then 0 else 2 ^ (s - 1) end.

(* Parameters *)

(* One channel of an RQ block. A bias that it lacks is 0. *)
Record requant := { multiplier : Z; shift : N; mode : rounding; pre : Z; post : Z }.

Definition plain_requant (m : Z) (s : N) (r : rounding) :=
  {| multiplier := m; shift := s; mode := r; pre := 0; post := 0 |}.

(* One weight of a kernel, with its input channel and its place. *)
Record tap := { tap_channel : Z; tap_row : Z; tap_column : Z; weight : Z }.
(* One output channel of a conv or conv_transpose. *)
Record kernel := { taps : list1 tap; kernel_requant : requant }.
(* The rows or the columns of one. Only conv_transpose has an output padding. *)
Record axis := { extent : Z; stride : positive; padding : Z; output_padding : Z }.

Record igdn_channel := { gammas : list Z; igdn_beta : Z }.
Record layernorm_channel := { gamma : Z; beta : Z }.

Inductive operand := Constant (value : Z) | Scalar (number : nat).

Record size := { height : Z; width : Z }.
Definition area (s : size) : Z := height s * width s.

Record interval := between { lo : Z; hi : Z }.
Definition inside (v : Z) (X : interval) : Prop := lo X <= v <= hi X.
Infix "∈" := inside (at level 70).
Definition is_inside (v : Z) (X : interval) : bool := (lo X <=? v) && (v <=? hi X).

(* Prints what the main theorem assumes, and makes an OCaml program of the very definitions that it
   is about. Integers stay Coq's own, so no arithmetic is replaced. *)
From Coq Require Import ExtrOcamlBasic ExtrOcamlString.
From Wai Require Import Soundness Graph GraphSound.

Redirect "assumptions" Print Assumptions graph_sound.

(* The least and the greatest value that a quantity takes. *)
Definition reach (q : quantity) : interval :=
  match q with Value v => point v | Sum terms => partial_sums (map point terms) 0 end.

Lemma takes_more v terms u : takes (Sum terms) u -> takes (Sum (v :: terms)) u /\ takes (Sum (v :: terms)) (v + u).
Proof.
  intros (part & rest & H & ->).
  split; [exists part, (v :: rest) | exists (v :: part), rest]; cbn [app]; auto using Permutation_cons_app.
Qed.

(* The tie runs `reach`, and the theorem speaks of `takes`. So both ends must really be taken. *)
Lemma reach_is_taken q : takes q (lo (reach q)) /\ takes q (hi (reach q)).
Proof.
  destruct q as [v | terms]; [easy |]. induction terms as [| v terms [Hlo Hhi]]; [split; now exists [], [] |].
  apply (takes_more v) in Hlo as [? ?], Hhi as [? ?].
  replace (lo (reach (Sum (v :: terms)))) with (Z.min 0 v + lo (reach (Sum terms))) by reflexivity.
  replace (hi (reach (Sum (v :: terms)))) with (Z.max 0 v + hi (reach (Sum terms))) by reflexivity.
  destruct (Z.min_spec 0 v) as [[_ ->] | [_ ->]], (Z.max_spec 0 v) as [[_ ->] | [_ ->]]; now split.
Qed.

Extraction "proved.ml" certify stated decode reach Z.to_N Z.to_nat Z.to_pos.

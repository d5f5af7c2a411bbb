(* Prints what the main theorem assumes, and makes an OCaml program of the very definitions that it
   is about. Integers stay Coq's own, so no arithmetic is replaced. *)
From Coq Require Import ExtrOcamlBasic ExtrOcamlString.
From Wai Require Import Graph GraphSound.

Redirect "assumptions" Print Assumptions graph_sound.

(* The least and the greatest value that a quantity takes. *)
Definition reach (q : quantity) : interval :=
  match q with Value v => point v | Sum terms => partial_sums (map point terms) 0 end.

Extraction "proved.ml" certify stated decode reach Z.to_N Z.to_nat Z.to_pos.

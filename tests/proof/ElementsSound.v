(* The operators that take one or two elements, or move one. *)
From Wai Require Import Soundness.

Section Element.
  Variables (a : tensor) (X : interval) (c y x : Z).
  Hypothesis Ha : within a X.

  Let Hown : get a c y x ∈ X := get_inside a X c y x Ha.

  Theorem lut16_sound table : sound (lut16 a c y x table) (lut16_rule X table).
  Proof. eapply sound_over; [apply in_from_to, Hown |]. apply sound_just. by_ends. Qed.

  Theorem add_sound b Y : within b Y -> sound (add a b c y x) (add_rule X Y).
  Proof. intros Hb. pose proof (get_inside b Y c y x Hb). pose proof Hown. apply sound_just. by_ends. Qed.

  Theorem chunk_add_sound : sound (chunk_add a c y x) (chunk_add_rule X).
  Proof.
    pose proof (get_inside a X (c + channels a / 2) y x Ha). pose proof Hown. apply sound_just. by_ends.
  Qed.

  Theorem clamp_sound l h : sound (clamp a c y x l h) (clamp_rule X l h).
  Proof. apply sound_just, at_ends_inside; [apply clamped_monotone | exact Hown]. Qed.

  Theorem relu_sound : sound (relu a c y x) (relu_rule X).
  Proof. pose proof Hown. apply sound_just. by_ends. Qed.

  Theorem abs_sound : sound (abs a c y x) (abs_rule X).
  Proof. apply sound_just, absolute_inside, Hown. Qed.

  Theorem leaky_sound slope f : sound (leaky a c y x slope f) (leaky_rule X slope f).
  Proof.
    pose proof Hown as [Hl Hh]. unfold leaky, leaky_rule. cbv zeta.
    destruct (Z.leb_spec 0 (get a c y x)).
    - apply sound_unseen, sound_just. destruct (lo X <? 0), (Z.leb_spec 0 (hi X)); by_ends.
    - destruct (Z.ltb_spec (lo X) 0); [| lia]. rewrite Z.mul_comm. set (P := scaled _ _).
      assert (Hp : slope * get a c y x ∈ P) by (apply scaled_inside; by_ends).
      apply sound_step; [now cover |]. apply sound_just. apply (shifted_inside _ _ f) in Hp.
      destruct (0 <=? hi X); by_ends.
  Qed.

  Ltac moved := apply sound_just, get_inside, Ha.

  Theorem split_sound start : sound (split a c y x start) (moving_rule X).
  Proof. moved. Qed.

  Theorem pixel_shuffle_sound r : sound (pixel_shuffle a c y x r) (moving_rule X).
  Proof. moved. Qed.

  Theorem pixel_unshuffle_sound r : sound (pixel_unshuffle a c y x r) (moving_rule X).
  Proof. moved. Qed.

  Theorem pad_rep_sound : sound (pad_rep a c y x) (moving_rule X).
  Proof. moved. Qed.

  Theorem crop_sound top left_ : sound (crop a c y x top left_) (moving_rule X).
  Proof. moved. Qed.

  Theorem crop_to_sound : sound (crop_to a c y x) (moving_rule X).
  Proof. moved. Qed.

  Theorem subpos_split_sound corner : sound (subpos_split a c y x corner) (moving_rule X).
  Proof. moved. Qed.
End Element.

Lemma operand_inside scalars ranges o :
  Forall2 inside scalars ranges -> operand_value scalars o ∈ operand_range ranges o.
Proof.
  intros H. destruct o as [v | number]; cbn; [by_ends |].
  revert number. induction H; intros [| number]; cbn; auto; by_ends.
Qed.

Theorem fill_sound scalars ranges o : Forall2 inside scalars ranges -> sound (fill scalars o) (fill_rule ranges o).
Proof. intros H. now apply sound_just, operand_inside. Qed.

Lemma joined_sound inputs Xs t c y x :
  Forall2 within (items inputs) (items Xs) -> In t (items inputs) -> sound (just (get t c y x)) (joining_rule Xs).
Proof.
  intros H Ht. assert (exists X, In X (items Xs) /\ within t X) as (X & HX & Hwithin).
  { induction H as [| u X us rest Hu _ IH]; [easy |].
    destruct Ht as [-> | Ht]; [exists X | destruct (IH Ht) as (Y & ? & ?); exists Y]; cbn; auto. }
  apply sound_just, (hull_of_inside _ X); auto using get_inside.
Qed.

Lemma holder_in later : forall c t, In (fst (holder c t later)) (t :: later).
Proof. induction later as [| next rest IH]; intros c t; cbn [holder]; [| destruct (c <? _)]; [now left | now left | right; apply IH]. Qed.

Theorem concat_sound inputs Xs c y x :
  Forall2 within (items inputs) (items Xs) -> sound (concat c y x inputs) (joining_rule Xs).
Proof.
  intros H. unfold concat. pose proof (holder_in (others inputs) c (first inputs)).
  destruct (holder _ _ _). now apply (joined_sound inputs).
Qed.

Theorem subpos_merge_sound inputs Xs c y x order :
  Forall2 within (items inputs) (items Xs) -> sound (subpos_merge c y x inputs order) (joining_rule Xs).
Proof. intros H. apply (joined_sound inputs); [exact H | apply pick_in]. Qed.

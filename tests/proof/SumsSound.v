(* The operators that end in an RQ block. *)
From Wai Require Import Soundness.

Lemma rq_sound r v T : v + pre r ∈ T -> sound (rq r v) (RQ T r).
Proof.
  intros Ht. unfold rq, RQ. cbv zeta. rewrite (Z.mul_comm _ (multiplier r)).
  pose proof (scaled_inside (multiplier r) _ _ Ht) as Hp.
  pose proof (at_ends_inside _ _ _ (rounded_monotone (shift r) (mode r)) Hp) as Hq. cbn beta in Hq.
  assert (0 <= rounding_constant (shift r) (mode r)).
  { unfold rounding_constant. destruct (mode r), (shift r =? 0)%N; try apply Z.pow_nonneg; lia. }
  set (P := scaled _ _) in *. set (Q := at_ends _ P) in *.
  apply sound_step; [cover | apply sound_just]; by_ends.
Qed.

Lemma plain_rq_sound m s r v T : v ∈ T -> sound (rq (plain_requant m s r) v) (RQ T (plain_requant m s r)).
Proof. intros H. apply rq_sound. cbn [pre plain_requant]. now rewrite Z.add_0_r. Qed.

Lemma accumulated_sound acc terms r sums :
  (forall v, takes (Sum (pre r :: terms)) v -> v ∈ sums) ->
  sound (noting [(acc, Sum (pre r :: terms))] (rq r (sum terms))) (recording [(acc, sums)] (RQ sums r)).
Proof.
  intros H. apply sound_step; [cover; exact H |].
  apply rq_sound, H. rewrite Z.add_comm. apply (takes_whole (pre r :: terms)).
Qed.

Theorem conv_sound a X c y x rows columns kernels :
  within a X -> sound (conv a c y x rows columns kernels) (conv_rule X kernels).
Proof.
  intros Ha. eapply sound_over; [apply (pick_in c) |]. apply sound_step.
  - apply covered_each; [apply incl_filter | auto using scaled_inside, get_inside].
  - apply accumulated_sound. intros v. apply partial_sums_inside. auto using scaled_inside, get_inside.
Qed.

Lemma filter_narrowed {A} (keep wider : A -> bool) l :
  (forall a, keep a = true -> wider a = true) -> filter keep l = filter keep (filter wider l).
Proof.
  intros H. induction l as [| a l IH]; [reflexivity |]. specialize (H a). cbn.
  destruct (wider a); cbn; destruct (keep a); try congruence. now discriminate H.
Qed.

Lemma same_remainder n i j (s : positive) : (n - i) mod s = 0 -> (n - j) mod s = 0 -> i mod s = j mod s.
Proof.
  rewrite !Z.mod_divide by lia. intros [p Hp] [q Hq].
  replace i with (j + (q - p) * s) by lia. apply Z.mod_add. lia.
Qed.

(* The taps that reach one output element are all of one class. *)
Theorem conv_transpose_sound a X c y x rows columns kernels :
  within a X -> sound (conv_transpose a c y x rows columns kernels) (conv_transpose_rule X rows columns kernels).
Proof.
  intros Ha. eapply sound_over; [apply (pick_in c) |]. cbv zeta. apply sound_step.
  { apply covered_each; [apply incl_filter | auto using scaled_inside, get_inside]. }
  apply accumulated_sound. set (ts := taps (pick c kernels)).
  match goal with |- context [takes (Sum (_ :: map _ (filter ?f _)))] => set (keep := f) end.
  assert (Hclass : exists t, In t (items ts) /\
            filter keep (items ts) = filter keep (filter (same_class rows columns t) (items ts))).
  { destruct (filter keep (items ts)) as [| t kept] eqn:E.
    - exists (first ts). split; [now left |].
      symmetry. apply incl_l_nil. rewrite <- E. intros u. rewrite !filter_In. tauto.
    - assert (Ht : In t (filter keep (items ts))) by (rewrite E; now left).
      apply filter_In in Ht as [Ht Hkeep]. exists t. split; [exact Ht |].
      rewrite <- E. apply filter_narrowed. intros u. revert Hkeep. unfold keep, same_class.
      rewrite !andb_true_iff, !Z.eqb_eq. intros [[? ?] _] [[? ?] _]. split; eapply same_remainder; eassumption. }
  destruct Hclass as (t & Ht & ->). intros v Hv.
  eapply hull_of_inside; [rewrite items_map1; apply in_map, Ht |].
  revert Hv. apply partial_sums_inside. auto using scaled_inside, get_inside.
Qed.

Lemma products_sound X Y term acc terms n s r :
  all_inside terms (product X Y) -> Z.of_nat (length terms) <= n ->
  sound (rq_of_sum term acc terms (plain_requant 1 s r)) (products_rule X Y term acc n s r).
Proof.
  intros H Hn. apply sound_step; [eapply covered_values; [find_key | exact H] |].
  apply accumulated_sound. intros v (u & Hu & Hv)%takes_with_bias. cbn [pre plain_requant] in Hv.
  replace v with u by lia. revert Hu. now apply repeated_inside.
Qed.

Theorem gram_sound a b X Y planned c x group s r :
  within a X -> within b Y -> 1 <= area (size_of a) <= area planned ->
  sound (gram a b c x group s r) (gram_rule X Y planned s r).
Proof.
  intros Ha Hb Hsize. unfold gram, gram_rule. cbv zeta. apply products_sound.
  - apply all_inside_map. auto using product_inside, get_inside.
  - rewrite map_length. fold (count (below (area (size_of a)))). rewrite count_below; lia.
Qed.

Theorem apply_sound a b X Y c y x group s r :
  within a X -> within b Y -> sound (apply a b c y x group s r) (apply_rule X Y group s r).
Proof.
  intros Ha Hb. unfold apply, apply_rule. apply products_sound.
  - apply all_inside_map. auto using product_inside, get_inside.
  - rewrite map_length. fold (count (below group)). rewrite count_below; lia.
Qed.

Theorem rescale_sound a X c y x block : within a X -> sound (rescale a c y x block) (rescale_rule X block).
Proof.
  intros Ha. eapply sound_over; [apply (pick_in c) |]. apply rq_sound.
  pose proof (get_inside a X c y x Ha). by_ends.
Qed.

Theorem chscale_sound a X c y x row rows table s r :
  within a X -> row ∈ rows -> sound (chscale a c y x row table s r) (chscale_rule X rows table s r).
Proof.
  intros Ha Hrow. eapply sound_over; [apply in_from_to, Hrow |].
  eapply sound_over; [apply (pick_in c) |]. now apply plain_rq_sound, get_inside.
Qed.

Theorem mul_sound a b X Y c y x parameters r :
  within a X -> within b Y -> sound (mul a b c y x parameters r) (mul_rule X Y parameters r).
Proof.
  intros Ha Hb. unfold mul. pose proof (pick_in c parameters) as Hin. destruct (pick c parameters) as [m s].
  apply sound_step; [cover | eapply sound_over; [exact Hin | apply plain_rq_sound]];
    auto using product_inside, get_inside.
Qed.

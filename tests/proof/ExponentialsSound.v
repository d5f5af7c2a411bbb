(* The operators that call exp. *)
From Wai Require Import Soundness.

Lemma quotient_between a d most : 0 <= a <= most * d -> 0 <= d -> 0 <= most -> 0 <= a / d <= most.
Proof.
  intros Ha Hd Hmost. destruct (Z.eq_dec d 0) as [-> | ?]; [rewrite Zdiv_0_r; lia |].
  split; [apply Z.div_pos | apply Z.div_le_upper_bound]; lia.
Qed.

Lemma exp_square x :
  let t := x + 45426 * (- x / 45426) + 88670 in 43245 * 43245 <= t * t <= 88670 * 88670.
Proof.
  intros t. assert (43245 <= t <= 88670) by (subst t; Z.div_mod_to_equations; lia).
  split; apply Z.mul_le_mono_nonneg; lia.
Qed.

Lemma exp_covered x U : - x ∈ U -> Forall (covered (EXP U)) (seen (exp x)).
Proof.
  intros H. pose proof (exp_square x) as Ht. cbv zeta in Ht. unfold exp, EXP. cbn [seen noting just app].
  cover; [exact H | | exact Ht |].
  - apply (at_ends_inside (fun u => 45426 * (u / 45426))); [| exact H].
    intros u v Huv. Z.div_mod_to_equations. lia.
  - revert Ht. generalize ((x + 45426 * (- x / 45426) + 88670) * (x + 45426 * (- x / 45426) + 88670)).
    intros t2 Ht. change (88670 * 88670 >> 16) with 119970. change (t2 >> 16) with (t2 / 65536).
    open_intervals. Z.div_mod_to_equations. lia.
Qed.

Lemma exp_value x : 0 <= value (exp x) <= 65553.
Proof.
  pose proof (exp_square x) as Ht. cbv zeta in Ht. unfold exp. cbn [value noting just].
  destruct (63 <=? _); [lia |]. revert Ht.
  generalize ((x + 45426 * (- x / 45426) + 88670) * (x + 45426 * (- x / 45426) + 88670)). intros t2 Ht.
  assert (H : 0 <= (23495 * (t2 >> 16) >> 16) + 22544 <= 65553).
  { unfold shift_down. change (2 ^ 16%N) with 65536. Z.div_mod_to_equations. lia. }
  pose proof (Z.pow_nonneg 2 (- x / 45426)).
  destruct (Z.eq_dec (2 ^ (- x / 45426)) 0) as [-> | ?]; [rewrite Zdiv_0_r; lia |].
  apply quotient_between; lia.
Qed.

Lemma maximum_is_greatest v rest :
  let m := fold_right Z.max v rest in In m (v :: rest) /\ forall u, In u (v :: rest) -> u <= m.
Proof.
  induction rest as [| w rest [Hin Hmost]]; cbn in *; [intuition lia |]. split.
  - destruct (Z.max_spec w (fold_right Z.max v rest)) as [[_ ->] | [_ ->]]; tauto.
  - intros u H. specialize (Hmost u). intuition lia.
Qed.

Theorem softmax_sound a X planned c y x :
  within a X -> 1 <= width (size_of a) <= width planned -> sound (softmax a c y x) (softmax_rule X planned).
Proof.
  intros Ha Hwidth. unfold softmax, softmax_rule. cbv zeta.
  set (row := map1 _ _). set (maximum := fold_right _ _ _). set (terms := map _ (items row)).
  assert (Hrow : all_inside (items row) X) by (apply all_inside_map1; auto using get_inside).
  destruct (maximum_is_greatest (first row) (others row)) as [Hmax Hmost]. fold maximum in Hmax, Hmost.
  apply Hrow in Hmax. specialize (Hmost _ (pick_in x row)). pose proof (Hrow _ (pick_in x row)) as Hown.
  assert (Hterms : all_inside terms (between 0 65553)) by (apply all_inside_map; intros; apply exp_value).
  assert (Hsums : forall v, takes (Sum terms) v -> v ∈ between 0 (width planned * 65553)).
  { intros v Hv. apply (repeated_inside _ _ (width planned) _ Hterms) in Hv; [unfold repeated in Hv; by_ends |].
    unfold terms. rewrite map_length. fold (count row). unfold row. rewrite count_map1, count_below; lia. }
  pose proof (Hsums _ (takes_whole terms)) as Hsum. pose proof (exp_value (pick x row - maximum)) as He.
  assert (Hterm : 0 <= value (exp (pick x row - maximum)) <= sum terms).
  { apply term_at_most_sum; [apply Hterms | apply (in_map (fun u => value (exp (u - maximum)))), pick_in]. }
  apply sound_step; [apply exp_covered; by_ends |].
  set (e := value (exp (pick x row - maximum))) in *. set (s := sum terms) in *.
  apply sound_step; [cover; [by_ends | exact Hsums |] | apply sound_just].
  - open_intervals. Z.div_mod_to_equations. lia.
  - destruct (Z.eq_dec s 0) as [-> | ?]; [rewrite Zdiv_0_r; by_ends |].
    assert (0 <= s / 2 < s) by (Z.div_mod_to_equations; lia).
    split; cbn [lo hi]; [apply Z.div_pos | apply Z.lt_succ_r, Z.div_lt_upper_bound]; lia.
Qed.

Theorem sigmoid_sound a X c y x : within a X -> sound (sigmoid a c y x) (sigmoid_rule X).
Proof.
  intros Ha. unfold sigmoid, sigmoid_rule. cbv zeta. apply sound_step.
  { apply exp_covered. rewrite Z.opp_involutive. now apply absolute_inside, get_inside. }
  pose proof (exp_value (- Z.abs (get a c y x))). set (e := value _) in *.
  apply sound_step; [cover | apply sound_just, quotient_between; cbn [hi]]; destruct (0 <=? get a c y x); by_ends.
Qed.

Theorem elu_sound a X c y x alpha : within a X -> sound (elu a c y x alpha) (elu_rule X alpha).
Proof.
  intros Ha. pose proof (get_inside a X c y x Ha) as [Hl Hh]. unfold elu, elu_rule. cbv zeta.
  set (P := scaled _ _). destruct (Z.ltb_spec 0 (get a c y x)).
  - apply sound_unseen, sound_unseen, sound_just. destruct (Z.ltb_spec 0 (hi X)), (lo X <=? 0); by_ends.
  - apply sound_step; [apply exp_covered; by_ends |].
    pose proof (exp_value (get a c y x)). set (e := value _) in *.
    assert (Hp : alpha * (e - 2 ^ 16) ∈ P) by (apply scaled_inside; by_ends).
    apply sound_step; [now cover |]. apply sound_just. apply (shifted_inside _ _ 16) in Hp.
    destruct (0 <? hi X), (Z.leb_spec (lo X) 0); by_ends.
Qed.

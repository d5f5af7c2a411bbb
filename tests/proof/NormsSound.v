(* The operators that take a square root. *)
From Wai Require Import Soundness.

Lemma squared_inside v X : v ∈ X -> v * v ∈ squared X.
Proof.
  intros H. unfold squared.
  destruct (Z.leb_spec (lo X) 0), (Z.leb_spec 0 (hi X)), (Z.le_ge_cases 0 v); cbn [andb]; open_intervals; nia.
Qed.

Lemma filter_all {A} (l : list A) : filter (fun _ => true) l = l.
Proof. induction l; cbn; congruence. Qed.

Theorem igdn_sound a X c y x gf frac parameters :
  within a X -> sound (igdn a c y x gf frac parameters) (igdn_rule X gf frac parameters).
Proof.
  intros Ha. unfold igdn, igdn_rule. cbv zeta. apply sound_step.
  { eapply covered_values; [find_key |]. apply all_inside_map. auto using squared_inside, get_inside. }
  eapply sound_over; [apply (pick_in c) |]. cbv beta.
  pose proof (fun entry : Z * Z => scaled_inside (snd entry) _ _ (squared_inside _ _ (get_inside a X (fst entry) y x Ha))) as Hgx2.
  pose proof (fun entry => shifted_inside _ _ gf (Hgx2 entry)) as Hterm.
  do 2 (apply sound_step; [apply covered_each; [apply incl_refl | assumption] |]).
  set (r := Z.sqrt _). set (R := at_ends _ _).
  assert (Hr : r ∈ R).
  { apply (at_ends_inside (fun v => Z.sqrt (Z.max 0 v))); [intros u v ?; apply Z.sqrt_le_mono; lia |].
    pose proof (total_inside _ _ (numbered (gammas (pick c parameters))) Hterm) as [? ?].
    split; cbn [lo hi plus point]; lia. }
  apply sound_step; [cover | apply sound_just]; auto using shifted_inside, product_inside, get_inside.
  intros v Hv. rewrite <- (filter_all (numbered _)) in Hv. revert Hv. now apply partial_sums_inside.
Qed.

Lemma rsqrt_facts (eps : positive) v :
  eps <= v ->
  1 <= Z.sqrt eps <= Z.sqrt v /\ 0 <= rsqrt v <= 2 ^ 32 / Z.sqrt eps /\ Z.sqrt v * rsqrt v <= 2 ^ 32.
Proof.
  intros H. pose proof (Z.sqrt_le_mono _ _ H). assert (0 < Z.sqrt eps) by (apply Z.sqrt_pos; lia).
  unfold rsqrt. destruct (Z.eqb_spec v 0); [lia |].
  repeat split; [lia | lia | apply Z.div_pos | apply Z.div_le_compat_l | apply Z.mul_div_le]; lia.
Qed.

(* Of the sum of the squares of f, where f is at most `most` in size. *)
Lemma squares_facts (f : Z -> Z) xs most n :
  (forall u, In u (items xs) -> Z.abs (f u) <= most) -> count xs <= n ->
  let squares := map (fun u => f u * f u) (items xs) in
  (forall v, takes (Sum squares) v -> 0 <= v <= n * (most * most)) /\
  (forall u, In u (items xs) -> 0 <= f u * f u <= sum squares).
Proof.
  intros H Hn squares.
  assert (Hall : all_inside squares (between 0 (most * most))).
  { apply all_inside_map. intros u Hu. specialize (H u Hu). open_intervals. nia. }
  split.
  - intros v Hv. apply (repeated_inside _ _ n _ Hall) in Hv; [| unfold squares; now rewrite map_length].
    unfold repeated in Hv. open_intervals. pose proof (Z.square_nonneg most).
    rewrite Z.min_id, Z.max_r in Hv; lia.
  - intros u Hu. apply term_at_most_sum; [apply Hall | now apply (in_map (fun u => f u * f u))].
Qed.

Theorem l2norm_sound a X planned c y x eps :
  within a X -> 1 <= area (size_of a) <= area planned -> sound (l2norm a c y x eps) (l2norm_rule X planned eps).
Proof.
  intros Ha Hsize. unfold l2norm, l2norm_rule. cbv zeta. set (xs := plane a c).
  destruct (squares_facts (fun u => u) xs (Z.max (Z.abs (lo X)) (Z.abs (hi X))) (area planned)) as [Hsums Hsquare].
  { assert (H : all_inside (items xs) X) by (apply all_inside_map1; auto using get_inside).
    intros u Hu%H. by_ends. }
  { unfold xs, plane. rewrite count_map1, count_below; lia. }
  specialize (Hsquare _ (pick_in (y * width (size_of a) + x) xs)).
  set (v := pick _ xs) in *. set (T := sum _) in *.
  destruct (rsqrt_facts eps (T + eps)) as (_ & Hk & Hrk); [lia |]. set (k := rsqrt _) in *.
  assert (Z.abs v <= Z.sqrt (T + eps)) by (apply Z.sqrt_le_square; rewrite ?Z.abs_square; lia).
  assert (Hvk : - 2 ^ 32 <= v * k <= 2 ^ 32) by nia.
  apply sound_step; [cover; [| by_ends ..] | apply sound_just].
  - intros s Hs. apply takes_with_bias in Hs as (u & Hu%Hsums & Hs). by_ends.
  - change (v * k >> 16) with (v * k / 65536). clear - Hvk. open_intervals. Z.div_mod_to_equations. lia.
Qed.

Lemma mean_inside C S X : 1 <= C -> C * lo X <= S <= C * hi X -> Z.quot (S + Z.sgn S * (C / 2)) C ∈ X.
Proof.
  intros HC HS. assert (0 <= C / 2 < C) by (Z.div_mod_to_equations; lia).
  set (M := S + _). pose proof (Z.quot_rem' M C) as HM.
  assert (- C < C * Z.quot M C - S < C).
  { destruct (Z.le_ge_cases 0 M) as [Hsign | Hsign];
      [pose proof (Z.rem_bound_pos M C Hsign) | pose proof (Z.rem_bound_pos_neg M C ltac:(lia) Hsign)];
      destruct (Z.sgn_spec S) as [[? E] | [[? E] | [? E]]]; subst M; rewrite E in *; lia. }
  split; nia.
Qed.

(* No deviation reaches ⌈√C⌉ times the next integer above the root of the variance. *)
Lemma deviation_bound d T C (eps : positive) :
  1 <= C -> 0 <= d * d <= T -> Z.abs d <= Z.sqrt_up C * (Z.sqrt (T / C + eps) + 1).
Proof.
  intros HC HT. assert (0 <= T / C) by (apply Z.div_pos; lia).
  assert (T <= C * (T / C + eps)) by (pose proof (Z.mul_succ_div_gt T C); nia).
  set (v := T / C + eps) in *. pose proof (Z.sqrt_spec v ltac:(lia)) as [_ Hv]. pose proof (Z.sqrt_nonneg v).
  pose proof (Z.sqrt_up_spec C ltac:(lia)) as [_ Hc]. pose proof (Z.sqrt_up_nonneg C).
  apply Z.square_le_simpl_nonneg; [nia |]. rewrite Z.abs_square.
  enough (C * v <= (Z.sqrt_up C * Z.sqrt_up C) * (Z.succ (Z.sqrt v) * Z.succ (Z.sqrt v))) by lia.
  apply Z.mul_le_mono_nonneg; lia.
Qed.

(* (r + 1) / r falls as r grows. *)
Lemma scaled_deviation_bound d k c r r0 :
  0 <= c -> 0 <= k -> 1 <= r0 <= r -> d <= c * (r + 1) -> r * k <= 2 ^ 32 ->
  d * k * r0 <= c * 2 ^ 32 * (r0 + 1).
Proof.
  intros Hc Hk Hr Hd Hrk. assert (H : (r + 1) * k * r0 <= 2 ^ 32 * (r0 + 1)).
  { assert (r0 * k <= r * k) by (apply Z.mul_le_mono_nonneg_r; lia).
    assert (r0 * (r * k) <= r0 * 2 ^ 32) by (apply Z.mul_le_mono_nonneg_l; lia). lia. }
  apply (Z.mul_le_mono_nonneg_l _ _ c Hc) in H. apply (Z.mul_le_mono_nonneg_r _ _ (k * r0)) in Hd; nia.
Qed.

Lemma normalised_sound X eps xs v :
  all_inside (items xs) X -> In v (items xs) -> sound (normalised eps xs v) (normalised_rule X eps (count xs)).
Proof.
  intros Hxs Hv. unfold normalised, normalised_rule. cbv zeta.
  pose proof (count_positive xs) as HC. pose proof (sum_between _ _ Hxs) as HS. fold (count xs) in HS.
  pose proof (mean_inside _ _ _ HC HS) as Hmean. set (mean := Z.quot _ _) in *.
  assert (Hd : forall u, In u (items xs) -> Z.abs (u - mean) <= hi X - lo X) by (intros u Hu%Hxs; by_ends).
  destruct (squares_facts _ xs _ (count xs) Hd (Z.le_refl _)) as [Hsums Hsquare].
  specialize (Hd v Hv). specialize (Hsquare v Hv). pose proof (Hsums _ (takes_whole _)) as HT.
  pose proof (deviation_bound _ _ _ eps HC Hsquare) as Hdeviation.
  set (T := sum (map _ _)) in *. set (d := v - mean) in *. set (spread := hi X - lo X) in *.
  assert (Hvariance : 0 <= T / count xs <= spread * spread)
    by (split; [apply Z.div_pos | apply Z.div_le_upper_bound]; lia).
  destruct (rsqrt_facts eps (T / count xs + eps)) as (Hroot & Hk & Hrk); [lia |].
  pose proof (scaled_deviation_bound _ _ _ _ _ (Z.sqrt_up_nonneg _) (proj1 Hk) Hroot Hdeviation Hrk) as Hby_root.
  set (k := rsqrt _) in *. set (r0 := Z.sqrt eps) in *. set (c := Z.sqrt_up _) in *.
  assert (Hby_spread : Z.abs d * k <= spread * (2 ^ 32 / r0)) by (apply Z.mul_le_mono_nonneg; lia).
  replace (Z.abs d * k) with (Z.abs (d * k)) in * by (rewrite Z.abs_mul, (Z.abs_eq k); lia).
  set (dk := d * k) in *. set (N := Z.min (_ + 1) _).
  assert (Hn : dk >> 16 ∈ symmetric N).
  { pose proof (shift_monotone 16 _ _ Hby_spread) as Hfirst. cbv beta in Hfirst.
    assert (Hshift : 65536 * (Z.abs dk >> 16) <= Z.abs dk /\ Z.abs (dk >> 16) <= (Z.abs dk >> 16) + 1).
    { clear. unfold shift_down. change (2 ^ 16%N) with 65536. Z.div_mod_to_equations. lia. }
    assert (Hsecond : Z.abs dk >> 16 <= c * 2 ^ 16 * (r0 + 1) / r0).
    { clear - Hshift Hby_root Hroot. destruct Hshift as [Hshift _].
      apply (Z.mul_le_mono_nonneg_r _ _ r0) in Hshift; [apply Z.div_le_lower_bound |]; lia. }
    clear - Hfirst Hshift Hsecond. subst N. by_ends. }
  apply sound_step; [cover | apply sound_just]; try exact Hn.
  - intros s. now apply repeated_inside.
  - assert (0 <= count xs / 2) by (apply Z.div_pos; lia). clear - H HS.
    destruct (Z.sgn_spec (sum (items xs))) as [[_ ->] | [[_ ->] | [_ ->]]]; by_ends.
  - clear - Hd. by_ends.
  - exact Hsums.
  - clear - Hvariance. by_ends.
  - clear. by_ends.
  - exact Hk.
  - assert (H : Z.abs dk <= (c * 2 ^ 32 * (r0 + 1) + r0 - 1) / r0)
      by (clear - Hby_root Hroot; apply Z.div_le_lower_bound; lia).
    clear - H Hby_spread. by_ends.
Qed.

Theorem layernorm_c_sound a X c y x eps parameters :
  within a X -> sound (layernorm_c a c y x eps parameters) (layernorm_c_rule X eps parameters).
Proof.
  intros Ha. unfold layernorm_c, layernorm_c_rule. cbv zeta. set (xs := map1 _ _).
  replace (count parameters) with (count xs)
    by (unfold xs; rewrite count_map1; apply count_below, count_positive).
  destruct (normalised_sound X eps xs (pick c xs)) as [Hn Hseen].
  { apply all_inside_map1. auto using get_inside. }
  { apply pick_in. }
  apply sound_step; [exact Hseen |]. eapply sound_over; [apply (pick_in c) |]. cbv beta.
  apply (scaled_inside (gamma (pick c parameters))) in Hn. rewrite Z.mul_comm in Hn.
  apply sound_step; [now cover |]. apply sound_just. apply (shifted_inside _ _ 16) in Hn as [? ?].
  split; cbn [lo hi plus point]; lia.
Qed.

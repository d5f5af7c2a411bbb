(* The tensor policies, and from them and the 30 operators the theorem for a whole graph. *)
From Wai Require Import Soundness SumsSound ElementsSound ExponentialsSound NormsSound Graph.

Definition size_fits (s planned : size) : Prop :=
  1 <= height s <= height planned /\ 1 <= width s <= width planned.

Definition fits (t : tensor) (f : fact) : Prop :=
  within t (interval_of f) /\ size_fits (size_of t) (planned_size f).

Lemma element_sound op ids tensors facts scalars ranges c y x :
  (forall id : Z, fits (tensors id) (facts id)) -> Forall2 inside scalars ranges ->
  sound (element op (map1 tensors ids) scalars c y x) (rule op (map1 facts ids) ranges).
Proof.
  intros H Hscalars. unfold element, rule. rewrite !pick_map1.
  destruct (H (pick 0 ids)) as (Ha & Hheight & Hwidth). destruct (H (pick 1 ids)) as [Hb _].
  assert (Harea : 1 <= area (size_of (tensors (pick 0 ids))) <= area (planned_size (facts (pick 0 ids))))
    by (unfold area; nia).
  assert (Hall : Forall2 within (items (map1 tensors ids)) (items (map1 interval_of (map1 facts ids)))).
  { rewrite !items_map1. clear - H. induction (items ids); constructor; [apply H | assumption]. }
  destruct op;
    [ apply conv_sound | apply conv_transpose_sound | apply gram_sound | apply apply_sound
    | apply rescale_sound | apply chscale_sound | apply mul_sound | apply lut16_sound | apply add_sound
    | apply chunk_add_sound | apply clamp_sound | apply relu_sound | apply abs_sound | apply leaky_sound
    | apply fill_sound | apply concat_sound | apply split_sound | apply pixel_shuffle_sound
    | apply pixel_unshuffle_sound | apply pad_rep_sound | apply crop_sound | apply crop_to_sound
    | apply subpos_split_sound | apply subpos_merge_sound | apply igdn_sound | apply layernorm_c_sound
    | apply l2norm_sound | apply softmax_sound | apply sigmoid_sound | apply elu_sound ];
    auto using operand_inside.
Qed.

(* Sizes: no real tensor is larger than the plan says. *)

Lemma crop_fits scalars ranges start length side planned :
  Forall2 inside scalars ranges -> side <= planned -> 1 <= real_crop scalars start length side ->
  real_crop scalars start length side <= planned_crop ranges start length planned.
Proof.
  intros H Hside. pose proof (operand_inside _ _ length H) as [_ Hlength]. unfold real_crop, planned_crop.
  destruct (Z.leb_spec 0 (operand_value scalars start)),
    (Z.leb_spec (operand_value scalars start + operand_value scalars length) side); cbn [andb]; try lia.
  destruct start, length; cbn [operand_value] in *; lia.
Qed.

Lemma size_after_fits op scalars ranges a b planned_a planned_b :
  Forall2 inside scalars ranges -> size_fits a planned_a -> size_fits b planned_b ->
  is_filled (size_after op (real_crop scalars) a b) = true ->
  size_fits (size_after op (real_crop scalars) a b) (size_after op (planned_crop ranges) planned_a planned_b).
Proof.
  unfold is_filled, size_fits. rewrite andb_true_iff, !Z.leb_le. intros H [? ?] [? ?] [Hheight Hwidth].
  split; (split; [assumption |]); destruct op; cbn [size_after height width] in *;
    repeat first [ apply crop_fits | apply Z.add_le_mono_r | apply Z.sub_le_mono_r
                 | apply Z.mul_le_mono_nonneg_r | apply Z.div_le_mono ]; solve [assumption | lia].
Qed.

(* Tensor policies (§8.4) *)

Lemma checked_inside range t :
  forallb (fun v => is_inside v range) (items (data t)) = true -> within t range.
Proof.
  rewrite forallb_forall. intros H v Hv%H. apply andb_true_iff in Hv. now rewrite !Z.leb_le in Hv.
Qed.

Lemma unless_empty_some X Y : unless_empty X = Some Y -> Y = X /\ lo X <= hi X.
Proof. unfold unless_empty. destruct (Z.leb_spec (lo X) (hi X)); now intros [=]. Qed.

Theorem input_policy_sound p raw t X :
  apply_policy p raw = Some t -> input_interval p = Some X -> within t X.
Proof.
  destruct p as [| range | range]; cbn [apply_policy input_interval]; [easy | |];
    intros Ht [-> ?]%unless_empty_some.
  - injection Ht as <-. apply (all_inside_map _ (items (data raw))). intros. unfold clamped. by_ends.
  - destruct (forallb _ _) eqn:E; [| easy]. injection Ht as <-. now apply checked_inside.
Qed.

Theorem output_policy_sound p raw t R X :
  within raw R -> apply_policy p raw = Some t -> output_interval p R = Some X -> within t X.
Proof.
  intros H. destruct p as [| range | range]; cbn [apply_policy output_interval].
  - now intros [= <-] [= <-].
  - intros [= <-] [= <-]. apply (all_inside_map _ (items (data raw))).
    auto using at_ends_inside, clamped_monotone.
  - destruct (forallb _ _) eqn:E; [| easy]. intros [= <-] [-> _]%unless_empty_some v Hv.
    pose proof (checked_inside _ _ E v Hv). specialize (H v Hv). by_ends.
Qed.

Lemma policy_keeps_size p raw t : apply_policy p raw = Some t -> size_of t = size_of raw.
Proof. destruct p; cbn [apply_policy]; [| | destruct (forallb _ _)]; intros [=]; now subst. Qed.

(* One step, and then all of them *)

Lemma covered_of_node index recorded seen :
  Forall (covered recorded) seen -> Forall (covered (of_node index recorded)) (of_node index seen).
Proof.
  intros H. apply Forall_map. revert H. apply Forall_impl. intros q (X & HX & Hq). exists X.
  split; [exact (in_map (fun entry => (Intermediate index (fst entry), snd entry)) _ _ HX) | exact Hq].
Qed.

Lemma some_pair {A B} (a a' : A) (b b' : B) : Some (a, b) = Some (a', b') -> a = a' /\ b = b'.
Proof. now intros [=]. Qed.

Lemma step_sound s given scalars ranges tensors facts raw computed f own :
  (forall id, fits (tensors id) (facts id)) -> Forall2 inside scalars ranges ->
  produce s given scalars tensors = Some (raw, computed) -> bound_step s ranges facts = Some (f, own) ->
  Forall (covered own) computed /\ forall t, apply_policy (step_policy s) raw = Some t -> fits t f.
Proof.
  intros H Hscalars. unfold produce, bound_step. destruct (source_of s) as [position largest | index op ids].
  - destruct (nth_error given position) as [input |]; [| easy]. destruct (_ && _) eqn:Hsize; [| easy].
    destruct (input_interval _) as [X |] eqn:HX; [| easy]. intros [= -> <-] [= <- <-].
    split; [constructor |]. intros t Ht. split; [eapply input_policy_sound; eassumption |].
    rewrite (policy_keeps_size _ _ _ Ht). revert Hsize. unfold is_filled, is_at_most, size_fits.
    rewrite !andb_true_iff, !Z.leb_le. cbn [planned_size]. lia.
  - cbv zeta. destruct (is_filled _) eqn:Hsize; [| easy]. set (all := map1 _ (below _)).
    intros [<- <-]%some_pair. destruct (match op with Lut16 _ => _ | _ => _ end); [easy |].
    destruct (output_interval _ _) as [X |] eqn:HX; [| easy]. intros [<- <-]%some_pair.
    assert (Hall : forall e, In e (items all) -> sound e (rule op (map1 facts ids) ranges)).
    { unfold all. rewrite items_map1. intros e (i & <- & _)%in_map_iff. now apply element_sound. }
    assert (Hvalues : all_inside (items (map1 value all)) (result (rule op (map1 facts ids) ranges))).
    { rewrite items_map1. apply all_inside_map. now intros e [? _]%Hall. }
    split.
    + apply (covered_app [_]); [eapply covered_values; [now left | exact Hvalues] |].
      apply covered_of_node, Forall_flat_map, Forall_forall. now intros e [_ ?]%Hall.
    + intros t Ht. split; [eapply output_policy_sound; [| exact Ht | exact HX]; exact Hvalues |].
      rewrite (policy_keeps_size _ _ _ Ht).
      apply size_after_fits; [assumption | rewrite !pick_map1; apply H .. | assumption].
Qed.

Lemma run_sound given scalars ranges :
  Forall2 inside scalars ranges -> forall todo tensors facts c,
  (forall id, fits (tensors id) (facts id)) -> bound_steps todo ranges facts = Some c ->
  Forall (covered c) (fst (run todo given scalars tensors)).
Proof.
  intros Hscalars. induction todo as [| s rest IH]; intros tensors facts c H; [constructor |].
  cbn [run bound_steps]. destruct (bound_step _ _ _) as [[f own] |] eqn:Hbound; [| easy].
  destruct (bound_steps rest _ _) as [later |] eqn:Hlater; [| easy]. intros [= <-].
  destruct (produce _ _ _ _) as [[raw computed] |] eqn:Hproduce; [| constructor].
  destruct (step_sound _ _ _ _ _ _ _ _ _ _ H Hscalars Hproduce Hbound) as [Hcomputed Hfits].
  destruct (apply_policy _ _) as [t |]; [| revert Hcomputed; apply covered_incl, incl_appl, incl_refl].
  specialize (Hfits t eq_refl). apply (IH (set tensors (tensor_id s) t)) in Hlater.
  - destruct (run rest _ _ _). apply covered_app; [exact Hcomputed |].
    apply (covered_app [_]); [eapply covered_values; [now left | apply Hfits] | exact Hlater].
  - intros id. unfold set. now destruct (id =? _).
Qed.

Lemma are_in_range_inside scalars : forall ranges,
  are_in_range scalars ranges = true -> Forall2 inside scalars ranges.
Proof.
  induction scalars as [| v vs IH]; intros [| range rest]; try easy. cbn. unfold is_inside.
  rewrite !andb_true_iff, !Z.leb_le. intros [? ?]. constructor; auto.
Qed.

Lemma stated_holds c at_ X v : In (at_, X) c -> v ∈ X -> exists Y, stated c at_ = Some Y /\ v ∈ Y.
Proof.
  intros H Hv. unfold stated.
  assert (HX : In X (map snd (filter (fun entry => is_same_place (fst entry) at_) c))).
  { apply (in_map snd _ (at_, X)), filter_In. split; [exact H |].
    destruct at_; cbn; now rewrite Z.eqb_refl, ?String.eqb_refl. }
  destruct (map snd _) as [| Y more]; [easy |]. eexists. split; [reflexivity |]. now apply (hull_of_inside _ X).
Qed.

Theorem graph_sound :
  forall (g : graph) (c : certificate), certify g = Some c ->
  forall (inputs : list tensor) (scalars : list Z) (p : place) (v : Z), occurs g inputs scalars p v ->
  exists X : interval, stated c p = Some X /\ lo X <= v <= hi X.
Proof.
  intros g c Hc inputs scalars p v (q & Hq & Hv). unfold decode in Hq.
  destruct (are_in_range _ _) eqn:Hscalars; [| easy]. apply are_in_range_inside in Hscalars.
  assert (covered c (p, q)) as (X & HX & Htakes).
  { revert Hq. apply Forall_forall. eapply run_sound; [exact Hscalars | | exact Hc].
    intros id. split; [intros u [<- | []] |]; now cbv. }
  apply (stated_holds _ _ X); auto.
Qed.

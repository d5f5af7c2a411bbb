(* What it means for a rule to be sound, and the lemmas that all the rules' proofs share. *)
From Coq Require Export Lia.
From Wai Require Export Rules Operators.

Definition all_inside (vs : list Z) (X : interval) : Prop := forall v, In v vs -> v ∈ X.
Definition within (t : tensor) (X : interval) : Prop := all_inside (items (data t)) X.

(* One of the intervals recorded under the intermediate's key holds all the values that it takes. *)
Definition covered {K} (recorded : list (K * interval)) (intermediate : K * quantity) : Prop :=
  exists X, In (fst intermediate, X) recorded /\ forall v, takes (snd intermediate) v -> v ∈ X.

Definition sound (e : computed) (b : bounded) : Prop :=
  value e ∈ result b /\ Forall (covered (records b)) (seen e).

(* Lists *)

Lemma items_map1 {A B} (f : A -> B) l : items (map1 f l) = map f (items l).
Proof. reflexivity. Qed.

Lemma count_map1 {A B} (f : A -> B) l : count (map1 f l) = count l.
Proof. unfold count. now rewrite items_map1, map_length. Qed.

Lemma count_positive {A} (l : list1 A) : 1 <= count l.
Proof. unfold count, items. cbn [length]. lia. Qed.

Lemma pick_in {A} position (l : list1 A) : In (pick position l) (items l).
Proof.
  unfold pick. destruct (nth_in_or_default (Z.to_nat position) (items l) (first l)) as [H | ->].
  - exact H.
  - now left.
Qed.

Lemma pick_map1 {A B} (f : A -> B) position l : pick position (map1 f l) = f (pick position l).
Proof. unfold pick. rewrite items_map1. apply map_nth. Qed.

Lemma in_count_from n : forall start v, start <= v < start + Z.of_nat n -> In v (count_from start n).
Proof.
  induction n as [| n IH]; intros start v H; [lia |].
  destruct (Z.eq_dec start v); [now left | right; apply IH; lia].
Qed.

Lemma in_from_to v X : v ∈ X -> In v (items (from_to (lo X) (hi X))).
Proof. intros [? ?]. apply (in_count_from (S (Z.to_nat (hi X - lo X))) (lo X)). lia. Qed.

Lemma count_below n : 1 <= n -> count (below n) = n.
Proof.
  assert (H : forall k start, length (count_from start k) = k) by (induction k; cbn; auto).
  unfold count, items. cbn [length below from_to others]. rewrite H. lia.
Qed.

Lemma all_inside_map {A} (f : A -> Z) l X : (forall a, In a l -> f a ∈ X) -> all_inside (map f l) X.
Proof. intros H v Hv. apply in_map_iff in Hv as (a & <- & Ha). auto. Qed.

Lemma all_inside_map1 {A} (f : A -> Z) l X : (forall a, f a ∈ X) -> all_inside (items (map1 f l)) X.
Proof. intros H. rewrite items_map1. apply all_inside_map. auto. Qed.

Lemma get_inside t X c y x : within t X -> get t c y x ∈ X.
Proof. intros H. apply H, pick_in. Qed.

(* Intervals *)

Ltac open_intervals :=
  unfold inside, shifted, symmetric, at_ends, with_zero, plus, scaled, hull, point in *;
  cbn [lo hi] in *.
Ltac by_ends := open_intervals; lia.

Definition monotone (f : Z -> Z) := forall a b, a <= b -> f a <= f b.

Lemma at_ends_inside f v X : monotone f -> v ∈ X -> f v ∈ at_ends f X.
Proof. intros Hf [? ?]. split; now apply Hf. Qed.

Lemma scaled_inside w v X : v ∈ X -> w * v ∈ scaled w X.
Proof. intros H. open_intervals. destruct (Z.le_ge_cases 0 w); nia. Qed.

Lemma product_inside u v X Y : u ∈ X -> v ∈ Y -> u * v ∈ product X Y.
Proof.
  intros Hu Hv. pose proof (scaled_inside v u X Hu) as H.
  pose proof (scaled_inside (lo X) v Y Hv) as Hl. pose proof (scaled_inside (hi X) v Y Hv) as Hh.
  unfold product. revert Hl Hh. generalize (scaled (lo X) Y) (scaled (hi X) Y). intros. by_ends.
Qed.

Lemma hull_of_inside v X l : In X (items l) -> v ∈ X -> v ∈ hull_of l.
Proof.
  destruct l as [Y rest]. unfold hull_of, items. cbn [first others]. intros H Hv.
  induction rest as [| Z rest IH]; cbn [fold_right].
  - now destruct H as [-> | []].
  - destruct H as [H | [-> | H]]; [specialize (IH (or_introl H)) | clear IH | specialize (IH (or_intror H))];
      by_ends.
Qed.

Lemma absolute_inside v X : v ∈ X -> Z.abs v ∈ absolute X.
Proof.
  intros H. unfold absolute. destruct (Z.leb_spec 0 (lo X)); [| destruct (Z.leb_spec (hi X) 0)]; by_ends.
Qed.

Lemma power_positive (s : N) : 0 < 2 ^ s.
Proof. apply Z.pow_pos_nonneg; lia. Qed.

Lemma shift_monotone s : monotone (fun v => v >> s).
Proof. intros a b H. apply Z.div_le_mono; [apply power_positive | exact H]. Qed.

Lemma shifted_inside v X s : v ∈ X -> v >> s ∈ shifted X s.
Proof. apply (at_ends_inside (fun v => v >> s)), shift_monotone. Qed.

Lemma rounded_monotone s r : monotone (fun p => rounded p s r).
Proof.
  intros a b H. unfold rounded. destruct (s =? 0)%N; [exact H |].
  pose proof (shift_monotone s a b H) as Hq. cbn beta in Hq.
  destruct r; [exact Hq | apply shift_monotone; lia |]. cbv zeta.
  destruct (Z.eq_dec (a >> s) (b >> s)) as [-> | ?].
  - destruct (Z.odd (b >> s)); rewrite ?andb_true_r, ?andb_false_r, ?orb_false_r;
      repeat match goal with
             | |- context [?u <? ?v] => destruct (Z.ltb_spec u v)
             | |- context [?u =? ?v] => destruct (Z.eqb_spec u v)
             end; cbn [orb]; lia.
  - do 2 destruct (_ || _); lia.
Qed.

Lemma clamped_monotone l h : monotone (clamped l h).
Proof. intros a b H. unfold clamped. lia. Qed.

(* Sums *)

Lemma sum_app a b : sum (a ++ b) = sum a + sum b.
Proof. unfold sum. induction a; cbn [app fold_right]; lia. Qed.

Lemma sum_cons v vs : sum (v :: vs) = v + sum vs.
Proof. reflexivity. Qed.

Lemma sum_permuted a b : Permutation a b -> sum a = sum b.
Proof. induction 1; rewrite ?sum_cons; lia. Qed.

Lemma takes_with_bias bias terms v :
  takes (Sum (bias :: terms)) v -> exists u, takes (Sum terms) u /\ (v = u \/ v = bias + u).
Proof.
  intros (part & rest & H & ->).
  destruct (in_app_or _ _ _ (Permutation_in bias H (or_introl eq_refl))) as [Hin | Hin];
    apply in_split in Hin as (before & after & ->).
  - rewrite <- app_assoc in H. apply Permutation_cons_app_inv in H. rewrite app_assoc in H.
    exists (sum (before ++ after)). split; [now exists (before ++ after), rest |].
    rewrite !sum_app, sum_cons. lia.
  - rewrite app_assoc in H. apply Permutation_cons_app_inv in H. rewrite <- app_assoc in H.
    exists (sum part). split; [now exists part, (before ++ after) | now left].
Qed.

Lemma takes_none v : takes (Sum []) v -> v = 0.
Proof. intros (part & rest & [-> _]%Permutation_nil%app_eq_nil & ->). reflexivity. Qed.

Lemma takes_whole terms : takes (Sum terms) (sum terms).
Proof. exists terms, []. now rewrite app_nil_r. Qed.

Lemma total_inside {A} (f : A -> Z) F l : (forall a, f a ∈ F a) -> sum (map f l) ∈ total (map F l).
Proof.
  intros H. unfold sum, total. induction l as [| a l IH]; cbn [map fold_right]; [| specialize (H a)]; by_ends.
Qed.

(* A term that is left out, such as a tap in the padding, does no harm. *)
Lemma partial_sums_inside {A} (f : A -> Z) F keep l bias v :
  (forall a, f a ∈ F a) -> takes (Sum (bias :: map f (filter keep l))) v -> v ∈ partial_sums (map F l) bias.
Proof.
  intros H (u & Hu & Hv)%takes_with_bias.
  enough (u ∈ total (map with_zero (map F l))) by (unfold partial_sums, total in *; cbn [map fold_right]; by_ends).
  clear Hv. revert u Hu. unfold total. induction l as [| a l IH]; cbn [filter map fold_right].
  - intros u ->%takes_none. by_ends.
  - specialize (H a). destruct (keep a).
    + intros u (w & Hw%IH & Hu)%takes_with_bias. clear IH. by_ends.
    + intros u Hu%IH. clear IH. by_ends.
Qed.

Lemma sum_between terms X :
  all_inside terms X -> Z.of_nat (length terms) * lo X <= sum terms <= Z.of_nat (length terms) * hi X.
Proof.
  induction terms as [| v terms IH]; intros H; [cbn; lia |].
  pose proof (H v (or_introl eq_refl)). specialize (IH (fun u Hu => H u (or_intror Hu))).
  rewrite sum_cons. cbn [length]. by_ends.
Qed.

Lemma repeated_inside terms X n v :
  all_inside terms X -> Z.of_nat (length terms) <= n -> takes (Sum terms) v -> v ∈ repeated n X.
Proof.
  intros H Hn (part & rest & Hp & ->).
  assert (Hpart : all_inside part (with_zero X)).
  { intros u Hu. assert (u ∈ X) by (eapply H, Permutation_in; [symmetry; exact Hp | apply in_or_app; auto]). by_ends. }
  apply sum_between in Hpart. apply Permutation_length in Hp. rewrite app_length in Hp.
  unfold repeated. open_intervals. nia.
Qed.

Lemma term_at_most_sum terms v : (forall u, In u terms -> 0 <= u) -> In v terms -> 0 <= v <= sum terms.
Proof.
  intros H Hv. split; [auto |]. apply in_split in Hv as (before & after & ->).
  assert (Hpart : forall part, incl part (before ++ v :: after) -> 0 <= sum part).
  { induction part as [| u part IH]; [easy |]. intros [Hu%H Hrest%IH]%incl_cons_inv. rewrite sum_cons. lia. }
  pose proof (Hpart before (incl_appl _ (incl_refl _))).
  pose proof (Hpart after (incl_appr _ (incl_tl _ (incl_refl _)))). rewrite sum_app, sum_cons. lia.
Qed.

(* Building `sound` from parts *)

Lemma covered_incl {K} (a b : list (K * interval)) seen :
  incl a b -> Forall (covered a) seen -> Forall (covered b) seen.
Proof. intros H. apply Forall_impl. intros q (X & HX & Hq). exists X. auto. Qed.

Lemma covered_app {K} (a b : list (K * interval)) u v :
  Forall (covered a) u -> Forall (covered b) v -> Forall (covered (a ++ b)) (u ++ v).
Proof.
  intros Hu Hv. apply Forall_app.
  split; [apply (covered_incl a) | apply (covered_incl b)]; auto using incl_appl, incl_appr, incl_refl.
Qed.

Lemma covered_value {K} (key : K) X recorded v : In (key, X) recorded -> v ∈ X -> covered recorded (key, Value v).
Proof. intros H Hv. exists X. split; [exact H | now intros u ->]. Qed.

Lemma covered_sum {K} (key : K) X recorded terms :
  In (key, X) recorded -> (forall v, takes (Sum terms) v -> v ∈ X) -> covered recorded (key, Sum terms).
Proof. now exists X. Qed.

Lemma covered_values {K} (key : K) X recorded vs :
  In (key, X) recorded -> all_inside vs X -> Forall (covered recorded) (values key vs).
Proof. intros H Hvs. apply Forall_map, Forall_forall. intros v Hv. eapply covered_value; eauto. Qed.

Lemma covered_each {A} key (f : A -> Z) F some all :
  incl some all -> (forall a, f a ∈ F a) ->
  Forall (covered (intervals key (map F all))) (values key (map f some)).
Proof.
  intros H Hf. apply Forall_map, Forall_map, Forall_forall. intros a Ha.
  apply covered_value with (F a); [apply in_map, in_map |]; auto.
Qed.

Lemma sound_just v X : v ∈ X -> sound (just v) (only X).
Proof. split; [assumption | constructor]. Qed.

Lemma sound_step seen recorded e b :
  Forall (covered recorded) seen -> sound e b -> sound (noting seen e) (recording recorded b).
Proof. intros H [? ?]. split; [assumption | now apply covered_app]. Qed.

Lemma sound_unseen recorded e b : sound e b -> sound e (recording recorded b).
Proof. intros H. exact (sound_step [] recorded e b (Forall_nil _) H). Qed.

Lemma sound_over {A} (a : A) l rule e : In a (items l) -> sound e (rule a) -> sound e (over l rule).
Proof.
  intros H [Hv Hs]. split.
  - apply hull_of_inside with (result (rule a)); [| exact Hv]. rewrite !items_map1. now apply in_map, in_map.
  - revert Hs. apply covered_incl. intros entry Hentry. apply in_flat_map. exists (rule a).
    split; [rewrite items_map1; now apply in_map | exact Hentry].
Qed.

Ltac find_key := repeat first [left; reflexivity | right].

(* Leaves one goal for each intermediate in a list that is written out. *)
Ltac cover :=
  repeat first [ apply Forall_nil
               | apply Forall_cons; [first [eapply covered_value | eapply covered_sum]; [find_key |] |] ].

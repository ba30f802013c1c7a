# The papers' claims, each as comparisons between run records. docs/recorded.md explains the verdicts.
#
# A claim has `says`, `where`, `published` (files of data/published/) and `tests`; `reading` says how an ambiguous text was
# taken. It says one thing, and no more than its authors wrote. `usually` marks a general remark, which most of its comparisons
# decide. A test makes one comparison for each combination in `for`, which it may extend with a `for` of its own. `this` and
# `that` override those keys for each side. An entry of `faults` has no `is`. Each claim also needs an entry in
# tests/paper/test_claims.py, with made-up results under which it holds and fails.
#
# Keys of a test:
#   is           how `this` relates to `that`:
#                  above, below        it has a higher or a lower mean
#                  close, no_worse     it is within the margin, or not lower by more than the margin
#                  steadier            it has a smaller standard deviation
#                  zero, positive      it is so in every run; there is no `that`
#   factor       multiplies `this` first
#   margins      by metric, in place of rules.margins
#   any_scale    training cannot affect it, so a stand-in or a shortened run decides it too
#
# Keys of a side:
#   experiment, dataset, method, metric  required. `method` is the label in the records. `metric` is one of theirs, or `seconds`
#   count, knowledge, seed  select further; without one, all its values are pooled
#   counted      the word printed after the count; "pairs" by default
#   once         the papers' protocol has one such run, so one is enough
#   per_clause   each compiled clause is a value
#   published    for `that`: the published number instead of runs
#   table        the file of data/published/ for this side, in place of the claim's
#   printed      the keys that differ in data/published/

rules:
  confidence: 0.95
  fewest_runs: 3
  printed_runs: 5 # behind a printed deviation; where the papers have more, their tables are refuted less easily
  margins: {nmi: 0.02, acc: 0.02} # what "comparable" allows
  same_sets: {pairs_and_size: post_pairs} # the first has the pairs of the second, so their runs are paired

# A kind of knowledge -> its `variant` in data/published/.
variants:
  {post_pairs: pairs, pairs_and_size: pairs+size, implications: length 4, long_clauses: length 10,
   digits_1v2: 1v2, digits_3v4: 3v4, digits_5v6: 5v6, digits_7v8: 7v8, digits_9v0: 9v0}

claims:
  post_satisfies_pairs:
    says: Post-processing satisfies every pair, whichever method it starts from.
    where: Thesis 4.4.3a
    reading: This does not depend on how well the start was trained, so shortened runs decide it too.
    for: {experiment: post_pairs, dataset: &images [mnist, fashion], count: &counts [3600, 30000, 60000], metric: unsatisfied}
    tests:
      - {for: {method: [Kmeans-Post, IDEC-Post, DCC-Post]}, is: zero, any_scale: true}
  post_improves_its_start:
    says: On MNIST, enforcing pairs always raises NMI and ACC.
    where: Thesis 4.4.3a
    published: &pair_tables [table_4_2, table_4_3]
    for: {experiment: post_pairs, dataset: mnist, count: *counts, metric: &quality [nmi, acc]}
    tests: &above_the_start
      - {this: {method: IDEC-Post}, is: above, that: {experiment: post_start, method: IDEC, count: 0, once: true}}
      - {this: {method: Kmeans-Post}, is: above, that: {experiment: post_kmeans, method: Kmeans, count: 0, once: true}}
      - {this: {method: DCC-Post}, is: above, that: {method: DCC}}
  post_improves_its_start_on_fashion:
    says: On Fashion too, enforcing pairs raises NMI and ACC.
    where: Thesis 4.4.3a and c
    reading: The text calls Fashion's results similar to MNIST's, and says that pairs "consistently improve the quality".
    published: *pair_tables
    for: {experiment: post_pairs, dataset: fashion, count: *counts, metric: *quality}
    tests: *above_the_start
  post_beats_mcm:
    says: Post-processing beats MCM, which moves the fewest points.
    where: Thesis 4.4.3a, and its conclusion
    published: *pair_tables
    for: &post_pairs {experiment: post_pairs, dataset: *images, count: *counts, metric: *quality}
    tests:
      - {this: {method: IDEC-Post}, is: above, that: {method: IDEC-MCM}}
  post_beats_cop_kmeans:
    says: Post-processing always beats COP-Kmeans.
    where: Thesis 4.4.3a
    published: *pair_tables
    for: *post_pairs
    tests:
      - {this: {method: IDEC-Post}, is: above, that: {method: COP-Kmeans}}
  post_matches_dcc:
    says: Post-processing is about as good as DCC, which trains on the pairs.
    where: Thesis 4.4.3a and c
    reading: Taken to mean IDEC-Post, whose time the thesis sets against DCC's. DCC-Post starts from DCC, and stays close to it.
    published: *pair_tables
    for: *post_pairs
    tests:
      - {this: {method: IDEC-Post}, is: no_worse, that: {method: DCC}}
  post_is_faster_than_cop_kmeans:
    says: Post-processing is over 10 times as fast as COP-Kmeans.
    where: Thesis 4.4.3c
    reading: >-
      The text says "on average", so the numbers of pairs are pooled. Our times include building the model. The ratio depends
      on both programs: compare the time of our COP-Kmeans with the printed one.
    published: [table_4_6]
    for: &post_times {experiment: post_pairs, dataset: *images, metric: seconds}
    tests:
      - {this: {method: IDEC-Post}, is: below, factor: 10, that: {method: COP-Kmeans}}
  post_is_faster_than_dcc:
    says: Post-processing is over 500 times as fast as DCC.
    where: Thesis 4.4.3c
    reading: The text says "on average", so the numbers of pairs are pooled. Our times include building the model.
    published: [table_4_6]
    for: *post_times
    tests:
      - {this: {method: IDEC-Post}, is: below, factor: 500, that: {method: DCC}}
  post_matches_mse_kmeans:
    says: With size bounds, post-processing is about as good as MSE-Kmeans.
    where: Thesis 4.4.3b
    published: [table_4_4]
    for: {experiment: size, dataset: *images, metric: *quality, once: true}
    tests:
      - {this: {method: IDEC-Post}, is: no_worse, that: {method: MSE-Kmeans}}
  sizes_help_mnist:
    says: On MNIST, adding size bounds to pairs improves the clustering.
    where: Thesis 4.4.3c
    published: [table_4_5]
    for: &combination {experiment: combination, dataset: mnist, method: IDEC-Post, count: 30000, metric: *quality}
    tests:
      - {this: {knowledge: pairs_and_size}, is: above, that: {knowledge: post_pairs}}
  sizes_do_not_help_fashion:
    says: On Fashion, adding size bounds to pairs does not improve it.
    where: Thesis 4.4.3c
    published: [table_4_5]
    for: {<<: *combination, dataset: fashion}
    tests:
      - {this: {knowledge: pairs_and_size}, is: below, that: {knowledge: post_pairs}}
  groups_trade_nmi_for_acc:
    says: Attribute-level constraints lower NMI a little and raise ACC a little.
    where: Thesis 4.4.4
    reading: On the scores and groups that the author published.
    published: [table_4_7]
    for: {experiment: author_attribute, dataset: reuters_attribute, count: [5, 10], counted: groups,
          printed: {dataset: reuters, method: IDEC-Post}}
    tests:
      - for: {metric: nmi}
        this: {method: IDEC-Post}
        is: below
        that: &author_idec {experiment: author_start, method: IDEC, count: 0, once: true}
      - {for: {metric: acc}, this: {method: IDEC-Post}, is: above, that: *author_idec}
  both_kinds_of_fairness:
    says: Post-processing makes Adult fair to individuals and to groups at once.
    where: Thesis 4.4.5
    published: [table_4_8]
    for: &adult {experiment: fairness, dataset: adult}
    tests:
      - {for: {method: Post-Combine, metric: [unfair_instances, unfair_clusters]}, is: zero}
  fairness_has_a_price:
    says: Fairness makes the clusters less compact.
    where: Thesis 4.4.5c
    reading: WCS is measured to the k-means centres, so moving any point raises it. Compare the sizes of the rises.
    published: [table_4_8]
    for: {<<: *adult, metric: wcs}
    tests:
      - {for: {method: [Post-Combine, Post-Ind., Post-Group, Most-vote, Fairlet]}, is: above, that: {method: K-means}}
  post_beats_most_vote:
    says: Post-processing gives more compact clusters than the greedy vote.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {metric: wcs}, this: {method: Post-Ind.}, is: below, that: {method: Most-vote}}
  one_fairness_is_not_the_other:
    says: Fairness of one kind does not ensure the other.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {method: Post-Ind., metric: unfair_clusters}, is: positive}
      - {for: {method: [Post-Group, Fairlet], metric: unfair_instances}, is: positive}
  group_fairness_harms_individuals:
    says: Enforcing group fairness makes individual fairness worse.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {method: [Post-Group, Fairlet], metric: unfair_instances}, is: above, that: {method: K-means}}
  individual_fairness_harms_groups:
    says: Enforcing individual fairness makes group fairness worse.
    where: Thesis 4.4.5c
    reading: >-
      By the thesis's only measure of group fairness, the number of unfair clusters, which cannot rise where k-means has
      5 of 5. The text points to one cluster of Figure 4.4 with very few women, but defines no measure of that.
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {method: Post-Ind., metric: unfair_clusters}, is: above, that: {method: K-means}}

  starting_models:
    says: The autoencoder and IDEC have the printed quality on MNIST.
    where: Thesis 5.4.2c
    reading: >-
      The margins are three standard deviations of the thesis's five autoencoders (Table A.1).
    published: [table_5_1]
    for: {dataset: mnist, metric: *quality}
    tests:
      - &autoencoder
        for: {experiment: autoencoder, method: SDAE+Kmeans, once: true}
        is: close
        that: {published: true}
        margins: &table_a_1 {nmi: 0.011, acc: 0.017}
      - &idec {for: {experiment: idec, method: IDEC}, is: close, that: {published: true}, margins: *table_a_1}
  starting_models_on_fashion:
    says: The autoencoder and IDEC have the printed quality on Fashion.
    where: Thesis 5.4.2c
    reading: >-
      The margins are three standard deviations of the thesis's five autoencoders (Table A.2). The verdict is about
      one pretraining. Our second one ended higher, where the IDEC of the thesis's Table 4.3 is.
    published: [table_5_1]
    for: {dataset: fashion, metric: *quality}
    tests:
      - {<<: *autoencoder, margins: &table_a_2 {nmi: 0.026, acc: 0.034}}
      - {<<: *idec, margins: *table_a_2}
  pairs_improve_idec:
    says: With more than 500 pairs, IDEC-LK beats IDEC.
    where: Thesis 5.4.3c
    published: [table_a_4, table_a_5]
    for: {experiment: pairs, dataset: &three [mnist, fashion, reuters], count: 1000, method: &lk [IDEC-LK-A, IDEC-LK-B], metric: *quality}
    tests:
      - {is: above, that: {experiment: idec, method: IDEC, count: 0}}
  lk_matches_dcc:
    says: With pairs on MNIST and Fashion, IDEC-LK is about as good as DCC.
    where: Thesis 5.4.3c
    reading: &most At 1,000 constraints, where the methods can differ most.
    published: [table_a_5]
    for: &like_dcc {experiment: pairs, dataset: *images, count: 1000, method: *lk, metric: *quality}
    tests:
      - {is: close, that: {method: DCC}}
  lk_matches_dcc_with_triplets:
    says: With triplets on MNIST and Fashion, IDEC-LK is about as good as DCC.
    where: Thesis 5.4.3c
    reading: *most
    published: [table_a_7]
    for: {<<: *like_dcc, experiment: triplets, counted: triplets}
    tests:
      - {is: close, that: {method: DCC}}
  a_is_best_on_reuters:
    says: With pairs on Reuters, formulation A beats formulation B and DCC.
    where: Thesis 5.4.3c
    published: [table_a_5]
    for: {experiment: pairs, dataset: reuters, count: 1000, method: [IDEC-LK-B, DCC], metric: *quality}
    tests:
      - {this: {method: IDEC-LK-A}, is: above, that: {}}
  lk_beats_dcc_with_triplets:
    says: With triplets on Reuters, IDEC-LK beats DCC.
    where: Thesis 5.4.3c
    reading: Our DCC looks for 4 clusters; the published one looked for 10.
    published: [table_a_7]
    for: {experiment: triplets, dataset: reuters, count: 1000, counted: triplets, method: *lk, metric: *quality}
    tests:
      - {is: above, that: {method: DCC}}
  triplets_help_less:
    says: Triplets improve the clustering less than pairs do.
    where: Thesis 5.4.3c
    reading: >-
      Each method with 1,000 triplets against itself with 1,000 pairs, from the same start. It is a general remark, so
      most of the comparisons decide it.
    usually: true
    for: {dataset: *three, count: 1000, method: [IDEC-LK-A, IDEC-LK-B, DCC], metric: *quality}
    tests:
      - {this: {experiment: triplets, counted: triplets, table: table_a_7}, is: below, that: {experiment: pairs, table: table_a_5}}
  seeds_vary_less_than_sets:
    says: IDEC-LK varies less between seeds than between sets of pairs.
    where: Thesis A.5.1
    reading: The experiment stability has five seeds on set 0, and pairs has seed 0 on five sets; they share one run.
    for: {dataset: *three, count: 1000, method: *lk, metric: *quality}
    tests:
      - {this: {experiment: stability, table: table_a_6}, is: steadier, that: {experiment: pairs, table: table_a_5}}
  implications_are_learnt:
    says: Training on implications lowers their violations and raises their score.
    where: Thesis 5.4.4a
    published: [table_5_2]
    for: {experiment: implications, dataset: *three, count: 100, counted: rules, method: IDEC-LK-B}
    tests:
      - {for: {metric: unsatisfied}, is: below, that: {method: IDEC}}
      - {for: {metric: mean_score}, is: above, that: {method: IDEC}}
  groups_are_satisfied:
    says: Training satisfies all m-cluster group constraints.
    where: Thesis 5.4.4b
    for: &groups {experiment: cluster_groups, dataset: mnist, method: IDEC-LK-B}
    tests:
      - {for: {metric: unsatisfied}, is: zero}
  groups_generalise:
    says: Training on m-cluster groups leaves fewer violations on unseen images.
    where: Thesis 5.4.4b
    reading: Violations are counted in the same way before and after training. The printed fall of 85.7% was not; see the fault unmatched_numbers.
    for: *groups
    tests:
      - {this: {metric: test_after_corrected}, is: below, that: {metric: test_before_corrected}}
  b_compiles_smaller:
    says: A clause's SDD is smaller in formulation B than in A.
    where: Thesis 5.4.5
    reading: &by_clause >-
      A and B are paired by clause. Compiling needs only the clauses and the number of clusters, so any scale decides it.
    published: [table_5_3]
    for: {metric: sdd_size, per_clause: true}
    tests: &b_below_a
      - &short_clauses
        for: {experiment: short_clauses, dataset: mnist, printed: {knowledge: implications}}
        this: {method: IDEC-LK-B}
        is: below
        that: {method: IDEC-LK-A}
        any_scale: true
      - <<: *short_clauses
        for: {experiment: long_clauses, dataset: reuters_attribute, printed: {knowledge: long_clauses, dataset: reuters}}
  b_compiles_faster:
    says: A clause compiles faster in formulation B than in A.
    where: Thesis 5.4.5
    reading: *by_clause
    published: [table_5_3]
    for: {metric: seconds, per_clause: true}
    tests: *b_below_a
  a_runs_out_of_time:
    says: On MNIST's clauses, compiling formulation A runs out of time.
    where: Thesis 5.4.5
    reading: >-
      The thesis gives no limit. Ours is 60 seconds for a clause, and one clause over it would be enough. The previous claim
      has the times.
    for: {experiment: short_clauses, dataset: mnist, method: IDEC-LK-A, metric: gave_up, once: true}
    tests:
      - {is: positive}
  larger_weight_satisfies_more:
    says: On Fashion, a larger λe always raises the pairs' score and satisfies more.
    where: Thesis A.8
    reading: &each_step >-
      Each step is tested, from λe = 0.01 (the method without a bracket) to 0.1 and from 0.1 to 1. We sum the loss over
      a batch, as eq. 5.26 does. The thesis's trainer is not public, and a mean would make each λe 128 times as small.
    for: {dataset: fashion, count: 1000}
    tests: &steps
      - &a_to_tenth
        for: {experiment: weights_a, metric: mean_score}
        this: {method: IDEC-LK-A (λe 0.1)}
        is: above
        that: {method: IDEC-LK-A}
      - &a_to_one {<<: *a_to_tenth, this: {method: IDEC-LK-A (λe 1)}, that: {method: IDEC-LK-A (λe 0.1)}}
      - &b_to_tenth
        for: {experiment: weights_b, metric: mean_score}
        this: {method: IDEC-LK-B (λe 0.1)}
        is: above
        that: {method: IDEC-LK-B}
      - &b_to_one {<<: *b_to_tenth, this: {method: IDEC-LK-B (λe 1)}, that: {method: IDEC-LK-B (λe 0.1)}}
      - {<<: *a_to_tenth, for: {experiment: weights_a, metric: unsatisfied}, is: below}
      - {<<: *a_to_one, for: {experiment: weights_a, metric: unsatisfied}, is: below}
      - {<<: *b_to_tenth, for: {experiment: weights_b, metric: unsatisfied}, is: below}
      - {<<: *b_to_one, for: {experiment: weights_b, metric: unsatisfied}, is: below}
  larger_weight_satisfies_more_on_reuters:
    says: On Reuters, a larger λe always raises the pairs' score and satisfies more.
    where: Thesis A.8
    reading: *each_step
    for: {dataset: reuters, count: 1000}
    tests: *steps
  weight_barely_changes_fashion:
    says: On Fashion, λe leaves NMI and ACC nearly unchanged.
    where: Thesis A.8
    reading: As in the claims before, λe weighs a sum, which the thesis's trainer may not have used.
    for: {dataset: fashion, count: 1000, metric: *quality}
    tests:
      - &a_others
        for: {experiment: weights_a, method: [IDEC-LK-A, IDEC-LK-A (λe 1)]}
        this: {method: IDEC-LK-A (λe 0.1)}
        is: close
        that: {}
      - &b_others {<<: *a_others, for: {experiment: weights_b, method: [IDEC-LK-B, IDEC-LK-B (λe 1)]}, this: {method: IDEC-LK-B (λe 0.1)}}
      - {<<: *a_others, for: {experiment: weights_a, method: IDEC-LK-A}, this: {method: IDEC-LK-A (λe 1)}}
      - {<<: *a_others, for: {experiment: weights_b, method: IDEC-LK-B}, this: {method: IDEC-LK-B (λe 1)}}
  tenth_is_best_on_reuters:
    says: On Reuters, λe = 0.1 gives the best NMI and ACC.
    where: Thesis A.8; it is the default of 5.4.3c
    for: {dataset: reuters, count: 1000, metric: *quality}
    tests:
      - {<<: *a_others, is: above}
      - {<<: *b_others, is: above}

  gaussian_matches_exact:
    says: DCCC's Gaussian approximation clusters as well as its exact E-step.
    where: Slides, MNIST table
    reading: The slides give no sample size, so ours is our own choice.
    published: [table_dccc_mnist]
    for: &digits
      {experiment: digit_pairs, dataset: mnist, knowledge: [digits_1v2, digits_3v4, digits_5v6, digits_7v8, digits_9v0], metric: nmi}
    tests:
      - {this: {method: DCCC-G}, is: close, that: {method: DCCC-D}}
  counts_beat_kmeans:
    says: DCCC beats k-means on every pair of digits.
    where: Slides, MNIST table
    reading: The slides give only the table, so its order is the claim. MMC is left out, as ours is a substitute.
    published: [table_dccc_mnist]
    for: {<<: *digits, method: DCCC-G}
    tests:
      - {is: above, that: {method: K-means}}
  dccc_beats_rim:
    says: DCCC beats RIM on the digits 3v4, 5v6 and 7v8.
    where: Slides, MNIST table
    reading: &order The slides give only the table, so its order is the claim. RIM also uses the counts.
    published: [table_dccc_mnist]
    for: {<<: *digits, knowledge: [digits_3v4, digits_5v6, digits_7v8]}
    tests:
      - {this: {method: DCCC-G}, is: above, that: {method: RIM}}
  rim_matches_dccc:
    says: RIM is at least about as good as DCCC on 1v2 and 9v0.
    where: Slides, MNIST table
    reading: *order
    published: [table_dccc_mnist]
    for: {<<: *digits, knowledge: [digits_1v2, digits_9v0]}
    tests:
      - {this: {method: RIM}, is: no_worse, that: {method: DCCC-G}}
  dccc_is_best_on_many_classes:
    says: On data of many classes, DCCC beats RIM and k-means.
    where: Slides, real data table
    reading: >-
      All three get standardised features. The public bird song file may not be the slides' sample. Our MSRCv2 has
      other classes than theirs, so it counts as a stand-in.
    published: [table_dccc_multiclass]
    for: {experiment: multiclass, dataset: [birdsong, msrcv2, voc12], method: [RIM, K-means], metric: nmi}
    tests:
      - {this: {method: DCCC-G}, is: above, that: {}}

# One for each file of faults/. `this` repeats the fault, and `that` is the correction.
faults:
  must_links_only:
    says: DCC and IDEC-LK were not shown the cannot-links (inferred from the authors' code).
    where: Tables A.5 and A.6, Figure 5.6
    published: [table_a_5]
    for: {experiment: must_links_only, dataset: reuters, count: 1000, metric: *quality}
    tests:
      - {this: {method: DCC (must-links only), printed: {method: DCC}}, that: {method: DCC}}
      - {this: {method: IDEC-LK-A (must-links only), printed: {method: IDEC-LK-A}}, that: {method: IDEC-LK-A}}
      - {this: {method: IDEC-LK-B (must-links only), printed: {method: IDEC-LK-B}}, that: {method: IDEC-LK-B}}
  ten_clusters:
    says: With triplets, DCC looked for 10 clusters in the 4 classes of Reuters.
    where: Table A.7, Figure 5.8
    published: [table_a_7]
    for: {experiment: ten_clusters, dataset: reuters, count: 1000, counted: triplets, metric: *quality}
    tests:
      - {this: {method: DCC (10 clusters), printed: {method: DCC}}, that: {method: DCC}}
  unmatched_numbers:
    says: Test violations were counted with raw cluster numbers before training, and matched ones after.
    where: Figure 5.11
    published: [figure_5_11]
    for: *groups
    tests:
      - {this: {metric: test_removed_unmatched}, that: {metric: test_removed_corrected}}

# The papers' claims, each as comparisons between run records. docs/claims.md explains the keys and the verdicts.

rules:
  confidence: 0.95
  fewest_runs: 3
  margins: {nmi: 0.02, acc: 0.02, test_removed_corrected: 5} # what "comparable" allows

# A kind of knowledge -> its `variant` in data/published/.
variants:
  {post_pairs: pairs, pairs_and_size: pairs+size, implications: length 4, long_clauses: length 10,
   digits_1v2: 1v2, digits_3v4: 3v4, digits_5v6: 5v6, digits_7v8: 7v8, digits_9v0: 9v0}

claims:
  post_satisfies_pairs:
    says: Post-processing satisfies every pair, whichever method it starts from.
    where: Thesis 4.4.3a
    for: {experiment: post_pairs, dataset: &images [mnist, fashion], count: &counts [3600, 30000, 60000], metric: unsatisfied}
    tests:
      - {for: {method: [Kmeans-Post, IDEC-Post, DCC-Post]}, is: zero}
  post_improves_its_start:
    says: Enforcing pairs always raises the NMI and ACC of the clustering that it starts from.
    where: Thesis 4.4.3a
    reading: The text says so of MNIST, and calls Fashion similar.
    published: &pair_tables [table_4_2, table_4_3]
    for: &post_pairs {experiment: post_pairs, dataset: *images, count: *counts, metric: &quality [nmi, acc]}
    tests:
      - {this: {method: IDEC-Post}, is: above, that: {experiment: post_start, method: IDEC, count: 0, once: true}}
      - {this: {method: Kmeans-Post}, is: above, that: {experiment: post_kmeans, method: Kmeans, count: 0, once: true}}
      - {this: {method: DCC-Post}, is: above, that: {method: DCC}}
  post_beats_mcm:
    says: Post-processing by the scores beats MCM, which moves the fewest points.
    where: Thesis 4.4.3a
    published: *pair_tables
    for: *post_pairs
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
    reading: Taken to mean IDEC-Post, whose time the thesis sets against DCC's.
    published: *pair_tables
    for: *post_pairs
    tests:
      - {this: {method: IDEC-Post}, is: no_worse, that: {method: DCC}}
  post_is_fast:
    says: On average, post-processing is over 10 times as fast as COP-Kmeans and 500 times as fast as DCC.
    where: Thesis 4.4.3c
    reading: The numbers of pairs are pooled. Our times include building the model.
    published: [table_4_6]
    for: {experiment: post_pairs, dataset: *images, metric: seconds}
    tests:
      - {this: {method: IDEC-Post}, is: below, factor: 10, that: {method: COP-Kmeans}}
      - {this: {method: IDEC-Post}, is: below, factor: 500, that: {method: DCC}}
  post_matches_mse_kmeans:
    says: With bounds on the sizes, post-processing is about as good as MSE-Kmeans, which is made for them.
    where: Thesis 4.4.3b
    published: [table_4_4]
    for: {experiment: size, dataset: *images, metric: *quality, once: true}
    tests:
      - {this: {method: IDEC-Post}, is: no_worse, that: {method: MSE-Kmeans}}
  sizes_help_mnist_only:
    says: Adding size bounds to pairs helps on MNIST and harms on Fashion.
    where: Thesis 4.4.3c
    published: [table_4_5]
    for: {experiment: combination, method: IDEC-Post, count: 30000, metric: acc}
    tests:
      - {for: {dataset: mnist}, this: {knowledge: pairs_and_size}, is: above, that: {knowledge: post_pairs}}
      - {for: {dataset: fashion}, this: {knowledge: pairs_and_size}, is: below, that: {knowledge: post_pairs}}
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
    says: Post-processing makes Adult's clusters fair to individuals and to groups at once.
    where: Thesis 4.4.5
    published: [table_4_8]
    for: &adult {experiment: fairness, dataset: adult}
    tests:
      - {for: {method: Post-Combine, metric: [unfair_instances, unfair_clusters]}, is: zero}
  fairness_has_a_price:
    says: Fairness of either kind makes the clusters less compact.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - for: {method: [Post-Combine, Post-Ind., Post-Group, Most-vote, Fairlet], metric: wcs}
        is: above
        that: {method: K-means}
  post_beats_most_vote:
    says: For individual fairness, post-processing gives more compact clusters than the greedy vote.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {metric: wcs}, this: {method: Post-Ind.}, is: below, that: {method: Most-vote}}
  group_fairness_harms_individuals:
    says: Enforcing group fairness leaves more individuals unfairly treated than k-means does.
    where: Thesis 4.4.5c
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {method: [Post-Group, Fairlet], metric: unfair_instances}, is: above, that: {method: K-means}}
  individual_fairness_harms_groups:
    says: Enforcing individual fairness makes group fairness worse.
    where: Thesis 4.4.5c
    reading: >-
      Judged by the count of unfair clusters, the thesis's one measure of group fairness, which cannot exceed the number
      of clusters. The text argues from one cluster of Figure 4.4 instead.
    published: [table_4_8]
    for: *adult
    tests:
      - {for: {metric: unfair_clusters}, this: {method: Post-Ind.}, is: above, that: {method: K-means}}

  starting_models:
    says: The autoencoder and IDEC reach the printed quality on MNIST.
    where: Thesis 5.4.2c
    published: [table_5_1]
    for: {dataset: mnist, metric: *quality}
    tests:
      - {for: {experiment: autoencoder, method: SDAE+Kmeans, once: true}, is: close, that: {published: true}}
      - {for: {experiment: idec, method: IDEC}, is: close, that: {published: true}}
  pairs_improve_idec:
    says: With more than 500 pairs, IDEC-LK beats IDEC.
    where: Thesis 5.4.3c
    published: [table_a_4, table_a_5]
    for: {experiment: pairs, dataset: &three [mnist, fashion, reuters], count: 1000, method: &lk [IDEC-LK-A, IDEC-LK-B], metric: *quality}
    tests:
      - {is: above, that: {experiment: idec, method: IDEC, count: 0}}
  lk_matches_dcc:
    says: On MNIST and Fashion, IDEC-LK does about as well as DCC, with pairs and with triplets.
    where: Thesis 5.4.3c
    reading: At 1,000 constraints, where the methods can differ most.
    for: {dataset: *images, count: 1000, method: *lk, metric: *quality}
    tests:
      - {for: {experiment: pairs}, published: [table_a_5], is: close, that: {method: DCC}}
      - {for: {experiment: triplets, counted: triplets}, published: [table_a_7], is: close, that: {method: DCC}}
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
  implications_are_learnt:
    says: Training on implications raises their mean score and leaves fewer of them unsatisfied.
    where: Thesis 5.4.4a
    published: [table_5_2]
    for: {experiment: implications, dataset: *three, count: 100, counted: rules}
    tests:
      - {for: {metric: unsatisfied}, this: {method: IDEC-LK-B}, is: below, that: {method: IDEC}}
      - {for: {metric: mean_score}, this: {method: IDEC-LK-B}, is: above, that: {method: IDEC}}
  groups_generalise:
    says: Training satisfies all m-cluster groups, and removes the reported share of their violations on unseen images.
    where: Thesis 5.4.4b
    reading: Violations are counted in the same way before and after training; the published count was not.
    published: [figure_5_11]
    for: &groups {experiment: cluster_groups, dataset: mnist, method: IDEC-LK-B, once: true}
    tests:
      - {for: {metric: test_removed_corrected}, is: no_worse, that: {published: true, metric: test_removed_unmatched}}
      - {for: {metric: unsatisfied}, is: zero, absolute: true}
  b_compiles_smaller:
    says: A clause's SDD is smaller in formulation B than in A.
    where: Thesis 5.4.5
    reading: Each clause counts as a run.
    published: [table_5_3]
    for: {metric: sdd_size, per_clause: true}
    tests: &b_below_a
      - {for: {experiment: short_clauses, dataset: mnist, knowledge: implications}, this: {method: IDEC-LK-B}, is: below, that: {method: IDEC-LK-A}}
      - {for: {experiment: long_clauses, dataset: reuters, knowledge: long_clauses}, this: {method: IDEC-LK-B}, is: below, that: {method: IDEC-LK-A}}
  b_compiles_faster:
    says: A clause compiles faster in formulation B than in A.
    where: Thesis 5.4.5
    reading: Each clause counts as a run.
    published: [table_5_3]
    for: {metric: seconds, per_clause: true}
    tests: *b_below_a
  larger_weight_satisfies_more:
    says: A larger λe always raises the pairs' mean score, and leaves fewer of them unsatisfied.
    where: Thesis A.8
    reading: The two ends of the sweep are compared, λe = 1 with 0.01.
    for: {dataset: [fashion, reuters], count: 1000}
    tests:
      - {for: {experiment: weights_a, metric: unsatisfied}, this: {method: IDEC-LK-A (λe 1)}, is: below, that: {method: IDEC-LK-A}}
      - {for: {experiment: weights_a, metric: mean_score}, this: {method: IDEC-LK-A (λe 1)}, is: above, that: {method: IDEC-LK-A}}
      - {for: {experiment: weights_b, metric: unsatisfied}, this: {method: IDEC-LK-B (λe 1)}, is: below, that: {method: IDEC-LK-B}}
      - {for: {experiment: weights_b, metric: mean_score}, this: {method: IDEC-LK-B (λe 1)}, is: above, that: {method: IDEC-LK-B}}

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
    says: On every pair of digits, DCCC beats k-means.
    where: Slides, MNIST table
    reading: MMC is left out, as ours is a substitute.
    published: [table_dccc_mnist]
    for: *digits
    tests:
      - {this: {method: DCCC-G}, is: above, that: {method: K-means}}
  dccc_is_best_on_many_classes:
    says: On data of many classes, DCCC beats RIM and k-means.
    where: Slides, real data table
    reading: All three get standardised features. The public bird song file may not be the slides' sample.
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

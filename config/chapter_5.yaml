# Chapter 5 of the thesis and its appendix: learning from knowledge. faults/ switches to the published variants.

methods:
  lk_network:
    extends: clustering_network
    label: IDEC-LK-B
    estimator: IDECLK
    measures: [mean_score]
    settings: {formulation: B, schedule: separate, constraint_weight: 0.01, tol: 1.0e-4}

  # Pairs
  dcc: {extends: dcc_network}
  lk_b: {extends: lk_network, settings: {constraint_batch_size: 128, close_pairs: true}}
  lk_a: {extends: lk_b, label: IDEC-LK-A, settings: {formulation: A}}
  pck_means:
    label: PCK-means
    stage: postprocess
    estimator: PCKMeans
    start: sdae
    settings: {weight: 1, max_iter: 100}
  mpck_means: {extends: pck_means, label: MPCK-means, estimator: MPCKMeans}
  lk_a_tenth: {extends: lk_a, label: IDEC-LK-A (λe 0.1), settings: {constraint_weight: 0.1}}
  lk_a_one: {extends: lk_a, label: IDEC-LK-A (λe 1), settings: {constraint_weight: 1}}
  lk_b_tenth: {extends: lk_b, label: IDEC-LK-B (λe 0.1), settings: {constraint_weight: 0.1}}
  lk_b_one: {extends: lk_b, label: IDEC-LK-B (λe 1), settings: {constraint_weight: 1}}

  # Triplets
  dcc_triplets: {extends: dcc_network, settings: {tol: 2.0e-3}}
  lk_b_triplets: {extends: lk_network, settings: {constraint_batch_size: 85}}
  lk_a_triplets: {extends: lk_b_triplets, label: IDEC-LK-A, settings: {formulation: A}}

  # Implications and m-cluster groups go on from the trained IDEC.
  measured_on_rules: {stage: train, start: idec, measures: [mean_score, held_out]}
  idec_rules: {extends: measured_on_rules, label: IDEC, runner: unchanged}
  lk_rules:
    extends: lk_network
    start: idec
    measures: [mean_score, held_out]
    settings: {constraint_weight: 0.1, constraint_batch_size: 51, max_epochs: 100}
  lk_defaults: {extends: measured_on_rules, label: IDEC-LK-B (defaults), runner: fit, estimator: IDECLK, revision: 2}
  lk_groups:
    extends: lk_network
    start: idec
    measures: [cluster_groups]
    settings: {constraint_weight: 0.1, constraint_batch_size: 256, tol: null}

  # time_limit is in seconds, for each clause.
  compile_b: {label: IDEC-LK-B, stage: postprocess, runner: compilation, settings: {formulation: B, time_limit: 60}}
  compile_a: {extends: compile_b, label: IDEC-LK-A, settings: {formulation: A}}

  # The published faults, to stand beside the corrected runs.
  dcc_must_links: {extends: dcc, label: DCC (must-links only), settings: &must_links {ignored_constraints: [Apart]}}
  lk_a_must_links: {extends: lk_a, label: IDEC-LK-A (must-links only), settings: *must_links}
  lk_b_must_links: {extends: lk_b, label: IDEC-LK-B (must-links only), settings: *must_links}
  dcc_ten_clusters: {extends: dcc_triplets, label: DCC (10 clusters), settings: {n_clusters: 10}}

knowledge:
  pairs:
    generator: pairs
    settings: {first_seed: 0}
  triplets: {generator: triplets}
  implications:
    generator: implications
    start: idec
    settings: {true_premise: 0.8, keep_satisfied: 0.1, held_out: 1000}
  long_clauses:
    generator: long_clauses
    settings: {points: 10, steps: 5, true_premise: 0.5}
  cluster_groups: # the count is the size of each group
    generator: cluster_groups
    start: idec
    settings:
      groups: [[3, 9], [6, 8], [1, 7], [2, 5]]
      pictured: [[1, 7], [6, 8]]
      misassigned_share: 0.25
      first_seed: 1

experiments:
  autoencoder: # seed 0, which every network starts from
    datasets: [mnist, fashion, reuters]
    methods: [sdae]
  pretraining:
    datasets: [mnist, fashion, reuters]
    methods: [sdae]
    seeds: 5
  idec:
    datasets: [cifar10, mnist, fashion, reuters]
    methods: [idec]
    seeds: 5
  pairs:
    datasets: [cifar10, mnist, fashion, reuters]
    methods: [dcc, mpck_means, pck_means, lk_a, lk_b]
    knowledge: {pairs: [100, 1000]}
    sets: 5
    baseline: idec
  pair_curves:
    datasets: [fashion, reuters]
    methods: [dcc, lk_a, lk_b]
    knowledge: {pairs: [10, 100, 500, 1000]}
    sets: 5
    baseline: idec
  stability:
    datasets: [mnist, fashion, reuters]
    methods: [lk_a, lk_b]
    knowledge: {pairs: [1000]}
    seeds: 5
    baseline: idec
  weights_a:
    datasets: [fashion, reuters]
    methods: [lk_a, lk_a_tenth, lk_a_one]
    knowledge: {pairs: [1000]}
    sets: 5
  weights_b:
    datasets: [fashion, reuters]
    methods: [lk_b, lk_b_tenth, lk_b_one]
    knowledge: {pairs: [1000]}
    sets: 5
  triplets:
    datasets: [mnist, fashion, reuters]
    methods: [dcc_triplets, lk_a_triplets, lk_b_triplets]
    knowledge: {triplets: [10, 100, 500, 1000]}
    sets: 5
    baseline: idec
  implications:
    datasets: [mnist, fashion, reuters]
    methods: [idec_rules, lk_rules, lk_defaults]
    knowledge: {implications: [100]}
    sets: 5
  cluster_groups:
    datasets: [mnist]
    methods: [lk_groups]
    knowledge: {cluster_groups: [100]}
    sets: 5 # for the ledger; the thesis has one, and its figures show set 0
  short_clauses:
    datasets: [mnist]
    methods: [compile_a, compile_b]
    knowledge: {implications: [100]}
  long_clauses: # they need only the classes of Reuters-10K, which the author published
    datasets: [reuters_attribute]
    methods: [compile_a, compile_b]
    knowledge: {long_clauses: [100]}
  must_links_only:
    datasets: [reuters]
    methods: [dcc, dcc_must_links, lk_a, lk_a_must_links, lk_b, lk_b_must_links]
    knowledge: {pairs: [1000]}
    sets: 5
  ten_clusters:
    datasets: [reuters]
    methods: [dcc_triplets, dcc_ten_clusters]
    knowledge: {triplets: [1000]}
    sets: 5

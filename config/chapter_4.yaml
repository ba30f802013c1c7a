# Chapter 4 of the thesis: enforcing knowledge after clustering.

methods:
  # Everything starts from one trained IDEC.
  dcc_from_idec:
    extends: dcc_network
    start: idec
    keep: true
    settings_for: {fashion: {must_link_weight: 1}}
  kmeans:
    label: Kmeans
    stage: postprocess
    runner: kmeans
    start: idec
    keep: true
    settings: {n_init: 20, random_state: 1}
  cop_kmeans:
    label: COP-Kmeans
    stage: postprocess
    estimator: COPKMeans
    start: idec
    settings: {max_iter: 300, n_restarts: 10}
  mse_kmeans:
    label: MSE-Kmeans
    stage: postprocess
    estimator: ConstrainedKMeans
    start: kmeans
    init_from: centres
    settings: {n_init: 1, max_iter: 100}
  post:
    stage: postprocess
    runner: post
    measures: [changes]
    settings: {scores: log_proba, gap: 0, no_empty_cluster: true}
  idec_post: {extends: post, label: IDEC-Post, start: idec, settings: {scores: log_target}}
  idec_mcm: {extends: post, label: IDEC-MCM, start: idec, settings: {scores: labels}}
  kmeans_post: {extends: post, label: Kmeans-Post, start: kmeans}
  dcc_post: {extends: idec_post, label: DCC-Post, start: dcc_from_idec, start_shares: [knowledge]}
  attribute_post: {extends: idec_post, settings: {no_empty_cluster: false}}
  author_idec: {label: IDEC, stage: postprocess, runner: given_scores, keep: true}
  author_post: {extends: post, label: IDEC-Post, start: author_idec, settings: {no_empty_cluster: false}}

  # Fairness: each run is measured on both kinds, and a seed's runs start from its k-means.
  plain_kmeans: {label: K-means, stage: postprocess, runner: kmeans, keep: true, settings: {n_init: 20}}
  most_vote:
    label: Most-vote
    stage: postprocess
    runner: most_vote
    start: plain_kmeans
    start_shares: [knowledge, seed]
    settings: {sweeps: 10}
  fairlet: {label: Fairlet, stage: postprocess, runner: fairlet, settings: {balance: [39, 79], n_init: 5}}
  fair_post: {extends: post, start: plain_kmeans, start_shares: [knowledge, seed], measures: []}
  post_individual: {extends: fair_post, label: Post-Ind., settings: {enforce: [Neighbors]}}
  post_group: {extends: fair_post, label: Post-Group, settings: {enforce: [Share], gap: 1.0e-3}}
  post_combine: {extends: fair_post, label: Post-Combine, settings: {gap: 1.0e-3}}

knowledge:
  post_pairs:
    generator: pairs
    settings: {first_seed: 270693}
  size: {generator: size, fixed: true}
  pairs_and_size: {extends: post_pairs, generator: pairs_and_size}
  word_groups:
    generator: word_groups
    measures: [groups]
    settings: {span: 2, smallest_share: 0.005}
  author_groups:
    generator: given_groups
    measures: [groups]
    settings: {span: 2}
  fairness:
    generator: fairness
    fixed: true
    measures: [fairness]
    settings: {neighbour_years: 2, neighbour_share: 0.5, share_tolerance: 0.01}

# An experiment runs each method on each data set, for each count of each kind of knowledge, each set and each seed.
experiments:
  post_start:
    datasets: [mnist, fashion]
    methods: [idec]
  post_kmeans:
    datasets: [mnist, fashion]
    methods: [kmeans]
  post_pairs:
    datasets: [mnist, fashion]
    methods: [cop_kmeans, dcc_from_idec, kmeans_post, idec_mcm, idec_post, dcc_post]
    knowledge: {post_pairs: [3600, 30000, 60000]}
    sets: 5
  size:
    datasets: [mnist, fashion]
    methods: [mse_kmeans, idec_post]
    knowledge: {size: [0]}
  combination:
    datasets: [mnist, fashion]
    methods: [idec_post]
    knowledge: {size: [0], post_pairs: [30000], pairs_and_size: [30000]}
    sets: 5
  author_start:
    datasets: [reuters_attribute]
    methods: [author_idec]
  author_attribute:
    datasets: [reuters_attribute]
    methods: [author_post]
    knowledge: {author_groups: [5, 10]}
    sets: 5
  attribute_start:
    datasets: [reuters]
    methods: [idec]
  attribute:
    datasets: [reuters]
    methods: [attribute_post]
    knowledge: {word_groups: [5, 10]}
    sets: 5
  fairness:
    datasets: [adult]
    methods: [plain_kmeans, most_vote, post_individual, fairlet, post_group, post_combine]
    knowledge: {fairness: [0]}
    seeds: 10

# Every rule but the downloads, on scikit-learn's bundled data, with a small network: minutes on two cores.
preset: demo
stand_ins:
  {mnist: digits, fashion: digits_hard, reuters: digits_four, cifar10: digits_small, adult: diabetes, birdsong: digits_hard,
   reuters_attribute: digits_four, pccc_col1: small_blobs, pccc_col3: small_blobs}
datasets:
  msrcv2: {loader: table} # not downloaded: left out, unless it is given a `path`
device: cpu

stages:
  data: {resources: &small {mem_mb: 1000, runtime: 10}}
  constraints: &batched {job_for_each: [], resources: *small}
  pretrain: *batched
  train: *batched
  postprocess: *batched
  cardinality: *batched
  paper: {resources: *small}

methods:
  network:
    settings: {n_init: 3}
  sdae:
    settings:
      hidden_layers: [96]
      layer_epochs: 5
      pretrain_epochs: 40
      pretrain_optimizer: adam
      pretrain_rate: 3.0e-3
      weight_range: null
  clustering_network:
    settings: {max_epochs: 10}
  # Imports cost more than these runs, so they share jobs.
  post: {job: post}
  cop_kmeans: {job: post}
  mse_kmeans: {job: post}
  fair_post: {job: fairness}
  post_group: &loose {settings: {gap: 0.05}}
  post_combine: *loose
  most_vote: {job: fairness}
  fairlet: {job: fairness, settings: {balance: [5, 6]}}
  pck_means: {job: pck_means}
  dcc_network: {job: dcc}
  lk_network: {job: lk}
  measured_on_rules: {job: rules}
  lk_rules: {job: rules, settings: {max_epochs: 10}}
  lk_groups: {job: rules}
  compile_b: {job: compilation}
  from_counts: {job: counts}
  dccc_tuned: {settings: {m: [10, 30], n_init: 2}}
  beyond_lk: {settings: {max_epochs: 10}}
  lk_sum: {settings: {max_epochs: 10}}
  graph: {job: graph, settings: &short_search {n_init: 2, max_iter: 30}}
  graph_lk: {job: beyond, settings: *short_search}
  graph_asking: {settings: {totals: [20, 50]}}
  scan_lk: {job: graph, settings: {max_epochs: 15, hidden_layers: [64], n_heads: 3}}
  auto: {job: pccc}
  constrained_kmeans: {job: pccc}

knowledge:
  post_pairs: {job: chapter_4}
  size: {job: chapter_4}
  word_groups: {job: chapter_4, settings: {smallest_share: 0.05}}
  fairness: {job: chapter_4, settings: {share_tolerance: 0.05}}
  pairs: {job: chapter_5}
  triplets: {job: chapter_5}
  long_clauses: {job: chapter_5}
  implications: {job: rules}
  cluster_groups: {job: rules}
  digit_pair: {settings: {per_class: 100}}

experiments:
  post_pairs: {knowledge: {post_pairs: [100, 1000]}, sets: 2}
  combination: {knowledge: {post_pairs: [1000], pairs_and_size: [1000]}, sets: 2}
  author_start: &needs_download {datasets: []}
  author_attribute: *needs_download
  attribute: {sets: 2}
  fairness: {seeds: 2}
  pretraining: {seeds: 2}
  idec: {seeds: 2}
  pairs: {sets: 2}
  pair_curves: {knowledge: {pairs: [100, 1000]}, sets: 2}
  stability: {seeds: 2}
  weights_a: &few_pairs {knowledge: {pairs: [100]}, sets: 2} # 1,000 leave nothing to improve on these digits
  weights_b: *few_pairs
  triplets: {knowledge: {triplets: [100, 1000]}, sets: 2}
  implications: {sets: 2}
  cluster_groups: {sets: 1}
  short_clauses: {knowledge: {implications: [10]}}
  long_clauses: {knowledge: {long_clauses: [10]}}
  must_links_only: {sets: 2}
  ten_clusters: {sets: 2}
  digit_pairs: {sets: 2}
  multiclass: {seeds: 2}
  beyond_deep: &one_set {knowledge: {random_pairs: [250, 1000]}, sets: 1}
  beyond_graph: {seeds: 1}
  beyond_graph_pairs: *one_set
  beyond_graph_noise: {sets: 1}
  beyond_graph_asking: {seeds: 1}
  beyond_scan: {seeds: 1}
  beyond_scan_pairs: *one_set
  noise_dropping: {sets: 1}
  restriction: {sets: 2}
  pccc_tables: {knowledge: {pccc_pairs: [5, 20]}, sets: 2}
  pccc_blobs: {sets: 2}

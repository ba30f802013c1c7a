# The real data sets on two cores in a night. Chapter 5 works on 10,000 rows, and all networks train briefly.
preset: laptop

stages:
  pretrain: {resources: {runtime: 60}}
  train: {job_for_each: [view, knowledge, count]}

methods:
  sdae:
    settings: {layer_epochs: 2, pretrain_epochs: 20, pretrain_optimizer: adam, pretrain_rate: 1.0e-3, weight_range: null}
  clustering_network: # over 400 runs; IDEC gets no more than the methods that are tested against it
    settings: {max_epochs: 10}
  dcc_from_idec: # 30 runs on 60,000 images, where the pairs nearly double the cost of an epoch
    settings: {max_epochs: 6}
  lk_rules: # 15 runs
    settings: {max_epochs: 20}
  lk_groups: # 5 runs
    settings: {max_epochs: 100}
  beyond_lk: &beyond_deep {settings: {max_epochs: 7}} # 12 runs on 60,000 images
  beyond_dcc: *beyond_deep

experiments:
  beyond_deep: {sets: 1}
  beyond_scan: {seeds: 2}
  beyond_scan_pairs: {sets: 2}
  beyond_features: {seeds: 3}
  beyond_features_pairs: {sets: 3}
  autoencoder: &chapter_5 {rows: 10000}
  pretraining: *chapter_5
  idec: *chapter_5
  pairs: *chapter_5
  pair_curves: *chapter_5
  stability: *chapter_5
  weights_a: *chapter_5
  weights_b: *chapter_5
  triplets: *chapter_5
  implications: *chapter_5
  cluster_groups: *chapter_5
  short_clauses: *chapter_5
  must_links_only: *chapter_5
  ten_clusters: *chapter_5
  scale_weights: *chapter_5
  noise_dropping: *chapter_5
  restriction: *chapter_5
  precision: *chapter_5
  # Reuters has no more rows than this, so these lose nothing by sharing chapter 5's network.
  attribute_start: *chapter_5
  attribute: *chapter_5

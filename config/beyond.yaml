# Beyond the papers: few constraints, on a laptop. What is marked `beyond` belongs to that target, and not to `all`.
# Methods and knowledge have jobs of their own, so that no job of `all` runs any of this. See docs/benchmarks.md.

stages:
  features:
    resources: {mem_mb: 4000, runtime: 360}

# Without `settings`, a method has the library's defaults.
methods:
  beyond_dcc: {extends: dcc_network, job: beyond_deep}
  beyond_lk:
    label: IDEC-LK
    stage: train
    job: beyond_deep
    runner: fit
    estimator: IDECLK
    revision: 2
    start: sdae

  # All runs on a data set build the start's graph, and each run's time includes it once.
  graph: &graph
    label: GraphLK
    stage: postprocess
    runner: fit
    estimator: GraphLK
    keep: true
  graph_lk: {<<: *graph, start: graph, keep: false}
  graph_asking:
    extends: graph_lk
    label: GraphLK, chosen pairs
    runner: ask_in_rounds
    settings: {totals: [50, 100, 150, 200, 250]}

  scan_lk: {label: SCAN-LK, stage: postprocess, runner: fit, estimator: SCANLK}
  scan_components: {extends: scan_lk, label: SCAN-LK (PCA), settings: {components: 60}}
  features_kmeans: {label: K-means, stage: postprocess, runner: kmeans, settings: {n_init: 10}}
  auto: {estimator: AutoClusterer, revision: 2}

knowledge:
  random_pairs: {extends: pairs, job: beyond}
  noisy_pairs: {extends: random_pairs, generator: noisy_pairs, measures: [wrong_answers], settings: {wrong_share: 0.1}}

# Runs without pairs differ in their seed, and the others in their set of pairs.
experiments:
  beyond_pretraining: # the time and the accuracy that the deep methods start from
    <<: &images {beyond: true, datasets: [mnist, fashion]}
    methods: [sdae]
  beyond_deep:
    <<: *images
    methods: [beyond_lk, beyond_dcc]
    knowledge: &counts {random_pairs: [250, 1000, 5000]}
    sets: 5
  beyond_graph: {<<: *images, methods: [graph_lk], seeds: 5}
  beyond_graph_pairs: {<<: *images, methods: [graph_lk], knowledge: *counts, sets: 5}
  beyond_graph_noise: {beyond: true, datasets: [mnist], methods: [graph_lk], knowledge: {noisy_pairs: [1000]}, sets: 5}
  beyond_graph_asking: {<<: *images, methods: [graph_asking], seeds: 3}
  beyond_scan: {<<: *images, methods: [scan_components], seeds: 5}
  beyond_scan_pairs: {<<: *images, methods: [scan_components], knowledge: *counts, sets: 5}
  # features.yaml gives these their data set.
  beyond_features: {beyond: true, datasets: [], methods: [features_kmeans, scan_lk, auto], seeds: 5}
  beyond_features_pairs:
    {beyond: true, datasets: [], methods: [scan_lk, auto], knowledge: {random_pairs: [1000]}, sets: 5}

paper:
  table_beyond_pairs: &all_methods
    <<: *images
    script: few_pairs
    title: Learning from few pairs
    reads:
      [beyond_pretraining, beyond_deep, beyond_graph, beyond_graph_pairs, beyond_graph_noise, beyond_scan,
       beyond_scan_pairs]
    options: &timed
      published_in: table_beyond_pairs
      pretraining: {beyond_deep: beyond_pretraining}
      remark: >-
        Time is the whole fit on one core, with the pretraining, the graph or the PCA. SpherePair's numbers are
        published ones, from a GPU and with its authors' own pairs.
  table_beyond_cases:
    <<: *all_methods
    title: Four cases of learning from few pairs
    options:
      <<: *timed
      cases: [[mnist, 1000, none], [mnist, 1000, 10%], [fashion, 1000, none], [fashion, 5000, none]]
  figure_beyond_pairs:
    <<: *all_methods
    script: accuracy_by_pairs
    title: Accuracy against the number of pairs
    options:
      <<: *timed
      remark: >-
        A dashed line is our IDEC without constraints on the thesis's full schedule, from data/recorded/thesis/.
        SpherePair's numbers are published ones, from a GPU and with its authors' own pairs.
  figure_beyond_time: {<<: *all_methods, script: accuracy_by_time, title: Accuracy and the time of a whole fit}
  figure_beyond_chosen:
    <<: *images
    script: chosen_pairs
    title: GraphLK with chosen pairs and with random ones
    reads: [beyond_graph, beyond_graph_pairs, beyond_graph_asking]
  table_beyond_features:
    beyond: true
    script: pretrained_features
    title: Clustering pretrained features
    reads: [beyond_features, beyond_features_pairs]
    datasets: [cifar10_dinov2]
    options:
      unpublished: true
      remark: >-
        The features come from a model that was pretrained on other images, so these numbers are not like for like with
        SCAN's published 0.883, for which the features were learned from CIFAR-10 alone. Times leave out the extraction.

# The papers' protocol: what all chapters share is here, and their experiments are in chapter_*.yaml and counts.yaml.
# A preset (presets/*.yaml) overrides parts of it, and --config or --configfile overrides both.
# Every setting that a run changes is noted in its record and under every table and figure that shows it.
# README.md explains the keys; schema.yaml checks them.

preset: demo
without: []     # data sets to leave out
only: []        # if not empty, the experiments to run
also: {}        # experiment -> further data sets for it, and for the tables and figures that read it
stand_ins: {}   # the papers' data set -> the one to read in its place
starts: null    # a folder of trained models to go on from, such as data/starts/thesis; without it all are trained
items: []       # if not empty, what the target `figures` redraws
style: {titles: true, rc: {}}
device: auto
downloads: {attempts: 3, pause: 1.0}

# A run is repeated when its settings, its inputs, the user's code or a revision behind it change. An edit of knowclust
# repeats none, so when one changes results, raise the `revision` (1 if absent) of the method, knowledge or data set.
measure_revisions: {}

# The experiment `comparison`, for the user's estimators that no other experiment names.
default_experiment:
  title: Your methods against k-means
  datasets: [digits] # unless the user has data sets too
  methods: [plain_kmeans]
  knowledge: {pairs: [100, 1000]}
  sets: 5

# Steps of one method, or of one kind of knowledge, share a job unless they differ in a field of job_for_each.
# Methods, or kinds of knowledge, that name the same `job` count as one.
# runtime is in minutes. It and mem_mb grow with each attempt, up to these two; on a cluster, set the partition's limits.
longest_runtime: 1440
largest_memory: 32000
stages:
  download:
    resources: {mem_mb: 500, runtime: 60}
  data:
    resources: {mem_mb: 4000, runtime: 30}
  constraints:
    job_for_each: [view]
    resources: {mem_mb: 3000, runtime: 20}
  pretrain:
    job_for_each: [view, seed]
    resources: {mem_mb: 4000, runtime: 600}
  train:
    job_for_each: [view, knowledge, count, set, seed]
    resources: {mem_mb: 4000, runtime: 240}
  postprocess:
    job_for_each: [view, knowledge]
    resources: {mem_mb: 4000, runtime: 120}
  cardinality:
    job_for_each: [view]
    resources: {mem_mb: 2000, runtime: 60}
  paper:
    resources: {mem_mb: 1500, runtime: 10}

# For `make estimate` alone, which measures the networks' speed itself. experiments/estimate.py says where these come from.
costs:
  job_seconds: 5     # starting Python and importing
  draw_seconds: 0.2  # one set of constraints, for each 10,000 rows
  paper_mb: 5
  unset_epochs: 100  # for a method that leaves its epochs to the library
  run_seconds:       # one run without a network, for each 10,000 rows of the data set; by method, or else by runner
    {post: 0.4, kmeans: 0.1, most_vote: 0.15, fairlet: 0.03, pck_means: 0.6, mpck_means: 0.6, dccc_exact: 0.06,
     dccc_gaussian: 0.06, rim: 0.06, mmc: 0.06, standard_rim: 2, dccc_tuned: 27, other: 2}
  clause_seconds: {compile_a: 0.15, compile_b: 0.07}
  points: {triplets: 3, implications: 8, long_clauses: 10, cluster_groups: 4, other: 2} # rows in one constraint
  datasets:
    mnist: {rows: 60000, features: 784, download_mb: 12}
    fashion: {rows: 60000, features: 784, download_mb: 31}
    cifar10: {rows: 50000, features: 3072, download_mb: 170}
    reuters: {rows: 10000, features: 2000, download_mb: 300, seconds: 74}
    reuters_attribute: {rows: 10000, features: 4, download_mb: 1}
    adult: {rows: 48842, features: 5, download_mb: 6}
    birdsong: {rows: 4998, features: 38, download_mb: 2}
    msrcv2: {rows: 1758, features: 48, download_mb: 0.4}
    rcv1_standin: {rows: 10000, features: 2000}
    digits: {rows: 1797, features: 64}
    digits_hard: {rows: 901, features: 64}
    digits_four: {rows: 715, features: 64}
    digits_small: {rows: 541, features: 64}
    diabetes: {rows: 442, features: 9}

methods:
  network:
    runner: fit
    settings: {scale: none, precision: auto, batch_size: 256, n_init: 20}
  sdae:
    extends: network
    label: SDAE+Kmeans
    stage: pretrain
    estimator: SDAEKMeans
    unconstrained: true
    keep: true
    settings:
      hidden_layers: [500, 500, 2000]
      code_size: 10
      layer_epochs: 300
      pretrain_epochs: 500
      pretrain_optimizer: sgd
      pretrain_rate: 0.1
      rate_step: 100
      noise: 0.2
      dropout: 0.2
      weight_range: 0.01
  clustering_network:
    extends: network
    stage: train
    start: sdae
    settings: {max_epochs: 200, tol: 1.0e-3, learning_rate: 1.0e-3, clustering_weight: 0.1, exponent: 2, shuffle: false}
  idec:
    extends: clustering_network
    label: IDEC
    estimator: IDEC
    unconstrained: true
    keep: true
  dcc_network:
    extends: clustering_network
    label: DCC
    estimator: DCC
    settings: {must_link_weight: 0.1, constraint_batch_size: 256, close_pairs: true, margin: 0.1}

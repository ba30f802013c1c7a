# Pham, Raich and Fern (2018): clustering from the class counts alone.

methods:
  # On the digit pairs every method gets raw pixels, and DCCC its defaults but for the E-step.
  from_counts: {stage: cardinality, runner: fit}
  dccc_gaussian: {extends: from_counts, label: DCCC-G, estimator: DCCC, settings: {e_step: gaussian}}
  dccc_exact: {extends: dccc_gaussian, label: DCCC-D, settings: {e_step: exact}}
  rim: {extends: from_counts, label: RIM, estimator: RIM}
  mmc: {extends: from_counts, label: MMC, estimator: MMC}
  raw_kmeans: {extends: from_counts, label: K-means, runner: kmeans, settings: {n_init: 10}}

  # The other data sets have columns in mixed units.
  dccc_tuned:
    extends: dccc_gaussian
    settings: {standardise: true, scale: none, s: [2, 3], m: [10, 20, 30, 40, 50], n_init: 10}
  standard_rim: {extends: rim, settings: {standardise: true, scale: none}}
  standard_kmeans: {extends: raw_kmeans, settings: {standardise: true}}
  unscaled_kmeans: {extends: raw_kmeans, label: K-means (unscaled)}

knowledge:
  class_counts: {generator: class_counts, job: counts, fixed: true}
  digit_pair: {generator: class_sample, job: counts, settings: {per_class: 500}}
  digits_1v2: {extends: digit_pair, settings: {classes: [1, 2]}}
  digits_3v4: {extends: digit_pair, settings: {classes: [3, 4]}}
  digits_5v6: {extends: digit_pair, settings: {classes: [5, 6]}}
  digits_7v8: {extends: digit_pair, settings: {classes: [7, 8]}}
  digits_9v0: {extends: digit_pair, settings: {classes: [9, 0]}}

experiments:
  digit_pairs:
    datasets: [mnist]
    methods: [dccc_exact, dccc_gaussian, rim, mmc, raw_kmeans]
    knowledge: {digits_1v2: [0], digits_3v4: [0], digits_5v6: [0], digits_7v8: [0], digits_9v0: [0]}
    sets: 10
  multiclass:
    datasets: [birdsong, msrcv2, voc12]
    methods: [dccc_tuned, standard_rim, standard_kmeans, unscaled_kmeans]
    knowledge: {class_counts: [0]}
    seeds: 10

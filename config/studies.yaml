# Questions that the thesis leaves open; see docs/recorded.md. `beyond` names the target of each, which `all` leaves out.
# New methods and knowledge have jobs of their own, so that no job of `all` runs any of them.

methods:
  # The loss of a batch of constraints is a sum. Dividing λe by the batch size makes it about a mean.
  lk_sum:
    extends: lk_b
    label: Sum
    job: weights_sum
    settings: {max_epochs: 200}
    sweep: {constraint_weight: [0.01, 0.1, 1]}
  lk_mean:
    extends: lk_sum
    label: Mean
    job: weights_mean
    sweep: {constraint_weight: [7.8125e-5, 7.8125e-4, 7.8125e-3]}
  lk_sum_must_links: {extends: lk_sum, label: "Sum, must-links only", settings: &fault {ignored_constraints: [Apart]}}
  lk_mean_must_links: {extends: lk_mean, label: "Mean, must-links only", settings: *fault}

  # Wrong pairs may contradict the others, and then cannot be closed. So that all rows are alike, none is.
  lk_proposals: {extends: lk_b, job: proposals, settings: {close_pairs: false}}
  lk_dropping: {extends: lk_proposals, sweep: {drop_share: [0, 0.05, 0.1, 0.2]}}
  lk_restricted: {extends: lk_proposals, sweep: {epsilon: [0, 0.001, 0.01, 0.1]}}

  # The protocol's precision is "auto", which from a start is float32. On a CPU, that takes the kernels that skip zeros.
  idec_float32: {extends: idec, label: IDEC in float32, job: idec_float32, keep: false, settings: {precision: float32}}
  idec_bfloat16: {extends: idec_float32, label: IDEC in bfloat16, job: idec_bfloat16, settings: {precision: bfloat16}}

knowledge:
  study_pairs: {extends: pairs, job: study_pairs}
  wrong_0: {extends: noisy_pairs, job: study_pairs, settings: {wrong_share: 0}}
  wrong_5: {extends: wrong_0, settings: {wrong_share: 0.05}}
  wrong_10: {extends: wrong_0, settings: {wrong_share: 0.1}}
  wrong_20: {extends: wrong_0, settings: {wrong_share: 0.2}}

experiments:
  scale_weights:
    beyond: loss_scale
    datasets: [fashion]
    methods: [lk_sum, lk_mean, lk_sum_must_links, lk_mean_must_links]
    knowledge: {study_pairs: [1000]}
  noise_dropping:
    beyond: proposals
    datasets: [mnist]
    methods: [lk_dropping]
    knowledge: {wrong_0: [1000], wrong_5: [1000], wrong_10: [1000], wrong_20: [1000]}
    sets: 4
  restriction:
    beyond: proposals
    datasets: [mnist]
    methods: [lk_restricted]
    knowledge: {study_pairs: [1000]}
    sets: 4
  precision: {beyond: precision, datasets: [mnist, fashion], methods: [idec_float32, idec_bfloat16], seeds: 5}
  # It runs nothing. `make figures` gives it the recorded runs that do not rest on their data set's stored start.
  second_pretraining: {beyond: second_pretraining, datasets: [mnist, fashion], methods: []}

paper:
  table_precision:
    beyond: precision
    script: trainers
    title: IDEC from one autoencoder, by precision and device
    reads: [autoencoder, idec, precision]
    datasets: [mnist, fashion]
    options:
      published_in: table_5_1
      remark: The rows without a precision are the models that other runs start from. A seed changes only the k-means.
  table_second_pretraining:
    beyond: second_pretraining
    script: second_pretraining
    title: Runs from a second pretraining
    reads: [second_pretraining]
    datasets: [mnist, fashion]
    options:
      remark: >-
        The settings are those of Tables 5.1 and A.5, which rest on the stored start. The constraints are pairs.
  table_scale_weights: &weights
    beyond: loss_scale
    script: epoch_summary
    title: The constraint loss as a sum and as a mean, with 1,000 pairs
    reads: [scale_weights]
    datasets: [fashion]
    options:
      wording:
        {constraint_weight=: "λₑ = ", constraint_weight=7.8125e-05: λₑ = 0.01, constraint_weight=0.00078125: λₑ = 0.1,
         constraint_weight=0.0078125: λₑ = 1}
      remark: >-
        The mean is the sum divided by the batch size, 128. Violations are counted among all drawn pairs, also the
        cannot-links that a method was not shown.
  figure_scale_weights: {<<: *weights, script: epoch_curves}
  table_noise_dropping:
    beyond: proposals
    script: method_table
    title: Dropping the pairs that score lowest, when some are wrong
    reads: [noise_dropping]
    datasets: [mnist]
    options:
      baseline_method: lk_dropping-drop_share-0
      wording: {drop_share=: "drops ", wrong_0: 0% wrong, wrong_5: 5% wrong, wrong_10: 10% wrong, wrong_20: 20% wrong}
      remark: A method drops that share of the pairs. Unsatisfied counts the pairs as given, the wrong ones too.
  table_restriction:
    beyond: proposals
    script: method_table
    title: Scoring only the assignments that are at least as likely as epsilon
    reads: [restriction]
    datasets: [mnist]
    options: {baseline_method: lk_restricted-epsilon-0, wording: {epsilon=: "epsilon "}}

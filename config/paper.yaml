# Names for a script with some of its options. An item's `script` may be one of these, and its own options come first.
layouts:
  count_curves: {script: curves}
  method_curves: {script: curves}
  method_quality: {script: table, options: {rows: [method], metrics: [nmi, acc]}}
  post_pairs_quality: {script: table, options: {rows: [count, method], count_title: Pairs, metrics: [nmi, acc]}}
  post_pairs_time:
    script: table
    options: {rows: [count, method], count_title: Pairs, metrics: [{name: seconds, title: Time (s), decimals: 3}]}
  pretrained_features: {script: table, options: {rows: [count, method], count_title: Pairs, metrics: [acc, nmi, seconds]}}
  second_pretraining: {script: table, options: {rows: [count, method], metrics: [nmi, acc, unsatisfied]}}
  learning_comparison:
    script: table
    options: {rows: [count, method], metrics: [nmi, acc, unsatisfied, seconds], tested: [nmi, acc]}
  fairness:
    script: table
    options:
      rows: [method]
      metrics:
        - {name: wcs, title: WCS, decimals: 2}
        - {name: unfair_instances, title: Unfair instances, decimals: 1}
        - {name: unfair_clusters, title: Unfair clusters, decimals: 1}
        - seconds
  rule_satisfaction:
    script: table
    options:
      rows: [count, method]
      count_title: Rules
      metrics:
        - {name: mean_score, title: Mean score B}
        - unsatisfied
        - acc
        - {name: held_out_violated, title: "Held out, violated (%)", decimals: 1}
        - {name: epochs, title: Epochs, decimals: 0}

# Every table and figure; its name is also its Snakemake target.
#   script    the file in workflow_scripts/paper/ whose draw(item) makes it, or one of the layouts
#   reads     the experiments whose records it is given
#   datasets  the papers' data sets that it shows, in order
#   sets      how many constraint sets it shows, if not all
#   options   passed to the script; a `remark` goes under a table or into a caption; an `unpublished` table has only our numbers;
#             `published_in` names the file of published numbers, if it is not the item's own, and `published_baseline`
#             the one with a figure's level line; `published_methods` are drawn even if we have not run them;
#             `wording` replaces parts of the names of methods and knowledge
paper:
  figure_4_2:
    script: student_scores
    title: Assignment scores from Student's t distribution
    reads: []
    datasets: []
  table_4_2:
    script: post_pairs_quality
    title: Pairwise constraints enforced after clustering, on MNIST
    reads: [post_start, post_kmeans, post_pairs]
    datasets: [mnist]
  table_4_3:
    script: post_pairs_quality
    title: Pairwise constraints enforced after clustering, on Fashion
    reads: [post_start, post_kmeans, post_pairs]
    datasets: [fashion]
  table_4_4:
    script: method_quality
    title: Bounds on the cluster sizes
    reads: [post_start, size]
    datasets: [mnist, fashion]
  table_4_5:
    script: combinations
    title: IDEC-Post with pairs and size bounds, alone and combined
    reads: [post_start, combination]
    datasets: [mnist, fashion]
    options:
      remark: >-
        Changes are points whose class differs from the one that IDEC gave them; positive ones end in the true class.
        Our times include building the model; the published ones are Gurobi's solving alone, on another machine.
  table_4_6:
    script: post_pairs_time
    title: Time to take in pairwise constraints
    reads: [post_pairs]
    datasets: [mnist, fashion]
    options:
      remark: >-
        No time includes the method that a run starts from. Our post-processing times include building the model;
        the published ones are Gurobi's solving alone, on another machine.
  figure_4_3:
    script: group_spread
    title: An attribute-level constraint confines a group to two clusters
    reads: [author_attribute, attribute]
    datasets: [reuters_attribute, reuters]
  table_4_7:
    script: attribute_level
    title: IDEC-Post with attribute-level constraints
    reads: [author_start, author_attribute, attribute_start, attribute]
    datasets: [reuters_attribute, reuters]
    options:
      published_as: {reuters_attribute: reuters}
      remark: >-
        The first block post-processes the scores and groups that the thesis's author published. The second has our own
        IDEC and our own groups, so it is not expected to match the published numbers.
  figure_4_4:
    script: female_shares
    title: The share of women in each cluster
    reads: [fairness]
    datasets: [adult]
    options: {order: [K-means, Most-vote, Post-Ind., Fairlet, Post-Group, Post-Combine]}
  table_4_8:
    script: fairness
    title: Individual and group fairness
    reads: [fairness]
    datasets: [adult]
    options:
      remark: >-
        WCS is the sum of unsquared distances to the original k-means centres, and for Fairlet to its own.
        Most-vote and Post-Ind. aim at individual fairness, Fairlet and Post-Group at group fairness, Post-Combine at both.
  table_5_1:
    script: method_quality
    title: The starting models, SDAE+Kmeans and IDEC
    reads: [autoencoder, idec]
    datasets: [mnist, fashion, reuters]
  figure_5_4:
    script: group_regions
    title: Examples of m-cluster group constraints
    reads: []
    datasets: []
  figure_5_5:
    script: clause_graphs
    title: Examples of implication constraints
    reads: []
    datasets: []
    options:
      rules: # in none does the conclusion follow from the premise, or contradict it
        - {if: [a = b], then: [c = d]}
        - {if: [a ≠ b, b ≠ c], then: [a = c]}
        - {if: [a = b, c = d], then: [b ≠ c]}
        - {if: [a = b, b ≠ c, c = d], then: [d = e]}
        - {if: [a ≠ b, b ≠ c, a ≠ c], then: [c = d, d ≠ e]}
        - {if: [a = b, b = c, d ≠ e], then: [c ≠ d, e = f, a ≠ f]}
  figure_5_6:
    script: count_curves
    title: Clustering quality against the number of pairwise constraints
    reads: [idec, pair_curves]
    datasets: [fashion, reuters]
    options:
      baseline: idec
      count_title: Pairs
      published_baseline: table_a_4
      published_methods: &drawn [DCC, IDEC-LK-A, IDEC-LK-B]
      remark: >-
        The published panels show the author's own results, and IDEC from Table A.4. The published runs seem to have used
        only the must-links among their pairs.
  figure_5_7:
    script: count_curves
    title: Clustering quality against the number of triplets, on MNIST
    reads: [idec, triplets]
    datasets: [mnist]
    options: &triplets
      baseline: idec
      count_title: Triplets
      published_in: table_a_7
      published_baseline: table_a_4
      published_methods: *drawn
      remark: The published panels show Tables A.4 and A.7.
  figure_5_8:
    script: count_curves
    title: Clustering quality against the number of triplets, on Reuters
    reads: [idec, triplets]
    datasets: [reuters]
    options:
      <<: *triplets
      remark: >-
        The published panels show Tables A.4 and A.7. The authors' script gives DCC 10 clusters for the 4 classes of Reuters.
  table_5_2:
    script: rule_satisfaction
    title: Learning from implications
    reads: [implications]
    datasets: [mnist, fashion, reuters]
    options:
      remark: >-
        Both IDEC-LK-B rows go on from this IDEC for the epochs shown: one with the thesis's settings, and one with
        the library's defaults. Held-out rules are drawn like the training ones, so they too favour those that IDEC breaks.
  table_5_3:
    script: compilation
    title: The size of a clause's SDD, and the time to compile it
    reads: [short_clauses, long_clauses]
    datasets: [mnist, reuters_attribute]
    options: &compilation
      published_as: {reuters_attribute: reuters}
      published_dash: timed out
      lengths: {implications: length 4, long_clauses: length 10}
      remark: >-
        A run is one clause. SDD size and Time include one vtree minimisation, as in the thesis; the library does
        without it. A minimisation gives up at the time limit and counts with that time.
  figure_5_9:
    script: group_images
    title: The training images of G(1,7)
    reads: [cluster_groups]
    datasets: [mnist]
    sets: 1 # a single run, as in the thesis
    options: {group: "G(1,7)"}
  figure_5_10:
    script: group_images
    title: The training images of G(6,8)
    reads: [cluster_groups]
    datasets: [mnist]
    sets: 1
    options: {group: "G(6,8)"}
  figure_5_11:
    script: group_generalisation
    title: m-cluster group constraints on the test images
    reads: [cluster_groups]
    datasets: [mnist]
    sets: 1
    options: {counting: corrected}
  figure_a_2:
    script: circuit
    title: The SDD of a cannot-link between u and v, for k = 3 in formulation A
    reads: []
    datasets: []
    options: {constraint: Apart, points: [u, v], n_clusters: 3, formulation: A}
  figure_a_3:
    script: circuit
    title: The SDD of a cannot-link between u and v, for k = 3 in formulation B
    reads: []
    datasets: []
    options: {constraint: Apart, points: [u, v], n_clusters: 3, formulation: B}
  figure_a_4:
    script: circuit
    title: The SDD of a triplet (a, p, n), for k = 2 in formulation B
    reads: []
    datasets: []
    options: {constraint: Triplet, points: [a, p, n], n_clusters: 2, formulation: B}
  table_a_1:
    script: pretraining_runs
    title: Each run of SDAE+Kmeans on MNIST
    reads: [pretraining]
    datasets: [mnist]
  table_a_2:
    script: pretraining_runs
    title: Each run of SDAE+Kmeans on Fashion
    reads: [pretraining]
    datasets: [fashion]
  table_a_3:
    script: pretraining_runs
    title: Each run of SDAE+Kmeans on Reuters
    reads: [pretraining]
    datasets: [reuters]
  table_a_4:
    script: method_quality
    title: IDEC from one autoencoder
    reads: [idec]
    datasets: [mnist, fashion, reuters]
  table_a_5:
    script: learning_comparison
    title: Learning from pairwise constraints
    reads: [idec, pairs]
    datasets: [cifar10, mnist, fashion, reuters]
    options: &pairs
      baseline: idec
      count_title: Pairs
      remark: >-
        The published DCC and IDEC-LK runs on MNIST, Fashion and Reuters seem to have used only the must-links
        among their pairs (inferred from the authors' code).
  table_a_6:
    script: learning_comparison
    title: The stability of IDEC-LK over seeds, with one set of pairs
    reads: [idec, stability]
    datasets: [mnist, fashion, reuters]
    options: *pairs
  table_a_7:
    script: learning_comparison
    title: Learning from triplets
    reads: [idec, triplets]
    datasets: [mnist, fashion, reuters]
    options:
      baseline: idec
      count_title: Triplets
      remark: The authors' script gives DCC 10 clusters for the 4 classes of Reuters.
  table_a_8:
    script: compilation
    title: Compiling long clauses
    reads: [long_clauses]
    datasets: [reuters_attribute]
    options: *compilation
  figure_a_5:
    script: weight_curves
    title: The effect of λₑ on IDEC-LK-A, on Fashion
    reads: [idec, weights_a]
    datasets: [fashion]
    options: &weights
      baseline: idec
      remark: The dashed line is IDEC, which has no pairs, and so no score and no violations.
  figure_a_6:
    script: weight_curves
    title: The effect of λₑ on IDEC-LK-B, on Fashion
    reads: [idec, weights_b]
    datasets: [fashion]
    options: *weights
  figure_a_7:
    script: weight_curves
    title: The effect of λₑ on IDEC-LK-A, on Reuters
    reads: [idec, weights_a]
    datasets: [reuters]
    options: *weights
  figure_a_8:
    script: weight_curves
    title: The effect of λₑ on IDEC-LK-B, on Reuters
    reads: [idec, weights_b]
    datasets: [reuters]
    options: *weights
  table_faults:
    script: faults
    title: The faults of the published experiments, each beside its correction
    reads: [must_links_only, ten_clusters, cluster_groups]
    datasets: [mnist, reuters]
    options:
      unpublished: true
      remark: >-
        All numbers are ours; a method with a bracket repeats the fault. Unsatisfied counts all drawn constraints, also
        the cannot-links that a method was not shown. The two m-cluster rows count the same runs' violations on the test
        images in two ways; the thesis reports 85.7% removed.
  table_dccc_mnist:
    script: digit_pairs
    title: Clustering pairs of digits from their counts
    reads: [digit_pairs]
    datasets: [mnist]
    options:
      remark: MMC alternates an SVM with relabelling, as a substitute for the semidefinite program.
  table_dccc_multiclass:
    script: multiclass_counts
    title: Clustering many classes from their counts
    reads: [multiclass]
    datasets: [birdsong, msrcv2, voc12]
    options:
      remark: >-
        Features are standardised, unless a row says otherwise. The public bird song file may not be the slides' sample.
  figure_dccc_crispness:
    script: crispness
    title: Crispness and entropy, for two classes
    reads: []
    datasets: []

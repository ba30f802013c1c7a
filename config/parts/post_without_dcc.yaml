# Tables 4.2, 4.3 and 4.6 without the two rows that train DCC: make part PART=post_without_dcc
only: [post_start, post_kmeans, post_pairs]
experiments:
  post_pairs: {methods: [cop_kmeans, kmeans_post, idec_mcm, idec_post]}

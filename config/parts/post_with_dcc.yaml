# The two rows of Tables 4.2, 4.3 and 4.6 that train DCC: make part PART=post_with_dcc
only: [post_pairs]
experiments:
  post_pairs: {methods: [dcc_from_idec, dcc_post]}

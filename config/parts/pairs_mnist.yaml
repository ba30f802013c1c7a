# Table A.5's networks on MNIST with 1,000 pairs: make part PART=pairs_mnist
only: [pairs]
experiments:
  pairs: {datasets: [mnist], methods: [dcc, lk_a, lk_b], knowledge: {pairs: [1000]}}

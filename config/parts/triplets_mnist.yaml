# Table A.7 on MNIST with 1,000 triplets: make part PART=triplets_mnist
only: [triplets]
experiments:
  triplets: {datasets: [mnist], knowledge: {triplets: [1000]}}

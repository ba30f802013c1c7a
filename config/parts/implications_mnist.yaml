# Table 5.2 on MNIST: make part PART=implications_mnist
only: [implications]
experiments:
  implications: {datasets: [mnist]}

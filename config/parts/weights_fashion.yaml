# Figures A.5 and A.6: make part PART=weights_fashion
only: [weights_a, weights_b]
experiments:
  weights_a: {datasets: [fashion]}
  weights_b: {datasets: [fashion]}

# One MNIST seed at full scale through SDAE, IDEC and IDEC-LK-B, to set beside the published accuracies:
#   snakemake --cores 2 table_5_1 table_a_5 --configfile config/fidelity.yaml
preset: thesis
only: [autoencoder, idec, pairs]
experiments:
  autoencoder: {datasets: [mnist]}
  idec: {datasets: [mnist], seeds: 1}
  pairs: {datasets: [mnist], methods: [lk_b], knowledge: {pairs: [1000]}, sets: 1}

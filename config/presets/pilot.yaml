# One short run of each stage on all 60,000 MNIST images, to try a machine before committing it to a long preset.
preset: pilot
only: [post_start, post_pairs, autoencoder, pretraining, idec, pairs]

methods:
  sdae:
    settings: {layer_epochs: 2, pretrain_epochs: 20, pretrain_optimizer: adam, pretrain_rate: 1.0e-3, weight_range: null}
  clustering_network:
    settings: {max_epochs: 12}

experiments:
  post_start: {datasets: [mnist]}
  post_pairs: {datasets: [mnist], methods: [idec_post], knowledge: {post_pairs: [3600]}, sets: 1}
  autoencoder: {datasets: [mnist]}
  pretraining: {datasets: [mnist], seeds: 1}
  idec: {datasets: [mnist], seeds: 1}
  pairs: {datasets: [mnist], methods: [lk_b], knowledge: {pairs: [1000]}, sets: 1}

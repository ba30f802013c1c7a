# One GPU for each job that trains a network: --configfile config/gpu.yaml. A stage with a GPU runs on device cuda.
# Add what your cluster needs, such as `slurm_partition: gpu` or `gpu_model: a100`.
# Where the cluster wants --gres, add `gres: "gpu:a100:1"`, which replaces `gpu`. docs/cluster.md lists the usable GPUs.
stages:
  pretrain: &gpu
    resources: {gpu: 1, mem_mb: 8000}
  train: *gpu

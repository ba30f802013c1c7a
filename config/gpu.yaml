# One GPU for each job that trains a network: --configfile config/gpu.yaml. A stage with a GPU runs on device cuda.
# Add what your cluster needs, such as `slurm_partition: gpu` or `gpu_model: a100`.
# Where the cluster wants --gres, add `gres: "gpu:a100:1"`, which replaces `gpu`. docs/cluster.md lists the usable GPUs.
stages:
  pretrain: &gpu
    # One network leaves most of a GPU idle, so a job holds all of a method's runs on a data set.
    job_for_each: [view]
    side_by_side: 12
    resources: {gpu: 1, mem_mb: 16000}
  train: *gpu

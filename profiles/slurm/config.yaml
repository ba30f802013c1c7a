# make run PRESET=thesis PROFILE=slurm; docs/cluster.md has the steps.
# Each rule's memory, runtime and GPU are under `stages` in config/config.yaml, where a preset can change them.
executor: slurm
jobs: 100        # in the queue at once
local-cores: 2   # for downloads, tables and figures, which run where Snakemake does
retries: 3       # each resumes from the job's checkpoints, with more runtime
rerun-incomplete: true
keep-going: true
latency-wait: 60 # a shared file system may show a node's files late
scheduler: greedy # Slurm does the packing

# Without these, jobs go to the cluster's default partition and account.
# Ask for no GPU here: every job would get one, and a `gres` would be sent beside config/gpu.yaml's `gpu`.
# default-resources:
#   slurm_partition: compute
#   slurm_account: my_project

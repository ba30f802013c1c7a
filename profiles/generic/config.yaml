# make run PRESET=thesis PROFILE=generic; docs/cluster.md has the steps.
# The three commands are those of PBS Professional and OpenPBS. For another scheduler, replace them.
executor: cluster-generic

# It gets the job's script, must pass the environment on, and prints the job's id. `runtime` is in minutes.
# Add your queue and account here, as in -q compute -A my_project.
cluster-generic-submit-cmd: >-
  qsub -V -N {name} -j oe -o .snakemake/log/ -l walltime={resources.runtime}:00
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus={resources.gpu})

# It gets the id, and prints running, success or failed. Without it, Snakemake waits for ever for a job that was killed.
# A server that does not answer is asked again.
cluster-generic-status-cmd: >-
  sh -c 'qstat -x -f "$0" 2>&1 | awk "
  /job_state = F|Unknown Job|not configured to maintain job history/ {over = 1}
  /Exit_status = 0\$/ {good = 1}
  END {print (over ? (good ? \"success\" : \"failed\") : \"running\")}"'

cluster-generic-cancel-cmd: qdel

jobs: 100        # in the queue at once
local-cores: 2   # for downloads, tables and figures, which run where Snakemake does
retries: 3       # each resumes from the job's checkpoints
rerun-incomplete: true
keep-going: true
latency-wait: 60 # a shared file system may show a node's files late
scheduler: greedy # the cluster does the packing
max-status-checks-per-second: 2
default-resources:
  gpu: 0

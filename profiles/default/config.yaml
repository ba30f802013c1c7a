# Snakemake reads this by itself. Results depend on settings and revisions, so an edited script starts no job.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true

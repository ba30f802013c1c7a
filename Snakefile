# snakemake --cores 2 --config preset=demo
# docs/pipeline.md lists the targets; config/ holds the protocol.
import os

from snakemake.utils import min_version

min_version("9.27")

# Snakemake gives OpenMP and BLAS, and so torch, the job's threads. It does not know of numba.
os.environ.update(NUMBA_NUM_THREADS="1")


include: "rules/common.smk"
include: "rules/checks.smk"
include: "rules/data.smk"
include: "rules/runs.smk"
include: "rules/paper.smk"
include: "rules/commands.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.statistics.output,


rule compare:
    input:
        files_of(COMPARISONS),


rule download:
    input:
        [path for source in sources_to_download() for path in downloads_of(source)],


for name in SETTINGS["paper"]:

    rule:
        name:
            name
        input:
            files_of([name]),

# snakemake --cores 2 --config preset=demo
# docs/pipeline.md lists the targets; config/ holds the protocol.
import os

from snakemake.utils import min_version

min_version("9.27")

# Snakemake gives OpenMP and BLAS, and so torch, the job's threads. It does not know of numba.
os.environ.update(NUMBA_NUM_THREADS="1")


include: "rules/common.smk"
include: "rules/recovery.smk"
include: "rules/validation.smk"
include: "rules/data.smk"
include: "rules/pretrain.smk"
include: "rules/constraints.smk"
include: "rules/train.smk"
include: "rules/postprocess.smk"
include: "rules/cardinality.smk"
include: "rules/one_run.smk"
include: "rules/statistics.smk"
include: "rules/ledger.smk"
include: "rules/paper.smk"
include: "rules/beyond.smk"
include: "rules/recorded.smk"
include: "rules/estimate.smk"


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

from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.statistics import write_statistics
from knowclust.experiments.recording import complete, failed

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    records = complete(snakemake.params.runs, snakemake.params.layout)
    failures = failed(snakemake.params.runs, snakemake.params.layout)
    write_statistics(snakemake.output[0], records, snakemake.params.baselines, failures)

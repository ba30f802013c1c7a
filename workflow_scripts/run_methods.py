import os
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.supervising import run_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
params = snakemake.params
with logged(snakemake.log[0]):
    run_job(params.steps, params.layout, params.device)

import os
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
params = snakemake.params
with logged(snakemake.log[0]):
    from knowclust.experiments.running import run_all  # late: numba reads its variable on import

    run_all(params.steps, params.layout, params.device)

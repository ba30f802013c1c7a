from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.sampling import draw_all

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    draw_all(snakemake.params.steps, snakemake.params.layout)

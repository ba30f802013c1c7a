from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.failures import failed_start
from knowclust.experiments.joblog import logged
from knowclust.experiments.sampling import draw_all

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    layout = snakemake.params.layout
    Path(snakemake.output[0]).mkdir(parents=True, exist_ok=True)
    draw_all([draw for draw in snakemake.params.steps if not failed_start(draw, layout)], layout)

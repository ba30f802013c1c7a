from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.recording import complete

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
with logged(snakemake.log[0]):
    write_ledger(
        params.layout.root,
        {params.preset: complete(params.runs, params.layout)},
        claims=Path(snakemake.input.claims),
        published=params.published,
        unavailable=params.unavailable,
    )

from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.page import write_report

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

page = Path(snakemake.output[0])
with logged(snakemake.log[0]):
    write_report(
        page,
        snakemake.params.specs,
        preset=snakemake.params.preset,
        ledger=Path(snakemake.input.ledger),
        tables=page.parent / "tables",
        figures=page.parent / "figures",
    )

from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.document import write_document

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

path = Path(snakemake.output[0])
with logged(snakemake.log[0]):
    write_document(
        path,
        snakemake.params.names,
        source=f"From the runs of the preset {snakemake.params.preset}.",
        ledger=Path(snakemake.input.ledger),
        tables=path.parent / "tables",
        figures=path.parent / "figures",
    )

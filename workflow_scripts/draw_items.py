from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.item import draw_item
from knowclust.experiments.recording import complete, failed

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
with logged(snakemake.log[0]):
    records = complete(params.runs, params.layout)
    failures = failed(params.runs, params.layout)
    for name, spec in params.specs.items():
        draw_item(
            name,
            spec,
            records,
            failed=failures,
            scripts=params.home / "workflow_scripts" / "paper",
            published=params.home / "data" / "published",
            preset=params.preset,
            style=params.style,
            tables=params.layout.root / "tables",
            figures=params.layout.root / "figures",
        )

from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.gallery import draw_gallery
from knowclust.experiments.paper.status import write_status

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
with logged(snakemake.log[0]):
    draw_gallery(
        params.folder,
        params.specs,
        params.recorded,
        scripts=params.home / "workflow_scripts" / "paper",
        published=params.home / "data" / "published",
        claims=params.claims,
        baselines=params.baselines,
        unavailable=params.unavailable,
        items=params.chosen,
        style=params.style,
    )
    if not params.chosen or {"ledger", "document"} & set(params.chosen):
        write_status(params.folder / "status.csv", params.recorded, config=params.home / "config")

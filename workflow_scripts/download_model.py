from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.datasets.pretrained import download_model

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

folder, log = Path(snakemake.output[0]), Path(snakemake.log[0])
try:
    download_model(folder)
except ValueError as error:
    log.write_text(f"{error}\n", encoding="utf-8")
    raise SystemExit(f"\n{error}\n") from None
log.write_text(f"Downloaded {folder.name}\n", encoding="utf-8")

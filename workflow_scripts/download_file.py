from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.download import DataUnavailableError, download

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

dataset, file_spec = snakemake.params.source
log = Path(snakemake.log[0])
# Progress and advice are for the terminal, so the log only gets the outcome.
try:
    download(
        snakemake.wildcards.file, file_spec, Path(snakemake.output[0]), dataset=dataset, **snakemake.params.retrying
    )
except DataUnavailableError as error:
    log.write_text(f"{error}\n", encoding="utf-8")
    raise SystemExit(f"\n{error}\n") from None
log.write_text(f"Downloaded {snakemake.wildcards.file}\n", encoding="utf-8")

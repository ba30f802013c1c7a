from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.recording import keep

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
done, planned = keep(params.runs, params.layout, params.folder)
if not done:
    raise SystemExit(f"Nothing to record: {params.layout.root} has no run made with today's settings.")
message = f"Recorded {done} of {planned} runs in {params.folder}"
Path(snakemake.log[0]).write_text(f"{message}\n", encoding="utf-8")
print(message)

from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.archive import ChangedSourceError
from knowclust.experiments.recording import keep

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
root = params.layout.root
try:
    done, planned = keep(params.runs, params.layout, params.folder)
except ChangedSourceError as error:
    raise SystemExit(
        f"{error}.\nAll other finished runs are recorded, and nothing is deleted. To record these, commit the source, "
        f"remove their folders from {root / 'checkpoints'}, remove {root / 'runs'} and {root / 'statistics.csv'}, "
        "and run again. No other run is trained again."
    ) from None
if not done:
    raise SystemExit(f"Nothing to record: {root} has no run made with today's settings.")
message = f"Recorded {done} of {planned} runs in {params.folder}"
Path(snakemake.log[0]).write_text(f"{message}\n", encoding="utf-8")
print(message)

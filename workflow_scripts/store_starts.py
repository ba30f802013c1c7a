from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.archive import ChangedSourceError, from_changed_source
from knowclust.experiments.recording import finished_states
from knowclust.experiments.starts import store_models

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
trained = [run for run in params.starts if not run.stored]
states = finished_states(trained, params.layout).values()
if refused := from_changed_source(state.record for state in states):
    raise SystemExit(f"{ChangedSourceError(refused)}. Nothing is stored.")
written = store_models(states, params.folder)
if not written:
    raise SystemExit(f"Nothing to store: {params.layout.root} has no finished network that other runs start from.")
message = "\n".join(f"Stored {path}" for path in written)
Path(snakemake.log[0]).write_text(f"{message}\n", encoding="utf-8")
print(message)

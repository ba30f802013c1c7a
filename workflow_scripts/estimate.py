from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.estimate import job_costs, remaining, summary
from knowclust.experiments.recording import finished_states
from knowclust.experiments.steps import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

params = snakemake.params
try:
    text = summary(job_costs(params.plan, params.settings, params.n_paper_jobs), params.settings)
    runs = [step for step in params.plan.steps.values() if isinstance(step, Run)]
    text += f"\n\n{remaining(params.plan, params.settings, finished_states(runs, params.layout))}"
except ValueError as error:
    raise SystemExit(str(error)) from None
Path(snakemake.log[0]).write_text(f"{text}\n", encoding="utf-8")
print(text)

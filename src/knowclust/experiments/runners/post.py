"""Post-processing: enforce the constraints on the output of an earlier run (thesis chapter 4).

Settings: `scores` names that run's array of log-scores, or its `labels` for the fewest changes (MCM); `enforce` lists
the kinds of constraint to enforce, if not all; `no_empty_cluster`. The others go to `refine`.
"""

from knowclust.constraints import Size
from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed
from knowclust.postprocess import refine


def run(task: Task) -> Result:
    options = dict(task.run.settings)
    scores = task.started_from.array(options.pop("scores"))
    options |= {"labels": scores} if scores.ndim == 1 else {"cost": -scores}
    kinds = options.pop("enforce", None)
    constraints = [task.drawn.of_kind(kind) for kind in kinds] if kinds else list(task.drawn.constraints)
    if options.pop("no_empty_cluster"):
        constraints.append(Size(min=1))

    def solve() -> Result:
        found = refine(constraints, n_clusters=task.data.n_clusters, **options)
        metrics = {"cost": found.cost, "bound": found.bound}
        return Result(found.labels, metrics=metrics, details={"status": found.status})

    return timed(task, solve)

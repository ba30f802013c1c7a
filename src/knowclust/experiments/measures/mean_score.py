"""The mean score of the drawn constraints (eq. 5.7 or 5.8), in the run's formulation, or else in B."""

from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.tasks import Result, Task
from knowclust.logic.loss import SemanticLoss


def measure(task: Task, result: Result) -> None:
    if result.model is None and "log_proba" not in result.arrays:
        raise ConfigError(f"the measure mean_score needs probabilities, and {task.run.label} has no predict_proba")
    n_clusters = result.model.n_clusters if result.model else task.data.n_clusters
    loss = SemanticLoss(task.drawn.constraints, n_clusters, task.run.settings.get("formulation", "B"))
    if not len(loss):
        return
    [(rows, part)] = loss.batches(len(loss))
    log_proba = result.model.predict_log_proba(task.data.X[rows]) if result.model else result.arrays["log_proba"][rows]
    result.metrics["mean_score"] = float(part.log_scores(log_proba, log=True).exp().mean())

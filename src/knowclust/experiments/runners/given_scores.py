"""No clustering at all: the data set's features are the log-probabilities of someone else's."""

from knowclust.experiments.tasks import Result, Task


def run(task: Task) -> Result:
    log_proba = task.data.X
    if log_proba.shape[1] != task.data.n_clusters or log_proba.max() > 0:
        raise ValueError(f"{task.run.label} needs a log-probability for each cluster, which {task.data.title} lacks")
    return Result(log_proba.argmax(axis=1), arrays={"log_proba": log_proba})

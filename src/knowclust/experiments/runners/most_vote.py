"""Most-vote, from the labels of an earlier run, on the graph of the Neighbors constraint."""

import numpy as np
from scipy.sparse import sparray

from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed


def most_vote(graph: sparray, labels: np.ndarray, n_clusters: int, sweeps: int) -> np.ndarray:
    """In each sweep, all points move at once to the commonest cluster among their neighbours.

    Row i of `graph` marks i's neighbours. A point stays where its own cluster ties for the most votes.
    """
    points = np.arange(len(labels))
    for _ in range(sweeps):
        votes = graph @ np.eye(n_clusters)[labels]
        labels = np.where(votes[points, labels] == votes.max(axis=1), labels, votes.argmax(axis=1))
    return labels


def run(task: Task) -> Result:
    graph, start = task.drawn.of_kind("Neighbors").graph, task.started_from.array("labels")
    return timed(task, lambda: Result(most_vote(graph, start, task.data.n_clusters, **task.run.settings)))

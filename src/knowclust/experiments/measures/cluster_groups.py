"""What training did to each m-cluster group's images, and to the test images of its classes (thesis 5.4.4).

Test violations are counted in two ways. `corrected` asks for an allowed cluster both times. `unmatched` is the
authors' count: before training it compares raw cluster numbers with the classes, and afterwards matched ones.
"""

from typing import Any

import numpy as np

from knowclust.experiments.generators.cluster_groups import Group, classes_of_clusters
from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.thumbnails import pack
from knowclust.storage import load


def measure(task: Task, result: Result) -> None:
    data, groups = task.data, task.drawn.extras["groups"]
    before, after = task.started_from.array("labels"), np.asarray(result.labels)
    # Training keeps the centres' numbers, so one matching names the clusters in both.
    names = classes_of_clusters(data.y, before, data.n_clusters)
    details = result.details["groups"] = {name: {"classes": group.classes} for name, group in groups.items()}
    for name, group in groups.items():
        if group.pictured and data.image_shape:
            details[name]["training"] = {
                "images": pack(data.X[group.rows].reshape(-1, *data.image_shape)),
                "truth": data.y[group.rows].tolist(),
                "before": names[before[group.rows]].tolist(),
                "after": names[after[group.rows]].tolist(),
                "allowed": sorted(names[group.clusters].tolist()),
            }
    if data.X_test is None or data.y_test is None:
        result.notes.append("there are no test images")
        return
    predicted = load(task.started_from.model_file).predict(data.X_test), result.model.predict(data.X_test)
    matching = classes_of_clusters(data.y, after, data.n_clusters)
    for name, group in groups.items():
        details[name]["test"] = violations(group, data.y_test, *predicted, matching)
    for counting in ("corrected", "unmatched"):
        first, last = np.sum([group["test"][counting] for group in details.values()], axis=0)
        result.metrics |= {f"test_before_{counting}": first, f"test_after_{counting}": last}
        if first:
            result.metrics[f"test_removed_{counting}"] = 100 * (first - last) / first


def violations(
    group: Group, truth: np.ndarray, before: np.ndarray, after: np.ndarray, matching: np.ndarray
) -> dict[str, Any]:
    """How many images the group's classes have and, for each way of counting, the violations before and after."""
    own = np.isin(truth, group.classes)

    def outside(labels: np.ndarray, allowed: list[int]) -> int:
        return int((~np.isin(labels[own], allowed)).sum())

    return {
        "images": int(own.sum()),
        "corrected": [outside(before, group.clusters), outside(after, group.clusters)],
        "unmatched": [outside(before, group.classes), outside(matching[after], group.classes)],
    }

"""Which method AutoClusterer uses, and why."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knowclust.cardinality.bags import gives_counts
from knowclust.constraints import ConstraintSet, Size
from knowclust.wording import option

# docs/beyond.md has the evidence for GraphLK. Past the upper limit its graphs take minutes and gigabytes.
_GRAPH_ROWS, _GRAPH_COLUMNS, _GRAPH_FORMULAS_A_CLUSTER = range(500, 80_001), 16, 10


@dataclass(frozen=True)
class Choice:
    method: str  # an estimator's name
    reason: str


def choose(X: Any, n_clusters: int, constraints: ConstraintSet, has_time_limit: bool = False) -> Choice:
    if _counts_tell_clusters_apart(constraints, X.shape[0]):
        return Choice("DCCC", "the knowledge is exact counts for subgroups, from which it learns what each cluster is")
    n_formulas = sum(map(len, constraints.formulas))
    is_wide = X.shape[0] in _GRAPH_ROWS and X.shape[1] >= _GRAPH_COLUMNS
    if is_wide and n_formulas >= _GRAPH_FORMULAS_A_CLUSTER * n_clusters:
        if not has_time_limit:
            return Choice("GraphLK", "there are many columns, and enough pairs or rules to learn what makes rows alike")
        return Choice("ConstrainedKMeans", f"it has valid labels whenever {option('time_limit')} ends the search")
    if not constraints:
        return Choice("ConstrainedKMeans", "with no constraints, it is k-means")
    return Choice("ConstrainedKMeans", "it is k-means that meets every hard constraint at each step")


def _counts_tell_clusters_apart(constraints: ConstraintSet, n_rows: int) -> bool:
    """Whether there are only counts, for separate subgroups that hold most rows. Even counts would teach nothing."""
    sizes = [constraint for constraint in constraints if isinstance(constraint, Size) and gives_counts(constraint)]
    if len(sizes) < max(len(constraints), 2) or not any(np.ptp(size.min) for size in sizes):
        return False
    times_counted = np.asarray(sum(size.point_weights(n_rows) for size in sizes))
    return bool(times_counted.max() == 1 and times_counted.mean() >= 0.5)

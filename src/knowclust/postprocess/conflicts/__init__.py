"""Why constraints cannot hold."""

from knowclust.postprocess.conflicts.infeasible import InfeasibleError
from knowclust.postprocess.conflicts.search import explain, precheck
from knowclust.postprocess.conflicts.unsolved import NoLabelsFoundError

__all__ = ["InfeasibleError", "NoLabelsFoundError", "explain", "precheck"]

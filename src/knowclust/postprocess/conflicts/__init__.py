"""Why constraints cannot hold."""

from knowclust.postprocess.conflicts.errors import InfeasibleError, NoLabelsFoundError
from knowclust.postprocess.conflicts.search import explain, precheck

__all__ = ["InfeasibleError", "NoLabelsFoundError", "explain", "precheck"]

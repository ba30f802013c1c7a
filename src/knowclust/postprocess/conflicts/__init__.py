"""Why constraints cannot hold."""

from knowclust.postprocess.conflicts.infeasible import InfeasibleError
from knowclust.postprocess.conflicts.search import explain, precheck

__all__ = ["InfeasibleError", "explain", "precheck"]

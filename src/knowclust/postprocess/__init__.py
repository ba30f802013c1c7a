"""Enforcing knowledge exactly, after any clustering (thesis chapter 4)."""

from knowclust.postprocess.conflicts import InfeasibleError
from knowclust.postprocess.refine import RefineResult, refine

__all__ = ["InfeasibleError", "RefineResult", "refine"]

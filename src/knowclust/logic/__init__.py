"""Formulas to SDDs to batched tensor programmes, and the loss that they give a network.

`SemanticLoss` is in `loss`, which is not imported here, so that compiling loads no torch.
"""

from knowclust.logic.compiler import compile_formula
from knowclust.logic.diagram import Diagram

__all__ = ["Diagram", "compile_formula"]

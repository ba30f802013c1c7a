"""A clustering in the user's own units. It reads the original columns and the labels, never an estimator."""

from knowclust.description.frames import describe
from knowclust.description.summary import Description

__all__ = ["Description", "describe"]

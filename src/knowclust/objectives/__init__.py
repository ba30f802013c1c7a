"""What a search minimises besides a cost matrix. An objective scores labels and single moves, and knows no solver."""

from knowclust.objectives.imbalance import imbalance, move_cost

__all__ = ["imbalance", "move_cost"]

"""How Sizes and Shares reach IDEC's steps: as a pull on the rows that would have to move."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from knowclust.constraints import Share, Size
from knowclust.logic.loss import SemanticLoss

SHARPENING = 4  # S has heavy tails, so its own column sums are far from the sizes of the labels
COUNT_WEIGHT = 3.0  # of constraint_weight, for each row that has to move


class CountGradient:
    """The semantic loss is differentiated on all rows once an epoch: a batch is too small to show a count."""

    def __init__(self, counts: Sequence[Size | Share], n_points: int, n_clusters: int, weight: float) -> None:
        self._loss = SemanticLoss(counts, n_clusters, n_points=n_points)
        self._sizes = [size for size in counts if isinstance(size, Size) and size.clusters_named()]
        self._weight = COUNT_WEIGHT * weight

    @torch.enable_grad()
    def towards(self, log_assigned: Tensor) -> Tensor:
        """The weight of each -log S_ij: what that probability gains from knowing that the counts are met."""
        logits = (SHARPENING * log_assigned).detach().requires_grad_()
        (gradient,) = torch.autograd.grad(self._loss(logits.log_softmax(dim=1), log=True), logits)
        return self._weight * (-gradient).clamp(0, 1)

    def numbering(self, labels: np.ndarray) -> np.ndarray:
        """For each cluster number, the present cluster that should bear it to come nearest to the Sizes' bounds."""
        n_clusters = self._loss.n_clusters
        costs = -1e-9 * np.eye(n_clusters)  # no change without a reason
        for size in self._sizes:
            totals = np.bincount(labels, size.point_weights(len(labels)), n_clusters)
            low, high = size.limits(n_clusters)
            costs += np.square(totals - totals.clip(low[:, None], high[:, None])) / max(totals.sum(), 1e-300)
        return linear_sum_assignment(costs)[1]

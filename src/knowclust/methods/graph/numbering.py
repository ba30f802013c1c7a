"""Giving a head's clusters the numbers that the constraints use. Gradients cannot swap two clusters."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from knowclust.constraints import Constraint, Formula, Size, Soft
from knowclust.logic import SemanticLoss
from knowclust.methods.deep.count_gradient import CountGradient


def renumbered(heads: Tensor, features: Tensor, constraints: Sequence[Constraint]) -> Tensor:
    """Formulas that name clusters decide; without any, the Sizes that do."""
    naming = [constraint for constraint in constraints if constraint.clusters_named()]
    n_clusters = heads.shape[1]
    if formulas := [constraint for constraint in naming if isinstance(constraint, Formula | Soft)]:
        loss = SemanticLoss(formulas, n_clusters)
        # Where nothing is known yet, the gradient says which numbers each row would gain from.
        undecided = torch.full((len(features), n_clusters), 1 / n_clusters, requires_grad=True)
        gains = -torch.autograd.grad(loss(undecided), undecided)[0][loss.rows]
        fits = [gains.T @ (features[loss.rows] @ head.T).softmax(dim=1) for head in heads]
        orders = [linear_sum_assignment(fit.numpy(), maximize=True)[1] for fit in fits]
    elif sizes := [constraint for constraint in naming if isinstance(constraint, Size)]:
        pull = CountGradient(sizes, len(features), n_clusters, weight=1)
        orders = [pull.numbering((features @ head.T).argmax(dim=1).numpy()) for head in heads]
    else:
        return heads
    return heads[np.arange(len(heads))[:, None], np.array(orders)]

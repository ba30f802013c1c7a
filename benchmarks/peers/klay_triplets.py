"""KLay as a peer of benchmarks/logic.py: our SDD of a triplet and our literal weights, through KLay's layers."""

from collections.abc import Callable

import klay
import numpy as np
import torch
from torch import Tensor

from knowclust.logic.compiler import Builder, variable_orders
from knowclust.logic.weights import Weights

SHAPE = ("triplet", 0, 1, 2)
CHUNK = 5000  # triplets at once: we work in chunks that suit the cache, so KLay may too


def klay_scorer(points: np.ndarray, n_clusters: int, formulation: str) -> Callable[[Tensor], Tensor]:
    """A function from log-probabilities to the log scores of `points` (triplets x 3, distinct within a row)."""
    builder = Builder(variable_orders(SHAPE, 3, n_clusters, formulation)[0], n_clusters)
    circuit = klay.Circuit()
    circuit.set_root(circuit.add_sdd(builder.build(SHAPE, formulation)))
    layers = circuit.to_torch_module(semiring="log", compile=False)
    rows, slots = map(torch.from_numpy, np.unique(points.ravel(), return_inverse=True))

    def log_scores(log_proba: Tensor) -> Tensor:
        literals, factors = Weights(log_proba.index_select(0, rows), True, None, formulation).literals
        inputs = literals.index_select(0, slots).view(len(points), -1, 2)
        scores = torch.cat([layers(*chunk.unbind(2))[:, 0] for chunk in inputs.split(CHUNK)])
        return scores if factors is None else scores + factors.index_select(0, slots).view(-1, 3).sum(1)

    return log_scores

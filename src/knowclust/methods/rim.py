"""Regularised information maximisation (Gomes, Krause and Perona 2010), with known cluster sizes."""

import numpy as np

from knowclust.cardinality.bags import Bags
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.linear import Objective, SoftmaxClusterer

_LEAST_SHARE = 1e-12  # keeps the divergence finite where a count is 0


@inherit_docs
class RIM(SoftmaxClusterer):
    """A linear softmax model that minimises the rows' mean entropy + KL(mean probabilities, given shares).

    It takes counts as `DCCC` does. With several bags, each has its own divergence, weighted by its rows. The parameters
    are those of `SoftmaxClusterer`.

    Examples
    --------
    >>> from knowclust import Size
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1]]
    >>> RIM(2, random_state=0).fit_predict(X, constraints=Size(exact=[2, 3])).tolist()
    [1, 1, 1, 0, 0]
    """

    def _fit_weights(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> np.ndarray:
        return self._best_weights(_information(bags), features, self._starts(features, bags, generator))


def _information(bags: Bags) -> Objective:
    sizes, starts = bags.counts.sum(axis=1), bags.starts[:-1]
    wanted = np.maximum(bags.counts, _LEAST_SHARE * sizes[:, None])

    def objective(log_proba: np.ndarray, proba: np.ndarray) -> tuple[float, np.ndarray]:
        gains = log_proba.copy()
        gains[bags.rows] -= np.repeat(np.log(np.add.reduceat(proba[bags.rows], starts) / wanted), sizes, axis=0)
        expected = np.einsum("ij,ij->i", proba, gains)
        return float(expected.sum()), proba * (gains - expected[:, None])

    return objective

"""A softmax model that maximises a penalised objective of its probabilities, from several starts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from knowclust.arguments import number, whole_number
from knowclust.cardinality.bags import Bags
from knowclust.cardinality.tilting import softmax
from knowclust.methods.base import SoftClusterer
from knowclust.methods.linear.estimator import LinearClusterer, kmeans_by_size

# From the log-probabilities and the probabilities to a sum over the points, and its gradient in the logits.
Objective = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

_START_SPREAD, _KMEANS_SHARPNESS = 0.1, 10


class Ascent(NamedTuple):
    value: float  # the penalised objective, for each point
    weights: np.ndarray
    n_steps: int  # evaluations of the objective


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxClusterer(LinearClusterer, SoftClusterer):
    """Maximises an objective of the probabilities with L-BFGS. The start that ends highest is kept.

    Parameters
    ----------
    penalty : float or None
        Half of this times the squared weights, without the bias, is the penalty. None is 1 / rows, at most 0.001.
    n_init : int or None
        The number of starts: k-means, numbered by size, and small random weights, in turn. None is 10, or 1 if there
        are more bags than features.
    max_iter : int
        The most iterations of a start.
    tol : float
        A start ends when an iteration gains less.

    Attributes
    ----------
    objective_ : float
        The best start's penalised objective, for each row.
    n_iter_ : int
        That start's evaluations of the objective.
    """

    penalty: float | None = None
    n_init: int | None = None
    max_iter: int = 200
    tol: float = 1e-6

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return probabilities(self._scores(self._new_rows(X)))[0]

    def _starts(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> Iterator[np.ndarray]:
        """k-means partitions and small random weights, in turn."""
        # With a bag for each feature, the counts alone determine the weights.
        usual = 1 if len(bags) >= features.shape[1] else 10
        for start in range(usual if self.n_init is None else whole_number("n_init", self.n_init, 1)):
            if start % 2:
                yield generator.normal(scale=_START_SPREAD, size=(features.shape[1], bags.counts.shape[1]))
            else:
                yield _KMEANS_SHARPNESS * kmeans_by_size(features, bags.counts.sum(axis=0), 1, generator)

    def _best_weights(self, objective: Objective, features: np.ndarray, starts: Iterable[np.ndarray]) -> np.ndarray:
        ascents = (self._ascend(objective, features, start) for start in starts)
        self.objective_, weights, self.n_iter_ = max(ascents, key=lambda ascent: ascent.value)
        return weights

    def _ascend(self, objective: Objective, features: np.ndarray, start: np.ndarray) -> Ascent:
        penalty = min(1e-3, 1 / len(features)) if self.penalty is None else number("penalty", self.penalty)
        penalties = np.append(np.full(features.shape[1] - 1, penalty), 0)[:, None]
        # L-BFGS needs fewer steps in units in which every weight has about the same curvature.
        units = 1 / np.sqrt(np.square(features).mean(axis=0)[:, None] + 10 * penalties + 1e-6)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(start.shape) * units
            value, slopes = objective(*probabilities(features @ weights))
            gradient = penalties * weights - features.T @ slopes / len(features)
            return (penalties * weights**2).sum() / 2 - value / len(features), (gradient * units).ravel()

        steps, tol = whole_number("max_iter", self.max_iter, 1), number("tol", self.tol)
        # The Gaussian posterior is only nearly a gradient, so a long line search at the top would be wasted.
        options = {"maxiter": steps, "ftol": tol, "gtol": 1e-9, "maxls": 8}
        found = minimize(loss, (start / units).ravel(), jac=True, method="L-BFGS-B", options=options)
        return Ascent(-float(found.fun), found.x.reshape(start.shape) * units, int(found.nfev))


def probabilities(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-softmax and the softmax of the rows."""
    proba, log_sums = softmax(logits, np.zeros(logits.shape[1]))
    return logits - log_sums[:, None], proba

"""How well scores explain the answers, and the blend of several classifiers' scores that explains them best."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import binom

from knowclust.methods.ensemble.propagation import Propagation

_SWEEPS = 6
_WEIGHT_SPREAD, _OFFSET_SPREAD, _MOST_WEIGHT = 1.5, 0.5, 12.0
_WEIGHT_PRICE = 0.7  # so that a member which adds little gets no weight


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray  # one for each classifier
    offsets: np.ndarray  # one for each cluster
    evidence: float  # less the cost of the weights

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, scores, 1) + self.offsets


def evidence(propagation: Propagation) -> tuple[float, np.ndarray]:
    """The log likelihood of the answers above that of guessing, and its gradient in the clusters' shares.

    People often give mostly must-links, or as many of each kind, so the kinds' counts say little about the shares:
    they count as those of random pairs, or as chosen freely, with even odds.
    """
    answers, noise = propagation.answers, propagation.noise
    shares = propagation.proba[answers.is_named].sum(axis=0) / max(answers.is_named.sum(), 1)
    n_pairs, n_together = len(answers.pairs), int(answers.together.sum())
    chance = noise + (1 - 2 * noise) * shares @ shares
    given_kinds = (
        propagation.log_likelihood() - n_together * np.log(chance) - (n_pairs - n_together) * np.log1p(-chance)
    )
    odds = binom.logpmf(n_together, n_pairs, chance) + np.log(n_pairs + 1)
    slope = -expit(-odds) * (n_together / chance - (n_pairs - n_together) / (1 - chance))
    guessed = np.log(np.where(answers.barred, noise, 1.0).mean(axis=1)).sum()
    return float(given_kinds + np.logaddexp(odds, 0) - np.log(2) - guessed), slope * (1 - 2 * noise) * 2 * shares


def stack(scores: np.ndarray, propagation: Propagation, start: np.ndarray, usual: np.ndarray) -> Blend:
    """The best blend of `scores`, classifiers x rows x clusters, with weights that are drawn towards `usual`."""
    n_weights, n_clusters, named = len(scores), scores.shape[2], propagation.answers.is_named
    counted = named[:, None] / max(named.sum(), 1)
    centre = np.append(usual, np.zeros(n_clusters))
    spreads = np.append(np.full(n_weights, _WEIGHT_SPREAD), np.full(n_clusters, _OFFSET_SPREAD))
    price = np.append(np.where(usual > 0, 0, _WEIGHT_PRICE), np.zeros(n_clusters))
    propagation.restart()
    propagation.run(np.tensordot(start, scores, 1), 3 * _SWEEPS)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        proba = propagation.run(Blend(values[:n_weights], values[n_weights:], 0)(scores), _SWEEPS)
        value, by_share = evidence(propagation)
        by_score = proba - propagation.prior + counted * proba * (by_share - (proba @ by_share)[:, None])
        gradient = np.append(np.tensordot(scores, by_score, 2), by_score.sum(axis=0))
        distance = (values - centre) / spreads
        return distance @ distance / 2 + price @ values - value, distance / spreads + price - gradient

    bounds = [(0.0, _MOST_WEIGHT)] * n_weights + [(-_MOST_WEIGHT, _MOST_WEIGHT)] * n_clusters
    first = np.append(start, np.zeros(n_clusters))
    best = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 25, "ftol": 1e-4}).x
    return Blend(best[:n_weights], best[n_weights:], -loss(best)[0])

"""Crispness: each point draws s more labels, and at most m points may see theirs disagree."""

import math

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import whole_number
from knowclust.cardinality.posterior import Posterior, log_probabilities, softmax
from knowclust.compiled import njit

_NEGLIGIBLE = 1e-150


def crispness_posterior(P: ArrayLike, s: int = 2, m: int = 0) -> np.ndarray:
    """Each point's probabilities, given that repeated draws of its cluster seldom disagree.

    Parameters
    ----------
    P : array of shape (n_points, n_clusters)
        Each point's probabilities, from which it draws independently. Rows sum to 1.
    s : int, default=2
        The number of draws for each point. More make the result sharper.
    m : int, default=0
        The most points whose draws may disagree. Time and memory grow with `n_points * m`.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        p(one given draw of point i is cluster c | at most `m` points have draws that disagree).

    Examples
    --------
    >>> crispness_posterior([[0.75, 0.25]], s=2, m=0).round(3).tolist()
    [[0.9, 0.1]]
    """
    return crispness_step(log_probabilities(P), whole_number("s", s, 1), whole_number("m", m)).proba


def crispness_step(log_proba: np.ndarray, s: int, m: int) -> Posterior:
    no_shifts = np.zeros(log_proba.shape[1])
    if s == 1 or m >= len(log_proba):
        return Posterior(softmax(log_proba, no_shifts)[0], 0.0)
    agreed, log_agree = softmax(s * log_proba, no_shifts)
    if m == 0:
        return Posterior(agreed, float(log_agree.sum()))
    # A draw is c and some other is not. The floor only matters where a row is certain.
    split = np.maximum(np.exp(log_proba) * -np.expm1((s - 1) * log_proba), 1e-300)
    disagree = split @ np.ones(len(no_shifts))
    log_odds = np.log(disagree) - log_agree
    shift = _shift(log_odds, m)
    log_sums = np.logaddexp(0, log_odds + shift)
    share, likelihood = _disagreements(np.exp(-log_sums), np.exp(log_odds + shift - log_sums), m, math.exp(shift))
    proba = agreed * (1 - share)[:, None] + split * (share / disagree)[:, None]
    return Posterior(proba, float((log_agree + log_sums).sum()) - m * shift + math.log(likelihood))


def _shift(log_odds: np.ndarray, m: int) -> float:
    """The tilt of the odds, 0 or less, under which no more than about m points are expected to disagree."""

    def expected(shift: float) -> float:
        return float((1 + np.tanh((log_odds + shift) / 2)).sum() / 2)

    if expected(0) <= m:
        return 0.0
    low, high = math.log(m / len(log_odds)) - log_odds.max(), 0.0
    while abs((count := expected(middle := (low + high) / 2)) - m) > math.sqrt(m) / 2:
        low, high = (low, middle) if count > m else (middle, high)
    return middle


@njit(nogil=True, fastmath={"reassoc", "contract"})
def _disagreements(agree: np.ndarray, disagree: np.ndarray, m: int, tilt: float) -> tuple[np.ndarray, float]:
    """Each point's posterior chance of disagreeing, and the tilted likelihood. Both tables stop at m."""
    later = np.zeros((len(agree) + 1, m + 2))  # the weight of finishing, from t disagreements before point i
    later[-1, : m + 1] = tilt ** np.arange(m, -1.0, -1.0)
    for point in range(len(agree) - 1, -1, -1):
        here, after = later[point], later[point + 1]
        for t in range(m + 1):
            value = agree[point] * after[t] + disagree[point] * after[t + 1]
            here[t] = value if value > _NEGLIGIBLE else 0.0
    before, following, share = np.zeros(m + 2), np.zeros(m + 2), np.empty(len(agree))  # entry t + 1 is for t
    before[1] = 1.0
    for point in range(len(agree)):
        after, total = later[point + 1], 0.0
        for t in range(m + 1):
            total += before[t + 1] * after[t + 1]
            value = agree[point] * before[t + 1] + disagree[point] * before[t]
            following[t + 1] = value if value > _NEGLIGIBLE else 0.0
        share[point] = min(disagree[point] * total / later[0, 0], 1.0)
        before, following = following, before
    return share, later[0, 0]

"""The exact count posterior, by dynamic programming over count vectors.

A state is the counts among the first points, so its total says which point comes next.
"""

import math

import numpy as np

from knowclust.cardinality.posterior import Posterior
from knowclust.cardinality.tilting import Tilt, softmax
from knowclust.compiled import njit

MOST_STATES = 100_000_000  # 8 bytes each
_NEGLIGIBLE = 1e-150


def table_size(counts: np.ndarray) -> int:
    return math.prod(int(count) + 1 for count in counts)


def refuse_large_table(counts: np.ndarray) -> None:
    if (states := table_size(counts)) > MOST_STATES:
        raise ValueError(
            f"the exact posterior for {counts.sum():,} points in {len(counts)} clusters needs a table of about "
            f"10^{math.log10(states):.1f} entries (the product of each count + 1), and the limit is "
            f"{MOST_STATES:,}; use the Gaussian approximation, 'gaussian'"
        )


def exact_posterior(log_proba: np.ndarray, tilted: Tilt, counts: np.ndarray) -> Posterior:
    joint, likelihood = forward_backward(softmax(log_proba, tilted.shifts)[0], counts)
    return Posterior(joint / joint.sum(axis=1, keepdims=True), tilted.log_ratio + math.log(likelihood))


@njit(nogil=True)
def forward_backward(proba: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """p(label of point i, counts) for each point and label, and p(counts).

    The table is walked in runs along the last cluster's count. The backward pass overwrites the forward values.
    """
    last, run = len(counts) - 1, counts[-1] + 1
    strides = np.ones(len(counts), np.int64)
    for cluster in range(last - 1, -1, -1):
        strides[cluster] = strides[cluster + 1] * (counts[cluster + 1] + 1)
    table = np.zeros(strides[0] * (counts[0] + 1))
    by_cluster, joint = np.ascontiguousarray(proba.T), np.zeros(proba.shape[::-1])
    table[0] = 1.0
    for start in range(0, len(table), run):
        digits = start // strides % (counts + 1)
        point, here = digits.sum(), table[start : start + run]
        for cluster in range(last):
            if digits[cluster]:
                before, chance = table[start - strides[cluster] :], by_cluster[cluster, point - 1 :]
                for step in range(run):
                    here[step] += before[step] * chance[step]
        chance = by_cluster[last, point:]
        for step in range(1, run):
            here[step] = _kept(here[step] + here[step - 1] * chance[step - 1])
        here[0] = _kept(here[0])
    likelihood = table[-1]

    forward = np.empty(run)
    for start in range(len(table) - run, -1, -run):
        digits = start // strides % (counts + 1)
        point, here = digits.sum(), table[start : start + run]
        for step in range(run):
            forward[step], here[step] = here[step], 0.0
        here[-1] = start + run == len(table)
        for cluster in range(last):
            if digits[cluster] < counts[cluster]:
                after, chance = table[start + strides[cluster] :], by_cluster[cluster, point:]
                total = joint[cluster, point:]
                for step in range(run):
                    here[step] += after[step] * chance[step]
                    total[step] += _kept(after[step] * chance[step]) * forward[step]
        chance, total = by_cluster[last, point:], joint[last, point:]
        here[-1] = _kept(here[-1])
        for step in range(run - 2, -1, -1):
            onward = _kept(here[step + 1] * chance[step])
            total[step] += onward * forward[step]
            here[step] = _kept(here[step] + onward)
    return joint.T, likelihood


@njit(inline="always")
def _kept(probability: float) -> float:
    return probability if probability > _NEGLIGIBLE else 0.0

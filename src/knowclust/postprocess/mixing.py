"""Valid labels whose clusters are alike: rows are dealt out, and the search then lowers the imbalance."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from knowclust.constraints import ConstraintSet, Size, check
from knowclust.constraints.assignment import Assignment
from knowclust.postprocess.conflicts import precheck
from knowclust.postprocess.costs import no_costs
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.driver import MIXING
from knowclust.postprocess.evenness import evenest
from knowclust.postprocess.moving import without_idle_moves
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.solving import solve

_MOST_SEARCHED = 2e6  # rows times clusters; past this, a search takes many times as long as dealing, for little gain
_MOST_ROWS = 20_000  # for a brief search past that
_MOST_IN_A_ROUND = 256  # an assignment takes cubic time


def mix(
    features: np.ndarray,
    sizes: np.ndarray,
    constraints: ConstraintSet,
    seed: int,
    time_limit: float | None = None,
    valid: Assignment | None = None,
    even: bool = False,
) -> Assignment:
    """Clusters that minimise the imbalance of centred `features` plus the weights of broken soft constraints.

    The search starts from clusters of these `sizes`, but only the constraints bind it. If it cannot make those
    valid, it starts again from the labels that are known to be `valid`. Sizes that are to be `even` yield only to hard
    constraints.
    """
    deadline, shape = Deadline(time_limit), (len(features), len(sizes))
    with INTERRUPTION.listening():
        dealt = Assignment(deal(features, sizes, np.random.default_rng(seed), deadline), len(sizes))
    if moves := constraints.moves:
        dealt.chosen[moves.points] = moves.clusters
    report = check(constraints, dealt.chosen, len(sizes))
    is_brief = not (report.n_violated or moves) and len(features) * len(sizes) > _MOST_SEARCHED
    is_skipped = is_brief and len(features) > _MOST_ROWS and not deadline.is_timed
    if is_skipped or (not (report.n_violated or moves) and len(sizes) in (1, len(features))):
        return dealt
    cost = no_costs(*shape)
    if even:
        is_met = report.ok and np.ptp(dealt.totals()) <= 1
        size, valid = (Size.even(*shape), None) if is_met else evenest(constraints, dealt, deadline, seed)
        constraints = ConstraintSet([*constraints, size])
    elif not report.ok:
        precheck(constraints, cost, seconds=deadline.remaining)
    problem = replace(Problem.of(cost, constraints), features=features, guess=dealt, fallback=valid)
    return without_idle_moves(
        problem, solve(problem, replace(MIXING, is_brief=is_brief), deadline, seed).assignment, seed
    )


def deal(
    features: np.ndarray, sizes: np.ndarray, rng: np.random.Generator, deadline: Deadline | None = None
) -> np.ndarray:
    """Hand out the rows in rounds, the most unusual first, so that the later ones can make up for them.

    Each round gives about one row to each cluster, by the assignment that adds least to the imbalance.

    >>> deal(np.array([[-2.0], [2.0], [-1.0], [1.0]]), np.array([2, 2]), np.random.default_rng(0)).sum().item()
    2
    """
    n_rows, n_clusters = len(features), len(sizes)
    shuffled = rng.permutation(n_rows)
    rows = shuffled[np.argsort(-np.square(features[shuffled]).sum(axis=1), kind="stable")]
    # Each cluster's turns are spread evenly over the rounds, whatever its size.
    turns = np.repeat(np.arange(n_clusters), sizes)
    moments = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
    turns = turns[np.argsort(moments, kind="stable")]
    labels, sums = np.empty(n_rows, np.int64), np.zeros((n_clusters, features.shape[1]))
    step = min(n_clusters, _MOST_IN_A_ROUND)
    for first in range(0, n_rows, step):
        if deadline and deadline.expired:
            labels[rows[first:]] = turns[first:]
            break
        dealt, clusters = rows[first : first + step], turns[first : first + step]
        labels[dealt] = clusters[linear_sum_assignment(features[dealt] @ sums[clusters].T)[1]]
        np.add.at(sums, labels[dealt], features[dealt])
    return labels

"""Lloyd's iteration around any assignment step, its starting centres, and moves that leave a local optimum."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import kmeans_plusplus
from sklearn.utils.extmath import row_norms

from knowclust.constraints import Soft
from knowclust.constraints.assignment import Assignment
from knowclust.methods.kmeans.centres import assignment_costs, moved_centres
from knowclust.methods.kmeans.hints import Hints
from knowclust.postprocess import transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import SolverResult
from knowclust.scores.inputs import cluster_sums, dense

_FEWEST_ROWS, _ROWS_PER_CLUSTER = 3000, 30
_TRIAL_ITERATIONS, _TRIAL_TOL = 20, 1e-3

_CANDIDATES, _FAILURES = 4, 6

# Takes the costs, a deadline, and whether this is the first step of a start.
Step = Callable[[np.ndarray, Deadline, bool], SolverResult]


class SizeStep:
    """Meets the size bounds and the bars, starting from the prices of its last answer."""

    def __init__(self, hints: Hints) -> None:
        self._bounds = hints.low, hints.high
        self._barred = hints.barred[hints.group] if hints.barred.any() else None
        self._prices: np.ndarray | None = None

    def __call__(self, costs: np.ndarray, deadline: Deadline, is_first: bool) -> SolverResult:
        allowed = costs if self._barred is None else np.where(self._barred, np.inf, costs)
        try:
            solution = transport.solve(allowed, *self._bounds, self._prices, deadline)
        except TimeoutError:
            return SolverResult(None)
        if solution is None:
            return SolverResult(None, infeasible=True)
        labels, self._prices = solution
        return SolverResult(Assignment(labels, costs.shape[1]))


class NoLabelsExist(Exception):
    """The assignment step proved its constraints impossible."""


@dataclass(frozen=True, eq=False)
class Iterate:
    assignment: Assignment
    centres: np.ndarray  # the means of the clusters
    objective: float  # squared distances plus the weights of broken soft constraints
    n_iter: int


@dataclass(frozen=True, eq=False)
class Descent:
    X: Any
    hints: Hints
    step: Step
    soft: Sequence[Soft]
    max_iter: int
    tol: float
    fixed: np.ndarray | None = None  # clusters x features; NaN where a centre is free to move

    def run(
        self, centres: np.ndarray, deadline: Deadline, report: Callable[[Iterate], None] = lambda _: None
    ) -> Iterate | None:
        """Improve on `centres` until they settle or time runs out. None if it ran out before the first labels."""
        last, centres = None, pinned(centres, self.fixed)
        for n_iter in range(1, self.max_iter + 1):
            costs = assignment_costs(self.X, centres)
            costs += self._squared_lengths[:, None]  # under Overlap, each further cluster costs its whole distance
            outcome = self.step(costs, deadline, last is None)
            if outcome.infeasible:
                raise NoLabelsExist
            # A step that stops at its gap or its deadline may give worse labels than the last ones.
            found = outcome.assignment
            if found is None or (last and self._paid(costs, found) >= self._paid(costs, last.assignment)):
                break
            last = self._recentred(found, centres, n_iter)
            report(last)
            if np.square(last.centres - centres).sum() <= self._least_shift or deadline.expired:
                break
            centres = last.centres
        return last

    @cached_property
    def _squared_lengths(self) -> np.ndarray:
        return row_norms(self.X, squared=True)

    @cached_property
    def _least_shift(self) -> float:
        """As in scikit-learn, `tol` is relative to the mean variance of the columns."""
        variance = self._squared_lengths.mean() - np.square(np.asarray(self.X.mean(axis=0))).sum()
        return self.tol * max(variance, 0.0) / self.X.shape[1]

    def _paid(self, costs: np.ndarray, assignment: Assignment) -> float:
        chosen = assignment.chosen if assignment.overlapping else (np.arange(len(costs)), assignment.chosen)
        return float(costs[chosen].sum()) + self._soft_cost(assignment)

    def _soft_cost(self, assignment: Assignment) -> float:
        return float(sum(soft.cost(assignment) for soft in self.soft))

    def _recentred(self, assignment: Assignment, centres: np.ndarray, n_iter: int) -> Iterate:
        sizes = assignment.totals()
        if assignment.overlapping:
            sums = (self.X.T @ assignment.members.astype(float)).T
        else:
            sums = cluster_sums(self.X, assignment.chosen, len(sizes))
        centres = np.divide(sums, sizes[:, None], out=centres.copy(), where=sizes[:, None] > 0)
        inertia = max(assignment.totals(self._squared_lengths).sum() - (sums * centres).sum(), 0.0)
        if not sizes.all():
            self._reseed(centres, np.flatnonzero(sizes == 0), assignment)
        if self.fixed is not None:
            means, centres = centres, pinned(centres, self.fixed)
            inertia += sizes @ np.square(centres - means).sum(axis=1)
        return Iterate(assignment, centres, float(inertia) + self._soft_cost(assignment), n_iter)

    def _reseed(self, centres: np.ndarray, empty: np.ndarray, assignment: Assignment) -> None:
        """Put each empty cluster on the must-link group that gains most by moving there."""
        hints = self.hints
        _, leaders = np.unique(hints.group, return_index=True)
        means = hints.group_means(self.X, np.arange(len(leaders)))
        own = np.where(assignment.members[leaders], assignment_costs(means, centres), np.inf).min(axis=1)
        gains = hints.group_sizes * (own + row_norms(means, squared=True))
        for cluster in empty:
            group = np.where(hints.barred[:, cluster], -np.inf, gains).argmax()
            centres[cluster], gains[group] = dense(means[[group]])[0], -np.inf


def pinned(centres: np.ndarray, fixed: np.ndarray | None) -> np.ndarray:
    return centres if fixed is None else np.where(np.isnan(fixed), centres, fixed)


def seed_centres(X: Any, hints: Hints, n_trials: int, generator: np.random.Generator, deadline: Deadline) -> np.ndarray:
    """The best of several k-means++ draws, each after a short descent on a sample under the hints."""
    n_points, n_clusters = X.shape[0], len(hints.low)
    n_rows = min(n_points, max(_FEWEST_ROWS, _ROWS_PER_CLUSTER * n_clusters))
    sample, sample_hints = hints.sample(X, np.sort(generator.choice(n_points, n_rows, replace=False)))
    descent = Descent(sample, sample_hints, SizeStep(sample_hints), [], _TRIAL_ITERATIONS, _TRIAL_TOL)
    trials = []
    for _ in range(n_trials):
        drawn = kmeans_plusplus(sample, n_clusters, random_state=int(generator.integers(2**32)))[0]
        # Only some draws start from the pinned points, because a few of them may be unlike their clusters.
        centres = _numbered(X, drawn, hints, from_pinned=generator.random() < 0.5)
        try:
            trial = descent.run(centres, deadline)
        except NoLabelsExist:  # a sample proves nothing about the whole
            break
        if trial:
            trials.append(trial)
        if deadline.expired:
            break
    return min(trials, key=lambda trial: trial.objective).centres if trials else centres


def _numbered(X: Any, centres: np.ndarray, hints: Hints, from_pinned: bool) -> np.ndarray:
    """The centres in the order that leaves the fewest points barred from their cluster or beyond its size."""
    if not (hints.barred.any() or np.ptp(hints.low) or np.ptp(hints.high)):
        return centres
    barred = hints.barred[hints.group]
    nearest = assignment_costs(X, centres).argmin(axis=1)
    sizes = np.bincount(nearest, minlength=len(centres))
    misfits = np.abs(sizes - sizes.clip(hints.low[:, None], hints.high[:, None]))  # clusters x centres
    # Sizes only break ties: points at a border are cheaper to move than barred ones.
    misfits = misfits / (2 * len(nearest)) + [np.bincount(nearest[out], minlength=len(centres)) for out in barred.T]
    centres = centres[linear_sum_assignment(misfits)[1]]
    placed = np.flatnonzero((~barred).sum(axis=1) == 1)
    return moved_centres(X[placed], barred[placed].argmin(axis=1), centres) if from_pinned and placed.size else centres


def relocated(descent: Descent, best: Iterate, n_trials: int, deadline: Deadline) -> Iterate:
    """Move a centre that is hardly needed into a cluster that needs two, at most `n_trials` times. Keep each gain."""
    while n_trials:
        for centres in islice(_moves(descent.X, best), min(_FAILURES, n_trials)):
            n_trials -= 1
            found = None if deadline.expired else descent.run(centres, deadline)
            if found and found.objective < best.objective * (1 - 1e-6):
                best = found
                break
        else:
            break
    return best


def _moves(X: Any, best: Iterate) -> Iterator[np.ndarray]:
    """New centres, those that promise most first."""
    labels, centres = best.assignment.chosen, best.centres
    costs, rows = assignment_costs(X, centres), np.arange(len(labels))
    own = costs[rows, labels]
    costs[rows, labels] = np.inf
    losses = np.bincount(labels, costs.min(axis=1) - own, len(centres))
    halves, gains = zip(*(_halves(X[labels == cluster], centre) for cluster, centre in enumerate(centres)), strict=True)
    pairs = product(np.argsort(losses)[:_CANDIDATES], np.argsort(gains)[::-1][:_CANDIDATES])
    for spare, split in sorted(pairs, key=lambda pair: losses[pair[0]] - gains[pair[1]]):
        if spare != split and gains[split] > 0:
            moved = centres.copy()
            moved[[split, spare]] = halves[split]
            yield moved


def _halves(members: Any, centre: np.ndarray) -> tuple[np.ndarray, float]:
    """Two centres for these rows, and the squared distance that they save."""
    if members.shape[0] < 2:
        return centre, 0.0
    farthest = dense(members[[np.argmax(row_norms(members, squared=True) - 2 * (members @ centre))]])[0]
    pair = centre + np.outer([1e-3, -1e-3], farthest - centre)
    for _ in range(8):
        sides = assignment_costs(members, pair).argmin(axis=1)
        pair = moved_centres(members, sides, pair)
    return pair, float(np.bincount(sides, minlength=2) @ np.square(pair - centre).sum(axis=1))

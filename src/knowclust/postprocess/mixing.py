"""Valid labels whose clusters are alike: the local search, with the imbalance as its objective."""

import numpy as np

from knowclust.constraints import ConstraintSet, check
from knowclust.constraints.assignment import Assignment
from knowclust.objectives import imbalance
from knowclust.objectives.dealing import deal
from knowclust.postprocess import auto
from knowclust.postprocess.conflicts import NoLabelsFoundError, explain, precheck
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem

_WORK_AN_ENTRY, _LEAST_WORK, _MOST_WORK, _MENDING_WORK = 300, 6e7, 4e8, 1e8
_MOST_SEARCHED = 2e6  # rows times clusters; past this, a search takes many times as long as dealing, for little gain
_SECONDS_WITHOUT_LABELS = 20.0
_HOT, _COLD = 2.0, 0.03


def mix(
    features: np.ndarray, sizes: np.ndarray, constraints: ConstraintSet, seed: int, time_limit: float | None = None
) -> Assignment:
    """Minimise the imbalance of centred `features` plus the weights of broken soft constraints.

    The search starts from clusters of these `sizes`, but only the constraints bind it.
    """
    deadline, shape = Deadline(time_limit), (len(features), len(sizes))
    dealt = Assignment(deal(features, sizes, np.random.default_rng(seed)), len(sizes))
    report = check(constraints, dealt.chosen, len(sizes))
    if not report.n_violated and (np.prod(shape) > _MOST_SEARCHED or len(sizes) in (1, len(features))):
        return dealt
    cost = np.zeros(shape)
    if not report.ok:
        precheck(constraints, cost, seconds=deadline.remaining)
    problem = Problem.of(cost, constraints)
    search = LocalSearch(problem, seed, features)
    work = float(np.clip(_WORK_AN_ENTRY * features.size * len(sizes), _LEAST_WORK, _MOST_WORK))
    with INTERRUPTION.listening():
        if not search.start_from(dealt, deadline):
            raise explain(constraints, cost, deadline)
        search.find(_MENDING_WORK, deadline)
        found = search.best or _any_valid(problem, constraints, search, deadline, time_limit)
        if not search.best and search.start_from(found, deadline):
            search.mend(work, deadline)
        if search.best and report.n_violated:
            search.anneal(work, deadline, deadline.remaining / 3)
        if search.best:
            # Annealing settles near a temperature of twice the imbalance for each total that is free to vary.
            left = imbalance(features, search.best.members.argmax(axis=1), len(sizes))[0]
            level = max(left / max(features.shape[1] * (len(sizes) - 1), 1), 1e-12)
            search.polish(work, deadline, 0.9 * deadline.remaining, _HOT * level, _COLD * level)
    found = search.best or found
    if not (report := check(constraints, found.chosen, len(sizes))).ok:
        raise RuntimeError(f"the search returned labels that break the constraints. {report.summary()}")
    return found


def _any_valid(
    problem: Problem, constraints: ConstraintSet, search: LocalSearch, deadline: Deadline, time_limit: float | None
) -> Assignment:
    """Only the exact solver can prove that there are no labels."""
    patience = deadline if time_limit else deadline.within(_SECONDS_WITHOUT_LABELS)
    result = auto.solve(problem, patience, gap=1.0)
    if result.infeasible:
        raise explain(constraints, problem.cost, deadline)
    if result.assignment is None:
        raise NoLabelsFoundError(constraints, result.nearest or search.result().nearest, time_limit)
    return result.assignment

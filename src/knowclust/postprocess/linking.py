"""Labels at the least soft cost where rows have no features (correlation clustering), under any constraints.

Each round anneals the rows, and then whole clusters, so that two can merge. Where the number of clusters is free, the
best labels take from each round only the places where it did better.
"""

from dataclasses import replace
from itertools import count

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.clauses import APART, TOGETHER, Clauses
from knowclust.constraints.partitions import linked_groups
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.totals import Totals
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.driver import FINAL, Driver
from knowclust.postprocess.local_search.search import LocalSearch
from knowclust.postprocess.problem import Problem, SolverResult

_ROUNDS, _PARTNERS = 6, 8
_WORK_AN_ENTRY, _LEAST_WORK, _MOST_WORK = 40_000, 1e6, 1.2e8  # in a round; an entry is a row or a pair
_HOT, _COLD = (0.5, 1.0, 0.3), 0.04  # temperatures, as shares of a typical weight; the rounds take turns


def link(problem: Problem, deadline: Deadline, seed: int, is_free: bool = False) -> SolverResult:
    """`problem` has no costs, and its `guess` is where the search starts. It neither verifies nor raises.

    If the number `is_free`, the problem has a cluster for each row, and rows share one only where something draws them.
    """
    n_rows, n_clusters = problem.cost.shape
    guess = problem.guess or Assignment(np.arange(n_rows) % n_clusters, n_clusters)
    if problem.joins != (1, 1):
        return Driver(replace(problem, guess=None), FINAL, seed).solve(deadline)
    pairs, scores = _scores(problem)
    problem = replace(problem, neighbours=_partners(pairs[scores > 0], scores[scores > 0], n_rows))
    work = float(np.clip(_WORK_AN_ENTRY * (n_rows + len(pairs)), _LEAST_WORK, _MOST_WORK))
    weights = [each.weight for each in problem.constraints.soft]
    scale = float(np.median(np.abs(scores)) if len(scores) else np.concatenate([*weights, [1e-12]]).max())
    with INTERRUPTION.listening():
        if problem.total(guess) == np.inf:
            hard = [part for part in problem.parts if not (isinstance(part, Clauses) and part.weights is not None)]
            found = Driver(replace(problem, parts=hard, guess=guess), replace(FINAL, uses_time=False), seed).solve(
                deadline
            )
            if found.assignment is None:
                return found
            guess = found.assignment
        best = _separated(problem, guess) if is_free else guess
        for number in count() if deadline.is_timed else range(_ROUNDS):
            if deadline.expired or problem.total(best) == 0:
                break
            hot = scale * _HOT[number % len(_HOT)]
            labels = _annealed(problem, best, work, hot, _COLD * scale, deadline, seed + number, is_free)
            if is_free:
                tied = replace(problem, parts=[*problem.parts, Clauses(TOGETHER, _chains(labels.chosen))])
                merged = _annealed(tied, labels, work / 5, _COLD * scale, _COLD * scale / 10, deadline, seed, False)
                labels = _separated(problem, _cheapest(problem, labels, merged))
                best = _cheapest(problem, _combined(problem, best, labels, pairs, scores), best)
            best = _cheapest(problem, best, labels)
    return SolverResult(_separated(problem, best) if is_free else best)


def _cheapest(problem: Problem, *assignments: Assignment) -> Assignment:
    """The first, among equals."""
    return min(assignments, key=problem.total)


def _annealed(
    problem: Problem,
    start: Assignment,
    work: float,
    hot: float,
    cold: float,
    deadline: Deadline,
    seed: int,
    is_free: bool,
) -> Assignment:
    """Valid labels. If the number `is_free`, those at which the cooling ends, as they may be better in places."""
    search = LocalSearch(problem, seed)
    search.start_from(start, deadline)
    if seed % 2 and any(
        isinstance(part, Totals) for part in problem.parts
    ):  # under tight bounds, the way to better labels may lead through invalid ones
        search.reheat(work, deadline)
    else:
        search.polish(work, deadline, hot, cold)
    return (search.latest if is_free and problem.total(search.latest) < np.inf else search.best) or start


def _scores(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The soft pairs, and what each gains by being together."""
    pairs, scores = [np.empty((0, 2), np.int64)], [np.empty(0)]
    for part in problem.parts:
        if isinstance(part, Clauses) and part.shape in (TOGETHER, APART) and part.weights is not None:
            pairs.append(part.points[part.weights > 0, :2])
            scores.append(part.weights[part.weights > 0] * (1 if part.shape == TOGETHER else -1))
    return np.concatenate(pairs), np.concatenate(scores)


def _partners(pairs: np.ndarray, scores: np.ndarray, n_rows: int) -> np.ndarray:
    """The rows that draw each row most, repeated if they are few. Without any, the row itself."""
    ends = np.concatenate([pairs, pairs[:, ::-1]])
    ends = ends[np.lexsort((-np.tile(scores, 2), ends[:, 0]))]
    degrees = np.bincount(ends[:, 0], minlength=n_rows)
    places = (np.cumsum(degrees) - degrees)[:, None] + np.arange(_PARTNERS) % np.maximum(degrees, 1)[:, None]
    return np.where(degrees[:, None] > 0, np.append(ends[:, 1], 0)[places], np.arange(n_rows)[:, None])


def _chains(labels: np.ndarray) -> np.ndarray:
    """Pairs that join each cluster."""
    order = np.argsort(labels, kind="stable")
    return np.column_stack([order[:-1], order[1:]])[labels[order[:-1]] == labels[order[1:]]]


def _with_markers(problem: Problem, assignment: Assignment) -> np.ndarray:
    """The labels, and then those of a made-up row in each cluster that a constraint names."""
    return np.append(assignment.chosen, np.arange(problem.constraints.clusters_named()))


def _numbered(problem: Problem, groups: np.ndarray) -> Assignment:
    """Named clusters keep the numbers of their markers, and the others follow in the order of their first rows."""
    n_rows, n_clusters = problem.cost.shape
    _, firsts, codes = np.unique(np.roll(groups, -n_rows), return_index=True, return_inverse=True)
    return Assignment(np.argsort(np.argsort(firsts))[codes][-n_rows:], n_clusters)


def _separated(problem: Problem, assignment: Assignment) -> Assignment:
    """Part the rows of a cluster that nothing links, unless that costs more."""
    labels = _with_markers(problem, assignment)
    links, is_concerned = [], np.arange(len(labels)) >= len(assignment.chosen)
    for part in problem.parts:
        if isinstance(part, Clauses) and part.shape == TOGETHER:
            links.append(part.points[:, :2] if part.weights is None else part.points[part.weights > 0, :2])
        elif isinstance(part, LocalPart) and not (isinstance(part, Clauses) and part.shape == APART):
            is_concerned[part.scopes()[1]] = True
    concerned = np.flatnonzero(is_concerned)
    pairs = np.concatenate([*links, concerned[_chains(labels[concerned])]])
    groups = linked_groups(pairs[labels[pairs[:, 0]] == labels[pairs[:, 1]]], len(labels))
    pieces = _numbered(problem, groups)
    for part in problem.parts:
        if isinstance(part, Totals):  # a cluster stays whole if a piece of it would be too small, for example
            is_short = np.isin(pieces.chosen, part.clusters[part.broken(pieces)])
            groups = np.where(np.isin(labels, assignment.chosen[is_short]), len(labels) + labels, groups)
    return _cheapest(problem, _numbered(problem, groups), _numbered(problem, labels))


def _combined(
    problem: Problem, one: Assignment, other: Assignment, pairs: np.ndarray, scores: np.ndarray
) -> Assignment:
    """Where some clusters of one hold the same rows as some of the other, take those whose pairs gain more."""
    first, second = _with_markers(problem, one), _with_markers(problem, other)
    places = linked_groups(np.concatenate([_chains(first), _chains(second)]), len(first))
    gains = scores * (other.together(*pairs.T).astype(int) - one.together(*pairs.T))
    is_better = np.bincount(places[pairs[:, 0]], gains, len(first)) > 0
    return _numbered(problem, np.where(is_better[places], second + first.max() + 1, first))

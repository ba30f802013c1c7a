"""All local demands in flat arrays, and their test in compiled code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.constraints.clauses import APART, TOGETHER, Clauses
from knowclust.constraints.neighbors import Support
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.shapes import Shape

# A factor's kind is one of these, or else the step at which its formula starts.
PAIR_APART, PAIR_TOGETHER, SUPPORT, OPAQUE = -1, -2, -3, -4
_HOLDS, _BROKEN = -1, -2
_OPERATORS = _SAME, _DIFFERENT, _TRIPLET, _WITHIN = range(4)
_OPERATOR_OF = dict(zip(("together", "apart", "triplet", "in"), _OPERATORS, strict=True))


class Factors(NamedTuple):
    """Factor f concerns `nodes[starts[f]:starts[f + 1]]`. Only an integer program can handle an OPAQUE one."""

    starts: np.ndarray
    nodes: np.ndarray
    kinds: np.ndarray
    penalties: np.ndarray  # inf where hard
    amounts: np.ndarray  # beside `nodes`, for SUPPORT: the owner's need, then each neighbour's weight
    steps: np.ndarray  # a row tests one atom: operator, three operands, the next step if it holds, and if not
    cluster_sets: np.ndarray


def flatten(parts: Sequence[LocalPart], n_clusters: int) -> tuple[Factors, np.ndarray]:
    """The factors, and the number of each part's first one (then their count)."""
    steps: list[list[int]] = []
    cluster_sets = [np.zeros(n_clusters, bool)]

    def first_step(shape: Shape, if_holds: int, if_broken: int) -> int:
        if shape[0] in ("and", "or"):
            following = if_holds if shape[0] == "and" else if_broken
            for child in reversed(shape[1:]):
                following = first_step(child, *((following, if_broken) if shape[0] == "and" else (if_holds, following)))
            return following
        operands = list(shape[1:])
        if shape[0] == "in":
            cluster_sets.append(np.isin(np.arange(n_clusters), shape[2]))
            operands[1] = len(cluster_sets) - 1
        steps.append([_OPERATOR_OF[shape[0]], *[*operands, 0][:3], if_holds, if_broken])
        return len(steps) - 1

    empty = np.empty(0, np.int64)
    sizes, nodes, kinds, amounts, penalties = [empty], [empty], [empty], [empty], [np.empty(0)]
    for part in parts:
        starts, scope = part.scopes()
        kind, penalty, amount = OPAQUE, np.full(len(starts) - 1, np.inf), np.zeros(len(scope), np.int64)
        if isinstance(part, Clauses):
            pair = {APART: PAIR_APART, TOGETHER: PAIR_TOGETHER}.get(part.shape)
            kind = pair or first_step(part.shape, _HOLDS, _BROKEN)
            penalty = penalty if part.weights is None else part.weights
        elif isinstance(part, Support):
            kind, amount = SUPPORT, np.insert(part.graph.data.astype(np.int64), part.graph.indptr[:-1], part.need)
        sizes.append(np.diff(starts))
        nodes.append(scope)
        kinds.append(np.full(len(penalty), kind))
        amounts.append(amount)
        penalties.append(penalty)
    factors = Factors(
        np.concatenate([[0], np.cumsum(np.concatenate(sizes))]),
        np.concatenate(nodes),
        np.concatenate(kinds),
        np.concatenate(penalties),
        np.concatenate(amounts),
        np.array(steps, np.int64).reshape(-1, 6),
        np.array(cluster_sets),
    )
    return factors, np.cumsum([len(each) for each in kinds])


@inlined
def lacking_support(factors: Factors, factor: int, labels: np.ndarray) -> int:
    nodes, start = factors.nodes, factors.starts[factor]
    lacking = factors.amounts[start]
    for position in range(start + 1, factors.starts[factor + 1]):
        lacking -= factors.amounts[position] * (labels[nodes[position]] == labels[nodes[start]])
    return lacking


@inlined
def is_broken(factors: Factors, factor: int, labels: np.ndarray) -> bool:
    """False for an OPAQUE factor."""
    nodes, start, step = factors.nodes, factors.starts[factor], factors.kinds[factor]
    if step in (PAIR_APART, PAIR_TOGETHER):
        return (labels[nodes[start]] == labels[nodes[start + 1]]) == (step == PAIR_APART)
    if step == SUPPORT:
        return lacking_support(factors, factor, labels) > 0
    steps = factors.steps
    while step >= 0:
        operator, first = steps[step, 0], labels[nodes[start + steps[step, 1]]]
        if operator == _WITHIN:
            holds = factors.cluster_sets[steps[step, 2], first]
        else:
            same = first == labels[nodes[start + steps[step, 2]]]
            if operator == _TRIPLET:
                holds = same or first != labels[nodes[start + steps[step, 3]]]
            else:
                holds = same == (operator == _SAME)
        step = steps[step, 4 if holds else 5]
    return step == _BROKEN


@inlined
def named_cluster(factors: Factors, factor: int, cluster: int) -> int:
    """If the factor's first atom is an In, the first of its clusters from this one on. Otherwise this one."""
    step, n_clusters = factors.kinds[factor], factors.cluster_sets.shape[1]
    if step >= 0 and factors.steps[step, 0] == _WITHIN:
        for other in range(cluster, cluster + n_clusters):
            if factors.cluster_sets[factors.steps[step, 2], other - n_clusters * (other >= n_clusters)]:
                return other % n_clusters
    return cluster


def touching(factors: Factors, marked: np.ndarray) -> np.ndarray:
    """Whether each factor concerns a marked node."""
    found = np.zeros(len(factors.kinds), bool)
    _mark_factors(factors.starts, factors.nodes, marked, found)
    return found


@in_place
def _mark_factors(starts: np.ndarray, nodes: np.ndarray, marked: np.ndarray, found: np.ndarray) -> None:
    for factor in range(len(found)):
        for position in range(starts[factor], starts[factor + 1]):
            found[factor] |= marked[nodes[position]]

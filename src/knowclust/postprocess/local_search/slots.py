"""Overlap for a search that knows single labels: a point becomes one slot for each cluster that it must join."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
from scipy import sparse

from knowclust.constraints.clauses import APART, Clauses
from knowclust.constraints.connected import Pieces
from knowclust.constraints.moves import Stays
from knowclust.constraints.neighbors import Support
from knowclust.constraints.overlap import Joins
from knowclust.constraints.parts import Part
from knowclust.constraints.span import GroupSpan
from knowclust.constraints.totals import Totals
from knowclust.constraints.value_counts import ValueCounts
from knowclust.postprocess.problem import Problem


def slots_of(problem: Problem) -> np.ndarray:
    """Entry (s, i) numbers slot s of point i, or is -1."""
    own = (part.fewest for part in problem.parts if isinstance(part, Joins))
    fewest = np.max([np.full(len(problem.cost), problem.joins[0]), *own], axis=0)
    exists = np.arange(fewest.max())[:, None] < fewest
    return np.where(exists, exists.cumsum().reshape(exists.shape) - 1, -1)


def on_slots(parts: list[Part], slots: np.ndarray) -> list[Part]:
    """Parts with overlap, as stricter ones without."""
    if len(slots) == 1:
        return parts
    distinct = [Clauses(APART, np.column_stack([one, other])[other >= 0]) for one, other in combinations(slots, 2)]
    return [*distinct, *(copy for part in parts for copy in _copies(part, slots))]


def _copies(part: Part, slots: np.ndarray) -> Iterator[Part]:
    point_of, levels = np.nonzero(slots >= 0)[1], range(len(slots))
    if isinstance(part, Totals):
        yield replace(part, weights=part.weights[point_of])
    elif isinstance(part, Pieces):
        yield replace(part, graph=part.graph[point_of][:, point_of])
    elif isinstance(part, Stays):
        own = slots[:, part.points]
        yield replace(part, points=own[own >= 0], clusters=np.broadcast_to(part.clusters, own.shape)[own >= 0])
    elif isinstance(part, ValueCounts):
        yield replace(part, values=part.values[point_of])
    elif isinstance(part, GroupSpan):
        yield replace(part, group=(own := slots[:, part.group])[own >= 0])
    elif isinstance(part, Support):
        graph = sparse.csr_array(part.graph[:, point_of])
        for owners in slots[:, part.owners]:
            if (kept := np.flatnonzero(owners >= 0)).size:
                yield Support(owners[kept], graph[kept], part.need[kept])
    elif isinstance(part, Clauses):
        every_pair: list[tuple[int, ...]] = list(product(levels, levels))
        shifts: dict[str, list[tuple[int, ...]]] = {
            "together": [(level, level) for level in levels],
            "apart": every_pair,
            "triplet": [(level, level, other) for level, other in every_pair],
        }
        for shift in shifts.get(part.shape[0], [(0,)]):
            points = slots[np.array(shift), part.points]
            if (kept := np.flatnonzero((points >= 0).all(axis=1))).size:
                yield replace(part, points=points).take(kept)

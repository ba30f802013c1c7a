"""A problem with overlap, as a stricter one without: each point becomes as many slots as the clusters it must join."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
from scipy import sparse

from knowclust.constraints.clauses import APART, Clauses
from knowclust.constraints.parts import Part
from knowclust.constraints.span import Spans
from knowclust.constraints.support import Support
from knowclust.constraints.totals import Totals


def on_slots(parts: list[Part], n_points: int, n_slots: int) -> list[Part]:
    """Slot s of point i is number s * n_points + i."""
    if n_slots == 1:
        return parts
    firsts, points = n_points * np.arange(n_slots), np.arange(n_points)[:, None]
    distinct = [Clauses(APART, points + np.array(pair)) for pair in combinations(firsts, 2)]
    return [*distinct, *(copy for part in parts for copy in _copies(part, firsts))]


def _copies(part: Part, firsts: np.ndarray) -> Iterator[Part]:
    if isinstance(part, Totals):
        yield replace(part, weights=np.tile(part.weights, len(firsts)))
    elif isinstance(part, Spans):
        yield replace(part, groups=tuple((group + firsts[:, None]).ravel() for group in part.groups))
    elif isinstance(part, Support):
        graph = sparse.csr_array(sparse.hstack([part.graph] * len(firsts)))
        yield from (Support(part.owners + first, graph, part.need) for first in firsts)
    elif isinstance(part, Clauses):
        every_pair = list(product(firsts, firsts))
        shifts: dict[str, list[tuple[int, ...]]] = {
            "together": [(first, first) for first in firsts],
            "apart": every_pair,
            "triplet": [(first, first, other) for first, other in every_pair],
        }
        yield from (replace(part, points=part.points + np.array(shift)) for shift in shifts.get(part.shape[0], [(0,)]))

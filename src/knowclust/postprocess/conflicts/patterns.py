"""The common contradictions, which a graph search finds without a solver and a sentence explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from knowclust.constraints import AllApart, Size
from knowclust.constraints.base import RowNames
from knowclust.constraints.clauses import APART, TOGETHER
from knowclust.constraints.ranges import ALLOWANCE
from knowclust.constraints.shapes import Shape
from knowclust.postprocess.conflicts.errors import Reason
from knowclust.postprocess.conflicts.index import ConstraintIndex
from knowclust.postprocess.conflicts.pair_graph import Edge, PairGraph
from knowclust.wording import counted, listing

_TRIES = 16  # starts from which to look for a shorter chain or cycle


@dataclass(frozen=True, eq=False)
class Clash:
    numbers: np.ndarray  # of single constraints that cannot all hold
    reason: Reason
    minimal: bool = True  # each is needed, if no cost is infinite and clusters do not overlap
    with_any_count: bool = False  # whether it stays with any number of clusters


def find_clash(singles: ConstraintIndex, n_points: int, n_clusters: int, overlapping: bool) -> Clash | None:
    """A contradiction of a known pattern. None proves nothing."""
    search = _Search(singles, n_points, n_clusters, overlapping)
    if n_clusters == 1:
        return search.clique(np.arange(n_points))
    return (
        search.chain_against_apart()
        or search.chain_against_in()
        or search.group_against_size()
        or (
            search.odd_cycle() if n_clusters == 2 else search.clique(np.arange(n_points)) or search.clique(search.group)
        )
    )


class _Search:
    def __init__(self, singles: ConstraintIndex, n_points: int, n_clusters: int, overlapping: bool) -> None:
        self.singles, self.n_points, self.n_clusters, self.overlapping = singles, n_points, n_clusters, overlapping
        self.together, self.together_numbers = self._pairs(TOGETHER)
        self.apart, self.apart_numbers = self._pairs(APART)
        self.links = PairGraph(self.together, self.together_numbers, n_points)
        self.group = self.links.component

    def chain_against_apart(self) -> Clash | None:
        apart, numbers = self._apart_with_joined_values()
        joined = np.flatnonzero(self.group[apart[:, 0]] == self.group[apart[:, 1]])[:_TRIES]
        if not joined.size:
            return None
        chains = [self.links.chains(b, [a]) for a, b in apart[joined].tolist()]
        pair, chain = min(zip(joined, chains, strict=True), key=lambda found: len(found[1]))
        reason = partial(_apart_yet_joined, apart[pair].tolist(), chain)
        return Clash(np.append(self.links.numbers(chain), numbers[pair]), reason, with_any_count=True)

    def _apart_with_joined_values(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs and their numbers, with some from each AllApart that lie within one must-link group."""
        pairs, numbers = [self.apart], [self.apart_numbers]
        for constraint, own in self.singles.with_numbers():
            if isinstance(constraint, AllApart):
                values = constraint.values
                rows = np.lexsort((values, self.group))
                a, b = rows[:-1], rows[1:]
                same = (self.group[a] == self.group[b]) & (values[a] == values[b]) & (values[a] >= 0)
                pairs.append(np.column_stack([a, b])[same])
                numbers.append(own.repeat(same.sum()))
        return np.concatenate(pairs), np.concatenate(numbers)

    def chain_against_in(self) -> Clash | None:
        """Where clusters overlap, a group could join a cluster from each list."""
        batches = [batch for batch in self.singles.shaped(self.n_clusters) if batch[0][0] == "in"]
        if self.overlapping or not batches:
            return None
        allowed: dict[int, frozenset[int]] = {}
        for (_, slot, clusters), points, _ in batches:
            listed = frozenset(clusters)
            for named in np.unique(self.group[points[:, slot]]).tolist():
                allowed[named] = allowed[named] & listed if named in allowed else listed
        if (group := min((named for named, left in allowed.items() if not left), default=None)) is None:
            return None
        # One demand for each list of clusters will do; then drop those that the others make needless.
        demands = {}
        for (_, slot, clusters), points, numbers in batches:
            if (inside := np.flatnonzero(self.group[points[:, slot]] == group)).size:
                demands[clusters] = int(points[inside[0], slot]), numbers[inside[0]]
        for clusters in list(demands):
            if not set(range(self.n_clusters)).intersection(*(other for other in demands if other != clusters)):
                del demands[clusters]
        rows = [row for row, _ in demands.values()]
        chain = self.links.chains(rows[-1], rows)
        singles = self.singles.listed(np.array([number for _, number in demands.values()]))
        places = [(row, list(map(singles[0].cluster_name, clusters))) for clusters, (row, _) in demands.items()]
        reason = partial(_no_common_cluster, places, chain)
        return Clash(np.append(self.links.numbers(chain), [number for _, number in demands.values()]), reason)

    def group_against_size(self) -> Clash | None:
        for size, numbers in self.singles.with_numbers():
            if not isinstance(size, Size):
                continue
            weights, (low, high) = size.point_weights(self.n_points), size.limits(self.n_clusters)
            room = (high if self.overlapping else np.minimum(high, weights.sum() - low.sum() + low)).max()
            limit, totals = room + ALLOWANCE * weights.sum(), np.bincount(self.group, weights)
            if totals.max() <= limit:
                continue
            root = int(np.where(self.group == totals.argmax(), weights, -1).argmax())
            rows = self.links.reached(root)
            rows = rows[weights[rows] > 0]
            rows = np.sort(rows[: weights[rows].cumsum().searchsorted(limit, side="right") + 1])
            verb = "must be together, which makes" if len(rows) > 1 else "has"
            excess = (
                f"{verb} {size.amount(f'{weights[rows].sum():,.8g}')}, but a cluster can hold at most {room:,.8g}"
                f"{' if the others are to have enough' if room < high.max() else ''}"
            )
            numbers = np.append(self.links.numbers(self.links.chains(root, rows.tolist())), numbers)
            # With unequal weights or bounds, smaller groups may not fit either.
            reason = partial(_about, rows.tolist(), f" {excess}")
            return Clash(numbers, reason, minimal=size.counts_points and not size.clusters_named())
        return None

    def odd_cycle(self) -> Clash | None:
        """With two clusters, node 2i + h says that point i is in cluster h, and each pair ties such nodes."""
        cover = PairGraph(
            np.concatenate(
                [2 * self.together, 2 * self.together + 1, *(2 * self.apart + np.eye(2, dtype=int)[:, None])]
            ),
            np.concatenate([self.together_numbers, self.together_numbers, self.apart_numbers, self.apart_numbers]),
            2 * self.n_points,
        )
        torn = np.flatnonzero(cover.component[::2] == cover.component[1::2])
        if not torn.size:
            return None
        starts = [node // 2 for node, _ in _cycle(cover, int(torn[0]))]
        cycle = min((_cycle(cover, start) for start in starts[:: len(starts) // _TRIES + 1]), key=len)
        rows, changes = [node // 2 for node, _ in cycle], sum((a + b) % 2 for a, b in cycle)
        reason = partial(_odd_round_trip, rows, changes)
        return Clash(cover.numbers(cycle), _all_apart(sorted(rows)) if len(cycle) == changes == 3 else reason)

    def clique(self, node_of: np.ndarray) -> Clash | None:
        """More nodes that are all apart than there are clusters. A node is a point or a must-link group."""
        graph = PairGraph(node_of[self.apart], np.arange(len(self.apart)), self.n_points)
        if (nodes := graph.clique(self.n_clusters + 1)) is None:
            return None
        pairs = graph.numbers(combinations(nodes, 2))
        named = np.unique(self.apart[pairs])
        groups = sorted(named[node_of[named] == node].tolist() for node in nodes)
        chains = [edge for rows in groups if len(rows) > 1 for edge in self.links.chains(rows[0], rows)]
        reason = _all_apart([rows[0] for rows in groups], ", with the rows joined to them," if chains else "")
        return Clash(np.append(self.apart_numbers[pairs], self.links.numbers(chains)), reason)

    def _pairs(self, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        batches = [batch for batch in self.singles.shaped(self.n_clusters) if batch[0] == shape]
        return (
            np.concatenate([np.empty((0, 2), np.int64), *(points[:, :2] for _, points, _ in batches)]),
            np.concatenate([np.empty(0, np.int64), *(numbers for _, _, numbers in batches)]),
        )


def _cycle(cover: PairGraph, point: int) -> list[Edge]:
    """The first loop on a shortest walk that takes a point from one cluster to the other."""
    walk = cover.chains(2 * point + 1, [2 * point])
    left_at: dict[int, int] = {}
    for step, (node, following) in enumerate(walk):
        left_at[node // 2] = step
        if following // 2 in left_at:
            return walk[left_at[following // 2] : step + 1]
    return walk


def _apart_yet_joined(pair: Sequence[int], chain: Sequence[Edge], name: RowNames) -> str:
    a, b = map(name, pair)
    return f"rows {a} and {b} must be apart, but {_join(chain, name)}" if chain else f"row {a} is always with itself"


def _no_common_cluster(demands: Sequence[tuple[int, list[str]]], chain: Sequence[Edge], name: RowNames) -> str:
    places = [f"row {name(row)} must be in cluster {listing(own, 'or')}" for row, own in demands]
    return f"{listing(places)}, but {_join(chain, name) if chain else 'no cluster is in every list'}"


def _odd_round_trip(rows: Sequence[int], changes: int, name: RowNames) -> str:
    return (
        f"a round trip through {_about(rows, '', name)} must change cluster {changes:,} times, "
        "but between 2 clusters it takes an even number of changes to come back"
    )


def _about(rows: Sequence[int], statement: str, name: RowNames) -> str:
    return f"{'rows' if len(rows) > 1 else 'row'} {listing([name(row) for row in rows], most=12)}{statement}"


def _join(chain: Sequence[Edge], name: RowNames) -> str:
    verb = "joins" if len(chain) == 1 else "join"
    return f"{listing([f'{name(a)}-{name(b)}' for a, b in chain], most=12)} {verb} them"


def _all_apart(rows: Sequence[int], aside: str = "") -> Reason:
    must = "must all" if len(rows) > 2 else "must"
    statement = f"{aside} {must} be apart, which takes {counted(len(rows), 'cluster')}"
    return partial(_about, rows, statement)

"""The cheapest labels under bounds on cluster sizes alone: a transportation problem, solved exactly.

Each cluster has a price, and each point is always in a cluster where cost plus price is least. A cluster with a
positive price must end at its largest size and one with a negative price at its smallest; then the labels are optimal.
Points leave overfull clusters along shortest paths in the graph of clusters, whose edge a -> b is the cheapest move of
a point from a to b. Prices taken from a sample leave about `sqrt(points * clusters)` such paths to find.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from knowclust.compiled import in_place, inlined
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.totals import Totals
from knowclust.postprocess.costs import is_blank
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult

_THINNING = 8  # points for each one in a sample
_STEPS_PER_CALL = 20_000_000  # native code returns this often, so that Python sees the clock and Ctrl-C
_ROUNDING = 1e-10
_BALANCED, _PAUSED, _HEAP_FULL, _INFEASIBLE = range(4)

# Python handles this many entries in a small part of the time that loading numba takes. Helpers follow their caller.
_scan = partial(in_place, python_entries=50_000)
_search = partial(in_place, python_entries=10_000)


def size_bounds(problem: Problem) -> tuple[np.ndarray, np.ndarray] | None:
    """The fewest and the most points of each cluster, or None if the problem asks for anything else."""
    n_points, n_clusters = problem.cost.shape
    if problem.joins != (1, 1):
        return None
    low, high = np.zeros(n_clusters), np.full(n_clusters, np.inf)
    for part in problem.parts:
        if not isinstance(part, Totals) or part.is_soft or part.gap is not None:
            return None
        if part.clusters.shape[1] != 1 or (part.weights != part.weights[0]).any():
            return None
        unit = part.factors[:, 0] * part.weights[0]
        if (unit <= 0).any():
            return None
        np.maximum.at(low, part.clusters[:, 0], part.low / unit)
        np.minimum.at(high, part.clusters[:, 0], part.high / unit)
    return _whole(low, high, n_points)


def fitted_sizes(sizes: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray | None:
    """Sizes near these, with the same total, within whole bounds. None if there are none.

    >>> fitted_sizes(np.array([6, 0, 0]), np.zeros(3), np.full(3, 3)).tolist()
    [3, 2, 1]
    """
    if (low > high).any() or not low.sum() <= sizes.sum() <= high.sum():
        return None
    fitted = sizes.clip(low, high).astype(np.int64)
    while lacking := int(sizes.sum() - fitted.sum()):
        room = (high - fitted if lacking > 0 else fitted - low).astype(np.int64)
        takers = np.flatnonzero(room)[: abs(lacking)]
        fitted[takers] += np.sign(lacking) * np.minimum(room[takers], abs(lacking) // len(takers))
    return fitted


def quick_labels(problem: Problem) -> Assignment | None:
    """Valid labels for plain size bounds, at once: the points that overfill their cheapest cluster fill the gaps."""
    if (bounds := size_bounds(problem)) is None:
        return None
    cost, (n_points, n_clusters) = problem.cost, problem.cost.shape
    labels = np.arange(n_points) % n_clusters if is_blank(cost) else cost.argmin(axis=1)
    wanted = np.bincount(labels, minlength=n_clusters)
    if (sizes := fitted_sizes(wanted, *bounds)) is None:
        return None
    order = np.argsort(labels, kind="stable")
    is_spare = np.arange(n_points) - np.repeat(np.cumsum(wanted) - wanted, wanted) >= sizes[labels[order]]
    labels[order[is_spare]] = np.repeat(np.arange(n_clusters), np.maximum(sizes - wanted, 0))
    return Assignment(labels, n_clusters) if np.isfinite(cost[np.arange(n_points), labels]).all() else None


def solve_problem(problem: Problem, bounds: tuple[np.ndarray, np.ndarray], deadline: Deadline) -> SolverResult:
    """Solve a problem whose `size_bounds` are these."""
    try:
        solution = solve(problem.cost, *bounds, deadline=deadline)
    except TimeoutError:
        return SolverResult(None)
    if solution is None:
        return SolverResult(None, infeasible=True)
    labels, prices = solution
    paid = float(problem.cost[np.arange(len(labels)), labels].sum())
    _, unproven = _duality_gap(problem.cost, *bounds, labels, prices)
    return SolverResult(Assignment(labels, len(prices)), max(paid - unproven, 0.0))


def solve(
    cost: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    prices: np.ndarray | None = None,
    deadline: Deadline | None = None,
) -> tuple[np.ndarray, np.ndarray] | None:
    """The cheapest labels with `low <= sizes <= high` and the prices that prove it, or None if there are none.

    `cost` is points x clusters, and inf forbids. The `prices` of a similar problem make the search shorter.
    Raises TimeoutError if the deadline comes first.

    >>> labels, prices = solve(np.array([[0.0, 5.0], [0.0, 2.0]]), np.array([0, 0]), np.array([1, 2]))
    >>> labels.tolist(), prices.tolist()
    ([0, 1], [2.0, 0.0])
    """
    cost = np.ascontiguousarray(cost, dtype=np.float64)
    n_points, n_clusters = cost.shape
    low, high = _whole(np.broadcast_to(low, n_clusters), np.broadcast_to(high, n_clusters), n_points)
    if (low > high).any() or not low.sum() <= n_points <= high.sum():
        return None
    no_prices, deadline = np.zeros(n_clusters), deadline or Deadline()
    prices = no_prices if prices is None else np.array(prices, dtype=np.float64)
    if prices.shape != (n_clusters,) or not np.isfinite(prices).all():
        raise ValueError(f"prices must be {n_clusters} finite numbers, one a cluster, not {prices}")
    solution = _balance(cost, low, high, prices, deadline, may_sample=True)
    if solution is not None:
        extra, unproven = _duality_gap(cost, low, high, *solution)
        if unproven > _ROUNDING * extra:  # the first prices were so large that they rounded the costs away
            return _balance(cost, low, high, no_prices, deadline, may_sample=False)
    return solution


def _whole(low: np.ndarray, high: np.ndarray, n_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Bounds as integers. One above `n_points` stays above it, so that it cannot bind and gets no price."""
    low, high = np.ceil(np.asarray(low, float)), np.floor(np.asarray(high, float))
    return low.clip(0, n_points + 1).astype(np.int64), high.clip(-1, n_points + 1).astype(np.int64)


class _Moves(NamedTuple):
    """For each pair of clusters (a, b), a heap of a's points by what it costs to move them to b.

    Points that have left stay in a heap until they reach its top.
    """

    starts: np.ndarray  # clusters x clusters: where each heap begins in `keys` and `points`
    lengths: np.ndarray
    cheapest: np.ndarray  # the key at the top of each heap, or inf
    room: np.ndarray  # how many more points may enter each cluster
    built: np.ndarray  # a cluster's heaps are filled when a search first reaches it
    keys: np.ndarray
    points: np.ndarray

    @classmethod
    def allocate(cls, sizes: np.ndarray, n_paths: int) -> "_Moves":
        k = len(sizes)
        room = np.full(k, min(n_paths, sizes.sum() // k + 8))
        capacities = np.repeat(sizes + room, k)
        starts, total = (np.cumsum(capacities) - capacities).reshape(k, k), capacities.sum()
        tops = np.zeros((k, k), np.int64), np.full((k, k), np.inf)
        return cls(starts, *tops, room, np.zeros(k, bool), np.empty(total), np.empty(total, np.int32))


def _balance(
    cost: np.ndarray, low: np.ndarray, high: np.ndarray, prices: np.ndarray, deadline: Deadline, may_sample: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    n_points, k = cost.shape
    labels = np.empty(n_points, np.int64)
    _choose_cheapest(cost, prices, labels)
    if labels.min(initial=0) < 0:
        return None
    sizes = np.bincount(labels, minlength=k)
    # Node k is a sink, to which each cluster passes its quota of points.
    quotas = np.where(prices > 0, high, np.where(prices < 0, low, sizes.clip(low, high)))
    excess = np.append(sizes - quotas, quotas.sum() - n_points)
    n_paths = int(excess[excess > 0].sum())

    if may_sample and n_paths**2 > _THINNING * n_points * k:
        rows = np.sort(np.random.default_rng(0).choice(n_points, n_points // _THINNING + 1, replace=False))
        share = len(rows) / n_points
        bounds = _whole(np.floor(low * share), np.ceil(high * share), len(rows))
        sampled = _balance(cost[rows], *bounds, prices, deadline, may_sample=True)
        return _balance(cost, low, high, prices if sampled is None else sampled[1], deadline, may_sample=False)

    potentials = np.append(prices, 0.0)
    paths = np.empty(k + 1), np.empty(k + 1, np.int64), np.empty(k + 1, bool)
    state = _HEAP_FULL if n_paths else _BALANCED
    while state != _BALANCED:
        if deadline.expired:
            raise TimeoutError("time ran out before the cluster sizes were within their bounds")
        if state == _HEAP_FULL:
            moves = _Moves.allocate(excess[:k] + quotas, n_paths)
        state = _augment(cost, low, high, labels, quotas, excess, potentials, moves, paths, _STEPS_PER_CALL)
        if state == _INFEASIBLE:
            return None
    prices = potentials[:k] - potentials[k]
    return labels, prices.clip(np.where(quotas == low, -np.inf, 0), np.where(quotas == high, np.inf, 0))


def _duality_gap(
    cost: np.ndarray, low: np.ndarray, high: np.ndarray, labels: np.ndarray, prices: np.ndarray
) -> tuple[float, float]:
    """What valid labels cost above the row minima, and how much of that the prices do not prove necessary."""
    extra, regret = _regrets(np.ascontiguousarray(cost, dtype=np.float64), labels, prices)
    unused = np.where(prices > 0, high, low) - np.bincount(labels, minlength=len(prices))
    return extra, regret + float(prices @ unused)


@_scan
def _regrets(cost: np.ndarray, labels: np.ndarray, prices: np.ndarray) -> tuple[float, float]:
    """What the points would save by choosing freely: without the prices, and with them."""
    plain = priced = 0.0
    for point, own in enumerate(labels):
        most_plain = most_priced = 0.0
        for other in range(len(prices)):
            saving = cost[point, own] - cost[point, other]
            most_plain = max(most_plain, saving)
            most_priced = max(most_priced, saving + (prices[own] - prices[other]))
        plain += most_plain
        priced += most_priced
    return plain, priced


@_scan
def _choose_cheapest(cost: np.ndarray, prices: np.ndarray, labels: np.ndarray) -> None:
    """-1 for a point that may go nowhere."""
    for point in range(len(cost)):
        best, least = -1, np.inf
        for cluster in range(len(prices)):
            priced = cost[point, cluster] + prices[cluster]
            if priced < least:
                best, least = cluster, priced
        labels[point] = best


@_search
def _augment(
    cost: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    labels: np.ndarray,
    quotas: np.ndarray,
    excess: np.ndarray,
    potentials: np.ndarray,
    moves: _Moves,
    paths: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
) -> int:
    """Send one unit after another from a node with an excess to the nearest with a deficit (Dijkstra)."""
    sink = len(quotas)
    distances, parents, settled = paths
    cheapest, built = moves.cheapest, moves.built
    while steps > 0:
        source = 0
        for other in range(sink + 1):
            distances[other], settled[other] = np.inf, False
            if excess[other] > excess[source]:
                source = other
        if excess[source] == 0:
            return _BALANCED
        node, distances[source] = source, 0.0
        while excess[node] >= 0:
            if node != sink and not built[node]:
                steps -= _build(cost, labels, moves, node)
                if steps <= 0:
                    return _PAUSED
            steps -= 4 * sink
            settled[node] = True
            nearest, least = -1, np.inf
            for other in range(sink + 1):
                if settled[other]:
                    continue
                if node == sink:
                    edge = 0.0 if quotas[other] > low[other] else np.inf
                elif other == sink:
                    edge = 0.0 if quotas[node] < high[node] else np.inf
                else:
                    edge = cheapest[node, other]
                distance = distances[node] + max(edge + (potentials[other] - potentials[node]), 0.0)
                if distance < distances[other]:
                    distances[other], parents[other] = distance, node
                if distances[other] < least or (distances[other] == least and excess[other] < 0):
                    nearest, least = other, distances[other]
            if least == np.inf:
                return _INFEASIBLE
            node = nearest

        for other in range(sink + 1):
            if settled[other]:
                potentials[other] += distances[node] - distances[other]
        excess[source] -= 1
        excess[node] += 1
        full = False
        # From the end backwards, so that a cluster gives up its point before a new one enters its heaps.
        while node != source:
            parent = parents[node]
            if node == sink:
                quotas[parent] += 1
            elif parent == sink:
                quotas[node] -= 1
            else:
                _move(cost, labels, moves, parent, node)
                steps -= 20 * sink
                full |= moves.room[node] == 0
            node = parent
        if full:
            return _HEAP_FULL
    return _PAUSED


@inlined
def _build(cost: np.ndarray, labels: np.ndarray, moves: _Moves, cluster: int) -> int:
    """Fill a cluster's heaps, and return the steps taken."""
    keys, points, starts, lengths = moves.keys, moves.points, moves.starts[cluster], moves.lengths[cluster]
    for point in range(len(labels)):
        if labels[point] == cluster:
            for other in range(len(starts)):
                key = cost[point, other] - cost[point, cluster]
                if other != cluster and key < np.inf:
                    place = starts[other] + lengths[other]
                    keys[place], points[place] = key, point
                    lengths[other] += 1
    steps = len(labels)
    for other, start in enumerate(starts):
        steps += 4 * lengths[other]
        for place in range(lengths[other] // 2 - 1, -1, -1):
            _sift_down(keys, points, start, lengths[other], place, keys[start + place], points[start + place])
        if lengths[other]:
            moves.cheapest[cluster, other] = keys[start]
    moves.built[cluster] = True
    return steps


@inlined
def _move(cost: np.ndarray, labels: np.ndarray, moves: _Moves, old: int, new: int) -> None:
    """Move the point that goes most cheaply from one cluster to another."""
    starts, lengths, cheapest, keys, points = moves.starts, moves.lengths, moves.cheapest, moves.keys, moves.points
    point = points[starts[old, new]]
    labels[point] = new
    moves.room[new] -= 1
    for other in range(len(starts)):
        start, length = starts[old, other], lengths[old, other]
        if length and points[start] == point:
            while length and labels[points[start]] != old:
                length -= 1
                _sift_down(keys, points, start, length, 0, keys[start + length], points[start + length])
            lengths[old, other], cheapest[old, other] = length, keys[start] if length else np.inf

        key = cost[point, other] - cost[point, new]
        if moves.built[new] and other != new and key < np.inf:
            _sift_up(keys, points, starts[new, other], lengths[new, other], key, point)
            lengths[new, other] += 1
            cheapest[new, other] = min(cheapest[new, other], key)


@inlined
def _sift_down(
    keys: np.ndarray, points: np.ndarray, start: int, length: int, place: int, key: float, point: int
) -> None:
    while 2 * place + 1 < length:
        child = 2 * place + 1
        child += child + 1 < length and keys[start + child + 1] < keys[start + child]
        if keys[start + child] >= key:
            break
        keys[start + place], points[start + place] = keys[start + child], points[start + child]
        place = child
    keys[start + place], points[start + place] = key, point


@inlined
def _sift_up(keys: np.ndarray, points: np.ndarray, start: int, place: int, key: float, point: int) -> None:
    while place:
        parent = (place - 1) // 2
        if keys[start + parent] <= key:
            break
        keys[start + place], points[start + place] = keys[start + parent], points[start + parent]
        place = parent
    keys[start + place], points[start + place] = key, point

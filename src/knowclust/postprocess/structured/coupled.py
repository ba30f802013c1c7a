"""Problems with totals. Prices settle nearly every node; HiGHS decides the rest, widened until the gap is proven."""

import itertools
from collections.abc import Sequence

import numpy as np

from knowclust.constraints.linear import ONE
from knowclust.constraints.parts import LocalPart
from knowclust.constraints.totals import Totals
from knowclust.postprocess import highs, transport
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.programs import solve_model
from knowclust.postprocess.structured.factors import touching
from knowclust.postprocess.structured.incumbent import Incumbent
from knowclust.postprocess.structured.presolve import Nodes
from knowclust.postprocess.structured.prices import Coupling, Prices, find_prices
from knowclust.postprocess.structured.relaxation import Relaxation
from knowclust.postprocess.structured.repair import typical_step

_PRICING_SHARE = 0.4  # of a time limit
_TIES_A_CLUSTER = 10
_MOST_DISPUTED_A_CLUSTER = 60
_ROUNDS_BEFORE_PROOF = 2


def solve(problem: Nodes, relaxation: Relaxation, deadline: Deadline, gap: float) -> SolverResult:
    cost, totals = problem.cost, problem.totals
    best, coupling = Incumbent(problem, relaxation, gap), Coupling(cost, totals)
    prices = _prices(coupling, relaxation, deadline.within(_PRICING_SHARE * deadline.remaining), gap)
    best.prove(prices.bound)
    if best.settled:
        return best.outcome()

    solutions = []
    for multipliers in [*(multipliers for multipliers, _ in prices.mix), prices.multipliers]:
        relaxed = relaxation.solve(coupling.priced(multipliers))
        if relaxed.value == np.inf:
            return SolverResult(None, infeasible=True)
        solutions.append(relaxed.labels)
        best.offer(relaxed.labels)
    nodes = np.arange(len(cost))
    mixed, allowed = _mixed(np.array(solutions), [share for _, share in prices.mix], relaxation)

    # Labels that put a node in a cluster cost at least `at_least` there, since its component can save no more than
    # what the component pays above its nodes' cheapest clusters.
    priced = coupling.priced(prices.multipliers).rows(nodes)
    cheapest = priced.min(axis=1)
    paid = np.bincount(relaxation.component, relaxed.values - cheapest)[relaxation.component]
    at_least = priced + (coupling.bound(relaxed, prices.multipliers) - cheapest - paid)[:, None]
    closeness = np.abs(priced - priced[nodes, mixed][:, None])

    for round_number in itertools.count():
        if best.settled or deadline.expired:
            break
        proving = best.assignment is not None and (round_number >= _ROUNDS_BEFORE_PROOF or problem.start is not None)
        if proving:
            allowed = at_least <= best.sufficient_bound
            allowed[nodes, relaxed.labels] = True
        else:
            allowed |= _closest(closeness, allowed, _TIES_A_CLUSTER * cost.shape[1] * 4**round_number)
        if best.assignment is not None:
            allowed[nodes, best.assignment.chosen] = True
        outside = at_least[~allowed].min(initial=np.inf)
        last = proving or outside == np.inf
        # Before the last round, HiGHS's own bound proves little, so it need not close much more than the gap.
        inner_gap = gap if last else max(gap / 2, 1e-5)
        start = None if problem.start is None or best.assignment is None else best.assignment.members
        labels, inside = _solve_within(allowed, cost, relaxation, totals, deadline, inner_gap, start)
        best.offer(labels)
        best.prove(min(inside, outside))
        if last:
            break
    return best.outcome()


def _prices(coupling: Coupling, relaxation: Relaxation, deadline: Deadline, gap: float) -> Prices:
    """Find prices without the local demands first: each step is then cheap, and wild ones activate nothing."""
    start, radius = np.zeros(len(coupling.limits)), typical_step(coupling.cost) / 4
    precision = min(max(gap / 4, 1e-7), 1e-3)
    if relaxation.parts:
        rough = find_prices(coupling, Relaxation([], *coupling.cost.shape), start, radius, 1e-3, deadline)
        if rough.bound == np.inf:
            return rough
        start, radius = rough.multipliers, max(np.abs(rough.multipliers).max(initial=0), radius) / 50
    return find_prices(coupling, relaxation, start, radius, precision, deadline)


def _mixed(solutions: np.ndarray, shares: list[float], relaxation: Relaxation) -> tuple[np.ndarray, np.ndarray]:
    """Labels that nearly meet the totals, and the choices to leave open around them.

    Tied costs make the solutions differ on very many components. Each of those follows one solution, in proportion
    to the shares, and only a sample stays open.
    """
    nodes, component = np.arange(solutions.shape[1]), relaxation.component
    disputed = np.unique(component[(solutions != solutions[0]).any(axis=0)])
    # Sorted by what is at stake, and dealt out by the golden ratio, like components get the shares almost exactly.
    disputed = disputed[np.lexsort(solutions[:, disputed])]
    followed = np.zeros(len(nodes), int)
    followed[disputed] = np.searchsorted(np.cumsum(shares), np.arange(len(disputed)) * 0.6180339887498949 % 1)
    labels = solutions[followed[component], nodes]

    left_open = np.zeros(len(nodes), bool)
    left_open[disputed[:: 1 + len(disputed) // (_MOST_DISPUTED_A_CLUSTER * relaxation.n_clusters)]] = True
    clashing = np.repeat(relaxation.broken(labels) & ~relaxation.active, np.diff(relaxation.factors.starts))
    left_open[component[relaxation.factors.nodes[clashing]]] = True
    allowed = np.zeros((len(nodes), relaxation.n_clusters), bool)
    allowed[nodes, labels] = True
    undecided = np.flatnonzero(left_open[component])
    allowed[undecided, solutions[:, undecided]] = True
    allowed[relaxation.hard] = True
    return labels, allowed


def _closest(closeness: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    """The choices nearest to a tie among those not yet allowed: `count` of them, shared evenly among the clusters."""
    each = count // closeness.shape[1]
    if each >= len(closeness):
        return np.ones_like(allowed)
    nearest = np.argpartition(np.where(allowed, np.inf, closeness).T, each, axis=1)[:, :each]
    chosen = np.zeros_like(allowed)
    chosen[nearest, np.arange(len(nearest))[:, None]] = True
    return chosen


def _solve_within(
    allowed: np.ndarray,
    cost: np.ndarray,
    relaxation: Relaxation,
    totals: Sequence[Totals],
    deadline: Deadline,
    gap: float,
    start: np.ndarray | None,
) -> tuple[np.ndarray | None, float]:
    """The best labels that make only allowed choices, if any are found, and a bound on such labels."""
    n_clusters, factors = cost.shape[1], relaxation.factors
    labels, undecided = allowed.argmax(axis=1), allowed.sum(axis=1) > 1
    demands = touching(factors, undecided)
    constant = factors.penalties[relaxation.broken(labels) & ~demands].sum()
    if constant == np.inf:
        return None, np.inf
    kept = undecided.copy()
    kept[factors.nodes[np.repeat(demands, np.diff(factors.starts))]] = True

    # All the other nodes of a cluster become one, which carries their weights; the first carries their cost too.
    node_of = np.where(kept, n_clusters + np.cumsum(kept) - 1, labels)
    lumps = np.where(np.eye(n_clusters, dtype=bool), 0.0, np.inf)
    lumps[0, 0] = constant + cost[~kept, labels[~kept]].sum()
    table = np.vstack([lumps, np.where(allowed[kept], cost[kept], np.inf)])
    local = [on_nodes for part in relaxation.select(demands) for on_nodes in part.merged(node_of, len(table))]
    start = None if start is None else np.vstack([np.isfinite(lumps), start[kept]])
    merged = [part.merged(node_of, len(table)) for part in totals]
    found, bound = _solve_by_counts(table, local, merged, deadline, gap, start)
    return None if found is None else found[node_of], bound


def _solve_by_counts(
    cost: np.ndarray,
    local: Sequence[LocalPart],
    totals: Sequence[Totals],
    deadline: Deadline,
    gap: float,
    start: np.ndarray | None,
) -> tuple[np.ndarray | None, float]:
    """The general model, with whole numbers only where branching on them helps.

    The totals cannot tell apart nodes of equal weights that no local demand names. Once it is known how many of such a
    kind each cluster takes, placing them is a transport problem. So HiGHS branches on those numbers, not on the nodes.
    """
    n_clusters = cost.shape[1]
    weights = np.column_stack([part.weights for part in totals])
    loose = np.isfinite(cost).sum(axis=1) > 1
    for demands in local:
        loose[demands.scopes()[1]] = False
    _, kind_of, sizes = np.unique(weights[loose], axis=0, return_inverse=True, return_counts=True)
    kinds = [np.flatnonzero(loose)[kind_of == kind] for kind in np.flatnonzero(sizes > n_clusters)]

    model = Problem(cost, local).model()
    counts = [model.variables(n_clusters, upper=len(nodes)) for nodes in kinds]
    single = np.ones(len(cost), bool)
    for nodes, count in zip(kinds, counts, strict=True):
        model.add(np.column_stack([model.z[nodes].T, count]), [1] * len(nodes) + [-1], 0, 0)
        single[nodes] = False
    rows = [*np.flatnonzero(single), *(nodes[0] for nodes in kinds)]
    for part in totals:
        part.add_rows_over(model, np.vstack([model.z[single], *counts]), part.weights[rows])
    model.allow_fractions(model.z[~single])

    solution = solve_model(highs.solve, model, deadline, gap, start)
    if solution.values is None:
        return None, np.inf if solution.infeasible else max(solution.bound, 0.0)
    labels = model.members(solution.values).argmax(axis=1)
    for nodes, count in zip(kinds, counts, strict=True):
        taken = solution.values[count - (ONE + 1)]
        placed = transport.solve(cost[nodes], taken, taken)
        assert placed is not None  # HiGHS has placed them in fractions, and then whole nodes can be placed too
        labels[nodes] = placed[0]
    return labels, max(solution.bound, 0.0)

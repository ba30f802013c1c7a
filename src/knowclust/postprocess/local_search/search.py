"""The search's schedule: start from the prices, mend what is broken, then anneal for cheaper labels.

Effort is counted in work, of which one core does about 100 million a second. So a seed repeats its steps, and a
deadline only decides where they end.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.balance import SizeRatio
from knowclust.constraints.clauses import batched
from knowclust.constraints.connected import Pieces
from knowclust.constraints.distinct import ValuesHeld
from knowclust.constraints.moves import Stays
from knowclust.constraints.overlap import Joins
from knowclust.constraints.parts import LazyPart, violations
from knowclust.constraints.value_counts import ValueCounts
from knowclust.postprocess.costs import is_blank, no_costs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.local_search import annealing
from knowclust.postprocess.local_search.annealing import PenaltySchedule
from knowclust.postprocess.local_search.growing import MapStarts
from knowclust.postprocess.local_search.imbalance import imbalance, inertia
from knowclust.postprocess.local_search.pieces import map_of, rows_for
from knowclust.postprocess.local_search.prices import cluster_prices, row_values, update_prices
from knowclust.postprocess.local_search.slots import on_slots, slots_of
from knowclust.postprocess.local_search.state import (
    BEST,
    FEWEST_BROKEN,
    N_BROKEN,
    OVER,
    PAID,
    PENALTY,
    PRICE,
    UNDER,
    VALUE,
    WORK,
    links_of,
    new_state,
    rows_of,
)
from knowclust.postprocess.local_search.tallies import recount
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.structured.presolve import presolve, summed

_WORK_A_CALL = 4_000_000  # compiled code returns this often, so that Python sees the clock and Ctrl-C
_HOT, _COLD = 0.4, 0.04  # temperatures, as shares of a typical change in cost
_EPOCHS, _SHORTEST_EPOCH = 3000, 2000
_TOLERATED = 0.05  # broken demands for each node when annealing begins; none by nine tenths of the way
_COMPACT_HOT, _COMPACT_COLD = 3, 0.12  # times the squared distances in one feature: of a cluster, and of a row
_MENDING_EPOCHS, _LAZY_ROUNDS = 1000, 30
_HEAT_STEP, _MOST_HEAT, _COSTLY_MENDING = 5, 25, 0.2
_REHEATED, _COOLED = 0.8, 0.1
_MOST_REDRAWN, _WORK_FOR_A_CUT = 20, 5000  # the work is for each point
_SETTLING = 0.15  # the temperature, as a share of a penalty, at which small groups form and can still break up
_SETTLING_WORK_PER_ENTRY = 2e4


class LocalSearch:
    """Looks for cheap valid labels.

    Under an Overlap, every point joins as few clusters as it may. A part of an unknown kind does not guide the search,
    but labels that break it are never returned.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self._problem, self._seed = problem, seed
        self._features = np.empty((len(problem.cost), 0)) if problem.features is None else problem.features
        self.n_features = self._features.shape[1]
        self._has_table = not is_blank(problem.cost)
        self._lazy = [part for part in problem.parts if isinstance(part, LazyPart)]
        self._listed = [part for part in problem.parts if not isinstance(part, LazyPart | SizeRatio | Joins)]
        self._slots = slots_of(problem)
        self._point_of = np.nonzero(self._slots >= 0)[1]
        for ratio in (part for part in problem.parts if isinstance(part, SizeRatio)):
            self._listed += ratio.listed() if self._has_table else [ratio.stricter()]
        self.best: Assignment | None = None
        self.price = np.inf
        self._heat = 1.0  # rises where the hard demands count for more than the costs
        self._build()

    @property
    def can_move(self) -> bool:
        return self._can_move

    @property
    def latest(self) -> Assignment:
        """Where the search stands, valid or not."""
        return self._assignment(self._state.labels)

    @property
    def has_map(self) -> bool:
        """Whether clusters are to be one piece each."""
        return self._map is not None

    def result(self) -> SolverResult:
        return SolverResult(self.best, nearest=self._assignment())

    def start(self, deadline: Deadline, cost: np.ndarray | None = None, goes_on: bool = False) -> bool:
        """Begin from the prices or, if it `goes_on`, from the best labels so far. False if a point has nowhere to go.

        With `cost`, the labels so far are no longer the best, whatever they cost.
        """
        if cost is not None:
            self._problem, self.best, self.price = replace(self._problem, cost=cost), None, np.inf
        state = self._state
        state.cost[:] = self._own_cost + (self._on_nodes(self._problem.cost) if self._has_table else 0)
        if np.isinf(state.cost).all(axis=1).any():
            return False
        self._can_move = len(state.sizes) > 1
        if not (self._has_table or goes_on):
            state.best[:] = np.random.default_rng(state.random).permutation(len(state.best)) % len(state.sizes)
        self._scale, self._priced = self._typical_change(), state.cost
        if self._has_table:
            self._rank_clusters(deadline, goes_on)
        state.labels[:] = state.best if goes_on or not self._has_table else state.ranked[:, 0]
        if self._map_starts:
            self._map_starts.join_pieces(state.labels, self._priced if self._has_table else None)
        state.totals[BEST], state.counters[FEWEST_BROKEN] = np.inf, len(state.broken) + 1
        self._restart(self._scale)
        return True

    def _rank_clusters(self, deadline: Deadline, goes_on: bool) -> None:
        state, rows = self._state, self._rows
        update_prices(rows, state.cost, self._scale, (0.1,) if goes_on else (0.5, 0.1), deadline)
        self._priced = state.cost + rows.weights[:-1] @ cluster_prices(rows, rows.numbers[:, PRICE])
        untied = self._priced + 1e-6 * self._scale * np.random.default_rng(state.random).random(state.cost.shape)
        state.ranked[:] = untied.argsort(axis=1)
        cheapest = np.take_along_axis(untied, state.ranked[:, :2], axis=1)
        state.by_regret[:] = (cheapest[:, -1] - cheapest[:, 0]).argsort(kind="stable")

    def start_from(self, assignment: Assignment, deadline: Deadline) -> bool:
        """Begin from these labels, which need not be valid. Rows that must be together follow one of theirs."""
        ranked = np.argsort(~assignment.members, axis=1, kind="stable") if assignment.overlapping else None
        n_slots, n_clusters = len(self._slots), self._problem.cost.shape[1]
        slots = (assignment.chosen[:, None] + np.arange(n_slots)) % n_clusters if ranked is None else ranked
        self._state.best[self._node_of] = slots[:, :n_slots].T[self._slots >= 0]
        return self.start(deadline, goes_on=True)

    def find(self, work: float, deadline: Deadline) -> None:
        """Look for valid labels in each of the ways below, the quickest first."""
        ways = (self.mend, 1), (self.find_at_any_cost, 0.1), (self.anneal, 0.25), (self.find_at_any_cost, 1)
        for way, share in *[(self.mend, 1), (self.redraw, 1)] * self.has_map, *ways, (self.settle, 8):
            if not self.best:
                way(share * work, deadline)
        self._heat = 1.0  # so short a cooling says nothing of a longer one
        self.try_as_hard(work, deadline)

    def try_as_hard(self, work: float, deadline: Deadline) -> None:
        """A soft limit on different values gains nothing until a value's last row leaves, so no move leads there.

        A second search therefore takes such limits as hard, and this one goes on from its labels if they are cheaper.
        """
        limits = [part for part in self._listed if isinstance(part, ValuesHeld) and part.high < np.inf]
        if not self.best or deadline.expired or not any(part.paid(self.best) for part in limits):
            return
        parts = [replace(part, penalty=np.inf) if part in limits else part for part in self._problem.parts]
        strict = LocalSearch(replace(self._problem, parts=parts), self._seed)
        strict.start_from(self.best, deadline)
        strict.mend(work / 4, deadline)
        if not strict.best:
            strict.find_at_any_cost(work / 2, deadline)
        if not strict.best:  # the last labels have fewer values than the first that broke as many limits
            strict._state.best[:] = strict._state.labels
        elif self._has_table:
            strict.anneal(work / 4, deadline)
        self.start_from(strict._assignment(), deadline)
        self.mend(work / 4, deadline)
        self.start_from(self.best, deadline)

    def mend(self, work: float, deadline: Deadline) -> None:
        """Go on at a low temperature, with quickly rising penalties, until no hard demand is broken."""
        scale, cost = self._scale, self._state.cost
        # A few costs may be far larger than the typical ones, and the penalties must be able to pass them.
        widest = float((np.where(np.isfinite(cost), cost, 0).max(axis=1) - cost.min(axis=1)).max())
        widest = max(widest, self._longest_move)
        schedule = PenaltySchedule(scale, 0.2, max(scale, 5 * widest / _MENDING_EPOCHS), 0.0)
        for _ in range(_LAZY_ROUNDS):
            self._until_valid(work, deadline, 0.03 * scale, schedule, _MENDING_EPOCHS)
            if not self._list_broken_lazy_demands(deadline):
                break
        self._keep_best()

    def redraw(self, work: float, deadline: Deadline) -> None:
        """Regions can enclose each other, and no move then evens out their totals. So cut the map afresh, evenly."""
        assert self._map_starts
        state, rng = self._state, np.random.default_rng(self._state.random)
        end = state.counters[WORK] + work
        for _ in range(_MOST_REDRAWN):
            self.reheat(min(work / 10, _WORK_FOR_A_CUT * len(self._node_of)), deadline)
            if self.best or deadline.expired or state.counters[WORK] > end or not self._can_move:
                return
            finite_cost = np.minimum(state.cost, 1e6 * self._scale) if self._has_table else None
            self._map_starts.cut_evenly(state.labels, finite_cost, rng)
            self._map_starts.join_pieces(state.labels, self._priced if self._has_table else None)
            state.counters[FEWEST_BROKEN] = len(state.broken) + 1
            self._restart(self._scale)
            self.mend(work, deadline)
            if self.best:
                return

    def find_at_any_cost(self, work: float, deadline: Deadline) -> None:
        """For labels that `mend` cannot find: all but ignore the costs, and let the penalties rise and fall slowly."""
        for temperature in 10 * self._scale, 100 * self._scale:
            self._restart(5 * temperature)
            self._until_valid(
                work / 2, deadline, temperature, PenaltySchedule(5 * temperature, 0.01, temperature, 0.0005)
            )
        self.mend(work / 10, deadline)

    def settle(self, work: float, deadline: Deadline) -> None:
        """For demands with alternatives, such as one friend of three: ignore the costs, and keep the penalties even.

        A penalty that rises quickly is met at once, by breaking up a group that was right.
        """
        if len(self._links.others):
            penalty = 1000 * self._scale
            work = min(work, _SETTLING_WORK_PER_ENTRY * self._problem.cost.size)
            self._restart(penalty)
            self._until_valid(work, deadline, _SETTLING * penalty, PenaltySchedule(penalty, 0.005, penalty / 5, 0.001))
            self.mend(work / 100, deadline)

    def anneal(self, work: float, deadline: Deadline, is_short: bool = False) -> None:
        """Cool once. If that ends far from valid labels, and not because it `is_short`, the next time is hotter."""
        if self.has_map:  # regions have few demands, and one that stays broken for long is hard to mend
            self.reheat(work, deadline)
            if self.best:
                self.polish(work / 10, deadline, _COOLED / 2 * self._scale, _COOLED / 20 * self._scale)
            return
        state, scale = self._state, self._heat * self._scale
        hot, cold = _HOT * scale, _COLD * self._scale * (self._heat if self._heat == _MOST_HEAT else 1)
        self._restart(scale)
        for progress, period, n_epochs in self._stretches(work, deadline):
            temperature = hot * (cold / hot) ** progress
            tolerated = _TOLERATED * len(state.labels) * max(1 - progress / 0.9, 0) ** 3
            schedule = PenaltySchedule(temperature, 0.05, 0.05 * max(cold / _COLD, temperature), 0.02)
            self._run(np.full(n_epochs, temperature), period, schedule, tolerated, False)
        paid = state.totals[PAID]
        self.mend(work / 4, deadline)
        is_stuck = state.counters[N_BROKEN] > 0 or state.totals[PAID] > (1 + _COSTLY_MENDING) * paid
        if self.best and (is_stuck or self._heat == _MOST_HEAT):
            self.polish(work / 10, deadline, _HOT * self._scale, _COLD * self._scale)
        self._heat = min(self._heat * _HEAT_STEP ** (is_stuck and not is_short), _MOST_HEAT)

    def reheat(self, work: float, deadline: Deadline) -> None:
        """Cool from the best labels, with penalties that rise until the labels are valid again, and only then fall.

        Rows that depend on each other can then change cluster one after another, which `polish` does not allow.
        """
        self._state.labels[:] = self._state.best
        self._restart(3 * _REHEATED * self._scale)
        for progress, period, n_epochs in self._stretches(work, deadline):
            temperature = self._scale * _REHEATED * (_COOLED / _REHEATED) ** progress
            schedule = PenaltySchedule(3 * temperature, 0.05, temperature, 0.03)
            self._run(np.full(n_epochs, temperature), period, schedule, 0.0, False)
        self.mend(work / 4, deadline)

    def balance(self, work: float, deadline: Deadline) -> None:
        """Lower the imbalance of the best labels."""
        assert self.best
        n_clusters = self.best.n_clusters
        # Annealing settles near a temperature of twice the imbalance for each total that is free to vary.
        left = self._features_cost(Assignment(self.best.first_clusters, n_clusters))
        level = max(left / max(self.n_features * (n_clusters - 1), 1), 1e-12)
        size = len(self._features) / n_clusters
        hot, cold = (_COMPACT_HOT, _COMPACT_COLD / size) if self._problem.compact else (2, 0.03)
        self.polish(work, deadline, hot * level, cold * level)

    def polish(self, work: float, deadline: Deadline, hot: float, cold: float) -> None:
        """Cool from the best labels, between two temperatures, with penalties so high that they stay valid."""
        self._state.labels[:], penalty = self._state.best, max(1000 * self._scale, 10 * self._longest_move)
        self._restart(penalty)
        for progress, period, n_epochs in self._stretches(work, deadline):
            temperature = hot * (cold / hot) ** progress
            self._run(np.full(n_epochs, temperature), period, PenaltySchedule(penalty, 0.0, 0.0, 0.0), 0.0, False)
        self._keep_best()

    def _stretches(self, work: float, deadline: Deadline) -> Iterator[tuple[float, int, int]]:
        """For each call of compiled code: the share of the effort that is spent, an epoch's work, and how many."""
        counters = self._state.counters
        first_work = counters[WORK]
        period = int(np.clip(work / _EPOCHS, _SHORTEST_EPOCH, _WORK_A_CALL / 8))
        n_epochs = int(np.clip(min(_WORK_A_CALL, work / 30) // period, 1, 50))
        while not deadline.expired and self._can_move:
            progress = (counters[WORK] - first_work) / work
            if progress >= 1:
                return
            yield progress, period, n_epochs

    def _build(self) -> None:
        n_points, n_clusters = self._problem.cost.shape
        parts = on_slots(self._listed, self._slots)
        shape = len(self._point_of), n_clusters
        nodes = presolve(Problem(np.zeros(shape) if self._has_table else no_costs(*shape), parts))
        self._node_of, self._own_cost = nodes.node_of, nodes.cost
        self._factors, self._links = links_of(nodes.local, len(nodes.cost), n_clusters, self._has_table)
        counted = [part for part in parts if isinstance(part, ValueCounts)]
        self._pieces = [part for part in parts if isinstance(part, Pieces)]
        self._map = map_of(self._pieces, nodes.node_of) if self._pieces else None
        self._map_starts = MapStarts(self._pieces, self._listed, nodes.node_of, n_clusters) if self._pieces else None
        totals = [*(rows_for(part, len(nodes.cost), n_clusters) for part in self._pieces), *nodes.totals]
        stays = [part for part in parts if isinstance(part, Stays)]
        self._rows = rows_of(totals, counted, stays, nodes.node_of, n_clusters)
        features, compact = self._on_nodes(self._features), self._problem.compact
        self._longest_move = 0.0  # the most that the squared distances can gain in one move
        if compact:
            sizes = np.bincount(nodes.node_of)
            self._longest_move = 8 * float((np.square(features).sum(axis=1) / sizes).max())
            features = np.column_stack([features, sizes])
        self._state = new_state(np.empty(nodes.cost.shape), features, compact, self._links, self._rows, self._seed)
        if not self._has_table:
            near = np.empty((n_points, 0), int) if self._problem.neighbours is None else self._problem.neighbours
            leaders = np.unique(nodes.node_of, return_index=True)[1]
            self._state = self._state._replace(ranked=np.ascontiguousarray(nodes.node_of[near[leaders]], np.int32))
        self._can_move = False  # until `start` has filled the state, which the kernels read unchecked

    def _on_nodes(self, table: np.ndarray) -> np.ndarray:
        return summed(table[self._point_of], self._node_of, len(self._own_cost))

    def _assignment(self, of_nodes: np.ndarray | None = None) -> Assignment:
        n_points, n_clusters = self._problem.cost.shape
        labels = (self._state.best if of_nodes is None else of_nodes)[self._node_of]
        if len(labels) == n_points:
            return Assignment(labels, n_clusters)
        members = np.zeros((n_points, n_clusters), bool)
        members[self._point_of, labels] = True
        return Assignment(members, n_clusters)

    def _until_valid(
        self, work: float, deadline: Deadline, temperature: float, schedule: PenaltySchedule, epochs: float = np.inf
    ) -> None:
        counters, n_nodes = self._state.counters, len(self._state.labels)
        period = int(np.clip(10 * n_nodes, _SHORTEST_EPOCH, _WORK_A_CALL / 8))
        work = min(work, epochs * period)
        end, temperatures = counters[WORK] + work, np.full(int(max(min(_WORK_A_CALL, work) // period, 1)), temperature)
        while counters[N_BROKEN] and counters[WORK] < end and not deadline.expired and self._can_move:
            self._run(temperatures, period, schedule, np.inf, True)

    def _run(self, *settings: object) -> None:
        annealing.anneal(self._state, self._factors, self._links, self._rows, self._map, *settings)

    def _list_broken_lazy_demands(self, deadline: Deadline) -> bool:
        """Whether the best labels broke any. The search then goes on from those labels, and knows of them."""
        if not self._lazy or self._state.totals[BEST] == np.inf or deadline.expired:
            return False
        labels = self._state.best[self._node_of]
        if not (found := violations(self._lazy, self._assignment())):
            return False
        self._listed = batched([*self._listed, *found])
        self._build()
        self._state.best[self._node_of] = labels
        return self.start(deadline, goes_on=True)

    def _keep_best(self) -> None:
        if self._state.totals[BEST] == np.inf:
            return
        assignment = self._assignment()
        price = self._problem.total(assignment) + self._features_cost(assignment)
        if price < self.price:
            self.best, self.price = assignment, price

    def _features_cost(self, assignment: Assignment) -> float:
        if assignment.overlapping:
            return float(np.square(assignment.members.T @ self._features).sum())
        arguments = self._features, assignment.chosen, assignment.n_clusters
        return inertia(*arguments) if self._problem.compact else imbalance(*arguments)[0]

    def _typical_change(self) -> float:
        """What a move usually changes, in whichever counts most of the costs, the penalties and the imbalance."""
        state = self._state
        soft = np.concatenate([self._factors.penalties, self._rows.numbers[:, PENALTY]])
        soft = soft[np.isfinite(soft) & (soft > 0)]
        spread = float(np.square(state.features).sum()) / len(state.labels)
        if state.compact:
            spread = self._features_cost(self._assignment()) / len(state.labels)
        sample = state.cost[:: len(state.cost) // 2000 + 1]
        above = sample - sample.min(axis=1, keepdims=True)
        # Equal centres give costs that differ only by rounding, which says nothing of their scale.
        rounding = 1e-9 * np.where(np.isfinite(above), above, 0).max(axis=1, keepdims=True)
        steps = np.where(above > rounding, above, np.inf).min(axis=1)
        medians = [float(np.median(values)) for values in (steps[np.isfinite(steps)], soft) if values.size]
        return float(max([*medians, spread]) or 1)

    def _restart(self, penalty: float) -> None:
        """Work out the state from its labels, with this penalty for every hard demand."""
        state, rows, penalties = self._state, self._rows, self._factors.penalties
        n_nodes, n_clusters = len(state.labels), len(state.sizes)
        numbers, is_hard = rows.numbers, np.isinf(rows.numbers[:, PENALTY])
        numbers[:, OVER] = np.where(is_hard, penalty, numbers[:, PENALTY] - numbers[:, PRICE])
        numbers[:, UNDER] = np.where(is_hard, penalty, numbers[:, PENALTY] + numbers[:, PRICE])
        totals = np.ascontiguousarray(summed(rows.weights[:-1], state.labels, n_clusters).T)
        recount(rows, state.labels, totals)
        numbers[:, VALUE] = row_values(rows, totals)
        if self._map:
            labels = Assignment(state.labels[self._node_of], n_clusters)
            self._map.labels[:] = np.tile(labels.chosen, len(self._pieces))
            counts = np.concatenate([replace(part, n_clusters=n_clusters).counts(labels) for part in self._pieces])
            numbers[: len(counts), VALUE] = counts
        state.penalties[:] = np.where(np.isinf(penalties), penalty, penalties)
        state.table[:], state.sizes[:], state.counts[:] = self._priced, 0, 0
        unevenness, state.sums[:] = imbalance(state.features[:-1], state.labels, n_clusters)
        if state.compact:
            unevenness = inertia(self._features, state.labels[self._node_of], n_clusters)
        state.totals[PAID] = state.cost[np.arange(n_nodes), state.labels * self._has_table].sum() + unevenness
        annealing.restart(state, self._factors, self._links, rows)

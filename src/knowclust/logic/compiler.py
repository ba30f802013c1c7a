"""Compiles formulas to SDDs with PySDD: once for each shape, within limits on size, and without risk to the process."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

import numpy as np
from pysdd.sdd import SddManager, SddNode, Vtree

from knowclust.arguments import one_of, whole_number
from knowclust.constraints import Constraint, Formula, Soft
from knowclust.constraints.constraint_set import is_formula
from knowclust.constraints.shapes import ARITY, Shape, by_repeats, shape_of
from knowclust.logic.diagram import Diagram

FORMULATIONS = ("A", "B")
MAX_VARIABLES = 4096
_STACK_BASE, _STACK_PER_VARIABLE = 16 << 20, 128 << 10  # bytes; reserved, and touched only as far as needed
_stack_size_lock = threading.Lock()

# PySDD cannot be interrupted and ends the process when memory runs out, so every step is bounded before it starts.
MAX_DECISIONS = 100_000  # in any one SDD
MAX_STEP = 1_000_000  # decisions that one conjunction or disjunction could make
MAX_WORK = 500_000  # decisions made or walked over in all
# How much each point widens a cluster-major SDD. A must remember which points are placed; B can often forget.
_GROWTH = {"A": 2.0, "B": 1.6}


class TooLargeError(ValueError):
    """A formula's SDD would pass the limits."""


def compile_formula(
    formula: Formula | Soft, n_clusters: int, formulation: str = "B", *, minimize: bool = False, cache: bool = False
) -> Diagram:
    """Compile one formula to a sentential decision diagram (SDD).

    Parameters
    ----------
    formula : Formula or Soft
        A single constraint made of Together, Apart, Triplet and In.
    n_clusters : int
        The number of clusters.
    formulation : {"B", "A"}, default="B"
        As in `SemanticLoss`.
    minimize : bool, default=False
        Add PySDD's vtree search, which is slow and which `SemanticLoss` does without.
    cache : bool, default=False
        Reuse an earlier result for the same shape. Leave it off to time the compiler.

    Returns
    -------
    Diagram
        Its slots are the formula's distinct points, in the order that they first appear.

    Examples
    --------
    >>> from knowclust import Together
    >>> compile_formula(Together(3, 8), n_clusters=2).size
    2
    """
    n_clusters = whole_number("n_clusters", n_clusters, low=1)
    one_of("formulation", formulation, FORMULATIONS)
    if not isinstance(formula, Constraint) or not is_formula(formula):
        raise TypeError(f"formula must be made of Together, Apart, Triplet and In, not {formula!r}")
    formula = formula.plain
    if len(formula) != 1:
        raise ValueError(f"formula holds {len(formula)} constraints; iterate over it and compile one at a time")
    formula.validate(int(formula.points.max()) + 1, n_clusters)
    [(shape, points, _)] = by_repeats(shape_of(formula.tree, n_clusters), formula.points)
    try:
        return (_cached if cache else compile_shape)(shape, points.shape[1], n_clusters, formulation, minimize)
    except TooLargeError:
        raise refusal(formula, points.shape[1], n_clusters, formulation) from None


def refusal(constraint: Constraint, n_slots: int, n_clusters: int, formulation: str) -> TooLargeError:
    text = repr(constraint)
    return TooLargeError(
        f"{text if len(text) <= 200 else text[:200] + ' ...'} is too large to compile ({n_slots} points, "
        f"{n_clusters} clusters, formulation {formulation}); split it into smaller constraints, "
        + ("try formulation='B', " if formulation == "A" else "")
        + "or enforce it with refine"
    )


def compile_shape(shape: Shape, n_slots: int, n_clusters: int, formulation: str, minimize: bool) -> Diagram:
    def in_order(order: list[int]) -> Diagram:
        builder = Builder(order, n_clusters)
        sdd = builder.build(shape, formulation)
        if minimize:
            sdd.ref()
            builder.manager.minimize_limited()
        return Diagram.of(sdd, n_slots, n_clusters)

    def in_either_order() -> Diagram:
        likely, other = variable_orders(shape, n_slots, n_clusters, formulation)
        with suppress(TooLargeError):
            return in_order(likely)
        return in_order(other)

    if n_slots * n_clusters > MAX_VARIABLES:
        raise TooLargeError
    return _with_stack(_STACK_BASE + _STACK_PER_VARIABLE * n_slots * n_clusters, in_either_order)


_cached = lru_cache(maxsize=128)(compile_shape)


def _with_stack(n_bytes: int, job: Callable[[], Diagram]) -> Diagram:
    """PySDD recurses in C, a large frame for each variable, and overflows an ordinary stack at 100 clusters."""
    with ThreadPoolExecutor(max_workers=1) as pool:
        with _stack_size_lock:
            before = threading.stack_size(n_bytes)
            try:
                result = pool.submit(job)
            finally:
                threading.stack_size(before)
        return result.result()


class Builder:
    """A point is in the cluster of its first true variable, or in the last cluster if none before is true.

    That is formulation B. A adds that exactly one variable of each point is true, where the two readings agree.
    """

    def __init__(self, order: list[int], n_clusters: int) -> None:
        self.manager = SddManager.from_vtree(Vtree(var_count=len(order), var_order=order, vtree_type="right"))
        self._level = {variable: level for level, variable in enumerate(order)}
        literals = [self.manager.literal(variable) for variable in range(1, len(order) + 1)]
        self._points = [literals[start : start + n_clusters] for start in range(0, len(order), n_clusters)]
        self._walked = 0

    def build(self, shape: Shape, formulation: str) -> SddNode:
        sdd = self._formula(shape)
        if formulation == "B":
            return sdd
        clauses = [self._exactly_one(variables) for variables in self._points]
        first_point = [self._level[variable.literal] for variable in self._points[0]]
        if max(first_point) - min(first_point) < len(first_point):
            # Point-major: the clauses do not interleave, so their conjunction is small and one step will do.
            clauses = [self._join("and", clauses)]
        for clause in reversed(clauses):
            sdd = self._combine("and", sdd, clause)
        return sdd

    def _formula(self, shape: Shape) -> SddNode:
        match shape:
            case ("together", a, b):
                return self._together(a, b)
            case ("apart", a, b):
                return ~self._together(a, b)
            case ("triplet", anchor, positive, negative):
                return self._combine("or", ~self._together(anchor, negative), self._together(anchor, positive))
            case ("in", slot, clusters):
                return self._within(self._points[slot], set(clusters))
        return self._join(shape[0], [self._formula(child) for child in shape[1:]])

    def _join(self, operator: str, operands: list[SddNode]) -> SddNode:
        """By halves: adding one operand at a time would rebuild a long conjunction for each."""
        if len(operands) < 2:
            return operands[0] if operands else self._constant(operator == "and")
        half = len(operands) // 2
        return self._combine(operator, self._join(operator, operands[:half]), self._join(operator, operands[half:]))

    def _together(self, a: int, b: int) -> SddNode:
        sdd = self._constant(True)
        for x, y in zip(self._points[a][-2::-1], self._points[b][-2::-1], strict=True):
            sdd = (x & y) | (~x & (~y & sdd))
            self._check_work()
        return sdd

    def _within(self, variables: list[SddNode], clusters: set[int]) -> SddNode:
        last = len(variables) - 1
        sdd = self._constant(last in clusters)
        for cluster in reversed(range(last)):
            sdd = variables[cluster] | sdd if cluster in clusters else ~variables[cluster] & sdd
        return sdd

    def _exactly_one(self, variables: list[SddNode]) -> SddNode:
        none, one = self._constant(True), self._constant(False)
        for x in reversed(variables):
            none, one = ~x & none, (x & none) | (~x & one)
        return one

    def _constant(self, value: bool) -> SddNode:
        return self.manager.true() if value else self.manager.false()

    def _combine(self, operator: str, left: SddNode, right: SddNode) -> SddNode:
        if left.count() * right.count() > MAX_STEP and self._widths(left) @ self._widths(right) > MAX_STEP:
            raise TooLargeError
        self._check_work()
        sdd = left & right if operator == "and" else left | right
        if sdd.count() > MAX_DECISIONS:
            raise TooLargeError
        return sdd

    def _widths(self, sdd: SddNode) -> np.ndarray:
        """At most how many subformulas are open at each level. Combining two SDDs at worst pairs them all."""
        opened = {sdd.id: 0}
        closed = {}
        stack = [sdd]
        while stack:
            node = stack.pop()
            elements = node.elements()
            closed[node.id] = below = self._level[abs(elements[0][0].literal)] + 1
            for _, sub in elements:
                if sub.is_decision():
                    if sub.id not in opened:
                        stack.append(sub)
                    opened[sub.id] = min(below, opened.get(sub.id, below))
        self._walked += len(closed)
        starts, ends = (np.bincount(list(at.values()), minlength=len(self._level) + 1) for at in (opened, closed))
        return np.cumsum(starts - ends) + 1

    def _check_work(self) -> None:
        if self.manager.count() + self._walked > MAX_WORK:
            raise TooLargeError


def variable_orders(shape: Shape, n_slots: int, n_clusters: int, formulation: str) -> list[list[int]]:
    """Cluster-major and point-major orders of the variables (numbered from 1), the more promising first.

    Cluster-major is linear in the clusters and exponential in the points. Point-major must remember the cluster of
    each point that still waits for a partner, so it suits many loosely linked points.
    """
    neighbours: list[set[int]] = [set() for _ in range(n_slots)]
    for a, b in _links(shape):
        neighbours[a].add(b)
        neighbours[b].add(a)
    slots = _depth_first(neighbours)
    place = {slot: position for position, slot in enumerate(slots)}
    waiting = np.zeros(n_slots)
    for slot in slots:
        waiting[place[slot] + 1 : max((place[other] for other in neighbours[slot]), default=0) + 1] += 1
    log_point_major = np.logaddexp.reduce(waiting * math.log(n_clusters))
    log_cluster_major = math.log(n_slots) + n_slots * math.log(_GROWTH[formulation])

    variables = np.arange(1, n_slots * n_clusters + 1).reshape(n_slots, n_clusters)[slots]
    orders = [variables.T.ravel().tolist(), variables.ravel().tolist()]
    return orders if log_cluster_major <= log_point_major else orders[::-1]


def _links(shape: Shape) -> Iterator[tuple[int, int]]:
    if shape[0] not in ARITY:
        for child in shape[1:]:
            yield from _links(child)
    elif shape[0] != "in":
        yield from ((shape[1], other) for other in shape[2:])


def _depth_first(neighbours: list[set[int]]) -> list[int]:
    """Keep linked points close, taking loose ends first so that few points wait at a time."""

    def busiest_first(slot: int) -> tuple[int, int]:
        return -len(neighbours[slot]), -slot

    visited: dict[int, None] = {}
    stack = sorted(range(len(neighbours)), key=busiest_first)
    while stack:
        if (slot := stack.pop()) not in visited:
            visited[slot] = None
            stack += sorted(neighbours[slot], key=busiest_first)
    return list(visited)

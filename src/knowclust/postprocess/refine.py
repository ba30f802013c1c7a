"""The one way in to every solver, and the one result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number, one_of
from knowclust.constraints import ConstraintSet, Knowledge, check
from knowclust.postprocess import auto
from knowclust.postprocess.conflicts import explain, precheck
from knowclust.postprocess.costs import cost_matrix
from knowclust.postprocess.problem import Deadline, Problem, SolverResult

if TYPE_CHECKING:
    from pulp import LpSolver

_ROUNDING = 1e-9  # a solver and numpy add the same costs in different orders


@dataclass(frozen=True, eq=False, repr=False)
class RefineResult:
    """Labels that satisfy every hard constraint, and how near their cost is to the least possible."""

    labels: np.ndarray  # under Overlap, each point's cheapest cluster among its own
    memberships: np.ndarray  # points x clusters, boolean
    cost: float  # the chosen entries plus the weights of broken soft constraints
    bound: float  # no valid labels cost less
    status: Literal["optimal", "feasible"]  # whether the bound proves the gap that was asked for
    moved: np.ndarray  # the rows that are not in a cheapest cluster of theirs

    def __repr__(self) -> str:
        return (
            f"RefineResult(status={self.status!r}, cost={self.cost:.8g}, bound={self.bound:.8g}, "
            f"moved={len(self.moved):,} of {len(self.labels):,} rows)"
        )


def refine(
    constraints: Knowledge,
    *,
    proba: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    n_clusters: int | None = None,
    solver: "str | LpSolver" = "auto",
    time_limit: float | None = None,
    gap: float = 1e-3,
) -> RefineResult:
    """Find the cheapest labels that satisfy the constraints (thesis 4.2).

    Give one of:

    - `proba`, points x clusters: the cost is `-log(proba)`. A zero is very costly (about 744), not forbidden.
    - `cost`, points x clusters: `inf` forbids.
    - `labels`, with `n_clusters` if they do not show it: each change costs 1, and -1 means no preference.

    `solver` is "auto", "pulp" (the thesis's literal program, on HiGHS) or a PuLP solver object for that program.
    With `floor` the sum of row minima, the status is "optimal" if `cost - bound <= gap * (cost - floor)`, and
    "feasible" if `time_limit` (seconds) came first. Under Overlap, `floor` sums each row's cheapest allowed set.

    Raises InfeasibleError if no labels can satisfy the constraints, and TimeoutError if none were found in time.

    >>> from knowclust import Apart
    >>> result = refine(Apart(0, 1), cost=[[0, 5], [0, 2], [3, 1]])
    >>> result.labels.tolist(), result.cost, result.moved.tolist()
    ([0, 1, 1], 3.0, [1])
    """
    deadline = Deadline(None if time_limit is None else number("time_limit", time_limit))
    gap = number("gap", gap, 0, 1)
    solve = _solver(solver)
    constraints = ConstraintSet(constraints)
    table = cost_matrix(proba, cost, labels, n_clusters, constraints.clusters_named())
    # Beside the literal program the search for patterns costs nothing; beside "auto" it would be felt.
    precheck(constraints.validated(*table.shape), table, patterns=solver != "auto", seconds=deadline.remaining)

    # Solvers see only the price of the knowledge, so their relative gap is the one promised above.
    problem = Problem.of(table, constraints)
    outcome = solve(problem, deadline, gap)
    if outcome.infeasible:
        raise explain(constraints, table, deadline)
    if outcome.assignment is None:
        precheck(constraints, table)
        raise TimeoutError(
            "the solver stopped before it found labels that satisfy the constraints, though some may exist; "
            f"allow more time (time_limit is {time_limit})"
        )
    members = outcome.assignment.members
    report = check(constraints, outcome.assignment.chosen, table.shape[1])
    if not report.ok:
        raise RuntimeError(f"the solver returned labels that break the constraints. {report.summary()}")

    price = problem.price(members) + report.soft_cost
    unproven = price - outcome.bound if price - outcome.bound > _ROUNDING * price else 0.0
    total = float(table[members].sum()) + report.soft_cost
    chosen = outcome.assignment.chosen
    if outcome.assignment.overlapping:
        chosen = np.where(members, table, np.inf).argmin(axis=1)
    return RefineResult(
        labels=chosen.astype(np.int64),
        memberships=members,
        cost=total,
        bound=total - unproven,
        status="optimal" if unproven <= gap * price else "feasible",
        moved=np.flatnonzero(table[np.arange(len(table)), chosen] > table.min(axis=1)),
    )


def _solver(solver: "str | LpSolver") -> Callable[[Problem, Deadline, float], SolverResult]:
    if isinstance(solver, str) and one_of("solver", solver, ("auto", "pulp")) == "auto":
        return auto.solve
    from pulp import LpSolver

    from knowclust.postprocess import literal

    if not isinstance(solver, str | LpSolver):
        raise TypeError(f"solver must be 'auto', 'pulp' or a PuLP solver such as pulp.GUROBI(), not {solver!r}")
    return partial(literal.solve, solver=None if isinstance(solver, str) else solver)

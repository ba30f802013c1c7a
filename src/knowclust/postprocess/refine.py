"""`refine`: from probabilities, costs or labels to the cheapest valid labels, with a proof."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import number, one_of, whole_number
from knowclust.constraints import ConstraintSet, Knowledge, Moves
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.postprocess.conflicts import precheck
from knowclust.postprocess.costs import cost_matrix, with_noise_column
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import PROOF
from knowclust.postprocess.moving import with_fewest_moves
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.programs import BLUR
from knowclust.postprocess.solving import solve, verified

if TYPE_CHECKING:
    from pulp import LpSolver


@dataclass(frozen=True, eq=False, repr=False)
class RefineResult:
    """Labels that satisfy every hard constraint, and how near their cost is to the least possible.

    Parameters
    ----------
    labels : ndarray of shape (n_points,)
        Under Overlap, each row's cheapest cluster among its own. With `keep_noise`, -1 for noise.
    memberships : ndarray of shape (n_points, n_clusters)
        Booleans.
    cost : float
        The chosen entries plus the weights of broken soft constraints.
    bound : float
        No valid labels cost less.
    status : "optimal" or "feasible"
        Whether the bound proves the gap that was asked for.
    moved : ndarray
        The rows that are not in a cheapest cluster of theirs.
    fewest_moves : int, optional
        With a hard `Moves`: no valid labels have fewer moves.

    Examples
    --------
    >>> import knowclust as kc
    >>> kc.refine(kc.Apart(0, 1), cost=[[0, 5], [0, 2]])
    RefineResult(status='optimal', cost=2, bound=2, moved=1 of 2 rows)
    """

    labels: np.ndarray
    memberships: np.ndarray
    cost: float
    bound: float
    status: Literal["optimal", "feasible"]
    moved: np.ndarray
    fewest_moves: int | None = None

    def __repr__(self) -> str:
        return (
            f"RefineResult(status={self.status!r}, cost={self.cost:.8g}, bound={self.bound:.8g}, "
            f"moved={len(self.moved):,} of {len(self.labels):,} rows)"
        )


@names_ids_and_lines
def refine(
    constraints: Knowledge,
    *,
    proba: ArrayLike | None = None,
    cost: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    n_clusters: int | None = None,
    keep_noise: bool = False,
    solver: "str | LpSolver" = "auto",
    time_limit: float | None = None,
    gap: float = 1e-3,
    progress: Callable[[float, float], None] | None = None,
    random_state: int = 0,
) -> RefineResult:
    """Find the cheapest labels that satisfy the constraints (thesis 4.2).

    Give exactly one of `proba`, `cost` and `labels`.

    Parameters
    ----------
    constraints : Constraint, nested lists of them, or None
        The knowledge.
    proba : array-like of shape (n_points, n_clusters), optional
        The cost is ``-log(proba)``. A zero is very costly (about 744), not forbidden.
    cost : array-like of shape (n_points, n_clusters), optional
        Of any sign; ``inf`` forbids.
    labels : array-like of shape (n_points,), optional
        Each change costs 1, and -1 means no preference.
    n_clusters : int, optional
        Needed if `labels` do not show it.
    keep_noise : bool, default=False
        Rows that `labels` marks -1 stay in no cluster, unless a constraint needs them in one, which costs 1. No other
        row becomes noise. `check` says what constraints mean for such rows.
    solver : "auto", "pulp" or a PuLP solver, default="auto"
        The last two solve the thesis's literal program, on HiGHS or on that solver.
    time_limit : float, optional
        Seconds, after which the best valid labels so far are returned.
    gap : float, default=1e-3
        The result is optimal once ``cost - bound <= gap * (cost - floor)``; 0 is exact. `floor` is the sum of row
        minima or, under Overlap, of each row's cheapest allowed set of clusters.
    progress : callable, optional
        Called with the best cost so far (``inf`` if there are no labels yet) and the bound, as either improves. It
        may be called from another thread, and only with ``solver="auto"``.
    random_state : int, default=0
        Seeds the local search, which only hard problems reach. Another seed may then give other labels.

    Returns
    -------
    RefineResult
        Its labels are verified by `check`.

    Raises
    ------
    InfeasibleError
        If no labels can satisfy the constraints.
    TimeoutError
        If none were found in time. Its `broken` lists the constraints that the nearest labels broke.

    Notes
    -----
    "Optimal" and "infeasible" come only from proofs. The limits are:

    - The first call after installing compiles the numba code, which `time_limit` does not count. It is then cached.
    - Costs and bounds within 1e-7 of ``cost - floor`` count as equal, also with ``gap=0``. Where floats cannot prove
      the gap, the status is "feasible".
    - HiGHS looks at the clock only between its steps. At the time limit `refine` returns without it, and its thread
      ends after that step. Python waits for it on exit; the command does not.
    - Dense cannot-links on near-uniform costs are graph colouring. A time limit then gives valid labels with a wide
      gap, and near the threshold of colourability perhaps none. The same goes for any rules that leave almost no
      solution.
    - Under `Overlap`, the local search puts each row in as few clusters as it may. Labels that need more, and proofs
      under a `Size`, `Share` or `Balance` that binds, get no more speed than HiGHS gives.
    - Several large Spans beside other costly constraints can take time exponential in their number to prove.
    - `keep_noise` refuses a `Span` over a row of noise.

    Under `Connected`, the optimum is proven only up to 750 borders x clusters. Larger maps get the search's labels.

    Examples
    --------
    >>> import knowclust as kc
    >>> result = kc.refine(kc.Apart(0, 1), cost=[[0, 5], [0, 2], [3, 1]])
    >>> result.labels.tolist(), result.cost, result.moved.tolist()
    ([0, 1, 1], 3.0, [1])
    """
    deadline = Deadline(None if time_limit is None else number("time_limit", time_limit))
    gap, seed = number("gap", gap, 0, 1), whole_number("random_state", random_state)
    _check_solver(solver)
    constraints = ConstraintSet(constraints).in_order_of(proba, cost, labels)
    table = cost_matrix(proba, cost, labels, n_clusters, constraints.clusters_named())
    constraints.validated(*table.shape)
    if keep_noise and labels is None:
        raise ValueError("keep_noise keeps the rows that labels= marks -1, so it needs labels=, not proba= or cost=")
    if noise := bool(keep_noise and (np.asarray(labels) == -1).any()):
        table = with_noise_column(table, np.asarray(labels))
    else:
        # Beside the literal program the search for patterns costs nothing; beside "auto" it would be felt.
        precheck(constraints, table, patterns=solver != "auto", seconds=deadline.remaining)

    is_open = any(isinstance(each, Moves) and each.max is None for each in constraints)
    constraints, fewest = with_fewest_moves(constraints, table, deadline, seed, noise)
    is_least = not is_open or all(each.max == fewest for each in constraints if isinstance(each, Moves))

    # Solvers see only the price of the knowledge, so their relative gap is the one promised above.
    problem = Problem.of(table, constraints, noise)
    if solver != "auto":
        from knowclust.postprocess import literal

        answer = verified(problem, literal.solve(problem, deadline, gap, solver), deadline)
    else:
        if progress:
            floor = _floor(table, *problem.joins)
            problem = replace(problem, progress=lambda price, bound: progress(floor + price, floor + bound))
        answer = solve(problem, PROOF, deadline, seed, gap)

    members = answer.memberships
    if noise:
        members = np.column_stack([members, answer.labels == -1])
    price = problem.price(members) + answer.soft_cost
    unproven = price - answer.bound if price - answer.bound > BLUR * price else 0.0
    total = float(table[members].sum()) + answer.soft_cost
    chosen = table[np.arange(len(table)), answer.labels]  # as an index, -1 is the column of the noise
    return RefineResult(
        labels=answer.labels,
        memberships=answer.memberships,
        cost=total,
        bound=total - unproven,
        status="optimal" if is_least and unproven <= gap * price else "feasible",
        moved=np.flatnonzero(chosen > table.min(axis=1)),
        fewest_moves=fewest,
    )


def _floor(table: np.ndarray, fewest: int, most: int) -> float:
    ranked = np.sort(table, axis=1)
    return float(ranked[:, :fewest].sum() + np.minimum(ranked[:, fewest:most], 0).sum())


def _check_solver(solver: object) -> None:
    if isinstance(solver, str):
        one_of("solver", solver, ("auto", "pulp"))
        return
    from pulp import LpSolver

    if not isinstance(solver, LpSolver):
        raise TypeError(f"solver must be 'auto', 'pulp' or a PuLP solver such as pulp.GUROBI(), not {solver!r}")

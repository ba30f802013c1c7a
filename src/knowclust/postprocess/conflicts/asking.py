"""Whether some constraints can hold. Yes takes labels that pass `check`, and no takes a proof."""

from collections.abc import Sequence

import numpy as np

from knowclust.constraints import Constraint, Formula, check
from knowclust.constraints.noise import with_noise
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.driver import PROOF, Driver
from knowclust.postprocess.problem import Problem


def can_hold(constraints: Sequence[Constraint], cost: np.ndarray, noise: bool, deadline: Deadline) -> bool | None:
    """By solving. None means that time ran out."""
    if deadline.expired:
        return None
    # A gap of 1 stops at the first labels found, while the costs still guide the search.
    outcome = Driver(Problem.of(cost, constraints, noise), PROOF, gap=1.0).solve(deadline)
    if outcome.infeasible or outcome.assignment is None:
        return False if outcome.infeasible else None
    found = with_noise(outcome.assignment) if noise else outcome.assignment
    return check(constraints, found.chosen, found.n_clusters).ok or None


def on_own_rows(constraints: Sequence[Constraint], cost: np.ndarray) -> tuple[Sequence[Constraint], np.ndarray]:
    """Formulas need only the rows that they name."""
    formulas = [constraint for constraint in constraints if isinstance(constraint, Formula)]
    if len(formulas) < len(constraints):
        return constraints, cost
    named = np.zeros(len(cost), bool)
    for formula in formulas:
        named[formula.points] = True
    position = named.cumsum() - 1
    return [formula.with_points(position[formula.points]) for formula in formulas], cost[named]

"""What every solver is given, and what it gives back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from knowclust.constraints import ConstraintSet, Moves
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import Constraint
from knowclust.constraints.clauses import batched
from knowclust.constraints.linear import LinearModel
from knowclust.constraints.noise import noisy_parts
from knowclust.constraints.overlap import Joins
from knowclust.constraints.parts import Part, all_listed
from knowclust.postprocess.costs import is_blank


@dataclass(frozen=True, eq=False)
class Problem:
    """Choose clusters at the least cost, plus the weights of broken soft parts.

    Solvers minimise the price: the cost above the floor, which is what the points would cost with no parts at all.
    """

    cost: np.ndarray  # points x clusters; inf forbids; unless clusters overlap, each row's least entry is 0
    parts: Sequence[Part]
    joins: tuple[int, int] = (1, 1)  # the fewest and the most clusters that a point joins
    start: Assignment | None = None  # valid labels that are already known
    on_bound: Callable[[float], None] | None = None  # told of each bound on the way
    progress: Callable[[float, float], None] | None = None  # told the best price so far, inf if none, and the bound
    constraints: ConstraintSet = field(default_factory=ConstraintSet)  # what the parts stand for, to verify and explain
    noise: bool = False  # whether the last column is the cost of being in no cluster
    features: np.ndarray | None = None  # centred, a row for each point; the search adds their imbalance to the cost
    guess: Assignment | None = None  # labels, valid or not, for the search to improve on
    fallback: Assignment | None = None  # valid labels, in case the search cannot mend the guess
    compact: bool = False  # the search adds the features' squared distances to their means, in place of the imbalance
    neighbours: np.ndarray | None = None  # points x few; with a blank cost, their clusters are a point's candidates

    @classmethod
    def of(cls, cost: np.ndarray, constraints: Sequence[Constraint], noise: bool = False) -> Self:
        constraints = ConstraintSet(constraints)
        if noise:
            parts, joins = batched(noisy_parts(constraints, np.isfinite(cost[:, -1]), cost.shape[1] - 1)), (1, 1)
        else:
            parts = batched(part for constraint in constraints for part in constraint.parts(*cost.shape))
            if (joins := constraints.joins(cost.shape[1])) != (1, 1):
                cost, parts = np.ascontiguousarray(cost), batched(all_listed(parts))
            else:  # the arithmetic in `precheck` has tested each row's own bounds
                parts = [part for part in parts if not isinstance(part, Joins)]
        problem = cls(cost, parts, joins, constraints=constraints, noise=noise).with_cost(cost)
        # Labels within a tight limit on moves are hard to find, and finding that limit has left some.
        starts = (each._start for each in reversed(constraints) if isinstance(each, Moves) and each._start)
        fitting = (each for each in starts if each.n_clusters == cost.shape[1] and problem.total(each) < math.inf)
        return replace(problem, start=next(fitting, None))

    def with_cost(self, cost: np.ndarray) -> Self:
        stays = self.joins != (1, 1) or is_blank(cost)
        return replace(self, cost=cost if stays else cost - cost.min(axis=1, keepdims=True))

    def price(self, members: np.ndarray) -> float:
        """What these memberships cost above the floor, without the soft parts."""
        if self.joins == (1, 1):
            return float(self.cost[members].sum())
        level = self._levels()
        excess = self.cost - level[:, None]
        miscount = members.sum(axis=1) - np.where(level > 0, *self.joins)
        return float(np.abs(excess[members != (excess < 0)]).sum() + level @ miscount)

    def total(self, assignment: Assignment | None) -> float:
        """The price with the soft parts: inf without labels, or if they break a hard part."""
        if assignment is None:
            return math.inf
        price = 0.0 if is_blank(self.cost) else self.price(assignment.members)
        return price + sum(part.paid(assignment) for part in self.parts)

    def better(self, one: "SolverResult", other: "SolverResult") -> "SolverResult":
        """The cheaper labels of two results, with the higher bound."""
        cheaper = other if self.total(other.assignment) < self.total(one.assignment) else one
        return replace(cheaper, bound=max(one.bound, other.bound))

    def is_settled(self, result: "SolverResult", gap: float) -> bool:
        return result.infeasible or (
            bool(result.assignment) and result.bound >= self.total(result.assignment) * (1 - max(gap, 1e-10))
        )

    def model(self) -> LinearModel:
        """A model whose objective is the price, and has no negative term."""
        model = LinearModel(self.cost) if self.joins == (1, 1) else self._overlapping_model()
        for part in self.parts:
            part.add_rows(model)
        return model

    def _levels(self) -> np.ndarray:
        """For each point, the cost nearest 0 that divides the clusters it would choose from those it would not.

        It is positive if the point would rather join fewer than it must, and negative if more than it may.
        """
        fewest, most = self.joins
        ranked = np.column_stack([np.sort(self.cost, axis=1), np.full(len(self.cost), np.inf)])
        return np.clip(0, ranked[:, fewest - 1], ranked[:, most])

    def _overlapping_model(self) -> LinearModel:
        """A point pays for joining a cluster above its level, for leaving one below, and for a worse number of them."""
        level, (fewest, most) = self._levels(), self.joins
        excess = self.cost - level[:, None]
        model = LinearModel(np.maximum(excess, 0), self.joins)
        left = model.variables(int((excess < 0).sum()), cost=-excess[excess < 0])
        model.add(np.column_stack([model.z[excess < 0], left]), 1, 1, 1)
        if fewest < most:
            for rows, sign, count in (level > 0, -1, fewest), (level < 0, 1, most):
                miscount = model.variables(int(rows.sum()), cost=np.abs(level[rows]), upper=most - fewest)
                model.add(np.column_stack([model.z[rows], miscount]), [1] * excess.shape[1] + [sign], count, count)
        return model


@dataclass(frozen=True, eq=False)
class SolverResult:
    """No assignment and not `infeasible` means that time ran out."""

    assignment: Assignment | None
    bound: float = 0.0  # proven, on the price
    infeasible: bool = False
    nearest: Assignment | None = None  # without an assignment, the labels that came nearest to being valid
    gave_up: bool = False  # the exact solver found the problem too large to go on

"""The best valid labels so far, and the best bound."""

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.postprocess.problem import SolverResult
from knowclust.postprocess.structured.presolve import Nodes
from knowclust.postprocess.structured.relaxation import Relaxation

_ROUNDING = 1e-10


class Incumbent:
    def __init__(self, nodes: Nodes, relaxation: Relaxation, gap: float) -> None:
        self._nodes, self._cost, self._relaxation, self._gap = nodes, nodes.cost, relaxation, gap
        self.assignment: Assignment | None = None
        self.price, self.bound = np.inf, 0.0
        self.offer(nodes.start)

    def offer(self, labels: np.ndarray | None) -> None:
        """Keep the labels if they are valid and cheaper."""
        if labels is None or (price := self._relaxation.price(self._cost, labels)) >= self.price:
            return
        assignment = Assignment(labels.copy(), self._cost.shape[1])
        if (price := price + sum(part.paid(assignment) for part in self._nodes.totals)) < self.price:
            self.assignment, self.price = assignment, price

    def prove(self, bound: float) -> None:
        self.bound = max(self.bound, bound)
        if self._nodes.on_bound and bound < np.inf:
            self._nodes.on_bound(min(self.bound, self.price))

    @property
    def sufficient_bound(self) -> float:
        """The bound that would prove the gap."""
        return self.price * (1 - max(self._gap, _ROUNDING))

    @property
    def settled(self) -> bool:
        return self.bound == np.inf or (self.assignment is not None and self.bound >= self.sufficient_bound)

    def outcome(self) -> SolverResult:
        if self.assignment is None:
            return SolverResult(None, infeasible=self.bound == np.inf)
        return SolverResult(self.assignment, min(self.bound, self.price))

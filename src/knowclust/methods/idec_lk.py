"""IDEC with logical knowledge: the semantic loss of the thesis's chapter 5."""

import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from knowclust.arguments import number, one_of, whole_number
from knowclust.constraints import Constraint, ConstraintSet
from knowclust.methods.deep.clustering import ClusteringPhase
from knowclust.methods.deep.count_gradient import CountGradient
from knowclust.methods.deep.guidance import GuidedSteps
from knowclust.methods.deep.knowledge import JointSteps, SeparateSteps
from knowclust.methods.deep.loop import Phase
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.selector import ConstraintSelector
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.idec import IDEC

SCHEDULES = {"guided": GuidedSteps, "joint": JointSteps, "separate": SeparateSteps}


@dataclass(eq=False, repr=False, kw_only=True)
class IDECLK(EnforceMixin, IDEC):
    """IDEC that also learns from formulas over Together, Apart, Triplet and In, hard or Soft, and from Size and Share.

    Each constraint adds `constraint_weight` times minus the log of its score in `formulation` (eq. 5.7 or 5.8).
    Learning may leave some violated; `enforce=True` ends with `refine`, so that `labels_` breaks no hard one,
    and then also takes the kinds that the loss cannot learn, such as Span.

    Each epoch leaves out the `drop_share` of the formulas that score lowest, as noise; `dropped_` lists them for the
    final model, and they are not enforced. `epsilon` counts only assignments at least that likely (eq. 5.32, 5.33).
    Neither touches a Size or a Share.
    """

    tol: float | None = None
    formulation: str = "B"
    constraint_weight: float = 0.1
    constraint_batch_size: int = 128
    close_pairs: bool = False
    schedule: str = "guided"
    drop_share: float = 0.0
    epsilon: float = 0.0
    enforce: bool = False

    def _last_phase(self, model: Model, constraints: ConstraintSet) -> Phase:
        n_points = len(model.inputs)
        settings = self._clustering_settings(n_points)
        formulation = one_of("formulation", self.formulation, ("A", "B"))
        weight = number("constraint_weight", self.constraint_weight)
        batch_size = whole_number("constraint_batch_size", self.constraint_batch_size, 1)
        schedule = SCHEDULES[one_of("schedule", self.schedule, SCHEDULES)]
        drop_share, epsilon = number("drop_share", self.drop_share, 0, 0.99), number("epsilon", self.epsilon, 0, 1)
        if counts := self._learned(constraints, n_points).counts:
            settings = replace(settings, counts=CountGradient(counts, n_points, self.n_clusters, weight))
        if not constraints.formulas:
            return ClusteringPhase(model, settings)
        began = time.perf_counter()
        selector = ConstraintSelector(
            constraints, n_points, self.n_clusters, formulation, self.close_pairs, drop_share, epsilon
        )
        self.compile_seconds_ = time.perf_counter() - began
        return schedule(model, settings, selector, weight, batch_size)

    def _trusted(self, constraints: list[Constraint], log_proba: np.ndarray, phase: Phase) -> list[Constraint]:
        self.dropped_: list[Constraint] = []
        if isinstance(phase, SeparateSteps):
            constraints, self.dropped_ = phase.selector.split(torch.from_numpy(log_proba))
        return constraints

"""IDEC's clustering phase with the semantic loss, in the thesis's schedule and in ours."""

import math
from collections.abc import Hashable, Iterator
from itertools import cycle, islice

import numpy as np
from torch import Tensor

from knowclust.logic import SemanticLoss
from knowclust.logic.gpu import constant
from knowclust.methods.deep.clustering import ClusteringPhase, ClusteringSettings
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.selector import ConstraintSelector

Batch = tuple[Tensor, SemanticLoss, Tensor | None]  # rows, their constraints, and the clusters allowed to them


class SeparateSteps(ClusteringPhase):
    """The thesis's schedule: a step on each constraint batch, and then IDEC's pass."""

    def __init__(
        self, model: Model, settings: ClusteringSettings, selector: ConstraintSelector, weight: float, batch_size: int
    ) -> None:
        super().__init__(model, settings)
        self.selector, self.weight, self.batch_size = selector, weight, batch_size

    def losses(self, epoch: int) -> Iterator[Tensor]:
        yield from map(self._knowledge_loss, self._batches(self.selector.loss(self.log_assigned)))
        yield from self._idec_pass()

    def replay_key(self, epoch: int) -> Hashable:
        has_same_batches = self.selector.is_fixed and not self.settings.shuffle
        return super().replay_key(epoch) if has_same_batches else None

    def _batches(self, loss: SemanticLoss) -> list[Batch]:
        allowed = self.selector.allowed(self.log_assigned, loss)
        # Unshuffled batches are mixed too, always alike: a long run of one kind of pair can collapse the clusters.
        mixer = None if self.settings.shuffle else np.random.default_rng(0)
        return [
            (constant(rows, self.model.engine.device), part, None if allowed is None else allowed[rows])
            for rows, part in loss.batches(self.batch_size, shuffle=True, generator=mixer)
        ]

    def _knowledge_loss(self, batch: Batch) -> Tensor:
        rows, part, allowed = batch
        codes = self.model.encode(self._constrained_inputs(rows))
        return self.weight * part(self.model.assign(codes), log=True, allowed=allowed)

    def _constrained_inputs(self, rows: Tensor) -> Tensor:
        return self.model.inputs[rows]


class JointSteps(SeparateSteps):
    """Each of IDEC's steps takes a constraint batch too."""

    def losses(self, epoch: int) -> Iterator[Tensor]:
        return self._joint_losses(self._batches(self.selector.loss(self.log_assigned)))

    @property
    def _n_steps(self) -> int:
        return math.ceil(len(self.model.inputs) / self.settings.batch_size)

    def _joint_losses(self, batches: list[Batch], scale: float = 1.0) -> Iterator[Tensor]:
        # Few batches repeat within the epoch. Many share a step and its weight, so that each is seen in every epoch.
        per_step = math.ceil(len(batches) / self._n_steps)
        supply = cycle(batches)
        for clustering_loss in self._idec_pass():
            shares = (self._knowledge_loss(batch) * (scale / per_step) for batch in islice(supply, per_step))
            yield clustering_loss + sum(shares)

"""IDEC's clustering phase, which the constrained methods add their losses to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor
from torch.nn.functional import kl_div, mse_loss

from knowclust.methods.deep.inputs import row_batches
from knowclust.methods.deep.loop import Phase
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.network import log_target
from knowclust.methods.deep.optimizers import Adam, Optimizer

if TYPE_CHECKING:
    from knowclust.methods.deep.count_gradient import CountGradient

CLUSTERING = "clustering"


@dataclass(frozen=True)
class ClusteringSettings:
    epochs: int
    tol: float
    rate: float
    clustering_weight: float
    batch_size: int
    shuffle: bool
    n_init: int | None  # None keeps the centres that the model has
    counts: "CountGradient | None" = None


class ClusteringPhase(Phase):
    """Reconstruction error plus a weight times KL(target || S). The target is fixed within an epoch."""

    name = CLUSTERING
    rate_argument = "learning_rate"

    def __init__(self, model: Model, settings: ClusteringSettings) -> None:
        self.model, self.settings, self.epochs = model, settings, settings.epochs

    def initialise(self, seed: int) -> None:
        if self.settings.n_init:
            self.model.place_centres(self.settings.n_init, seed)
            if self.settings.counts:
                order = self.settings.counts.numbering(self.model.log_assignments().argmax(dim=1).cpu().numpy())
                self.model.centres.data.copy_(self.model.centres.data[order])

    def prepare(self) -> Optimizer:
        self._update_target()
        return Adam(self.model.parameters(), self.settings.rate)

    def losses(self, epoch: int) -> Iterator[Tensor]:
        return self._idec_pass()

    def _idec_pass(self) -> Iterator[Tensor]:
        model, settings = self.model, self.settings
        for rows in row_batches(model.inputs, settings.batch_size, settings.shuffle):
            batch = model.inputs[rows]
            codes = model.encode(batch)
            log_assigned = model.assign(codes)
            divergence = kl_div(log_assigned, self._log_target[rows], reduction="batchmean", log_target=True)
            loss = mse_loss(model.decode(codes), batch) + settings.clustering_weight * divergence
            yield loss - (self._pull[rows] * log_assigned).sum(dim=1).mean() if settings.counts else loss

    def has_converged(self) -> bool:
        before = self._labels
        self._update_target()
        return (self._labels != before).sum().item() < self.settings.tol * len(before)

    def labels(self) -> Tensor:
        return self._labels

    def _update_target(self) -> None:
        self.log_assigned = self.model.log_assignments(exact=False)
        self._labels, self._log_target = self.log_assigned.argmax(dim=1), log_target(self.log_assigned)
        if self.settings.counts:
            self._pull = self.settings.counts.towards(self.log_assigned)

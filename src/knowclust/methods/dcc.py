"""Deep constrained clustering (Zhang, Basu and Davidson 2019): IDEC with losses for pairs and triplets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from knowclust.arguments import number, whole_number
from knowclust.constraints import Apart, Constraint, Formula, Together, Triplet
from knowclust.methods.deep.clustering import ClusteringPhase, ClusteringSettings
from knowclust.methods.deep.inputs import row_batches
from knowclust.methods.deep.loop import Phase
from knowclust.methods.deep.model import Model
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.idec import IDEC
from knowclust.methods.kmeans.pair_closure import closed_if_possible


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class DCC(IDEC):
    """IDEC that also learns from Together, Apart and Triplet. Learning may leave some violated.

    With o(u, v) the probability that two rows share a cluster, a cannot-link costs `-log(1 - o)`. It also takes the
    parameters of `IDEC` and `DeepClusterer`.

    Parameters
    ----------
    must_link_weight : float
        A must-link costs this times `-log o`, plus the reconstruction error of both ends.
    constraint_batch_size : int
        The constraints in a batch.
    close_pairs : bool
        Add the pairs that hard Together and Apart entail. Skipped, with a warning, if they clash or would add over a
        million.
    margin : float
        A triplet costs `max(0, o(anchor, negative) - o(anchor, positive) + margin)`.

    Notes
    -----
    The losses are Zhang, Basu and Davidson's, each a mean over its batch. An epoch is the IDEC pass, then steps on
    batches of must-links, cannot-links and triplets.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> model = DCC(2, pretrain_epochs=5, max_epochs=3, random_state=0)
    >>> labels = model.fit_predict(X, constraints=[Together(0, 1), Apart(0, 3)])
    >>> bool(labels[0] == labels[1] != labels[3])
    True
    """

    must_link_weight: float = 0.1
    constraint_batch_size: int = 256
    close_pairs: bool = True
    margin: float = 0.1

    def _can_use(self, constraint: Constraint) -> bool:
        return isinstance(constraint, Together | Apart | Triplet)

    def _last_phase(self, model: Model, constraints: list[Constraint]) -> Phase:
        settings = self._clustering_settings(len(model.inputs))
        weight, margin = number("must_link_weight", self.must_link_weight), number("margin", self.margin, 0, 1)
        batch_size = whole_number("constraint_batch_size", self.constraint_batch_size, 1)
        if self.n_clusters == 1 and any(isinstance(constraint, Apart) for constraint in constraints):
            raise ValueError("with n_clusters=1 no rows can be apart; ask for more clusters, or drop the Apart")
        if self.close_pairs:
            constraints = closed_if_possible(constraints, len(model.inputs))
        return PairClustering(model, settings, constraints, weight, margin, batch_size)


class PairClustering(ClusteringPhase):
    """After each IDEC pass, steps on batches of must-links, then of cannot-links, then of triplets."""

    def __init__(
        self,
        model: Model,
        settings: ClusteringSettings,
        constraints: list[Constraint],
        must_link_weight: float,
        margin: float,
        batch_size: int,
    ) -> None:
        super().__init__(model, settings)
        self.must_link_weight, self.margin, self.batch_size = must_link_weight, margin, batch_size
        losses: dict[type[Formula], Callable[[Tensor], Tensor]]
        losses = {Together: self._must_link, Apart: self._cannot_link, Triplet: self._triplet}
        self.terms = [
            (loss, torch.from_numpy(np.concatenate(blocks)).to(model.engine.device))
            for kind, loss in losses.items()
            if (blocks := [constraint.points for constraint in constraints if isinstance(constraint, kind)])
        ]

    def losses(self, epoch: int) -> Iterator[Tensor]:
        yield from super().losses(epoch)
        for loss, points in self.terms:
            for singles in row_batches(points, self.batch_size, self.settings.shuffle):
                # One pass through the network for all ends: first ends, then second ends, and so on.
                yield loss(self.model.inputs[points[singles].T.flatten()])

    def _must_link(self, ends: Tensor) -> Tensor:
        codes = self.model.encode(ends)
        reconstruction = 2 * mse_loss(self.model.decode(codes), ends)  # the sum of the two ends' means
        return reconstruction - self.must_link_weight * log_together(*self.model.assign(codes).chunk(2)).mean()

    def _cannot_link(self, ends: Tensor) -> Tensor:
        return -log_apart(*self.model.assign(self.model.encode(ends)).chunk(2)).mean()

    def _triplet(self, ends: Tensor) -> Tensor:
        anchor, positive, negative = self.model.assign(self.model.encode(ends)).chunk(3)
        return (log_together(anchor, negative).exp() - log_together(anchor, positive).exp() + self.margin).relu().mean()


def log_together(a: Tensor, b: Tensor) -> Tensor:
    """log o, from the log S (pairs x clusters) of both ends."""
    return (a + b).logsumexp(dim=1)


def log_apart(a: Tensor, b: Tensor) -> Tensor:
    """log(1 - o), summed over the ways to differ: subtracting would give log 0 for a confidently broken pair."""
    b_before, a_before = b.logcumsumexp(dim=1)[:, :-1], a.logcumsumexp(dim=1)[:, :-1]
    return torch.cat([a[:, 1:] + b_before, b[:, 1:] + a_before], dim=1).logsumexp(dim=1)

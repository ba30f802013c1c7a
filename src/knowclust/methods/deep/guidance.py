"""The default schedule, in which a constraint teaches more than its own points."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from torch import Tensor
from torch.nn.functional import one_hot

from knowclust.constraints import Constraint, ConstraintSet, check
from knowclust.logic import SemanticLoss
from knowclust.methods.deep.clustering import ClusteringSettings
from knowclust.methods.deep.knowledge import JointSteps
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.selector import ConstraintSelector
from knowclust.methods.formula_parts import sides

NEIGHBOURS = 10
LEAST_CLUSTER_IN_NEIGHBOURHOODS = 4  # so that on small data a point's neighbours are still mostly of its cluster
SPREADING_SHARE = 0.7  # of the epochs
SPREADING_WEIGHT = 0.4  # of constraint_weight, for each constraint in each of those epochs
RESEEDING_SHARES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
WITNESSES = 3  # constraints for each ordered pair of clusters; with fewer, a wrong merger would go unnoticed
SHARPENING, SETTLED_SCORE = 4, 0.95  # a constraint is settled if it scores this on S to that power
HOLD = 4.0  # how many times harder all rows keep to their clusters than the unsettled constraints pull
MOST_HOLD_OF_A_ROW = 0.1  # of one constraint's pull, so that the constraint can still move its own points
SPARES_TRIED = 2
STANDARD_ERRORS = 2.0  # a smaller gain may be luck

# The cost of each single constraint, given each point's cluster.
Costs = Callable[[Tensor], Tensor]


class GuidedSteps(JointSteps):
    """Joint steps in which, at first, a random neighbour stands in for each constrained point.

    A network can satisfy a constraint by moving its points alone, and learn nothing else; with stand-ins it must move
    their surroundings. The last epochs teach the constraints not yet settled, as given and on the points themselves,
    while the other rows are held in their clusters.
    """

    def __init__(
        self, model: Model, settings: ClusteringSettings, selector: ConstraintSelector, weight: float, batch_size: int
    ) -> None:
        super().__init__(model, settings, selector, weight, batch_size)
        self._given_settings = settings
        self._conclusions: RuleConclusions | None = None
        mean_size = len(model.inputs) // len(model.centres)
        count = min(max(mean_size // LEAST_CLUSTER_IN_NEIGHBOURHOODS, 1), NEIGHBOURS)
        # Among the starting codes, the point itself included. They are kept in the model, to reach its checkpoint.
        self._neighbours = torch.arange(len(model.inputs), device=model.engine.device)[:, None].repeat(1, count)
        model.register_buffer("neighbours", self._neighbours)

    def initialise(self, seed: int) -> None:
        super().initialise(seed)
        codes, rows = self.model.codes().cpu().numpy(), self.selector.rows
        search = NearestNeighbors(n_neighbors=self._neighbours.shape[1]).fit(codes)
        self._neighbours[rows] = torch.from_numpy(search.kneighbors(codes[rows])[1]).to(self._neighbours)

    def losses(self, epoch: int) -> Iterator[Tensor]:
        loss = self.selector.loss(self.log_assigned)
        self._spreading = epoch < int(SPREADING_SHARE * self.epochs)
        if not self._spreading:
            return self._settling_losses(loss)
        if epoch in [int(share * self.epochs) for share in RESEEDING_SHARES]:
            self._reseed(*self._demands(loss))
        batches = self._batches(self._demands(loss)[0])
        # A constraint that is repeated within the epoch weighs no more for it: a few would tear the clusters apart.
        return self._joint_losses(batches, SPREADING_WEIGHT * min(len(batches) / self._n_steps, 1))

    def replay_key(self, epoch: int) -> Hashable:
        return None  # what an epoch teaches depends on the labels

    def _settling_losses(self, loss: SemanticLoss) -> Iterator[Tensor]:
        self.settings = self._given_settings
        sharpened = (SHARPENING * self.log_assigned).log_softmax(dim=1)
        unsettled = (loss.log_scores(sharpened, log=True).exp() < SETTLED_SCORE).cpu().numpy()
        if unsettled.sum() > self.batch_size:
            # So many, repeated at full weight without the settled ones to oppose them, would wreck the clusters.
            batches = self._batches(loss)
            return self._joint_losses(batches, min(len(batches) / self._n_steps, 1))
        if unsettled.any():
            # Even five constraints, in every step, outweigh IDEC's loss and drag whole clusters after their points.
            pull = self.weight * float(ConstraintSet(self.selector.taught).formula_weights[unsettled].mean())
            hold = pull * min(HOLD * int(unsettled.sum()), MOST_HOLD_OF_A_ROW * len(self.model.inputs))
            self.settings = replace(self.settings, clustering_weight=self.settings.clustering_weight + hold)
        return self._joint_losses(self._batches(loss.take(unsettled)))

    def _demands(self, loss: SemanticLoss) -> tuple[SemanticLoss, np.ndarray]:
        if self._conclusions is None or self._conclusions.source is not loss:
            self._conclusions = RuleConclusions(self.selector.taught, loss)
        return self._conclusions.under(self._labels.cpu().numpy())

    def _constrained_inputs(self, rows: Tensor) -> Tensor:
        if self._spreading:
            rows = self._neighbours[rows, torch.randint(self._neighbours.shape[1], rows.shape)]
        return self.model.inputs[rows]

    @torch.no_grad()
    def _reseed(self, loss: SemanticLoss, weights: np.ndarray) -> None:
        centres = self.model.centres
        if len(loss) < WITNESSES * len(centres) ** 2:
            return
        [(rows, whole)] = loss.batches(len(loss))
        neighbours, prices = self._neighbours[rows], centres.new_tensor(weights)

        def expected_costs(labels: Tensor) -> Tensor:
            """By the neighbours' votes, as the points themselves may have been learned by heart."""
            votes = one_hot(labels[neighbours], len(centres)).float().mean(dim=1)
            return -whole.log_scores(votes).expm1() * prices

        moved = reseeded(self.model.codes(exact=False), centres, expected_costs, int(torch.randint(2**31, ())))
        if moved is not None:
            centres.copy_(moved)
            self._update_target()


class RuleConclusions:
    """What the rules demand once their premises are settled: merging clusters breaks a premise, but no conclusion."""

    def __init__(self, formulas: Sequence[Constraint], loss: SemanticLoss) -> None:
        self.source = loss
        premises, conclusions = zip(*map(sides, formulas), strict=True)
        self._premises = [premise for premise in premises if premise is not None]
        self._is_rule = np.repeat([premise is not None for premise in premises], list(map(len, formulas)))
        self._weights = ConstraintSet(formulas).formula_weights
        try:
            self._loss = SemanticLoss(conclusions, loss.n_clusters, loss.formulation) if self._premises else loss
        except ValueError:  # a conclusion that can never hold is a way of denying the premise
            self._loss = loss

    def under(self, labels: np.ndarray) -> tuple[SemanticLoss, np.ndarray]:
        """A loss and its weights. A rule is replaced by its conclusion, or left out if `labels` break its premise."""
        binding = ~self._is_rule
        binding[self._is_rule] = check(self._premises, labels, self._loss.n_clusters).satisfied
        return self._loss.take(binding), self._weights[binding]


def reseeded(codes: Tensor, centres: Tensor, costs: Costs, seed: int) -> Tensor | None:
    """The centres after moving one out of a cluster that the knowledge can spare, into one that it splits.

    Gradients cannot make such a move. None if no move is a clear gain.
    """
    if len(centres) < 3:
        return None
    distances = torch.cdist(codes, centres)
    labels, second = distances.topk(2, largest=False).indices.T
    clusters = range(len(centres))
    spares = sorted(clusters, key=lambda spare: costs(torch.where(labels == spare, second, labels)).sum().item())
    halves = {cluster: _halves(codes[labels == cluster], seed) for cluster in clusters}
    present, best, best_gain = costs(labels), None, 0.0
    for spare in spares[:SPARES_TRIED]:
        for split, pair in halves.items():
            if split == spare or pair is None:
                continue
            moved = centres.clone()
            moved[[split, spare]] = pair
            gains = present - costs(torch.cdist(codes, moved).argmin(dim=1))
            if gains.sum() > max(best_gain, STANDARD_ERRORS * gains.norm().item()):
                best, best_gain = moved, gains.sum().item()
    return best


def _halves(codes: Tensor, seed: int) -> Tensor | None:
    if not (codes != codes[:1]).any():
        return None
    kmeans = KMeans(2, n_init=2, random_state=seed).fit(codes.cpu().double().numpy())
    return torch.from_numpy(kmeans.cluster_centers_).to(codes)

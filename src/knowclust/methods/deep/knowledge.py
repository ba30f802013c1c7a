"""IDEC's clustering phase with the semantic loss: the thesis's schedule, joint steps, and the default guided ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from torch import Tensor
from torch.nn.functional import one_hot

from knowclust.constraints import Constraint, ConstraintSet, Formula, Soft, check
from knowclust.constraints.constraint_set import is_formula
from knowclust.constraints.formula import formula_of
from knowclust.logic.loss import SemanticLoss
from knowclust.logic.weights import LOG_ZERO
from knowclust.methods.deep.clustering import ClusteringPhase, ClusteringSettings
from knowclust.methods.deep.model import Model
from knowclust.methods.kmeans.pair_closure import closed_if_possible

Batch = tuple[Tensor, SemanticLoss, Tensor | None]  # rows, their constraints, and the clusters allowed to them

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


class ConstraintSelector:
    """Which knowledge an epoch learns from: without the suspected noise (5.3.2), and within the restriction (5.3.3).

    Every choice follows from the present log S alone, so a resumed fit makes the same ones.
    """

    def __init__(
        self,
        constraints: Sequence[Constraint],
        n_points: int,
        n_clusters: int,
        formulation: str,
        close: bool,
        drop_share: float,
        epsilon: float,
    ) -> None:
        self._formulas = ConstraintSet(constraints).formulas
        self._others = [constraint for constraint in constraints if not is_formula(constraint)]
        self._n_points, self._close, self._epsilon = n_points, close, epsilon
        self._given = SemanticLoss(self._formulas, n_clusters, formulation)
        self.rows = self._given.rows
        self._n_dropped = int(round(drop_share * len(self._given), 6))  # 0.29 * 100 is a little under 29
        self._trusted = np.zeros(len(self._given), bool)
        if not self._n_dropped:  # otherwise closing waits, as noise may well contradict the rest
            self._teach(~self._trusted)

    def loss(self, log_assigned: Tensor) -> SemanticLoss:
        """The loss of the trusted constraints, which `taught` then lists; the same object until they change."""
        trusted = self._trust(log_assigned)
        if (trusted != self._trusted).any():
            self._teach(trusted)
        return self._loss

    def allowed(self, log_assigned: Tensor, loss: SemanticLoss) -> Tensor | None:
        """Where S reaches epsilon. The points of a constraint that this would make impossible may go anywhere."""
        if not self._epsilon:
            return None
        allowed = (log_assigned.exp() >= self._epsilon) | (log_assigned == log_assigned.amax(dim=1, keepdim=True))
        fall = loss.log_scores(log_assigned, log=True, allowed=allowed) - loss.log_scores(log_assigned, log=True)
        allowed[loss.take(fall < LOG_ZERO / 2).rows] = True
        return allowed

    def split(self, log_assigned: Tensor) -> tuple[list[Constraint], list[Constraint]]:
        """All constraints that are kept, and the single ones that are dropped, as they were given."""
        trusted = self._trust(log_assigned)
        dropped = [single for formula in self._chosen(~trusted) for single in formula]
        return [*self._chosen(trusted), *self._others], dropped

    def _trust(self, log_assigned: Tensor) -> np.ndarray:
        trusted = np.ones(len(self._given), bool)
        if self._n_dropped:
            scores = self._given.log_scores(log_assigned, log=True).cpu().numpy()
            trusted[scores.argsort(kind="stable")[: self._n_dropped]] = False
        return trusted

    def _chosen(self, mask: np.ndarray) -> list[Constraint]:
        masks = np.split(mask, np.cumsum([len(formula) for formula in self._formulas]))
        pairs = zip(self._formulas, masks, strict=False)
        return [formula if own.all() else formula.take(np.flatnonzero(own)) for formula, own in pairs if own.any()]

    def _teach(self, trusted: np.ndarray) -> None:
        self._trusted, self.taught = trusted, self._chosen(trusted)
        if self._close:
            self.taught = closed_if_possible(self.taught, self._n_points)
            self._loss = SemanticLoss(self.taught, self._given.n_clusters, self._given.formulation)
        else:
            self._loss = self._given.take(trusted)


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

    def _batches(self, loss: SemanticLoss) -> list[Batch]:
        allowed = self.selector.allowed(self.log_assigned, loss)
        # Unshuffled batches are mixed too, always alike: a long run of one kind of pair can collapse the clusters.
        mixer = None if self.settings.shuffle else np.random.default_rng(0)
        return [
            (torch.from_numpy(rows).to(self.model.engine.device), part, None if allowed is None else allowed[rows])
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


def sides(constraint: Constraint) -> tuple[Formula | None, Constraint]:
    """The premise and the conclusion, which keeps any weight. What is no implication has no premise.

    >>> from knowclust import Apart, Together
    >>> sides(Soft(Together(0, 1).implies(Apart(1, 2)), 3))
    (Together(0, 1), Soft(Apart(1, 2), weight=3))
    """
    formula = constraint.plain
    if not isinstance(formula, Formula) or formula.tree[0] != "implies":
        return None, constraint
    columns = iter(formula.points.T)
    premise, conclusion = (formula_of(side, columns) for side in formula.tree[1:])
    return premise, Soft(conclusion, constraint.weight) if isinstance(constraint, Soft) else conclusion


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

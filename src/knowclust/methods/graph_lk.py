"""Clustering on a neighbour graph, with logical knowledge: diffusion coordinates and a head on the semantic loss."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from knowclust.arguments import one_of, whole_number
from knowclust.constraints import Constraint, ConstraintSet, Formula
from knowclust.constraints.partitions import match_clusters
from knowclust.logic.loss import SemanticLoss
from knowclust.methods.base import TransformingClusterer
from knowclust.methods.deep.count_gradient import CountGradient
from knowclust.methods.deep.hardware import one_thread
from knowclust.methods.diffusion import (
    Embedding,
    coordinates,
    embed,
    is_of,
    nearby_rows,
    summarised,
    training_coordinates,
)
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.kmeans.centres import assignment_costs, moved_centres

# The chance allowed for a formula's being wrong, which caps what breaking it costs.
LEAST_DOUBT, _MOST_DOUBT = 0.05, 0.25
_RATE = 0.3
_SAMPLED_ROWS, _SAMPLED_FORMULAS = 768, 1000

# A prior is a weight decay, then the weights of confidence and of balance for each cluster. Firm ones outvote wrong
# constraints, and loose ones allow unequal clusters.
_FIRM, _LOOSE = (0.3, 40, 100), (0.2, 10, 10)
_PRIORS = [_FIRM, (0.1, 40, 100), (0.3, 30, 30), _LOOSE, (0.07, 5, 5), (0.2, 3, 2)]
_FOLDS = 4
_SHARPENINGS = (1, 2, 4)
_SEEDING_ROWS = 4000


@inherit_docs
@dataclass(eq=False, repr=False)
class GraphLK(TransformingClusterer, EnforceMixin):
    """Trains a linear softmax head on the diffusion coordinates of a neighbour graph.

    It learns from formulas, hard or Soft, and from Size and Share, and outvotes a few wrong formulas. It also takes
    `enforce` from `EnforceMixin`.

    Parameters
    ----------
    init : fitted GraphLK or None
        One fitted on the same rows, in the same order. It lends its graphs and coordinates, which are most of the work,
        so the next three settings have no effect. Its head is not used. A saved model holds no graphs, so the first fit
        from it builds the same ones again.
    scale : {"auto", "none"}
        "auto" takes roots of amounts such as pixels or counts, and evens out mixed units. "none" only centres.
    n_neighbors : int
        The edges from each row.
    n_components : int
        The diffusion coordinates from each graph; at least twice `n_clusters` are kept.
    n_init : int
        The restarts of the head.
    max_iter : int
        The Adam steps in each stage of training.
    verbose : bool
        Print the time of the graph and of the head.

    Attributes
    ----------
    coef_ : ndarray of shape (n_clusters, n_coordinates)
        The head.
    embedding_ : dict
        The projection, and the prototypes with their coordinates. Each averages five near rows or more.
    graph_settings_ : dict
        What the graphs were built with, here or in `init`.
    log_proba_ : ndarray of shape (n_samples, n_clusters)
        For the training rows, from their own coordinates. `save` leaves it out.
    n_iter_ : int
        The steps in each stage.
    pretrain_seconds_, fit_seconds_ : float
        The time of the graphs and coordinates, here or in `init`, and of the head, without `refine`.

    Notes
    -----
    **Features.** Data counts as amounts if no entry is negative, and it has 50 or more columns of like ranges, or over
    1,024 of any. Amounts get square roots, and then rows of length 1. Other data is scaled as in `SDAEKMeans`. Up to
    100 principal components are kept, by a truncated SVD beyond 1,024 columns. One graph is built on the first 50, by
    angle beyond 1,024 columns. Another is built on all, each divided by the square root of its standard deviation, by
    angle from 50 columns. The head reads both graphs' coordinates and the latter components. A new row's coordinates
    are interpolated between its nearest prototypes, so on a boundary `predict` can differ from `labels_`.

    **Neighbours** are exact up to 10,000 distinct rows, and come from a faiss inverted file beyond that. On macOS and
    Windows, where faiss and torch cannot share a process, they are always exact, in a time that grows with the square
    of the rows. A graph may be in pieces.

    **The loss** of a formula with score s is -log(d + (1 - 2d) s), times its Soft weight. It is bounded, so the data
    and the other constraints can outvote a wrong one, even a hard one. The doubt d is 0.05 in the restarts, and then
    1.5 times the share of the formulas that the best restart breaks, within 0.05 to 0.25. A prior adds weight decay,
    and rewards confident rows and clusters of like size.

    **Training** has four stages, on the CPU. One head starts from spectral clustering and the others from k-means, and
    the one with the lowest objective goes on. Given four formulas or more, it goes on under six priors, each weighted
    by how well it predicts held-out formulas in four folds. A head is trained under each prior on all formulas, and the
    heads are averaged with those weights. Until then, each constrained row is replaced by a random neighbour half of
    the time, which spreads the constraints along the graphs. The average finally learns the formulas on their own rows,
    and any Size and Share. Clusters are renumbered to suit `In`, or else a Size with bounds for each cluster.

    **Limits.** With few formulas or none, the prior prefers clusters of like size. The head is smooth, so a single
    constraint against the data usually stays violated without `enforce`. Counts over more than 2,048 rows are sampled,
    and met only within the slack that `SemanticLoss` describes.

    Examples
    --------
    >>> from knowclust import In
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> GraphLK(2, n_neighbors=2, max_iter=20, random_state=0).fit_predict(X, constraints=In(0, [1])).tolist()
    [1, 1, 1, 0, 0, 0]
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: "GraphLK | None" = None
    enforce: bool = False
    scale: str = "auto"
    n_neighbors: int = 10
    n_components: int = 100
    n_init: int = 8
    max_iter: int = 100
    verbose: bool = False
    random_state: int | np.random.RandomState | None = None

    _graphs = None  # of the training rows, so they are never saved

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        n_init, steps = whole_number("n_init", self.n_init, 1), whole_number("max_iter", self.max_iter, 1)
        learned = self._learned(constraints, X.shape[0])
        self._graphs, self.graph_settings_, self.pretrain_seconds_ = self._embedding(X, seed)
        self._say(f"graph and coordinates took {self.pretrain_seconds_:.1f} s")

        began = time.perf_counter()
        features, generator = training_coordinates(self._graphs), np.random.default_rng(seed)
        nearby = nearby_rows(self._graphs)
        self.coef_ = best_head(
            features, nearby, learned, int(self.n_clusters), n_init, steps, generator, self._check_time
        )
        self.log_proba_ = self._log_proba(features)
        self.embedding_ = summarised(self._graphs, self.log_proba_.argmax(axis=1))
        self.fit_seconds_, self.n_iter_ = time.perf_counter() - began, steps
        self._say(f"the head took {self.fit_seconds_:.1f} s")
        self._set_labels(self.log_proba_, constraints)

    def transform(self, X: Any) -> np.ndarray:
        return coordinates(self._new_rows(X), self.embedding_)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._log_proba(np.asarray(self.transform(X)))

    def _beliefs(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and coordinates for `suggest_pairs`. The graphs show a single row's doubt, so they go first."""
        places = coordinates(self._new_rows(X), self._graphs or self.embedding_)
        return np.exp(self._log_proba(places)), places

    def _embedding(self, X: Any, seed: int) -> tuple[Embedding, dict[str, Any], float]:
        """The graphs and coordinates, their settings, and the seconds that they took, here or in `init`."""
        if self.init is None:
            settings, began = self._graph_settings(seed), time.perf_counter()
            return embed(X, **settings), settings, time.perf_counter() - began
        if not isinstance(self.init, GraphLK):
            raise TypeError(f"init must be a fitted GraphLK or None, not a {type(self.init).__name__}")
        check_is_fitted(self.init, msg="init must be fitted already: pass GraphLK(...).fit(X)")
        if X.shape[0] != len(self.init.labels_) or not is_of(X, self.init.embedding_):
            raise ValueError("init was fitted on other rows than X; give the same rows in the same order, or no init")
        if self.init._graphs is None:
            self.init._graphs = embed(X, **self.init.graph_settings_)
        return self.init._graphs, self.init.graph_settings_, self.init.pretrain_seconds_

    def _graph_settings(self, seed: int) -> dict[str, Any]:
        return {
            "scaled": one_of("scale", self.scale, ("auto", "none")) == "auto",
            "n_neighbors": whole_number("n_neighbors", self.n_neighbors, 1),
            "n_modes": max(whole_number("n_components", self.n_components, 1), 2 * int(self.n_clusters)),
            "n_clusters": int(self.n_clusters),
            "seed": seed,
        }

    def _log_proba(self, features: np.ndarray) -> np.ndarray:
        return log_softmax(features @ self.coef_.T.astype(np.float64), axis=1)

    def _say(self, news: str) -> None:
        if self.verbose:
            print(f"GraphLK: {news}", file=sys.stderr)

    @property
    def _n_features_out(self) -> int:
        return self.coef_.shape[1]


class Batch:
    """Some formulas, scored under several heads at once: each head gets its own copy, on its own block of rows."""

    def __init__(self, formulas: list[Formula], positions: np.ndarray, n_heads: int, n_clusters: int) -> None:
        self.positions = positions
        self.rows = np.unique(np.concatenate([formula.points.ravel() for formula in formulas]))
        copies = []
        for formula in formulas:
            places = self.rows.searchsorted(formula.points)[:, None] * n_heads + np.arange(n_heads)[:, None]
            copies.append(formula.with_points(places.reshape(-1, places.shape[2])))
        self._loss = SemanticLoss(copies, n_clusters)

    def log_likelihoods(self, log_proba: Tensor, noise_rate: float) -> Tensor:
        """Formulas x heads, from the heads' output on `rows`."""
        scores = self._loss.log_scores(log_proba.flatten(0, 1), log=True).exp().view(-1, log_proba.shape[1])
        return (noise_rate + (1 - 2 * noise_rate) * scores).log()


def log_assignments(heads: Tensor, features: Tensor) -> Tensor:
    """Rows x heads x clusters."""
    # Clusters come first in memory, where torch's softmax is several times faster than over a short last axis.
    logits = heads.transpose(0, 1).flatten(0, 1) @ features.T
    return logits.view(heads.shape[1], len(heads), -1).log_softmax(dim=0).permute(2, 1, 0)


def _penalties(heads: Tensor, priors: Tensor, sample: Tensor) -> Tensor:
    log_proba = log_assignments(heads, sample).permute(2, 1, 0)
    proba = log_proba.exp()
    shares = proba.mean(dim=2).clamp(min=1e-12)
    decay, confidence, balance = priors.T
    return (
        decay * heads.square().sum(dim=(1, 2)) / 2
        - confidence * (proba * log_proba).sum(dim=0).mean(dim=1)
        + balance * (shares * shares.log()).sum(dim=0)
    )


class HeadTrainer:
    """Trains many linear softmax heads side by side, in one tensor of heads x clusters x coordinates."""

    def __init__(
        self,
        features: Tensor,
        nearby: np.ndarray,
        constraints: Sequence[Constraint],
        n_clusters: int,
        generator: np.random.Generator,
        check_time: Callable[[], None] = lambda: None,
    ) -> None:
        """`nearby` lists, for each row, the rows that may stand in for it in a formula."""
        knowledge = ConstraintSet(constraints)
        SemanticLoss(knowledge.formulas, n_clusters)  # its errors name the rows as they were given
        self.features, self._n_clusters = features, n_clusters
        self._formulas = [each.plain for each in knowledge.formulas]
        self.weights = torch.tensor(knowledge.formula_weights, dtype=torch.float32)
        self._nearby, self._generator, self._noise_rate = nearby, generator, LEAST_DOUBT
        self._counts = SemanticLoss(knowledge.counts, n_clusters, n_points=len(features))
        self.has_counts, self._check_time = bool(knowledge.counts), check_time

    def train(
        self, start: Tensor, priors: Tensor, steps: int, *, taught: Tensor | None = None, literal: bool = False
    ) -> Tensor:
        """Heads trained from `start`. Each has a row of `priors`: its weight decay, confidence and balance.

        `taught` (formulas x heads) says which formulas each head may see. They bind their rows' neighbours too,
        and Sizes and Shares are left out, unless `literal`.
        """
        heads = start.clone().requires_grad_()
        optimizer = torch.optim.Adam([heads], _RATE, betas=(0.9, 0.99), eps=0.01)
        batches = self._batches(len(heads))
        weights = self.weights[:, None] * (1 if taught is None else taught)
        for step in range(steps):
            self._check_time()
            # Confidence comes in slowly, or it would fix the start's mistakes in place.
            ramped = priors * torch.tensor([1, min(1, 2 * step / steps), 1])
            loss = _penalties(heads, ramped, self._sample()).sum()
            if batches:
                batch = batches[step % len(batches)]
                rows = batch.rows if literal else self._stand_ins(batch.rows)
                likelihoods = batch.log_likelihoods(log_assignments(heads, self.features[rows]), self._noise_rate)
                loss = loss - len(batches) * (weights[batch.positions] * likelihoods).sum()
            if literal and self.has_counts:
                loss = loss + self._count_loss(heads)
            optimizer.param_groups[0]["lr"] = _RATE * min(1, 2 * (1 - step / steps))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return heads.detach()

    def log_likelihoods(self, heads: Tensor) -> Tensor:
        """Formulas x heads, each times its weight."""
        result = torch.empty(len(self.weights), len(heads))
        for batch in self._batches(len(heads)):
            result[batch.positions] = batch.log_likelihoods(
                log_assignments(heads, self.features[batch.rows]), self._noise_rate
            )
        return result * self.weights[:, None]

    def adapt_noise_rate(self, head: Tensor) -> None:
        """Allow for more wrong formulas than this head breaks, since it has learned some of them by heart."""
        broken = self.log_likelihoods(head)[:, 0] < self.weights * np.log(0.5)
        share = self.weights[broken].sum() / self.weights.sum().clamp(min=1e-12)
        self._noise_rate = float((1.5 * share).clamp(LEAST_DOUBT, _MOST_DOUBT))

    def objectives(self, heads: Tensor, priors: Tensor, sample: Tensor) -> Tensor:
        """What `train` minimises for each head, with the priors judged on the features in `sample`."""
        return _penalties(heads, priors, sample) - self.log_likelihoods(heads).sum(dim=0)

    def _batches(self, n_heads: int) -> list[Batch]:
        count = -(-len(self.weights) // _SAMPLED_FORMULAS)
        parts = np.array_split(self._generator.permutation(len(self.weights)), count) if count else []
        return [Batch(self._chosen(part), part, n_heads, self._n_clusters) for part in map(np.sort, parts)]

    def _chosen(self, positions: np.ndarray) -> list[Formula]:
        starts = np.cumsum([0, *map(len, self._formulas)])
        owners = starts.searchsorted(positions, side="right") - 1
        return [self._formulas[own].take(positions[owners == own] - starts[own]) for own in np.unique(owners)]

    def _stand_ins(self, rows: np.ndarray) -> np.ndarray:
        return self._nearby[rows, self._generator.integers(self._nearby.shape[1], size=len(rows))]

    def _sample(self) -> Tensor:
        if len(self.features) <= _SAMPLED_ROWS:
            return self.features
        return self.features[self._generator.integers(len(self.features), size=_SAMPLED_ROWS)]

    def _count_loss(self, heads: Tensor) -> Tensor:
        [(rows, part)] = self._counts.batches(len(self._counts), generator=self._generator)
        return torch.stack([part(own, log=True) for own in log_assignments(heads, self.features[rows]).unbind(1)]).sum()


@torch.enable_grad()
@one_thread()
def best_head(
    features: np.ndarray,
    nearby: np.ndarray,
    constraints: Sequence[Constraint],
    n_clusters: int,
    n_init: int,
    steps: int,
    generator: np.random.Generator,
    check_time: Callable[[], None],
) -> np.ndarray:
    """One head, clusters x coordinates: restarts, then priors weighed on held-out constraints."""
    trainer = HeadTrainer(torch.from_numpy(features), nearby, constraints, n_clusters, generator, check_time)
    head, prior = _best_restart(trainer, constraints, n_clusters, n_init, steps, generator)
    if len(trainer.weights) >= _FOLDS:
        trainer.adapt_noise_rate(head)
        priors = _scaled(_PRIORS, n_clusters)
        trust = _trust(trainer, head, priors, steps, generator)[None]
        # Heads from one start share their clusters, so they can be averaged.
        heads = trainer.train(head.expand(len(priors), -1, -1), priors, steps)
        head, prior = torch.tensordot(trust, heads, dims=1), trust @ priors
    return trainer.train(renumbered(head, trainer.features, constraints), prior, steps, literal=True)[0].numpy()


@torch.enable_grad()
@one_thread()
def fold_heads(
    features: np.ndarray,
    nearby: np.ndarray,
    formulas: Sequence[Formula],
    n_clusters: int,
    held_out: np.ndarray,
    earlier: np.ndarray | None,
    generator: np.random.Generator,
    check_time: Callable[[], None],
) -> np.ndarray:
    """Heads for PairEnsemble to weigh: priors x folds x clusters x coordinates.

    `held_out` is rows x folds. Each fold goes on from the best restart, without the formulas that name its rows.
    """
    trainer = HeadTrainer(torch.from_numpy(features), nearby, formulas, n_clusters, generator, check_time)
    head = _best_restart(trainer, formulas, n_clusters, GraphLK.n_init, GraphLK.max_iter, generator, earlier)[0]
    trainer.adapt_noise_rate(head)
    taught = torch.from_numpy(np.concatenate([~held_out[each.points].any(axis=1) for each in formulas]))
    priors = _scaled(_PRIORS, n_clusters).repeat_interleave(held_out.shape[1], dim=0)
    start = head.expand(len(priors), -1, -1)
    heads = trainer.train(start, priors, GraphLK.max_iter, taught=taught.repeat(1, len(_PRIORS)))
    return heads.unflatten(0, (len(_PRIORS), -1)).numpy()


def _best_restart(
    trainer: HeadTrainer,
    constraints: Sequence[Constraint],
    n_clusters: int,
    n_init: int,
    steps: int,
    generator: np.random.Generator,
    earlier: np.ndarray | None = None,
) -> tuple[Tensor, Tensor]:
    """The head with the lowest objective, and the prior that it had. `earlier` labels are one more start."""
    rows = generator.permutation(len(trainer.features))[:_SEEDING_ROWS]
    sample = trainer.features.numpy()[rows]
    # The first start is spectral clustering, which finds shapes that k-means on all coordinates would cut through.
    spaces = [sample[:, :n_clusters], *[sample] * (n_init - 1)]
    if earlier is not None:
        spaces.append(np.eye(n_clusters)[earlier[rows]])
    starts = torch.stack([_start(sample, normalize(space), n_clusters, generator) for space in spaces])
    starts = renumbered(starts, trainer.features, constraints)
    prior = _scaled([_LOOSE if trainer.has_counts else _FIRM], n_clusters)
    restarts = trainer.train(starts, prior.expand(len(starts), -1), steps)
    return restarts[trainer.objectives(restarts, prior, torch.from_numpy(sample)).argmin()][None], prior


def _scaled(priors: Sequence[tuple[float, int, int]], n_clusters: int) -> Tensor:
    return torch.tensor(priors) * torch.tensor([1, n_clusters, n_clusters])


def _trust(trainer: HeadTrainer, head: Tensor, priors: Tensor, steps: int, generator: np.random.Generator) -> Tensor:
    """Each prior's share of the likelihood of the formulas, each predicted by a head that goes on without it."""
    folds = torch.from_numpy(generator.permutation(len(trainer.weights)) % _FOLDS)
    held_out = folds[:, None] == torch.arange(_FOLDS).repeat(len(priors))
    start = head.expand(held_out.shape[1], -1, -1)
    heads = trainer.train(start, priors.repeat_interleave(_FOLDS, dim=0), steps, taught=~held_out)
    # Each prior is judged at its best temperature, since only its labels matter.
    scores = torch.stack([(trainer.log_likelihoods(by * heads) * held_out).sum(dim=0) for by in _SHARPENINGS])
    totals = scores.view(len(_SHARPENINGS), len(priors), _FOLDS).sum(dim=2).amax(dim=0)
    return (totals / 2).softmax(dim=0)  # halved, so that a narrow win does not decide alone


def _start(sample: np.ndarray, points: np.ndarray, n_clusters: int, generator: np.random.Generator) -> Tensor:
    """A head that imitates a run of k-means on `points`, which stand for the rows of `sample`."""
    centres = kmeans_plusplus(points, n_clusters, random_state=int(generator.integers(2**32)))[0]
    for _ in range(10):
        labels = assignment_costs(points, centres).argmin(axis=1)
        centres = moved_centres(points, labels, centres)
    gram = sample.T @ sample / len(sample) + 0.01 * np.eye(sample.shape[1])
    targets = np.eye(n_clusters)[labels] - 1 / n_clusters
    return torch.tensor(3 * np.linalg.solve(gram, sample.T @ targets / len(sample)).T, dtype=torch.float32)


def renumbered(heads: Tensor, features: Tensor, constraints: Sequence[Constraint]) -> Tensor:
    """Gradients cannot swap two clusters. Formulas that name clusters number them; without any, the Sizes that do."""
    naming = ConstraintSet(constraint for constraint in constraints if constraint.clusters_named())
    n_clusters = heads.shape[1]
    if formulas := naming.formulas:
        loss = SemanticLoss(formulas, n_clusters)
        # Where nothing is known yet, the gradient says which numbers each row would gain from.
        undecided = torch.full((len(features), n_clusters), 1 / n_clusters, requires_grad=True)
        gains = -torch.autograd.grad(loss(undecided), undecided)[0][loss.rows]
        tables = [(features[loss.rows] @ head.T).softmax(dim=1) for head in heads]
        orders = [match_clusters(gains.numpy(), proba.numpy()).second for proba in tables]
    elif sizes := naming.counts:
        pull = CountGradient(sizes, len(features), n_clusters, weight=1)
        orders = [pull.numbering((features @ head.T).argmax(dim=1).numpy()) for head in heads]
    else:
        return heads
    return heads[np.arange(len(heads))[:, None], np.array(orders)]

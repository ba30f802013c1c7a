"""From coordinates and constraints to one head: restarts, then priors weighed on held-out constraints."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize
from torch import Tensor

from knowclust.constraints import Constraint, ConstraintSet
from knowclust.constraints.partitions import match_clusters
from knowclust.logic import SemanticLoss
from knowclust.methods.deep.count_gradient import CountGradient
from knowclust.methods.deep.hardware import one_thread
from knowclust.methods.graph.heads import HeadTrainer
from knowclust.methods.kmeans.centres import assignment_costs, moved_centres

# A prior is a weight decay, then the weights of confidence and of balance for each cluster. Firm ones outvote wrong
# constraints, and loose ones allow unequal clusters.
_FIRM, _LOOSE = (0.3, 40, 100), (0.2, 10, 10)
_PRIORS = [_FIRM, (0.1, 40, 100), (0.3, 30, 30), _LOOSE, (0.07, 5, 5), (0.2, 3, 2)]
_FOLDS = 4
_SHARPENINGS = (1, 2, 4)
_SEEDING_ROWS = 4000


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
) -> np.ndarray:
    """One head, clusters x coordinates: restarts, then priors weighed on held-out constraints."""
    trainer = HeadTrainer(torch.from_numpy(features), nearby, constraints, n_clusters, generator)
    units = torch.tensor([1, n_clusters, n_clusters])
    sample = features[generator.permutation(len(features))[:_SEEDING_ROWS]]
    # The first start is spectral clustering, which finds shapes that k-means on all coordinates would cut through.
    spaces = [sample[:, :n_clusters], *[sample] * (n_init - 1)]
    starts = torch.stack([_start(sample, normalize(space), n_clusters, generator) for space in spaces])
    starts = renumbered(starts, trainer.features, constraints)
    prior = torch.tensor([_LOOSE if trainer.has_counts else _FIRM]) * units
    restarts = trainer.train(starts, prior.expand(n_init, -1), steps)
    head = restarts[trainer.objectives(restarts, prior, torch.from_numpy(sample)).argmin()][None]

    if len(trainer.weights) >= _FOLDS:
        trainer.adapt_noise_rate(head)
        priors = torch.tensor(_PRIORS) * units
        trust = _trust(trainer, head, priors, steps, generator)[None]
        # Heads from one start share their clusters, so they can be averaged.
        heads = trainer.train(head.expand(len(priors), -1, -1), priors, steps)
        head, prior = torch.tensordot(trust, heads, dims=1), trust @ priors
    return trainer.train(renumbered(head, trainer.features, constraints), prior, steps, literal=True)[0].numpy()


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

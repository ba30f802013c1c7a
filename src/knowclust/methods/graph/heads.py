"""Many linear softmax heads, trained side by side in one tensor of heads x clusters x coordinates."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from knowclust.constraints import Constraint, ConstraintSet, Formula
from knowclust.logic import SemanticLoss

# The chance allowed for a formula's being wrong, which caps what breaking it costs.
LEAST_DOUBT, _MOST_DOUBT = 0.05, 0.25
_RATE = 0.3
_SAMPLED_ROWS, _SAMPLED_FORMULAS = 768, 1000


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
    ) -> None:
        """`nearby` lists, for each row, the rows that may stand in for it in a formula."""
        knowledge = ConstraintSet(constraints)
        SemanticLoss(knowledge.formulas, n_clusters)  # its errors name the rows as they were given
        self.features, self._n_clusters = features, n_clusters
        self._formulas = [each.plain for each in knowledge.formulas]
        self.weights = torch.tensor(knowledge.formula_weights, dtype=torch.float32)
        self._nearby, self._generator, self._noise_rate = nearby, generator, LEAST_DOUBT
        self._counts = SemanticLoss(knowledge.counts, n_clusters, n_points=len(features))
        self.has_counts = bool(knowledge.counts)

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

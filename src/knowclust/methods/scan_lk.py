"""SCAN (Van Gansbeke et al. 2020) with logical knowledge, on given features."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from knowclust.arguments import number, whole_number
from knowclust.constraints import ConstraintSet
from knowclust.logic.loss import SemanticLoss
from knowclust.methods.deep import sizing
from knowclust.methods.deep.hardware import CPU, seeded
from knowclust.methods.deep.inputs import Inputs, map_rows, row_batches
from knowclust.methods.deep.loop import Phase, Trainer
from knowclust.methods.deep.optimizers import Adam, Optimizer
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.neighbours import nearest_neighbours
from knowclust.methods.scaling import WIDE, chosen_scaling, leading_axes

_COMPONENTS = 128  # wide data, such as words, is searched in so many components


class Heads(nn.Module):
    """Shared ReLU layers, then the linear heads side by side in one weight matrix."""

    def __init__(self, widths: Sequence[int], n_heads: int, n_clusters: int) -> None:
        super().__init__()
        self.n_clusters = n_clusters
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([*widths, n_heads * n_clusters]))

    def forward(self, rows: Tensor) -> Tensor:
        """Log probabilities, heads x rows x clusters."""
        logits = _logits(rows, [(layer.weight, layer.bias) for layer in self.layers])
        return logits.unflatten(1, (-1, self.n_clusters)).transpose(0, 1).log_softmax(dim=2)

    def keep_only(self, head: int) -> None:
        last, own = self.layers[-1], slice(head * self.n_clusters, (head + 1) * self.n_clusters)
        last.weight, last.bias = (nn.Parameter(values.detach()[own].clone()) for values in last.parameters())


def _logits(rows: Tensor, layers: Sequence[tuple[Any, Any]]) -> Tensor:
    for weight, bias in layers[:-1]:
        rows = linear(rows, weight, bias).relu()
    return linear(rows, *layers[-1])


def scan_loss(log_anchors: Tensor, log_neighbours: Tensor, entropy_weight: float) -> Tensor:
    """SCAN's eq. 2 for each head: neighbours agree, and the batch is spread over the clusters."""
    consistency = -(log_anchors + log_neighbours).logsumexp(dim=2).mean(dim=1)
    log_shares = log_anchors.logsumexp(dim=1) - np.log(log_anchors.shape[1])
    return consistency + entropy_weight * (log_shares.exp() * log_shares).sum(dim=1)


@dataclass(eq=False, kw_only=True)
class Scan(Phase):
    """Each step takes a batch of rows, a random neighbour of each, and a batch of constraints."""

    name: str
    epochs: int
    heads: Heads
    inputs: Inputs
    neighbours: Tensor
    knowledge: SemanticLoss
    batch_size: int
    constraint_batch_size: int
    entropy_weight: float
    constraint_weight: float
    rate: float
    rate_argument = "learning_rate"

    def prepare(self) -> Optimizer:
        return Adam(self.heads.parameters(), self.rate)

    def losses(self, epoch: int) -> Iterator[Tensor]:
        return (losses.mean() for losses in self.head_losses())

    def head_losses(self) -> Iterator[Tensor]:
        for rows, (named, part) in zip(self._row_batches(), self._constraint_batches(), strict=False):
            # A constrained row is mostly seen through a neighbour, so that it cannot be learned by heart.
            batch = torch.cat([rows, self._a_neighbour_of(rows, first=1), self._a_neighbour_of(named, first=0)])
            anchors, neighbours, constrained = self.heads(self.inputs[batch]).split([len(rows)] * 2 + [len(named)], 1)
            losses = scan_loss(anchors, neighbours, self.entropy_weight)
            if part is not None:
                semantic = torch.stack([part(log_proba, log=True) for log_proba in constrained])
                losses = losses + self.constraint_weight / self.constraint_batch_size * semantic
            yield losses

    def _row_batches(self) -> Sequence[Tensor]:
        batches = row_batches(self.inputs, self.batch_size, shuffle=True)
        # The entropy of a short last batch would say little of the clusters' sizes.
        return batches[: max(len(self.inputs) // self.batch_size, 1)]

    def _constraint_batches(self) -> Iterator[tuple[Tensor, SemanticLoss | None]]:
        while True:
            if not len(self.knowledge):
                yield torch.empty(0, dtype=torch.int64), None
            for rows, part in self.knowledge.batches(self.constraint_batch_size, shuffle=True):
                yield torch.as_tensor(rows), part

    def _a_neighbour_of(self, rows: Tensor, first: int) -> Tensor:
        """Column 0 of `neighbours` is the row itself."""
        width = self.neighbours.shape[1]
        return self.neighbours[rows, torch.randint(min(first, width - 1), width, (len(rows),))]


@inherit_docs
@dataclass(eq=False, repr=False)
class SCANLK(EnforceMixin):
    """Trains a small network so that nearest neighbours share a cluster, clusters are even, and the knowledge holds.

    It learns from formulas, hard or Soft, and from Size and Share. It also takes `enforce` from `EnforceMixin`.

    Parameters
    ----------
    n_neighbors : int
        The neighbours of each row; at most a quarter of the mean cluster. Data of over 1,024 columns is searched in 128
        components.
    n_heads : int
        So many heads train for a third of the epochs, and the one of least loss goes on alone.
    hidden_layers : list of int
        The widths of the layers that the heads share. [] makes each head linear in the features.
    entropy_weight : float
        The reward for equally large clusters. Lower it if they are not.
    constraint_weight : float
        A batch's semantic loss is multiplied by this, and divided by `constraint_batch_size`.
    constraint_batch_size : int
        The constraints in a batch.
    formulation : {"A", "B"}
        How a constraint is scored; see `SemanticLoss`.
    max_epochs : int or None
        None makes about 1,400 steps, within 6 to 150 epochs.
    batch_size : int
        The rows in a step.
    learning_rate : float
        Adam's.
    scale : {"auto", "none"}
        "auto" centres the columns, evens out mixed units and makes the mean variance 1.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    layers_ : list of (ndarray, ndarray)
        Each layer's weights and biases.
    offset_, factor_ : ndarray of shape (n_features,)
        The network reads `(X - offset_) * factor_`.
    head_losses_ : ndarray of shape (n_heads,)
        Each head's loss when one was chosen.
    n_iter_ : int
        The epochs.
    loss_curves_ : dict of str to list of float
        Each phase's mean loss by epoch.
    pretrain_seconds_, fit_seconds_ : float
        The time of the neighbour search, and of training.

    Notes
    -----
    The objective is SCAN's (Van Gansbeke et al. 2020) plus the semantic loss. A step's loss is the mean -log
    probability that a row shares a cluster with a random one of its neighbours, less `entropy_weight` times the entropy
    of the batch's mean probabilities, plus the constraints' term. Each constrained row is read as itself or as a random
    neighbour, so the knowledge spreads.

    Unlike SCAN, it has no image augmentation and no self-labelling stage, and does not train the network behind the
    features. It runs on the CPU.

    Examples
    --------
    >>> from knowclust import Size
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> model = SCANLK(2, max_epochs=6, enforce=True, random_state=0).fit(X, constraints=Size(exact=[2, 4]))
    >>> model.memberships_.sum(axis=0).tolist()
    [2, 4]
    """

    n_clusters: int = 8
    _: KW_ONLY
    n_neighbors: int = 10
    n_heads: int = 8
    hidden_layers: Sequence[int] = (256,)
    entropy_weight: float = 5.0
    constraint_weight: float = 10.0
    constraint_batch_size: int = 128
    formulation: str = "B"
    max_epochs: int | None = None
    batch_size: int = 256
    learning_rate: float = 3e-3
    scale: str = "auto"
    enforce: bool = False
    verbose: bool = False
    random_state: int | np.random.RandomState | None = None

    _dtypes = (np.float32, np.float64)

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        self.offset_, self.factor_ = chosen_scaling(X, self.scale)
        whole = self._training(X, constraints, seed)

        began = time.perf_counter()
        trainer = Trainer(whole.heads, seed, self.verbose, checkpoint=None, check_time=self._check_time)
        trial = replace(whole, name="all heads", epochs=-(-whole.epochs // 3))
        trainer.train([trial])
        with torch.no_grad(), seeded(CPU, seed, "choosing a head"):
            self.head_losses_ = torch.stack(list(trial.head_losses())).mean(dim=0).numpy()
        whole.heads.keep_only(int(self.head_losses_.argmin()))
        self.loss_curves_ = trainer.train([replace(whole, epochs=whole.epochs - trial.epochs)]).losses
        self.layers_ = [tuple(values.detach().numpy() for values in layer.parameters()) for layer in whole.heads.layers]
        log_proba = self._log_proba(whole.inputs)
        self.n_iter_, self.fit_seconds_ = whole.epochs, time.perf_counter() - began
        self._set_labels(log_proba, constraints)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._log_proba(Inputs(self._new_rows(X), self.offset_, self.factor_, CPU))

    def _renumber(self, order: np.ndarray) -> None:
        super()._renumber(order)
        self.layers_ = [*self.layers_[:-1], tuple(values[order] for values in self.layers_[-1])]

    def _training(self, X: Any, constraints: ConstraintSet, seed: int) -> Scan:
        n_rows, n_features = X.shape
        if np.ndim(self.hidden_layers) != 1:
            raise TypeError(f"hidden_layers must be a list of widths such as [256], or [], not {self.hidden_layers!r}")
        widths = [n_features, *(whole_number("each of hidden_layers", width, 1) for width in self.hidden_layers)]
        with seeded(CPU, seed, "weights"):
            heads = Heads(widths, whole_number("n_heads", self.n_heads, 1), int(self.n_clusters))
        batch_size = whole_number("batch_size", self.batch_size, 1)
        default_epochs = sizing.epochs(1400, n_rows, batch_size, fewest=6, most=150)
        inputs = Inputs(X, self.offset_, self.factor_, CPU)
        inputs.keep_dense()
        learned = self._learned(constraints, n_rows)
        return Scan(
            name="best head",
            epochs=default_epochs if self.max_epochs is None else whole_number("max_epochs", self.max_epochs, 1),
            heads=heads,
            inputs=inputs,
            batch_size=batch_size,
            constraint_batch_size=whole_number("constraint_batch_size", self.constraint_batch_size, 1),
            entropy_weight=number("entropy_weight", self.entropy_weight),
            constraint_weight=number("constraint_weight", self.constraint_weight),
            rate=number("learning_rate", self.learning_rate),
            knowledge=SemanticLoss(learned, self.n_clusters, self.formulation, n_points=n_rows),
            neighbours=self._neighbours(X, inputs, seed),  # last, so that no bad setting waits for the search
        )

    def _neighbours(self, X: Any, inputs: Inputs, seed: int) -> Tensor:
        """Each row, then its nearest others. They are fewer where clusters are small."""
        began, rows = time.perf_counter(), np.arange(X.shape[0])[:, None]
        count = min(whole_number("n_neighbors", self.n_neighbors, 1), max(len(rows) // (4 * self.n_clusters), 1))
        if len(rows) > 1:
            if X.shape[1] <= WIDE:
                points = inputs[:].numpy()
            else:
                axes = leading_axes(X, self.offset_, self.factor_, min(_COMPONENTS, len(rows)), passes=5, seed=seed)
                points = X @ axes - self.offset_ @ axes
            rows = np.hstack([rows, nearest_neighbours(points, count, seed)[0]])
        self.pretrain_seconds_ = time.perf_counter() - began
        return torch.from_numpy(rows)

    def _log_proba(self, inputs: Inputs) -> np.ndarray:
        layers = [(torch.tensor(weight), torch.tensor(bias)) for weight, bias in self.layers_]
        log_proba = map_rows(lambda rows: _logits(rows, layers).log_softmax(dim=1), inputs).numpy()
        if not (finite := np.isfinite(log_proba).all(axis=1)).all():
            raise ValueError(f"row {finite.argmin()} of X is too large for float32; scale it as the training data")
        return log_proba

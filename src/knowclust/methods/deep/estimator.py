"""The scikit-learn face of every method that clusters an autoencoder's codes."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from knowclust.arguments import number, one_of, whole_number
from knowclust.constraints import Constraint, ConstraintSet
from knowclust.methods.base import SoftClusterer, TransformingClusterer
from knowclust.methods.deep import sizing
from knowclust.methods.deep.checkpoint import Checkpoint
from knowclust.methods.deep.engine_choice import choose_engine
from knowclust.methods.deep.hardware import CPU, choose_device, seeded
from knowclust.methods.deep.inputs import Inputs, map_rows
from knowclust.methods.deep.loop import Phase, Progress, Score, Trainer
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.network import Autoencoder, Network, log_assignment
from knowclust.methods.deep.own_network import OwnNetwork
from knowclust.methods.deep.pretraining import Pretraining
from knowclust.methods.prototypes import has_small_cluster
from knowclust.methods.scaling import chosen_scaling

# These may change between a break and the resume.
_UNSIGNED = ("init", "device", "verbose", "checkpoint", "checkpoint_seconds", "random_state")


# A dataclass writes the constructor that scikit-learn reads, so that a subclass lists only its own settings.
@dataclass(eq=False, repr=False)
class DeepClusterer(TransformingClusterer, SoftClusterer):
    """Pretrains an autoencoder, then runs the subclass's phase on it.

    Parameters
    ----------
    scale : {"auto", "none"}
        "auto" centres the columns, evens out mixed units and makes the mean variance 1.
    encoder : torch.nn.Module or None
        Your own map from float32 rows to flat codes. A copy of it is trained.
    decoder : torch.nn.Module or None
        Its map back to rows. None makes a dense one of the `hidden_layers`, reversed.
    hidden_layers : list of int or None
        The encoder's widths. None is [500, 500, 2000] from 10,000 rows x 256 features, else two layers of 64 to 256.
    code_size : int or None
        The width of a code. None is the larger of 10 and `n_clusters`.
    weight_range : float or None
        The starting weights are uniform between minus and plus this. None is torch's start.
    layer_epochs : int or None
        The epochs in which each layer trains alone. None is a tenth of `pretrain_epochs`.
    pretrain_epochs : int or None
        The epochs on the whole autoencoder. None makes about 2,000 steps, within 20 to 150 epochs.
    pretrain_optimizer : {"adam", "sgd"}
        SGD has momentum 0.9.
    pretrain_rate : float or None
        Its learning rate. None is 0.001 for Adam and 0.1 for SGD.
    rate_step : int or None
        The epochs between tenfold cuts of that rate. None keeps it constant.
    noise : float
        The share of the inputs that is zeroed in pretraining.
    dropout : float
        The share of the hidden units that is zeroed while a ReLU layer trains alone.
    batch_size : int or None
        The rows in a step. None is a power of two near a sixteenth of the rows, within 32 to 256.
    n_init : int
        The restarts of k-means on the codes.
    exponent : float
        The soft assignment S of a code to a centre is proportional to (1 + squared distance) ** -exponent.
    device : {"auto", "cpu", "cuda"}
        Where to train. "auto" takes a GPU if this build of torch can run on it. Prediction runs on the CPU.
    precision : {"auto", "float32", "bfloat16"}
        That of the matrix products in training. "auto" is bfloat16 from a million weights, on a CPU with avx512_bf16.
        But a fit from an `init` takes float32, whose kernels skip zeros.
    verbose : bool
        Show a progress bar for each phase.
    checkpoint : path or None
        A file from which the same fit goes on after a break. A finished fit removes it. Any other file at this
        path, such as another fit's checkpoint, is a ValueError and stays as it is.
    checkpoint_seconds : float
        The least time between two writes of that file.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, code_size)
        The centres, among the codes that `transform` gives.
    network_ : torch.nn.Module
        The autoencoder, on the CPU.
    offset_, factor_ : ndarray of shape (n_features,)
        The network reads `(X - offset_) * factor_`.
    n_iter_ : int
        The clustering epochs; in SDAEKMeans, those on the whole autoencoder.
    loss_curves_ : dict of str to list of float
        Each phase's mean loss by epoch.
    pretrain_seconds_, compile_seconds_, fit_seconds_ : float
        The time of pretraining, of compiling circuits, and of k-means and the clustering epochs, without `refine`.
        Training times are summed across resumes.
    device_, precision_ : str
        What "auto" chose.
    """

    n_clusters: int = 8
    _: KW_ONLY
    scale: str = "auto"
    encoder: nn.Module | None = None
    decoder: nn.Module | None = None
    hidden_layers: Sequence[int] | None = None
    code_size: int | None = None
    weight_range: float | None = None
    layer_epochs: int | None = None
    pretrain_epochs: int | None = None
    pretrain_optimizer: str = "adam"
    pretrain_rate: float | None = None
    rate_step: int | None = None
    noise: float = 0.4
    dropout: float = 0.2
    batch_size: int | None = None
    n_init: int = 20
    exponent: float = 2.0
    device: str = "auto"
    precision: str = "auto"
    verbose: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    checkpoint_seconds: float = 60.0
    random_state: int | np.random.RandomState | None = None

    _dtypes = (np.float32, np.float64)

    def _fit(self, X: Any, constraints: ConstraintSet, seed: int) -> None:
        self.compile_seconds_ = 0.0
        model, pretraining = self._starting_model(X, seed)
        last = self._last_phase(model, constraints)
        checkpoint = self._open_checkpoint(X, constraints, model, seed)
        score, scores = getattr(self, "_scoring", (None, list[dict[str, float]]()))
        trainer = Trainer(model, seed, self.verbose, checkpoint, score, model.engine, self._check_time)
        progress = trainer.train([*pretraining, last])
        model.engine.finish()
        scores[:] = progress.scores
        log_proba = model.log_assignments().cpu().numpy()
        if not np.isfinite(log_proba).all():
            raise FloatingPointError("the codes became NaN or infinite; lower the rate, or use scale='auto'")

        self.network_, self.cluster_centers_ = model.network.cpu(), model.centres.detach().cpu().numpy()
        if has_small_cluster(nearest := log_proba.argmax(axis=1), len(self.cluster_centers_)):
            codes = map_rows(self.network_.encoder, Inputs(X, self.offset_, self.factor_, CPU))
            self._pool_small_clusters(codes.double().numpy(), nearest, self.cluster_centers_)
        self.precision_, self.device_ = model.engine.precision, model.engine.device.type
        self.loss_curves_, self.n_iter_ = progress.losses, self._epochs_run(progress)
        self.fit_seconds_ = progress.seconds[last.name]
        self.pretrain_seconds_ = sum((progress.seconds[phase.name] for phase in pretraining), 0.0)
        self._set_labels(log_proba, self._trusted(constraints, log_proba, last))
        if checkpoint:
            checkpoint.remove()

    @contextmanager
    def scoring_epochs(self, score: Score) -> Iterator[list[dict[str, float]]]:
        """Within this block, `fit` scores its labels before the first clustering epoch and after each.

        This changes neither the result nor `fit_seconds_`. The scores are kept in the checkpoint.

        Parameters
        ----------
        score : callable
            Takes the label of each row, before any `enforce`, and returns a dict of numbers.

        Yields
        ------
        list of dict
            After `fit`, what `score` returned each time, with the key "epoch" added.

        Examples
        --------
        >>> from knowclust import IDEC
        >>> model = IDEC(2, pretrain_epochs=5, max_epochs=2, tol=None, random_state=0)
        >>> with model.scoring_epochs(lambda labels: {"clusters": len(set(labels))}) as scores:
        ...     model = model.fit([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]])
        >>> scores[-1]
        {'epoch': 2, 'clusters': 2.0}
        """
        scores: list[dict[str, float]] = []
        self._scoring = score, scores  # no parameter, so that checkpoints and saved models do not know of it
        try:
            yield scores
        finally:
            del self._scoring

    def transform(self, X: Any) -> np.ndarray:
        return self._codes(X).numpy()

    def predict_log_proba(self, X: Any) -> np.ndarray:
        codes, centres = self._codes(X), torch.tensor(self.cluster_centers_)
        return map_rows(lambda chunk: log_assignment(chunk, centres, self.exponent), codes).numpy()

    @abstractmethod
    def _last_phase(self, model: Model, constraints: list[Constraint]) -> Phase:
        """The phase that follows pretraining and leaves the centres in place."""

    @abstractmethod
    def _epochs_run(self, progress: Progress) -> int:
        """The value of `n_iter_`."""

    def _trusted(self, constraints: list[Constraint], log_proba: np.ndarray, phase: Phase) -> list[Constraint]:
        """The constraints that training did not drop as noise."""
        return constraints

    def _starting_model(self, X: Any, seed: int) -> tuple[Model, list[Phase]]:
        """A model to train, and the phases that pretrain it."""
        pretraining = self._pretraining(X.shape[0])
        self.offset_, self.factor_ = chosen_scaling(X, self.scale)
        with seeded(CPU, seed, "weights"):
            network = self._new_network(X)
        model = self._model(X, network, pretrains=True)
        return model, pretraining.phases(network, model.inputs, model.engine)

    def _new_network(self, X: Any) -> Network:
        widths = self._widths(*X.shape)
        if self.encoder is not None:
            sample = Inputs(X, self.offset_, self.factor_, CPU)[:2]
            return OwnNetwork(self.encoder, self.decoder, widths[1:-1], sample)
        if self.decoder is not None:
            raise ValueError("decoder is given without an encoder; give both, or leave decoder out")
        return Autoencoder(widths, None if self.weight_range is None else number("weight_range", self.weight_range))

    def _model(self, X: Any, network: Network, pretrains: bool) -> Model:
        device = choose_device(self.device)
        engine = choose_engine(network.to(device, torch.float32), device, self.precision, pretrains)
        if not number("exponent", self.exponent):
            raise ValueError("exponent must be more than 0, not 0")
        inputs = Inputs(X, self.offset_, self.factor_, device)
        inputs.keep_dense()
        return Model(network, int(self.n_clusters), self.exponent, inputs, engine)

    def _widths(self, n_rows: int, n_features: int) -> list[int]:
        hidden = sizing.hidden_layers(n_rows, n_features) if self.hidden_layers is None else self.hidden_layers
        if np.ndim(hidden) != 1:
            raise TypeError(f"hidden_layers must be a list of widths such as [500, 500, 2000], not {hidden!r}")
        code_size = self._count("code_size", sizing.code_size(int(self.n_clusters)), low=1)
        return [n_features, *(whole_number("each of hidden_layers", width, 1) for width in hidden), code_size]

    def _pretraining(self, n_rows: int) -> Pretraining:
        batch_size = self._batch_size(n_rows)
        default_epochs = sizing.epochs(2000, n_rows, batch_size, fewest=20, most=150)
        whole_epochs = self._count("pretrain_epochs", default_epochs)
        optimizer = one_of("pretrain_optimizer", self.pretrain_optimizer, ("adam", "sgd"))
        default_rate = 0.1 if optimizer == "sgd" else 1e-3
        return Pretraining(
            layer_epochs=self._count(
                "layer_epochs", whole_epochs // 10 if self.encoder is None else default_epochs // 4
            ),
            whole_epochs=whole_epochs,
            batch_size=batch_size,
            optimizer=optimizer,
            rate=default_rate if self.pretrain_rate is None else number("pretrain_rate", self.pretrain_rate),
            rate_step=None if self.rate_step is None else whole_number("rate_step", self.rate_step, 1),
            noise=number("noise", self.noise, 0, 0.99),
            dropout=number("dropout", self.dropout, 0, 0.99),
        )

    def _batch_size(self, n_rows: int) -> int:
        return self._count("batch_size", sizing.batch_size(n_rows), low=1)

    def _count(self, setting: str, automatic: int, low: int = 0) -> int:
        value = getattr(self, setting)
        return automatic if value is None else whole_number(setting, value, low)

    def _open_checkpoint(self, X: Any, constraints: list[Constraint], model: Model, seed: int) -> Checkpoint | None:
        if self.checkpoint is None:
            return None
        if not isinstance(self.checkpoint, str | os.PathLike):
            raise TypeError(f"checkpoint must be a file's path or None, not {self.checkpoint!r}")
        settings = {key: value for key, value in self.get_params(deep=False).items() if key not in _UNSIGNED}
        # Without a random_state any seed will do, and the fit goes on with the checkpoint's.
        settings["seed"] = None if self.random_state is None else seed
        signed = [type(self).__name__, settings, X, constraints, self._inherited(model)]
        return Checkpoint(os.fspath(self.checkpoint), number("checkpoint_seconds", self.checkpoint_seconds), signed)

    def _inherited(self, model: Model) -> Any:
        """Whatever of the starting model does not follow from the data and the settings."""
        return None

    def _codes(self, X: Any) -> Tensor:
        inputs = Inputs(self._new_rows(X), self.offset_, self.factor_, CPU)
        codes = map_rows(self.network_.encoder, inputs)
        if not (finite := codes.square().sum(dim=1).isfinite()).all():
            raise ValueError(
                f"row {finite.int().argmin()} of X is too large for float32; scale it as the training data"
            )
        return codes

    @property
    def _n_features_out(self) -> int:
        return self.cluster_centers_.shape[1]

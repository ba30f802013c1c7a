"""Improved deep embedded clustering (Guo, Gao, Liu and Yin 2017)."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from knowclust.arguments import number, whole_number
from knowclust.constraints import Constraint
from knowclust.methods.deep import sizing
from knowclust.methods.deep.clustering import CLUSTERING, ClusteringPhase, ClusteringSettings
from knowclust.methods.deep.estimator import DeepClusterer
from knowclust.methods.deep.loop import Phase, Progress
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.network import log_target
from knowclust.methods.docstrings import inherit_docs


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class IDEC(DeepClusterer):
    """Trains an autoencoder and centres together, sharpening the soft assignment S.

    It takes no constraints. It also takes the parameters of `DeepClusterer`.

    Parameters
    ----------
    init : fitted SDAEKMeans, IDEC or IDECLK, or None
        Its network and scaling are copied, so `scale` and the pretraining settings have no effect. An SDAEKMeans's
        codes get a new k-means; the others' centres are kept. It is never modified, and a clone shares it.
    max_epochs : int or None
        The most clustering epochs. None makes about 1,000 steps, within 20 to 100 epochs.
    tol : float or None
        Stop when a smaller share of the labels changes in an epoch. None never stops early.
    learning_rate : float
        Adam's, in the clustering epochs.
    clustering_weight : float
        The loss is the mean squared error + this x the mean KL(target, S).
    shuffle : bool
        Shuffle the batches of rows and of constraints. Pretraining always shuffles.

    Examples
    --------
    >>> from knowclust import SDAEKMeans
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> start = SDAEKMeans(2, pretrain_epochs=5, random_state=0).fit(X)
    >>> model = IDEC(2, init=start, max_epochs=3, random_state=0).fit(X)
    >>> model.predict([[1, 1], [8, 8]]).tolist() == model.labels_[[0, 3]].tolist()
    True
    """

    init: DeepClusterer | None = None
    max_epochs: int | None = None
    tol: float | None = 1e-3
    learning_rate: float = 1e-3
    clustering_weight: float = 0.1
    shuffle: bool = True

    def predict_log_target(self, X: Any) -> np.ndarray:
        """Give the log of the target distribution, rows x clusters: S squared, over its column sums in these rows.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.
        """
        return log_target(torch.from_numpy(self.predict_log_proba(X))).numpy()

    def _starting_model(self, X: Any, seed: int) -> tuple[Model, list[Phase]]:
        if self.init is None:
            return super()._starting_model(X, seed)
        self._check_init()
        self.offset_, self.factor_ = self.init.offset_.copy(), self.init.factor_.copy()
        model = self._model(X, deepcopy(self.init.network_), pretrains=False)
        if isinstance(self.init, IDEC):
            model.centres.data.copy_(torch.tensor(self.init.cluster_centers_))
        return model, []

    def _check_init(self) -> None:
        init = self.init
        if not isinstance(init, DeepClusterer):
            raise TypeError(f"init must be a fitted SDAEKMeans, IDEC or IDECLK, or None, not {init!r}")
        if self.encoder is not None or self.decoder is not None:
            raise ValueError("init brings its own network, so encoder and decoder must be None; leave out one or other")
        if not init.__sklearn_is_fitted__():
            raise ValueError(f"init is an unfitted {type(init).__name__}; fit it first, or leave init out")
        if init.n_features_in_ != self.n_features_in_:
            raise ValueError(f"init was fitted on {init.n_features_in_} features, but X has {self.n_features_in_}")
        theirs, ours = (getattr(model, "feature_names_in_", None) for model in (init, self))
        if theirs is not None and ours is not None and (theirs != ours).any():
            column = (theirs != ours).argmax()
            raise ValueError(f"column {column} of X is {ours[column]!r}, but init was fitted on {theirs[column]!r}")
        if isinstance(init, IDEC) and len(init.cluster_centers_) != self.n_clusters:
            raise ValueError(
                f"init has {len(init.cluster_centers_)} centres, but n_clusters is {self.n_clusters}; "
                "make them equal, or start from an SDAEKMeans"
            )

    def _inherited(self, model: Model) -> Any:
        return None if self.init is None else [model.state_dict(), self.offset_, self.factor_]

    def _last_phase(self, model: Model, constraints: list[Constraint]) -> Phase:
        return ClusteringPhase(model, self._clustering_settings(len(model.inputs)))

    def _clustering_settings(self, n_rows: int) -> ClusteringSettings:
        batch_size = self._batch_size(n_rows)
        return ClusteringSettings(
            epochs=self._count("max_epochs", sizing.epochs(1000, n_rows, batch_size, fewest=20, most=100)),
            tol=0.0 if self.tol is None else number("tol", self.tol, 0, 1),
            rate=number("learning_rate", self.learning_rate),
            clustering_weight=number("clustering_weight", self.clustering_weight),
            batch_size=batch_size,
            shuffle=self.shuffle,
            n_init=None if isinstance(self.init, IDEC) else whole_number("n_init", self.n_init, 1),
        )

    def _epochs_run(self, progress: Progress) -> int:
        return len(progress.losses[CLUSTERING])

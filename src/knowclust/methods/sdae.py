"""k-means on the codes of a stacked denoising autoencoder."""

from dataclasses import dataclass

from knowclust.arguments import whole_number
from knowclust.constraints import Constraint
from knowclust.methods.deep.clustering import ClusteringPhase, ClusteringSettings
from knowclust.methods.deep.estimator import DeepClusterer
from knowclust.methods.deep.loop import Phase, Progress
from knowclust.methods.deep.model import Model
from knowclust.methods.deep.pretraining import WHOLE
from knowclust.methods.docstrings import inherit_docs


@inherit_docs
@dataclass(eq=False, repr=False)
class SDAEKMeans(DeepClusterer):
    """k-means on the codes of an autoencoder that is trained layer by layer, then whole.

    It takes no constraints. A fitted one is the usual `init` of `IDEC` and `IDECLK`, which then skip pretraining. The
    parameters are those of `DeepClusterer`.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> model = SDAEKMeans(2, code_size=3, pretrain_epochs=5, random_state=0).fit(X)
    >>> model.transform(X).shape, bool(model.labels_[0] == model.labels_[1] != model.labels_[3])
    ((6, 3), True)
    """

    def _last_phase(self, model: Model, constraints: list[Constraint]) -> Phase:
        n_init = whole_number("n_init", self.n_init, 1)
        # IDEC's clustering phase starts with k-means, so with no epochs it is k-means.
        start_only = ClusteringSettings(
            epochs=0, tol=0, rate=0, clustering_weight=0, batch_size=1, shuffle=False, n_init=n_init
        )
        return ClusteringPhase(model, start_only)

    def _epochs_run(self, progress: Progress) -> int:
        return len(progress.losses[WHOLE])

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

    Notes
    -----
    These notes also hold for `IDEC`, `IDECLK` and `DCC`. The defaults are sized to the data; the settings of the thesis
    are in the pipeline's ``config/``. A sparse `X` stays sparse between batches. A loss that turns NaN is a
    FloatingPointError.

    **Scaling.** With "auto", columns share one factor, as pixels and embeddings should, and constant ones are ignored.
    If the widest range is over 10 times the ranges' lower quartile, the units are taken to be mixed, and each column is
    first divided by its range. For any other scaling, put a scaler in a Pipeline and pass "none".

    **Your own encoder** is deep-copied, and ends in ``network_.encoder``. Weights with ``requires_grad=False`` stay as
    they are. The decoder first trains alone for `layer_epochs` (by default a quarter of the automatic
    `pretrain_epochs`), then both do. For an encoder that is trained already, pass ``pretrain_epochs=0``, and
    ``scale="none"`` if it expects `X` as it is. Dropout and batch normalisation are in training mode during pretraining
    only. `code_size`, `weight_range` and `dropout` have no effect, and ``init`` cannot be given. `save` refuses such a
    model, since a module is code; pickle and `checkpoint` work.

    **Skipping zeros.** On a CPU and in float32, a dense network of 500,000 weights or more trains on kernels that leave
    out zero inputs, activations and gradients, so an epoch gets faster as clustering makes the activations sparser. The
    first such fit after installing compiles them, in several seconds. ``scale="auto"`` centres the columns, which fills
    in the zeros of `X`; for text that is scaled already, pass ``scale="none"``. Your own encoder trains on torch.

    **Precision.** bfloat16 covers the network's matrix products in training, the pass for the target included. Weights,
    distances, losses, labels and predictions stay float32. On a CPU with avx512_bf16 it pretrains faster than float32,
    but clusters more slowly. So there "auto" is bfloat16 for a fit that pretrains, and float32 given an ``init``.

    **Threads and devices.** A dense network of under 250,000 weights trains on one thread, since its steps are so short
    that threads mostly wait for each other. A larger one uses ``torch.get_num_threads()``, and the fit leaves that
    setting as it was. Apple's MPS is never used.

    **Resuming.** The checkpoint is written atomically after an epoch. On the same CPU and thread count, a resumed fit
    ends bit for bit as an unbroken one does; the kernels that skip zeros give the same bits on any number of threads. A
    damaged file, or one made with other data, constraints, settings or ``init``, is refused and left as it is.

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

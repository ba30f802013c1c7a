"""Every method that knowclust exports, with settings that fit in a moment."""

import knowclust as kc
from knowclust.methods.names import METHODS

NAMES = sorted(METHODS)
# Each estimator takes those that it has.
QUICK = {
    "n_clusters": 3,
    "random_state": 0,
    "device": "cpu",
    "hidden_layers": [64],
    "code_size": 8,
    "layer_epochs": 0,
    "pretrain_epochs": 1,
    "max_epochs": 3,
    "batch_size": 256,
    "n_init": 2,
    "max_iter": 30,
}


def quick(name, **settings):
    model = getattr(kc, name)()
    return model.set_params(**{key: QUICK[key] for key in QUICK.keys() & model.get_params()} | settings)

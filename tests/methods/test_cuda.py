import numpy as np
import pytest
import torch
from scipy import sparse

import knowclust as kc

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

RULES = [kc.Together([0, 1], [2, 3]).implies(kc.Apart([4, 5], [6, 7])), kc.In([8, 9], clusters=[0, 2])]
COUNTS = [kc.Size(min=18, max=22), kc.Share(np.arange(60) % 2 == 0, min=0.4, max=0.6)]
TRIPLETS = [kc.Triplet([0, 3], [1, 4], [2, 5])]


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("method", "settings", "more"),
    [
        ("SDAEKMeans", {"pretrain_optimizer": "sgd"}, None),
        ("IDEC", {}, None),
        ("DCC", {}, TRIPLETS),
        ("IDECLK", {"schedule": "separate", "formulation": "A", "close_pairs": True}, TRIPLETS),
        ("IDECLK", {"schedule": "joint", "drop_share": 0.1, "epsilon": 0.05}, RULES),
        ("IDECLK", {"max_epochs": 10}, RULES),
        ("IDECLK", {}, COUNTS),
        ("IDECLK", {"enforce": True}, []),
    ],
)
def test_cuda_trains_as_the_cpu_does(tiny, blobs, pairs, stored, method, settings, more):
    # Masks are the only random numbers that each device draws for itself.
    knowledge = None if more is None else [*pairs, *more]
    here, there = (
        tiny(method, device=device, noise=0, dropout=0, **settings).fit(stored(blobs[0]), constraints=knowledge)
        for device in ("cpu", "cuda")
    )
    assert (here.device_, there.device_) == ("cpu", "cuda")
    for phase, curve in here.loss_curves_.items():
        np.testing.assert_allclose(there.loss_curves_[phase], curve, rtol=1e-3)
    np.testing.assert_allclose(there.predict_proba(blobs[0]), here.predict_proba(blobs[0]), atol=1e-3)
    assert np.array_equal(there.labels_, here.labels_)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_model_from_cuda_is_saved_and_goes_on_on_the_cpu(tiny, blobs, tmp_path, precision):
    model = tiny("IDEC", device="cuda", precision=precision).fit(blobs[0])
    kc.save(model, tmp_path / "model")
    unchanged = tiny("IDEC", init=kc.load(tmp_path / "model"), max_epochs=0).fit(blobs[0])
    assert np.array_equal(unchanged.labels_, model.labels_)

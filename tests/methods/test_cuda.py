from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import count

import numpy as np
import pytest
import torch
from scipy import sparse

import knowclust as kc
from knowclust.methods.deep.checkpoint import Checkpoint
from knowclust.methods.deep.cuda.graphs import EpochGraph
from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.network import Autoencoder
from knowclust.methods.deep.optimizers import Adam, MomentumSGD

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


# Few rows in many constraints, so that the order in which their gradients are added would show.
CROWDED = np.random.default_rng(0).permuted(np.tile(np.arange(12), (200, 1)), axis=1).T
PAIRS = [kc.Together(*CROWDED[:2, :30]), kc.Apart(*CROWDED[:2, 30:])]
THESIS = {"schedule": "separate", "shuffle": False}
FITS = [
    ("SDAEKMeans", {"pretrain_optimizer": "sgd", "rate_step": 2, "layer_epochs": 4, "pretrain_epochs": 5}, None),
    ("IDEC", {}, None),
    ("DCC", {"close_pairs": False, "constraint_batch_size": 64}, [*PAIRS, kc.Triplet(*CROWDED[:3])]),
    ("IDECLK", {**THESIS, "formulation": "A"}, [*PAIRS, kc.Triplet(*CROWDED[:3])]),
    ("IDECLK", THESIS, [kc.Together(*CROWDED[:2]).implies(kc.Apart(*CROWDED[2:4])), *RULES]),
    ("IDECLK", {"schedule": "joint", "shuffle": False}, [*PAIRS, *COUNTS]),
    ("IDECLK", {}, [*PAIRS, *RULES]),
]


def fitted(tiny, X, method, settings, knowledge, **more):
    return tiny(method, device="cuda", **settings, **more).fit(X, constraints=knowledge)


def assert_same_fit(one, other):
    assert one.loss_curves_ == other.loss_curves_
    assert all(map(torch.equal, one.network_.parameters(), other.network_.parameters()))
    assert np.array_equal(one.cluster_centers_, other.cluster_centers_)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("fit", FITS)
def test_replayed_epochs_equal_those_that_are_launched_one_by_one(tiny, blobs, monkeypatch, fit, precision):
    replayed = fitted(tiny, blobs[0], *fit, precision=precision)
    begin = EpochGraph.begin
    monkeypatch.setattr(EpochGraph, "begin", lambda _, key, train: begin(EpochGraph(), key, train))
    assert_same_fit(replayed, fitted(tiny, blobs[0], *fit, precision=precision))


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_fits_side_by_side_equal_single_ones(tiny, blobs, precision):
    def run(job):
        return fitted(tiny, blobs[0], *job[0], precision=precision, random_state=job[1])

    jobs = [(fit, seed) for fit in FITS for seed in (0, 1)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = list(pool.map(run, jobs))
    for job, model in zip(jobs, together, strict=True):
        assert_same_fit(model, run(job))
    assert together[0].loss_curves_ != together[1].loss_curves_


@pytest.mark.parametrize("last_write", [2, 6, 9])
def test_a_resumed_fit_equals_an_unbroken_one(tiny, blobs, tmp_path, monkeypatch, last_write):
    settings = dict(precision="bfloat16", checkpoint=tmp_path / "fit", checkpoint_seconds=0)
    write, writes = Checkpoint.write, count(1)

    def write_and_stop(checkpoint, state):
        write(checkpoint, state)
        if next(writes) == last_write:
            raise InterruptedError

    monkeypatch.setattr(Checkpoint, "write", write_and_stop)
    with pytest.raises(InterruptedError):
        fitted(tiny, blobs[0], *FITS[3], **settings)
    assert_same_fit(fitted(tiny, blobs[0], *FITS[3], **settings), fitted(tiny, blobs[0], *FITS[3], **settings))


@pytest.mark.parametrize("optimizer", [Adam, MomentumSGD])
@pytest.mark.parametrize(("widths", "n_rows"), [([784, 500, 2000, 10], 256), ([37, 130, 3], 1), ([5, 16, 66, 7], 77)])
def test_the_kernels_step_as_torch_does(widths, n_rows, optimizer):
    pytest.importorskip("triton")
    from knowclust.methods.deep.cuda.engine import TritonEngine

    torch.manual_seed(0)
    device = torch.device("cuda")
    start, rows = Autoencoder(widths).to(device), torch.rand(n_rows, widths[0], device=device)
    results = []
    for engine in (TritonEngine(device), Engine(device)):
        network = deepcopy(start)
        steps = optimizer(network.parameters(), 1e-4)
        for _ in range(3):
            restored = engine.run(network.decoder, engine.run(network.encoder, rows))
            hidden = engine.run(network.encoder[:2], 1 - rows)  # a second use of a layer, which ends in its ReLU
            ((restored - rows).square().mean() + hidden.mean()).backward()
            engine.step(steps)
        moves = [after - before for after, before in zip(network.parameters(), start.parameters(), strict=True)]
        results.append(([restored, hidden], steps.state[0], moves))
    # Rounding turns a few ReLUs on or off, and Adam makes a full step of a gradient that is only rounding.
    for ours, exact, most in zip(*results, [0.01, 0.1, 0.2], strict=True):
        for tensor, expected in zip(ours, exact, strict=True):
            assert (tensor - expected).norm() <= most * expected.norm()


def test_a_diverging_fit_in_bfloat16_is_an_error(tiny, blobs):
    with pytest.raises(FloatingPointError):
        tiny("SDAEKMeans", device="cuda", precision="bfloat16", pretrain_optimizer="sgd", pretrain_rate=1e6).fit(
            blobs[0]
        )

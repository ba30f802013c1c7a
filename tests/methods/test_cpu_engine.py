import multiprocessing
import os
import subprocess
import sys
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import torch
from interruption import break_fit
from scipy import sparse
from torch import nn

from knowclust.methods.deep import engine_choice
from knowclust.methods.deep.cpu.engine import SparseEngine
from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.hardware import CPU
from knowclust.methods.deep.network import Autoencoder, dense_layers
from knowclust.methods.deep.optimizers import Adam, MomentumSGD
from knowclust.methods.deep.own_network import OwnNetwork
from knowclust.methods.deep.pretraining import Dropout

# One for each way of multiplying, and none at all.
DENSITIES = [0.0, 0.03, 0.4, 1.0]


@pytest.fixture(autouse=True)
def seed():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.fixture
def kernels_for_all(monkeypatch):
    monkeypatch.setattr(engine_choice, "KERNELS_FROM_WEIGHTS", 0)


def random_rows(n_rows, width, density):
    rows = torch.randn(n_rows, width) * (torch.rand(n_rows, width) < density)
    rows[1:2] = 0
    return rows


def assert_close(ours, exact):
    torch.testing.assert_close(ours, exact.float(), rtol=1e-5, atol=2e-5 * exact.abs().max().item())


def assert_same_gradients(layers, rows, output_density=1.0):
    """Against torch in float64. After SGD's first step, the velocity is the gradient."""
    reference, exact_rows = deepcopy(layers).double(), rows.double().requires_grad_()
    engine, rows = SparseEngine(layers), rows.requires_grad_()
    optimizer = MomentumSGD(layers.parameters(), 0.1)
    output, exact = engine.run(layers, rows), reference(exact_rows)
    assert_close(output, exact)
    gradient = random_rows(*output.shape, output_density)
    output.backward(gradient)
    exact.backward(gradient.double())
    engine.step(optimizer)
    assert_close(rows.grad, exact_rows.grad)
    for ours, theirs in zip(layers.parameters(), reference.parameters(), strict=True):
        assert_close(optimizer.state_of(ours)[0], theirs.grad)


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize(
    ("n_rows", "n_in", "n_out"),
    [(1, 1, 1), (1, 70, 33), (2, 15, 16), (7, 64, 128), (50, 129, 17), (257, 531, 145), (600, 10, 1100), (31, 1100, 3)],
)
def test_a_layer_has_torchs_output_and_gradients(n_rows, n_in, n_out, density):
    assert_same_gradients(nn.Linear(n_in, n_out), random_rows(n_rows, n_in, density), density)


@pytest.mark.parametrize("bias", [-0.3, -0.05, 0.0, 0.3])  # from nearly no units active to nearly all
@pytest.mark.parametrize("n_rows", [1, 67, 300])
def test_a_stack_has_torchs_output_and_gradients(n_rows, bias):
    layers = dense_layers([37, 150, 531, 10, 70, 301])
    for linear in layers[::2]:
        nn.init.constant_(linear.bias, bias)
    assert_same_gradients(layers, random_rows(n_rows, 37, 0.3))


def test_a_level_of_pretraining_has_torchs_gradients():
    _, layer, mirror = Autoencoder([45, 131, 4]).level(0)
    assert_same_gradients(nn.Sequential(layer, Dropout(0.0), mirror), random_rows(33, 45, 0.3))


def test_rows_and_gradients_may_have_any_strides():
    layer, rows = nn.Linear(20, 30), torch.randn(20, 18).T[::2].requires_grad_()
    expected = layer(rows)
    output = SparseEngine(layer).run(layer, rows)
    output.sum().backward()
    assert_close(output, expected)
    assert_close(rows.grad, layer.weight.sum(dim=0).expand(9, 20))


def test_an_empty_batch_has_no_gradient():
    layer = nn.Linear(20, 30)
    engine, optimizer = SparseEngine(layer), MomentumSGD(layer.parameters(), 0.1)
    engine.run(layer, torch.ones(5, 20))
    engine.run(layer, torch.ones(0, 20)).sum().backward()
    engine.step(optimizer)
    assert not any(velocity.any() for velocity in optimizer.state[0])


def test_rows_of_the_wrong_width_are_refused():
    layer = nn.Linear(20, 30)
    with pytest.raises(ValueError, match="20 features"):
        SparseEngine(layer).run(layer, torch.ones(4, 19))


@pytest.mark.parametrize(
    ("ours", "torchs", "rate"),
    [(Adam, torch.optim.Adam, 0.003), (MomentumSGD, partial(torch.optim.SGD, momentum=0.9), 0.1)],
)
def test_steps_are_torchs_whether_a_layer_runs_twice_once_or_not_at_all(ours, torchs, rate):
    network = Autoencoder([41, 150, 19, 3])
    reference, start = deepcopy(network).double(), deepcopy(network)
    engine = SparseEngine(network)
    optimizer, theirs = ours(network.parameters(), rate), torchs(reference.parameters(), rate)

    def loss(run, model, rows, step):
        codes = run(model.encoder, rows)
        if step % 3 == 1:
            return codes.square().mean()
        error = (run(model.decoder, codes) - rows).square().mean()
        return error + run(model.encoder, 2 * rows[:9]).square().mean() if step % 3 else error

    for step in range(9):
        rows = random_rows(40, 41, 0.3)
        loss(engine.run, network, rows, step).backward()
        engine.step(optimizer)
        theirs.zero_grad()
        loss(lambda layers, batch: layers(batch), reference, rows.double(), step).backward()
        theirs.step()
    engine.finish()
    for weight, exact, first in zip(network.parameters(), reference.parameters(), start.parameters(), strict=True):
        assert weight.is_contiguous()
        assert (weight - exact).norm() < 1e-3 * (exact - first).norm()


def test_a_rows_output_does_not_depend_on_the_density_of_its_batch():
    layer, row = nn.Linear(700, 150), random_rows(1, 700, 0.5)
    engine = SparseEngine(layer)
    outputs = [engine.run(layer, torch.cat([random_rows(99, 700, density), row]))[-1] for density in DENSITIES]
    assert all(torch.equal(output, outputs[0]) for output in outputs)


@pytest.mark.parametrize("density", DENSITIES)
def test_nan_reaches_the_output_of_its_row_alone(density):
    layers, rows = dense_layers([50, 40, 5]), random_rows(30, 50, density)
    rows[3, 7] = torch.nan
    assert SparseEngine(layers).run(layers, rows).isnan().all(dim=1).nonzero().tolist() == [[3]]


@pytest.mark.parametrize("rate", ["pretrain_rate", "learning_rate"])
def test_divergence_is_an_error(kernels_for_all, tiny, blobs, rate):
    with pytest.raises(FloatingPointError, match=f"lower {rate}"):
        tiny("IDEC", pretrain_optimizer="sgd", **{rate: 1e30}).fit(blobs[0])


@pytest.mark.parametrize(
    ("name", "settings"),
    [("SDAEKMeans", {"pretrain_optimizer": "sgd"}), ("IDEC", {}), ("IDECLK", {}), ("DCC", {})],
)
def test_a_fit_follows_torchs(monkeypatch, tiny, blobs, pairs, name, settings):
    def fit():
        return tiny(name, **settings).fit(blobs[0], constraints=pairs if name in ("IDECLK", "DCC") else None)

    torchs = fit()
    monkeypatch.setattr(engine_choice, "KERNELS_FROM_WEIGHTS", 0)
    ours = fit()
    for phase, losses in torchs.loss_curves_.items():
        assert ours.loss_curves_[phase] == pytest.approx(losses, rel=1e-4)
    assert ours.transform(blobs[0]) == pytest.approx(torchs.transform(blobs[0]), abs=1e-4)
    assert all(weight.is_contiguous() for weight in ours.network_.parameters())


def test_every_phase_trains_and_renews_its_target_on_the_kernels(kernels_for_all, monkeypatch, tiny, blobs, pairs):
    forward, in_training = nn.Linear.forward, []

    def watched(linear, rows):
        in_training.append(torch.is_grad_enabled())
        return forward(linear, rows)

    monkeypatch.setattr(nn.Linear, "forward", watched)
    tiny("IDECLK").fit(blobs[0], constraints=pairs)
    assert not any(in_training)
    in_training.clear()
    tiny("IDEC", max_epochs=1).fit(blobs[0])
    after_one = len(in_training)
    tiny("IDEC", max_epochs=5).fit(blobs[0])
    assert len(in_training) == 2 * after_one


def test_with_native_bfloat16_only_a_fit_that_pretrains_takes_it(monkeypatch, tiny, blobs):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    start = tiny("SDAEKMeans", hidden_layers=[800, 800], layer_epochs=0, pretrain_epochs=1).fit(blobs[0])
    assert start.precision_ == "bfloat16"
    assert tiny("IDEC", init=start, max_epochs=1).fit(blobs[0]).precision_ == "float32"


def test_the_data_trains_alike_in_any_form(kernels_for_all, tiny):
    X = random_rows(100, 300, 0.03).numpy()
    X.setflags(write=False)
    forms = X, X.astype(np.float64), np.asfortranarray(X), sparse.csr_array(X)
    first, *others = (tiny("IDEC", scale="none").fit(data).loss_curves_ for data in forms)
    assert others == [first] * 3


@pytest.mark.parametrize("after_epochs", [1, 4, 6, 8])
@pytest.mark.parametrize("settings", [{}, dict(pretrain_optimizer="sgd", schedule="separate")])
def test_a_resumed_fit_equals_an_unbroken_one(kernels_for_all, tiny, blobs, pairs, tmp_path, after_epochs, settings):
    X, model = blobs[0], tiny("IDECLK", checkpoint=tmp_path / "fit.pt", checkpoint_seconds=0, **settings)
    break_fit(model, X, pairs, after_epochs)
    model.fit(X, constraints=pairs)
    unbroken = tiny("IDECLK", **settings).fit(X, constraints=pairs)
    assert np.array_equal(model.predict_log_proba(X), unbroken.predict_log_proba(X))
    assert model.loss_curves_ == unbroken.loss_curves_


def test_a_checkpoint_of_torchs_engine_resumes(monkeypatch, tiny, blobs, tmp_path):
    unbroken = tiny("IDEC").fit(blobs[0])
    model = tiny("IDEC", checkpoint=tmp_path / "fit.pt", checkpoint_seconds=0)
    break_fit(model, blobs[0], None, 8)
    monkeypatch.setattr(engine_choice, "KERNELS_FROM_WEIGHTS", 0)
    model.fit(blobs[0])
    assert model.loss_curves_["autoencoder"] == unbroken.loss_curves_["autoencoder"]
    assert model.loss_curves_["clustering"] == pytest.approx(unbroken.loss_curves_["clustering"], rel=1e-4)


def trained_weights():
    torch.manual_seed(0)
    network, rows = Autoencoder([200, 300, 150, 10]), random_rows(333, 200, 0.2)
    engine = SparseEngine(network)
    optimizer = Adam(network.parameters(), 0.01)
    for _ in range(4):
        engine.run(network.decoder, engine.run(network.encoder, rows)).backward(rows)
        engine.step(optimizer)
    engine.finish()
    return np.concatenate([weight.detach().numpy().ravel() for weight in network.parameters()])


def test_the_number_of_threads_changes_no_bit(set_threads):
    results = []
    for count in (1, 2, 5):
        set_threads(count)
        results.append(trained_weights())
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_forked_after_training_on_threads_can_train(set_threads):
    set_threads(2)
    ours = trained_weights()
    # torch's own pool does not survive a fork, so the child has one thread, as a DataLoader's worker does.
    with multiprocessing.get_context("fork").Pool(1, torch.set_num_threads, (1,)) as pool:
        assert np.array_equal(pool.apply_async(trained_weights).get(60), ours)


@pytest.mark.slow
@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="needs a CPU that can run all three")
@pytest.mark.parametrize("features", ["+avx,+avx2,+fma,+bmi,+popcnt", "+sse2"])
def test_narrower_registers_give_the_same(features, tmp_path):
    """With four lanes, the kernels take the branches that they take on ARM."""
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-k", "torchs or density or no_bit"]
    result = subprocess.run(command, env=os.environ | target, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_only_a_large_autoencoder_in_float32_gets_the_kernels():
    def engine(network, precision="float32"):
        return type(engine_choice.choose_engine(network, CPU, precision, pretrains=True))

    large, frozen = Autoencoder([784, 500, 500, 10]), Autoencoder([784, 500, 500, 10])
    frozen.encoder[0].requires_grad_(False)
    own = OwnNetwork(large.encoder, None, [500], torch.ones(2, 784))
    assert engine(Autoencoder([64, 256, 256, 10])) is engine(own) is engine(frozen) is Engine
    assert engine(large, "bfloat16") is Engine
    assert engine(large) is SparseEngine

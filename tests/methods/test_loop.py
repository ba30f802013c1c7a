from types import SimpleNamespace

import numpy as np
import pytest
import torch
from interruption import break_fit
from sklearn.exceptions import NotFittedError

from knowclust.methods.deep import checkpoint as checkpoints
from knowclust.methods.deep import loop
from knowclust.methods.deep.checkpoint import Checkpoint
from knowclust.methods.deep.hardware import choose_precision
from knowclust.methods.deep.loop import Trainer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.pt"


@pytest.fixture
def epochs_trained(monkeypatch):
    train, trained = Trainer._train_epoch, []
    monkeypatch.setattr(Trainer, "_train_epoch", lambda *arguments: trained.append(1) or train(*arguments))
    return trained


# Two layers of 2 epochs, 3 on the whole autoencoder and 3 of clustering.
@pytest.mark.parametrize("after_epochs", [1, 2, 3, 5, 7, 8, 10])
@pytest.mark.parametrize(
    "settings", [{}, dict(pretrain_optimizer="sgd", rate_step=1, schedule="separate", precision="bfloat16")]
)
def test_a_resumed_fit_equals_an_unbroken_one(tiny, blobs, pairs, path, epochs_trained, after_epochs, settings):
    X = blobs[0]
    model = tiny("IDECLK", checkpoint=path, checkpoint_seconds=0, constraint_batch_size=7, **settings)
    break_fit(model, X, pairs, after_epochs)
    model.fit(X, constraints=pairs)
    assert len(epochs_trained) == 10
    assert not path.exists()
    unbroken = tiny("IDECLK", constraint_batch_size=7, **settings).fit(X, constraints=pairs)
    assert np.array_equal(model.predict_log_proba(X), unbroken.predict_log_proba(X))
    assert model.loss_curves_ == unbroken.loss_curves_


def test_an_unseeded_fit_resumes_and_seconds_add_up(tiny, blobs, path, epochs_trained):
    model = tiny("IDEC", checkpoint=path, checkpoint_seconds=0, random_state=None)
    break_fit(model, blobs[0], None, 8)
    content = torch.load(path, weights_only=True)
    content["state"]["progress"]["seconds"].update({"clustering": 1000.0, "layer 1": 5000.0})
    torch.save(content, path)
    model.fit(blobs[0])
    assert len(epochs_trained) == 10
    assert 1000 < model.fit_seconds_ < 5000 < model.pretrain_seconds_


@pytest.mark.parametrize(
    "change", ["data", "constraints", "settings", "seed", "init", "cut", "flipped", "version", "notes", "weights"]
)
def test_any_other_file_is_refused_and_untouched(tiny, blobs, pairs, path, monkeypatch, change):
    X = blobs[0]
    model = tiny("IDECLK", checkpoint=path, checkpoint_seconds=0, init=tiny("SDAEKMeans").fit(X))
    break_fit(model, X, pairs, 2)
    content = path.read_bytes()
    match change:
        case "data":
            X = X[::-1]
        case "constraints":
            pairs = pairs[:1]
        case "settings":
            model.set_params(learning_rate=0.01)
        case "seed":
            model.set_params(random_state=1)
        case "init":
            model.set_params(init=tiny("SDAEKMeans", random_state=1).fit(X))
        case "cut":
            path.write_bytes(content[: len(content) // 2])
        case "flipped":
            weights = torch.load(path, weights_only=True)["state"]["weights"]["centres"].numpy().tobytes()
            path.write_bytes(content.replace(weights, weights[::-1]))
        case "version":
            monkeypatch.setattr(checkpoints, "VERSION", 0)
        case "notes":
            path.write_text("my notes")
        case "weights":
            torch.save({"weight": torch.ones(2)}, path)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=r"fit\.pt .* left as it is"):
        model.fit(X, constraints=pairs)
    assert path.read_bytes() == content


def test_a_file_that_appears_during_the_fit_is_neither_replaced_nor_removed(path):
    checkpoint = Checkpoint(path, 0, "this fit")
    checkpoint.write({})
    path.write_text("my notes")
    with pytest.raises(ValueError, match="something else"):
        checkpoint.write({})
    checkpoint.remove()
    assert path.read_text() == "my notes"


def test_no_checkpoint_is_written_before_it_is_due(tiny, blobs, path, monkeypatch):
    written = []
    monkeypatch.setattr(Checkpoint, "write", lambda self, state: written.append(state))
    tiny("IDEC", checkpoint=path, checkpoint_seconds=3600).fit(blobs[0])
    assert not written


@pytest.mark.parametrize("rate", ["pretrain_rate", "learning_rate"])
def test_divergence_is_an_error_and_leaves_no_labels(tiny, blobs, rate):
    model = tiny("IDEC").fit(blobs[0]).set_params(pretrain_optimizer="sgd", **{rate: 1e30})
    with pytest.raises(FloatingPointError, match=f"NaN.*epoch 1 .*lower {rate}"):
        model.fit(blobs[0])
    with pytest.raises(NotFittedError):
        model.predict(blobs[0])


def test_bfloat16_trains_nearly_the_same_and_predicts_in_float32(tiny, blobs):
    exact, quick = (tiny("IDEC", precision=precision).fit(blobs[0]) for precision in ("auto", "bfloat16"))
    assert (exact.precision_, quick.precision_) == ("float32", "bfloat16")
    assert quick.predict_proba(blobs[0]).dtype == np.float32
    assert quick.loss_curves_ != exact.loss_curves_
    assert quick.loss_curves_["clustering"] == pytest.approx(exact.loss_curves_["clustering"], rel=0.02)


@pytest.mark.parametrize(("native", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_automatic_precision_follows_the_cpu(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_precision("auto", torch.device("cpu"), 3_000_000) == expected


def test_the_progress_bar_names_each_phase(tiny, blobs, capsys):
    tiny("IDEC").fit(blobs[0])
    assert not capsys.readouterr().err
    tiny("IDEC", verbose=True).fit(blobs[0])
    shown = capsys.readouterr().err
    assert all(phase in shown for phase in ("layer 1", "layer 2", "autoencoder", "clustering"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_resumes_and_keeps_its_generator(tiny, blobs, pairs, path):
    state = torch.cuda.get_rng_state()
    model = tiny("IDECLK", device="cuda", checkpoint=path, checkpoint_seconds=0)
    break_fit(model, blobs[0], pairs, 8)
    model.fit(blobs[0], constraints=pairs)
    unbroken = tiny("IDECLK", device="cuda").fit(blobs[0], constraints=pairs)
    assert model.predict_proba(blobs[0]) == pytest.approx(unbroken.predict_proba(blobs[0]), abs=1e-4)
    assert torch.equal(torch.cuda.get_rng_state(), state)


@pytest.mark.parametrize("after_epochs", [7, 8, 10])
def test_the_scores_of_each_epoch_survive_a_break_and_change_nothing(tiny, blobs, pairs, path, after_epochs):
    def score(labels):
        checksum = labels @ np.arange(len(labels))
        labels[:] = 0
        return {"checksum": checksum}

    X, model = blobs[0], tiny("IDECLK", checkpoint=path, checkpoint_seconds=0)
    with model.scoring_epochs(score) as scores:
        break_fit(model, X, pairs, after_epochs)
        model.fit(X, constraints=pairs)
    unscored = [tiny("IDECLK", max_epochs=epochs).fit(X, constraints=pairs) for epochs in range(4)]
    assert scores == [{"epoch": each.n_iter_} | score(each.labels_.copy()) for each in unscored]
    assert np.array_equal(model.predict_log_proba(X), unscored[-1].predict_log_proba(X))


def test_scoring_takes_up_a_checkpoint_without_scores_and_adds_no_seconds(tiny, blobs, path, monkeypatch):
    model, clock = tiny("IDEC", checkpoint=path, checkpoint_seconds=0), [0.0]
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=lambda: sum(clock)))
    break_fit(model, blobs[0], None, 8)
    content = torch.load(path, weights_only=True)
    del content["state"]["progress"]["scores"]
    torch.save(content, path)
    with model.scoring_epochs(lambda _: clock.append(100) or {}) as scores:
        model.fit(blobs[0])
    assert (scores, model.fit_seconds_) == ([{"epoch": 2}, {"epoch": 3}], 0)

import pickle
from copy import deepcopy

import numpy as np
import pytest
import torch
from interruption import break_fit
from torch import nn

import knowclust as kc


@pytest.fixture
def encoder():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return nn.Sequential(nn.Linear(5, 12), nn.BatchNorm1d(12), nn.ReLU(), nn.Dropout(0.1), nn.Linear(12, 4))


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


@pytest.mark.parametrize("has_decoder", [False, True])
def test_a_copy_is_trained(tiny, name, blobs, knowledge, encoder, has_decoder):
    X, y = blobs
    given = nn.ModuleList([encoder, nn.Linear(4, 5)])
    before = deepcopy(given)
    model = tiny(name, encoder=encoder, decoder=given[1] if has_decoder else None, batch_size=59, pretrain_epochs=30)
    model.set_params(pretrain_rate=0.01).fit(X, constraints=knowledge)
    assert same_weights(given, before)
    assert encoder.training
    assert not same_weights(model.network_.encoder, encoder)
    assert model.transform(X).shape == (60, 4)
    assert kc.metrics.accuracy(y, model.labels_) > 0.9
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)


def test_without_pretraining_only_the_decoder_learns_first(tiny, blobs, encoder):
    model = tiny("SDAEKMeans", encoder=encoder, pretrain_epochs=0, layer_epochs=None).fit(blobs[0])
    assert same_weights(model.network_.encoder, encoder)
    assert model.loss_curves_["decoder"][-1] < 0.9 * model.loss_curves_["decoder"][0]


def test_frozen_weights_stay(tiny, blobs, pairs, encoder):
    encoder[0].requires_grad_(False)
    model = tiny("IDECLK", encoder=encoder).fit(blobs[0], constraints=pairs)
    assert same_weights(model.network_.encoder[0], encoder[0])


@pytest.mark.parametrize("after_epochs", [1, 3, 6])
def test_resuming(tiny, blobs, pairs, encoder, tmp_path, after_epochs):
    model = tiny("IDECLK", encoder=encoder, checkpoint=tmp_path / "fit.pt", checkpoint_seconds=0)
    break_fit(model, blobs[0], pairs, after_epochs)
    unbroken = tiny("IDECLK", encoder=encoder).fit(blobs[0], constraints=pairs)
    assert model.fit(blobs[0], constraints=pairs).loss_curves_ == unbroken.loss_curves_
    break_fit(model, blobs[0], pairs, after_epochs)
    encoder[0].bias.data += 1
    with pytest.raises(ValueError, match="other data, constraints or settings"):
        model.fit(blobs[0], constraints=pairs)


def test_save_refuses_code(tiny, blobs, encoder, tmp_path):
    own = tiny("IDEC", encoder=encoder).fit(blobs[0])
    for model in (own, tiny("IDEC", init=own).fit(blobs[0])):
        with pytest.raises(TypeError, match=r"your own encoder.*pickle"):
            kc.save(model, tmp_path / "model.zip")
    assert not list(tmp_path.iterdir())


def test_unsuitable_modules_are_refused(tiny, blobs, encoder):
    for settings, words in [
        (dict(encoder=np.tanh), "encoder must be a torch"),
        (dict(encoder=nn.Linear(4, 2)), "encoder must take .* 5 features"),
        (dict(encoder=nn.Unflatten(1, (5, 1))), "Flatten"),
        (dict(encoder=nn.GRU(5, 2)), "one tensor"),
        (dict(encoder=encoder, decoder=nn.Linear(4, 6)), "decoder must restore"),
        (dict(decoder=nn.Linear(3, 5)), "without an encoder"),
        (dict(encoder=encoder, init=tiny("IDEC").fit(blobs[0])), "init brings"),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            tiny("IDEC", **settings).fit(blobs[0])

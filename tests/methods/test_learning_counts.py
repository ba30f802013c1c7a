import numpy as np
import pytest
from interruption import break_fit

import knowclust as kc

X = np.random.default_rng(0).uniform(size=(120, 3))  # no clusters of its own, so any sizes are within reach
SIZES = [15, 35, 70]


@pytest.fixture(scope="module")
def idec(tiny):
    return tiny("IDEC", pretrain_epochs=30, pretrain_rate=0.01, max_epochs=5).fit(X)


def off(model):
    return np.abs(np.bincount(model.labels_, minlength=3) - SIZES).sum() / 2


@pytest.mark.parametrize("formulas", [[], [kc.Apart(0, 1)]])
def test_sizes_move_at_the_default_weight_and_are_never_dropped(tiny, idec, formulas):
    model = tiny("IDECLK", init=idec, max_epochs=40, learning_rate=0.005, drop_share=0.9, epsilon=0.5)
    model.fit(X, constraints=[kc.Size(exact=SIZES), *formulas])
    assert off(idec) > 20 and off(model) <= 5
    assert model.dropped_ == []


def test_a_share_is_learned(tiny, idec):
    mask = X[:, np.abs(np.corrcoef(X.T, idec.labels_ == 0)[-1, :-1]).argmax()] > 0.5
    model = tiny("IDECLK", init=idec, max_epochs=40, learning_rate=0.005).fit(X, constraints=kc.Share(mask, 0.4, 0.6))
    before, after = (max(abs(mask[m.labels_ == c].mean() - 0.5) for c in range(3)) for m in (idec, model))
    assert before > 0.3 and after < 0.15


def test_counts_that_are_safely_met_change_nothing(tiny, idec):
    met, plain = (tiny("IDECLK", init=idec).fit(X, constraints=given) for given in (kc.Size(min=2), None))
    assert met.cluster_centers_ == pytest.approx(plain.cluster_centers_, abs=1e-5)


@pytest.mark.parametrize("sizes", [[20, 40, 60], [60, 20, 40], [40, 60, 20]])
def test_new_centres_are_numbered_to_suit_the_sizes(tiny, sizes):
    y = np.repeat([0, 1, 2], [20, 40, 60])
    model = tiny("IDECLK", max_epochs=0).fit(X + 50 * np.eye(3)[y], constraints=kc.Size(exact=sizes))
    assert np.bincount(model.labels_).tolist() == sizes


def test_enforce_ends_exactly_and_a_resumed_fit_is_the_same(tiny, idec, tmp_path):
    size, settings = kc.Size(exact=SIZES), dict(init=idec, enforce=True)
    model = tiny("IDECLK", checkpoint=tmp_path / "fit.pt", checkpoint_seconds=0, **settings)
    break_fit(model, X, size, 2)
    assert off(model.fit(X, constraints=size)) == 0
    assert model.loss_curves_ == tiny("IDECLK", **settings).fit(X, constraints=size).loss_curves_


def test_impossible_sizes_are_refused_unless_clusters_overlap(tiny, idec):
    with pytest.raises(kc.InfeasibleError, match="120 points cannot cover 3 clusters with at least 45"):
        tiny("IDECLK").fit(X, constraints=kc.Size(min=45))
    model = tiny("IDECLK", init=idec, enforce=True).fit(X, constraints=[kc.Size(min=45), kc.Overlap(1, 2)])
    assert model.memberships_.sum(axis=0).min() >= 45
    assert set(model.memberships_.sum(axis=1)) == {1, 2}

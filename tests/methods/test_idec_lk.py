import numpy as np
import pytest
import torch
from interruption import break_fit
from sklearn.datasets import make_blobs

import knowclust as kc
from knowclust.methods.deep.knowledge import ConstraintSelector, RuleConclusions, reseeded

schedules = pytest.mark.parametrize("schedule", ["guided", "joint", "separate"])


def true_pairs(y, count):
    rng = np.random.default_rng(0)
    a, b = np.array([rng.choice(len(y), 2, replace=False) for _ in range(count)]).T
    same = y[a] == y[b]
    return [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])]


@pytest.fixture(scope="module")
def idec(tiny, blobs):
    model = tiny("IDEC", pretrain_epochs=40, pretrain_rate=0.01, learning_rate=0.01, max_epochs=10).fit(blobs[0])
    assert kc.metrics.accuracy(blobs[1], model.labels_) == 1
    return model


@pytest.fixture(scope="module")
def planted(blobs):
    """Wrong constraints, and the knowledge in which they hide."""
    (a, b, c, d), (e, f, *_) = (np.flatnonzero(blobs[1] == label)[:4] for label in (0, 1))
    wrong = [
        kc.Together(a, e),
        kc.Apart(b, c),
        kc.Soft(kc.Together(d, f), 2),
        kc.Together(a, b).implies(kc.Apart(e, f)),
    ]
    together, apart = true_pairs(blobs[1], 96)
    return wrong, [kc.Together(*np.vstack([together.points, [a, e]]).T), apart, *wrong[1:]]


@schedules
@pytest.mark.filterwarnings("ignore:.*clusters empty")  # this knowledge joins two blobs
def test_a_mix_of_formulas_is_learned(tiny, blobs, idec, schedule):
    (a, b, c, d), (e, f, g, h) = (np.flatnonzero(blobs[1] == label)[:4] for label in (0, 1))
    mix = [
        kc.Together(a, b).implies(kc.Together(a, e)),
        kc.Triplet(f, c, g),
        kc.Soft(kc.In(d, idec.labels_[h]), 2),
        ~kc.Apart(h, d) | kc.Apart(h, g),
    ]
    model = tiny("IDECLK", init=idec, schedule=schedule, max_epochs=60, learning_rate=0.01)
    assert kc.check(mix, idec.labels_).n_violated == 4
    assert kc.check(mix, model.fit_predict(blobs[0], constraints=mix)).n_violated == 0
    assert model.dropped_ == []


@pytest.mark.filterwarnings("ignore:.*clusters empty")
@pytest.mark.parametrize(("weight", "expected"), [(1, 0.5), (3, 0.75)])
def test_contradictory_constraints_share_the_score_by_weight(tiny, blobs, idec, weight, expected):
    X, y = blobs
    a, b = y.argmin(), y.argmax()
    model = tiny("IDECLK", init=idec, schedule="joint", constraint_weight=1, max_epochs=60, learning_rate=0.01)
    S = model.fit(X, constraints=[kc.Soft(kc.Together(a, b), weight), kc.Apart(a, b)]).predict_proba(X)
    assert S[a] @ S[b] == pytest.approx(expected, abs=0.07)


@schedules
def test_contradictions_leave_the_rest_alone(tiny, blobs, idec, schedule):
    clash = [
        kc.Together([0, 1], [1, 2]),
        kc.Apart([0, 0], [1, 2]),
        kc.Together(3, 4).implies(kc.In(5, 0) & kc.In(5, 1)),
    ]
    model = tiny("IDECLK", init=idec, schedule=schedule, max_epochs=20).fit(blobs[0], constraints=clash)
    assert np.isfinite(model.loss_curves_["clustering"]).all()
    assert kc.metrics.accuracy(blobs[1][6:], model.labels_[6:]) > 0.95


@schedules
@pytest.mark.parametrize("close_pairs", [False, True])
def test_planted_noise_is_dropped_and_not_enforced(tiny, blobs, idec, planted, schedule, close_pairs):
    wrong, knowledge = planted
    model = tiny("IDECLK", init=idec, schedule=schedule, close_pairs=close_pairs, drop_share=0.04, enforce=True)
    model.set_params(max_epochs=10).fit(blobs[0], constraints=[*knowledge, kc.Size(min=1)])
    assert model.dropped_ == wrong
    assert kc.check(knowledge, model.labels_).violated == wrong


def test_dropped_constraints_are_not_learned(tiny, blobs, idec, planted):
    wrong, knowledge = planted
    clean = [single for constraint in knowledge for single in constraint if single not in wrong]
    models = [
        tiny("IDECLK", init=idec, drop_share=share).fit(blobs[0], constraints=given)
        for share, given in [(0.04, knowledge), (0, clean)]
    ]
    assert models[0].cluster_centers_ == pytest.approx(models[1].cluster_centers_, abs=1e-6)


@pytest.mark.parametrize("after_epochs", [2, 9, 10])
def test_dropping_survives_resuming_and_saving(tiny, blobs, idec, planted, tmp_path, after_epochs):
    wrong, knowledge = planted
    settings = dict(init=idec, drop_share=0.04, epsilon=0.01, max_epochs=10)
    model = tiny("IDECLK", checkpoint=tmp_path / "fit.pt", checkpoint_seconds=0, **settings)
    break_fit(model, blobs[0], knowledge, after_epochs)
    kc.save(model.fit(blobs[0], constraints=knowledge), tmp_path / "model.zip")
    assert kc.load(tmp_path / "model.zip").dropped_ == wrong
    assert model.loss_curves_ == tiny("IDECLK", **settings).fit(blobs[0], constraints=knowledge).loss_curves_


def test_every_form_of_formula_can_be_saved(tiny, blobs, tmp_path):
    model = tiny("IDECLK").fit(blobs[0])
    model.dropped_ = [(~kc.In(1, [0, 2]) | kc.Triplet(1, 2, 3) | (kc.Apart(4, 5) & kc.Together(1, 5))), kc.In(3, 1)]
    kc.save(model, tmp_path / "model.zip")
    assert kc.load(tmp_path / "model.zip").dropped_ == model.dropped_


def test_epsilon_restricts_the_count_unless_nothing_would_be_left(tiny, blobs, idec):
    X, y = blobs
    (a, b), c, d = np.flatnonzero(y == 0)[:2], np.flatnonzero(y == 1)[0], np.flatnonzero(y == 2)[0]
    frozen = dict(init=idec, schedule="joint", learning_rate=0, max_epochs=1, batch_size=60, constraint_weight=1)
    knowledge = [kc.Together(a, b), kc.Together(c, d)]
    restricted, unconstrained = (
        tiny("IDECLK", epsilon=0.5, **frozen).fit(X, constraints=given).loss_curves_["clustering"][0]
        for given in (knowledge, None)
    )
    S = idec.predict_proba(X)
    assert restricted - unconstrained == pytest.approx(-np.log(S[a].max() * S[b].max() * (S[c] @ S[d])), rel=1e-5)


def test_a_point_always_keeps_its_likeliest_cluster():
    log_S = torch.tensor([[0.5, 0.3, 0.2], [0.4, 0.3, 0.3]]).log()
    selector = ConstraintSelector([kc.Together(0, 1)], 2, 3, "B", close=False, drop_share=0, epsilon=0.9)
    assert selector.allowed(log_S, selector.loss(log_S)).tolist() == [[True, False, False]] * 2


def test_a_rule_demands_its_conclusion_only_where_its_premise_holds():
    knowledge = [kc.Soft(kc.Together(0, [1, 2]).implies(kc.Apart([2, 1], 3)), [2, 5]), kc.In(0, 1)]
    loss, weights = RuleConclusions(knowledge, kc.SemanticLoss(knowledge, 2)).under(np.array([0, 0, 1, 1]))
    S = np.random.default_rng(0).dirichlet([1, 1], 4)
    assert weights.tolist() == [2, 1]
    assert loss(S).item() == pytest.approx(-2 * np.log(1 - S[2] @ S[3]) - np.log(S[0, 1]))


@pytest.mark.parametrize("weight", [1, 30])
def test_the_last_epochs_settle_rules_without_dragging_other_rows_along(tiny, weight):
    X, y = make_blobs(600, 30, centers=3, cluster_std=4, random_state=0)
    start = tiny("IDEC", hidden_layers=[64], pretrain_epochs=10, pretrain_rate=0.01, batch_size=100, learning_rate=3e-3)
    start.fit(X)
    (a, b), c = np.flatnonzero(y == 0)[:6].reshape(2, 3), np.flatnonzero(y == 1)[:3]
    rules = kc.Soft(kc.Together(a, b).implies(kc.Together(a, c)), weight)
    model = tiny("IDECLK", init=start, max_epochs=1, batch_size=10, learning_rate=0.01)  # too short for any spreading
    labels = model.fit_predict(X, constraints=rules)
    assert kc.check(rules, start.labels_).n_violated == 3
    assert kc.check(rules, labels).n_violated == 0
    assert set(np.flatnonzero(labels != start.labels_)) <= {*a, *b, *c}


def test_reseeding_undoes_a_merger_and_leaves_good_centres():
    means = np.array([[0, 0], [10, 0], [10, 5.0]])
    X, y = make_blobs(90, centers=means, cluster_std=0.5, random_state=0)
    knowledge = true_pairs(y, 100)

    def costs(labels):
        return torch.tensor(~kc.check(knowledge, labels.numpy(), 3).satisfied).float()

    codes = torch.tensor(X)
    moved = reseeded(codes, torch.tensor([[-0.4, 0], [0.4, 0], [10, 2.5]]).double(), costs, 0)
    assert kc.metrics.accuracy(y, torch.cdist(codes, moved).argmin(dim=1).numpy()) == 1
    assert reseeded(codes, torch.tensor(means), costs, 0) is None


def test_unshuffled_batches_mix_the_kinds_of_pair(tiny, blobs, idec, monkeypatch):
    together, apart = true_pairs(blobs[1], 200)
    truth, shares, forward = torch.eye(3)[blobs[1]], [], kc.SemanticLoss.batches

    def spied(*arguments, **options):
        batches = list(forward(*arguments, **options))
        # With every point in one cluster, the must-links alone hold.
        shares.extend(part.log_scores(truth[[0] * len(rows)]).exp().mean().item() for rows, part in batches)
        return batches

    monkeypatch.setattr(kc.SemanticLoss, "batches", spied)
    model = tiny("IDECLK", init=idec, schedule="separate", shuffle=False, constraint_batch_size=50, max_epochs=2)
    model.fit(blobs[0], constraints=[together, apart])
    assert shares[:4] == shares[4:]
    assert all(0.1 < share < 0.6 for share in shares)

"""Inputs on which other clustering tools, solvers and circuit libraries fail.

Those that concern one part are tested beside it:

- a greedy dead end, clashing pairs: postprocess/test_refine.py, methods/test_constrained_kmeans.py, test_cop_kmeans.py
- sizes among coincident points, maxima that just fit, a bound that cannot bind, too few members, a NaN cost,
  a tiny time limit: postprocess/test_pitfalls.py, methods/test_constrained_kmeans.py
- training bounds and new rows: methods/test_constrained_kmeans.py
- seeds and global generators: methods/test_common.py
- the accuracy after pretraining: pipeline/test_demo.py
- a loss that turns NaN: methods/test_loop.py
- probabilities of exactly 0 and 1, tautologies, contradictions: logic/test_scores.py, logic/test_loss.py
"""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from estimators import NAMES, quick
from sklearn.datasets import make_blobs

import knowclust as kc
from knowclust.postprocess.deadline import Deadline

ROOT = Path(__file__).parents[1]


def test_sizes_on_23000_rows_show_progress_and_survive_a_time_limit(capsys, monkeypatch):
    X, _ = make_blobs([9000, 500, *[1687, 1688] * 4], 50, random_state=0)
    sizes = kc.Size(min=1150, max=4600)
    whole = kc.ConstrainedKMeans(10, n_init=1, random_state=0, verbose=True).fit(X, constraints=sizes)
    assert "start 1 of 1" in capsys.readouterr().err

    # Time runs out after a number of looks at the clock, so that the test does not depend on the machine.
    cut_short = []
    for allowed in (2, 4, 8, 16):
        looks = iter(range(allowed))
        monkeypatch.setattr(Deadline, "expired", property(lambda _, looks=looks: next(looks, None) is None))
        try:
            cut_short.append(kc.ConstrainedKMeans(10, init=X[:10], time_limit=60).fit(X, constraints=sizes))
        except TimeoutError:
            assert not cut_short
    monkeypatch.undo()
    assert cut_short[0].n_iter_ < kc.ConstrainedKMeans(10, init=X[:10]).fit(X, constraints=sizes).n_iter_
    for model in (whole, *cut_short):
        counts = np.bincount(model.labels_, minlength=10)
        assert counts.min() >= 1150 and counts.max() <= 4600


@pytest.mark.parametrize("method", ["ConstrainedKMeans", "COPKMeans", "PCKMeans", "MPCKMeans"])
def test_seeding_when_every_draw_hits_the_top_of_its_range(method, monkeypatch):
    X, drawn = make_blobs(50, random_state=0)[0], []

    def top(_, size=None):
        drawn.append(size)
        return np.full(() if size is None else size, np.nextafter(1, 0))

    Top = type("Top", (np.random.Generator,), {"random": top})
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: Top(np.random.PCG64(seed)))
    monkeypatch.setattr(np.random, "RandomState", type("TopState", (np.random.RandomState,), {"uniform": top}))
    model = quick(method).fit(X)
    assert any(drawn) and set(model.labels_) == {0, 1, 2}
    assert ((X.min(axis=0) <= model.cluster_centers_) & (model.cluster_centers_ <= X.max(axis=0))).all()


@pytest.mark.parametrize("method", NAMES)
def test_coincident_points_give_labels(method, recwarn):
    labels = quick(method).fit_predict(np.ones((20, 4)))
    assert len(labels) == 20 and set(labels) <= {0, 1, 2}
    assert any("clusters empty" in str(warning.message) for warning in recwarn) == (len(set(labels)) < 3)
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


def test_a_deep_method_that_loses_a_small_blob_warns_and_the_advice_works():
    X, _ = make_blobs([900, 80, 20], 5, random_state=0)
    start = quick("IDEC").fit(X)
    start.cluster_centers_[2] = 1e3  # as when training has pushed a centre away from every point
    with pytest.warns(UserWarning, match=r"1 of 3 clusters empty \(2\).*Size\(min=1\)"):
        model = quick("IDEC", init=start).fit(X)
    assert set(kc.refine(kc.Size(min=1), proba=model.predict_proba(X)).labels) == {0, 1, 2}


@pytest.mark.parametrize("method", NAMES)
def test_a_zero_column_and_one_near_a_million(method):
    X, truth = make_blobs(200, centers=8 * np.eye(4), random_state=0)
    X = np.column_stack([X[:, :3], np.zeros(200), X[:, 3] + 1e6])
    model = quick(method, n_clusters=4)
    if "pretrain_epochs" in model.get_params():
        model.set_params(pretrain_epochs=30)
    elif "max_epochs" in model.get_params():
        model.set_params(max_epochs=None)  # with no pretraining, the quick schedule is three steps
    assert kc.metrics.accuracy(truth, model.fit_predict(X)) > 0.95


@pytest.mark.parametrize("formulation", ["A", "B"])
def test_a_batch_of_one_constraint_or_one_row(formulation):
    P = torch.tensor([[0.7, 0.3], [0.4, 0.6], [0.1, 0.9]], dtype=torch.float64)
    loss = kc.SemanticLoss([kc.In(2, [1]), kc.Together(0, 1), kc.Apart(1, 2)], 2, formulation)
    alone = {len(rows): part(P[rows]).item() for rows, part in list(loss.batches(1))[:1]}
    assert alone == {1: pytest.approx(-np.log(0.9 if formulation == "B" else 0.9 * 0.9))}
    assert sum(part(P[rows]).item() for rows, part in loss.batches(1)) == pytest.approx(loss(P).item())


@pytest.mark.parametrize("method", NAMES)
def test_no_constraints_in_any_form_give_the_unconstrained_labels_and_one_new_row_gets_its_own(method):
    X, _ = make_blobs(60, 5, random_state=0)
    plain = quick(method).fit(X)
    for nothing in ([], [[]], kc.Together([], [])):
        assert np.array_equal(quick(method).fit_predict(X, constraints=nothing), plain.labels_)
    assert plain.predict(X[7:8]).tolist() == [plain.predict(X)[7]]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: kc.Together(0, 6), "row 6"),
        (lambda: kc.Together(0, -1), "-1"),
        (lambda: kc.Together(0, 1.5), r"1\.5"),
        (lambda: kc.Apart(0, 1).implies(kc.In(2, [3])), "cluster 3"),
        (lambda: kc.In(0, [-1]), "-1"),
        (lambda: kc.In(0, [0.5]), r"0\.5"),
        (lambda: kc.Apart(3, 3), "apart from itself"),
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        lambda knowledge: kc.check(knowledge, [0, 1, 2] * 2, n_clusters=3),
        lambda knowledge: kc.refine(knowledge, cost=np.zeros((6, 3))),
        lambda knowledge: kc.refine(knowledge, cost=np.zeros((6, 3)), solver="pulp"),
        lambda knowledge: kc.SemanticLoss(knowledge, 3, fast_paths=False)(torch.full((6, 3), 1 / 3)),
        lambda knowledge: quick("IDECLK").fit(np.eye(6), constraints=knowledge),
        lambda knowledge: quick("ConstrainedKMeans").fit(np.eye(6), constraints=knowledge),
    ],
    ids=["check", "refine", "pulp", "SemanticLoss", "IDECLK", "ConstrainedKMeans"],
)
def test_a_bad_row_or_cluster_number_is_an_ordinary_error(use, make, words):
    with pytest.raises(ValueError, match=words):
        use(make())


def test_or_tools_never_shares_a_process_with_highspy():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = " ".join(map(" ".join, [project["dependencies"], *project["optional-dependencies"].values()]))
    assert "highspy" in required and not re.search("ortools|k.means.constrained", required)

    def importing(names):
        files = [path for top in ("src", "workflow_scripts", "benchmarks") for path in (ROOT / top).rglob("*.py")]
        return {path for path in files if re.search(rf"(?m)^\s*(from|import) ({names})\b", path.read_text("utf-8"))}

    peers = importing("ortools|k_means_constrained")
    assert {path.parent for path in peers} == {ROOT / "benchmarks" / "peers"}
    assert not peers & importing("knowclust|highspy|pulp")

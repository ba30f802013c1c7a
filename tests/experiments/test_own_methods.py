"""Other people's estimators: how they are planned, called and checked."""

import csv
import sys
from dataclasses import replace

import numpy as np
import pytest
from paper.made_up import PUBLISHED, SCRIPTS
from tiny import write_table
from workflow import REPOSITORY

from knowclust.experiments.archive import add_records, read_experiment
from knowclust.experiments.configuration import load_config, load_protocol, merged
from knowclust.experiments.datasets import locate, prepare
from knowclust.experiments.origin import Origin
from knowclust.experiments.paper.item import Item, draw_item
from knowclust.experiments.paper.validation import check_references, try_changes
from knowclust.experiments.plan import Plan, comparison_items
from knowclust.experiments.recording import finished, keep
from knowclust.experiments.records import Record, write_records
from knowclust.experiments.running import planned_fields, run_all
from knowclust.experiments.sampling import draw_all, load_drawn
from knowclust.experiments.steps import Baseline, Layout
from knowclust.experiments.tasks import State
from knowclust.metrics import accuracy

MODULE = """
import numpy as np

SEEN = []

class Plain:
    def __init__(self, n_clusters, shrink=0):
        self.n_clusters = n_clusters

    def fit(self, X, constraints=None):
        SEEN.append((X.shape, constraints))
        X[:] = 0
        self.labels_ = np.random.randint(self.n_clusters, size=len(X))

class Pairs:
    def fit(self, X, y=None, ml=(), cl=()):
        SEEN.append((ml, cl))
        self.labels_ = ["ab"[row % 2] for row in range(len(X))]

class Short:
    def fit(self, X):
        self.labels_ = [0]

class NeedsY:
    def fit(self, X, y):
        pass

def pipeline():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from knowclust import ConstrainedKMeans
    return make_pipeline(StandardScaler(), ConstrainedKMeans())

class NoFit:
    pass

class Torch:
    def __init__(self):
        import torch
        self.shift = int(torch.randint(1000, ()))

    def fit(self, X):
        import torch
        SEEN.append((self.shift, torch.rand(()).item()))
        self.labels_ = np.arange(len(X)) % 3

def chain(X, y, count, random_state, step=3):
    import knowclust as kc
    X[:] = 0
    return (kc.Together(row, row + step) for row in range(random_state, random_state + count))

def sizes(X, y, labels, constraints):
    largest = np.bincount(labels).max()
    labels[:] = 0
    return {"largest & co": largest, "given": len(constraints), "spread": X.std()}

def nothing(X, y, count, random_state): pass
def tuples(X, y, count, random_state): return [(0, 1)]
def beyond(X, y, count, random_state): return chain(X, y, 1, len(X))
def number(X, y, labels, constraints): return 1
def taken(X, y, labels, constraints): return {"acc": 1}
def words(X, y, labels, constraints): return {"a": "1"}
def undefined(X, y, labels, constraints): return {"a": np.nan}
def typo(X, y, labels, constraints): return lables
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_module.py").write_text(MODULE)
    (tmp_path / "broken.py").write_text("import not_installed")
    write_table(tmp_path / "mine.csv")
    yield
    sys.modules.pop("my_module", None)


def planned(mine, **changes):
    overrides = {
        "datasets": {"mine": {"loader": "table", "title": "Mine", "path": "mine.csv"}},
        "methods": {"mine": mine},
        "experiments": {"own": {"datasets": ["mine"], "methods": ["mine"], "knowledge": {"pairs": [20]}, "sets": 2}},
        "only": ["own"],
    }
    config, protocol = (
        load_config(REPOSITORY / "config", merged(overrides, changes)),
        load_protocol(REPOSITORY / "config"),
    )
    plan = Plan(config, protocol, beyond=True)
    config["paper"] = comparison_items(plan, config, protocol) | config["paper"]
    return config, plan


def executed(tmp_path, mine, **changes):
    config, plan = planned(mine, **changes)
    layout = Layout(tmp_path / "results")
    prepare(config["datasets"]["mine"], {"mine.csv": "mine.csv"}).save(layout.data("mine"))
    for name in plan.steps:  # each comes after those that it starts from
        step = plan.alone(name)
        draw_all([step], layout) if step.stage == "constraints" else run_all([step], layout, "cpu")
    return finished(plan.experiments, layout)["own"], plan, layout


def test_a_sweep_gives_each_combination_a_name_a_label_and_one_job():
    _, plan = planned(
        {"estimator": "a.B", "sweep": {"w": [-0.5, 2], "kind": ["x", [1, 2]]}, "settings_for": {"mine": {"w": 9}}}
    )
    runs = [run for run in plan.experiments["own"] if run.draw.constraint_set == 0]
    assert [run.label for run in runs] == [f"B (w={w}, kind={kind})" for w in (-0.5, 2) for kind in ("x", "1-2")]
    assert [run.settings["w"] for run in runs] == [-0.5, -0.5, 2, 2]
    assert runs[0].name == "mine.mine-kind-x-w-m0p5.pairs.20.set0.seed0"
    assert {run.job for run in runs} == {"mine"}


def test_a_longer_sweep_leaves_the_other_runs_as_they_were():
    short, long = (planned({"estimator": "a.B", "sweep": {"w": values}})[1] for values in ([2], [1, 2]))
    assert {run.fingerprint for run in short.experiments["own"]} < {run.fingerprint for run in long.experiments["own"]}


def test_methods_that_inherit_one_label_are_told_apart():
    methods = {"more": {"extends": "mine", "settings": {"w": 2}}, "same": {"extends": "more"}}
    experiments = {"own": {"methods": ["mine", "more", "same"], "sets": 1}}
    _, plan = planned({"estimator": "a.B", "settings": {"w": 1, "v": 0}}, methods=methods, experiments=experiments)
    assert [run.label for run in plan.experiments["own"]] == ["B (w=1)", "B (w=2) (more)", "B (w=2) (same)"]


def test_a_method_that_no_experiment_names_is_compared_on_the_users_data():
    config, plan = planned({"estimator": "a.B"}, experiments={"own": {"methods": []}}, only=["comparison"])
    assert {(run.view.dataset, run.label) for run in plan.experiments["comparison"]} == {
        ("mine", "B"),
        ("mine", "K-means"),
    }
    assert config["paper"]["table_comparison"]["options"] == {"baseline_method": "plain_kmeans"}


def test_a_baseline_that_takes_no_knowledge_is_added_and_runs_once_for_each_seed():
    _, plan = planned({"estimator": "a.B"}, experiments={"own": {"baseline": "idec"}})
    assert plan.baselines["own"] == Baseline("own", "idec")
    assert [run.name for run in plan.experiments["own"] if run.label == "IDEC"] == [
        "mine.idec.seed0",
        "mine.idec.seed1",
    ]
    assert plan.baselines["pairs"] == Baseline("idec")


def test_an_estimator_gets_the_constraints_its_own_rows_and_a_seed(tmp_path):
    records, plan, layout = executed(
        tmp_path, {"estimator": "my_module.Plain"}, experiments={"own": {"methods": ["mine", "plain_kmeans"]}}
    )
    shape, constraints = sys.modules["my_module"].SEEN[0]
    assert (shape, constraints) == ((90, 6), load_drawn(plan.alone("mine.pairs.20.set0"), layout).constraints)
    first, kmeans, second, _ = records
    assert first.metrics["acc"] < 0.5 < kmeans.metrics["acc"]
    assert (first.seed, second.seed) == (0, 1)
    assert first.metrics["acc"] == accuracy(np.arange(90) % 3, np.random.RandomState(0).randint(3, size=90))
    assert (first.saw_knowledge, kmeans.saw_knowledge) == (True, False)


def test_an_estimator_may_take_lists_of_pairs(tmp_path):
    records, *_ = executed(tmp_path, {"estimator": "my_module.Pairs"})
    must, cannot = sys.modules["my_module"].SEEN[0]
    assert {a % 3 == b % 3 for a, b in must} == {True} and {a % 3 == b % 3 for a, b in cannot} == {False}
    broken = sum(a % 2 != b % 2 for a, b in must) + sum(a % 2 == b % 2 for a, b in cannot)
    assert (len(must) + len(cannot), records[0].metrics["unsatisfied"]) == (20, broken)


@pytest.mark.parametrize(
    "estimator", ["cluster.AgglomerativeClustering", "cluster.SpectralClustering", "mixture.GaussianMixture"]
)
def test_scikit_learns_clusterers_get_the_number_of_classes(tmp_path, estimator):
    _, plan, layout = executed(tmp_path, {"estimator": f"sklearn.{estimator}", "keep": True})
    with np.load(layout.state(plan.alone(plan.experiments["own"][0].name)) / "arrays.npz") as arrays:
        assert set(arrays["labels"]) == {0, 1, 2}


def test_the_last_step_of_a_pipeline_gets_the_number_of_classes_and_the_constraints(tmp_path):
    _, plan, layout = executed(tmp_path, {"estimator": "my_module.pipeline", "keep": True})
    state = State(layout.state(plan.alone(plan.experiments["own"][0].name)))
    assert (set(state.array("labels")), state.record.metrics["unsatisfied"]) == ({0, 1, 2}, 0)


def test_a_method_can_join_the_papers_baseline_experiment():
    validated(
        PLAIN,
        only=["idec", "pairs"],
        experiments={"idec": {"methods": ["idec", "mine"]}, "pairs": {"methods": ["pck_means"]}},
    )


def test_noise_counts_as_a_cluster_and_the_record_says_so(tmp_path):
    records, *_ = executed(
        tmp_path,
        {
            "estimator": "sklearn.cluster.DBSCAN",
            "settings": {"eps": 0.9, "metric": "minkowski", "metric_params": {"p": float("inf")}},
        },
    )
    assert records[0].notes == ["the rows that DBSCAN calls noise count as one cluster"]


def test_an_estimator_with_a_start_gets_its_codes_and_can_be_post_processed(tmp_path):
    methods = {
        "sdae": {"settings": {"hidden_layers": [4], "code_size": 2, "pretrain_epochs": 1, "layer_epochs": 0}},
        "fixed": {"extends": "post", "label": "Fixed", "start": "mine"},
    }
    mine = {"estimator": "sklearn.mixture.GaussianMixture", "start": "sdae", "keep": True}
    records, *_ = executed(tmp_path, mine, methods=methods, experiments={"own": {"methods": ["fixed"]}})
    assert [start.method for start in records[0].starts] == ["GaussianMixture", "SDAE+Kmeans"]
    assert records[0].metrics["unsatisfied"] == 0


def test_labels_of_the_wrong_length_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"Short gave labels of shape \(1,\)"):
        executed(tmp_path, {"estimator": "my_module.Short"})


def test_recording_keeps_a_run_from_another_start_and_drops_an_older_revision(tmp_path, monkeypatch):
    monkeypatch.setattr("knowclust.experiments.running.own_origin", Origin)  # this checkout may be edited
    records, plan, layout = executed(tmp_path, {"estimator": "my_module.Pairs", "keep": True})
    path = tmp_path / "recorded/own/mine.jsonl"
    elsewhere, older = replace(records[0], model_hash="other"), replace(records[1], run="set9", revision=[0])
    write_records(path, [elsewhere, older, replace(records[1], seconds=99, date="")])
    keep(plan.experiments, layout, tmp_path / "recorded")
    assert read_experiment(path.parent) == [elsewhere, *records]


def validated(mine, **changes):
    config, plan = planned(mine, **changes)
    check_references(config, plan, REPOSITORY)
    try_changes(config, plan, REPOSITORY, lambda source: locate(config["datasets"][source], None, "downloads"))


def item(**changes):
    return {
        "paper": {
            "table_new": {"script": "method_table", "title": "New", "reads": ["own"], "datasets": ["mine"]} | changes
        }
    }


def generated(function, **keys):
    return {
        "knowledge": {"near": {"generator": f"my_module.{function}", **keys}},
        "experiments": {"own": {"knowledge": {"near": [5]}}},
    }


PLAIN = {"estimator": "my_module.Plain"}
OTHER = {"datasets": ["mine"], "methods": ["other"], "knowledge": {"pairs": [20]}}


@pytest.mark.parametrize(
    ("mine", "changes", "message"),
    [
        ({"estimator": "my_modul.Plain"}, {}, "No module named 'my_modul'"),
        ({"estimator": "broken.Plain"}, {}, "No module named 'not_installed'"),
        ({"estimator": "my_module.Plane"}, {}, "did you mean Plain"),
        ({"estimator": "my_module.NeedsY"}, {}, "requires y"),
        ({"estimator": "sklearn.decomposition.PCA"}, {}, "only transforms"),
        ({"estimator": "my_module.pipeline", "settings": {"standardscaler__mean": 1}}, {}, "Invalid parameter 'mean'"),
        ({"estimator": "PCKMeans", "settings": {"n_clusters": 500}}, {}, "more than n_samples"),
        (PLAIN | {"measures": ["mean_score"]}, {}, "has no predict_proba"),
        ({"estimator": "Plain"}, {}, "name its module too"),
        ({"estimator": "my_module.NoFit"}, {}, "no `fit` method"),
        (PLAIN | {"sweep": {"shrinc": [1]}}, {}, "did you mean shrink"),
        ({"estimator": "sklearn.cluster.KMeans", "sweep": {"n_init": [1, -1]}}, {}, "'n_init' parameter of KMeans"),
        ({"extends": "lk_b", "settings": {"formulation": "C"}}, {}, "formulation must be one of"),
        ({"extends": "lk_b", "settings": {"max_epochs": -1}}, {}, "max_epochs must be"),
        ({"extends": "kmeans_post", "settings": {"gapp": 1}}, {}, "gapp"),
        (
            {"extends": "post", "label": "P", "start": "plain_kmeans", "settings": {"scores": "log_target"}},
            {},
            "log_target of K-means",
        ),
        (
            {"estimator": "PCKMeans"},
            {"experiments": {"own": {"knowledge": {"triplets": [5]}}}},
            "not Triplet",
        ),
        ({"estimator": "my_module.Pairs"}, {"experiments": {"own": {"knowledge": {"size": [0]}}}}, "takes only pairs"),
        (PLAIN, generated("nothing"), "returned None"),
        (PLAIN, generated("tuples"), "must return constraints"),
        (PLAIN, generated("chian"), "did you mean chain"),
        (PLAIN, generated("chain", settings={"stp": 1}), r"must take \(X, y, count, random_state, stp=...\)"),
        (PLAIN | {"measures": ["sizes"]}, {}, "as in my_module.sizes"),
        (PLAIN | {"measures": ["my_module.number"]}, {}, "must return a dict"),
        (PLAIN | {"measures": ["my_module.taken"]}, {}, "'acc', which is taken"),
        (PLAIN | {"measures": ["my_module.words"]}, {}, "one number for 'a'"),
        (PLAIN | {"measures": ["my_module.typo"]}, {}, "NameError: name 'lables'"),
        (PLAIN, {"knowledge": {"pairs": {"settings": {"frist_seed": 1}}}}, "frist_seed"),
        (PLAIN, {"datasets": {"mine": {"path": "gone.csv"}}}, "gone.csv is not there"),
        (PLAIN, {"datasets": {"mine": {"options": {"label": "klass"}}}}, "klass"),
        (
            PLAIN,
            {"datasets": {"digits": {"options": {"digit": [1]}}}, "experiments": {"own": {"datasets": ["digits"]}}},
            "no option 'digit'",
        ),
        (PLAIN, item(script="table"), "needs the options `rows` and `metrics`"),
        (PLAIN, item(script="method_quality", options={"rows": ["methods"]}), "did you mean method"),
        (PLAIN, item(script="method_quality", options={"metrics": ["accc"]}), "did you mean acc"),
        (PLAIN, item(script="method_quality", options={"tested": ["ari"]}), "must be among the `metrics`"),
        (PLAIN, item(script="method_tabel"), "did you mean method_table"),
        (PLAIN, item(script="method_curves"), "cannot draw these runs"),
        (PLAIN, item(script="faults"), "add it to the item's `reads`"),
        (PLAIN, item(script="compilation"), "cannot draw these runs"),
        (PLAIN, item(options={"published_in": "table_9"}), "no published numbers"),
        (PLAIN, item(options={"baseline_method": "mien"}), "did you mean mine"),
        (
            PLAIN,
            item(script="method_quality")
            | {"experiments": {"own": {"methods": ["mine"], "knowledge": {"triplets": [5]}}}},
            "would be averaged",
        ),
        (
            PLAIN,
            item(reads=["own", "two"]) | {"only": [], "methods": {"other": PLAIN}, "experiments": {"two": OTHER}},
            "mine and other both as Plain",
        ),
        (
            PLAIN,
            {
                "only": [],
                "methods": {"other": PLAIN | {"label": "O"}},
                "experiments": {"own": {"baseline": "two"}, "two": OTHER | {"rows": 50}},
            },
            "the same `rows`",
        ),
    ],
)
def test_a_mistake_is_found_before_anything_runs(mine, changes, message):
    with pytest.raises(ValueError, match=message):
        validated(mine, **changes)


@pytest.mark.parametrize("script", ["method_table", "learning_comparison", "post_pairs_quality"])
def test_a_new_table_needs_no_published_numbers_and_checking_fits_no_strangers_estimator(script):
    validated(PLAIN, **item(script=script))
    assert sys.modules["my_module"].SEEN == []


def test_torch_is_seeded_for_the_constructor_and_for_the_fit(tmp_path):
    import torch

    executed(tmp_path, {"estimator": "my_module.Torch"})
    fresh = [[torch.Generator().manual_seed(seed) for _ in range(2)] for seed in (0, 1)]
    expected = [(int(torch.randint(1000, (), generator=a)), torch.rand((), generator=b).item()) for a, b in fresh]
    assert expected == sys.modules["my_module"].SEEN


def test_an_edit_changes_the_runs_that_rest_on_it_and_no_others(tmp_path):
    for name in ("knows", "scores", "shared"):
        (tmp_path / f"{name}.py").write_text("import shared" if name == "knows" else "")
    changes = {
        "knowledge": {"near": {"generator": "knows.f"}},
        "methods": {
            "after": {"extends": "post", "label": "P", "start": "mine"},
            "pck_means": {"measures": ["scores.f"]},
        },
        "experiments": {"own": {"methods": ["after", "pck_means", "plain_kmeans"], "knowledge": {"near": [5]}}},
    }

    def changed_by(module):
        before = planned(PLAIN | {"keep": True}, **changes)[1].experiments["own"]
        with (tmp_path / f"{module}.py").open("a") as file:
            file.write("\nx = 1")
        after = planned(PLAIN | {"keep": True}, **changes)[1].experiments["own"]
        return {(a.method, a.draw.knowledge) for a, b in zip(before, after, strict=True) if a != b}

    assert changed_by("my_module") == {("after", "near"), ("after", "pairs")}
    assert changed_by("scores") == {("pck_means", "near"), ("pck_means", "pairs")}
    assert changed_by("shared") == {("after", "near"), ("pck_means", "near"), ("plain_kmeans", "near")}
    assert changed_by("broken") == set()


def test_a_run_does_not_finish_if_its_code_changes_meanwhile(tmp_path):
    edit = "class Edits(Pairs):\n    def fit(self, X):\n        super().fit(X); open(__file__, 'a').write('#')\n"
    (tmp_path / "my_module.py").write_text(MODULE + edit)
    with pytest.raises(RuntimeError, match=r"my_module\.py changed while the pipeline was running"):
        executed(tmp_path, {"estimator": "my_module.Edits"})
    assert not list(tmp_path.glob("results/checkpoints/*/*/record.jsonl"))


def made_up(runs):
    metrics = {"nmi": 0.5, "acc": 0.5, "ari": 0.5, "unsatisfied": 0}
    return [Record(**planned_fields(run), rows=90, metrics=metrics) for run in runs]


def test_recorded_runs_of_old_code_are_never_read_with_those_of_new_code(tmp_path):
    wider = {"experiments": {"own": {"datasets": ["mine", "digits"], "methods": ["mine", "plain_kmeans"]}}}
    config, plan = planned(PLAIN, **wider)
    old = made_up(plan.experiments["own"])
    for record in old:  # so that one data set's files get higher numbers than the new one's would
        add_records([record], plan.experiments, tmp_path / "recorded")
    (tmp_path / "my_module.py").write_text(MODULE + "x = 1")
    plan = planned(PLAIN, **wider)[1]
    new = made_up(plan.experiments["own"])
    for first in (new[0], old[4], new[0]):
        experiments = {"own": [replace(run, fingerprint=first.fingerprint) for run in plan.experiments["own"]]}
        add_records([replace(first, date="2030")], experiments, tmp_path / "recorded")
        read = read_experiment(tmp_path / "recorded/own")
        assert ([record.run for record in read if record.code], len(read)) == ([first.run], 5)
    spec = config["paper"]["table_own"] | {"reads": ["own", "two"]}
    with pytest.raises(ValueError, match="different versions of my_module"):
        Item("table_own", spec, {"own": old[:2], "two": new[2:]}, published=PUBLISHED, preset="demo")


def test_recorded_runs_give_way_to_those_of_another_class_in_the_same_module(tmp_path):
    for name, count in [("Plain", 2), ("Pairs", 1)]:
        plan = planned({"estimator": f"my_module.{name}"})[1]
        add_records(made_up(plan.experiments["own"][:count]), plan.experiments, tmp_path / "recorded")
    assert [list(record.code) for record in read_experiment(tmp_path / "recorded/own")] == [["my_module.Pairs"]]


def test_a_generator_and_a_measure_reach_the_table(tmp_path):
    mine, changes = {"estimator": "my_module.Pairs"}, generated("chain", settings={"step": 6})
    changes["knowledge"]["near"]["measures"] = ["my_module.sizes"]
    validated(mine, **changes | item(script="table", options={"rows": ["count"], "metrics": ["given"]}))
    records, plan, layout = executed(tmp_path, mine, **changes)
    drawn = load_drawn(plan.alone("mine.near.5.set1"), layout).constraints
    assert [each.points.tolist() for each in drawn] == [[[row, row + 6]] for row in range(1, 6)]
    places = {"scripts": SCRIPTS, "published": PUBLISHED, "tables": tmp_path, "figures": tmp_path}
    draw_item("table_own", planned(mine, **changes)[0]["paper"]["table_own"], {"own": records}, preset="demo", **places)
    near, pairs = csv.DictReader((tmp_path / "table_own.csv").read_text("utf-8-sig").splitlines())
    assert [float(near[f"{name}_mean"]) for name in ("largest & co", "given", "spread")] == pytest.approx([45, 5, 1])
    assert pairs["given_mean"] == "" and r"largest \& co" in (tmp_path / "table_own.tex").read_text()


@pytest.mark.parametrize(
    ("mine", "changes", "message"),
    [(PLAIN, generated("beyond"), "does not fit"), (PLAIN | {"measures": ["my_module.undefined"]}, {}, "gave nan")],
)
def test_what_depends_on_the_rows_is_refused_by_the_run_and_not_by_the_trial(tmp_path, mine, changes, message):
    validated(mine, **changes)
    with pytest.raises(ValueError, match=message):
        executed(tmp_path, mine, **changes)


def test_the_default_experiment_takes_a_generator_that_no_other_names():
    changes = generated("chain") | {"experiments": {"own": {"methods": []}}, "only": ["comparison"]}
    assert {run.draw.knowledge for run in planned(PLAIN, **changes)[1].experiments["comparison"]} == {"near"}


@pytest.mark.parametrize("preset", ["demo", "laptop"])
@pytest.mark.parametrize("beyond", [False, True])
def test_the_jobs_of_a_comparison_hold_only_what_it_needs(preset, beyond):
    own = {"datasets": ["mnist"], "methods": ["lk_b", "mine"], "baseline": "idec", "beyond": beyond}
    config, plan = planned({"extends": "dcc"}, preset=preset, only=[], experiments={"own": own})
    spec = config["paper"]["table_own"]
    needed, jobs = set(), set()
    waiting = [run for runs in plan.runs(spec["reads"], spec["datasets"]).values() for run in runs]
    for step in waiting:
        needed.add(step.name)
        jobs.add((step.stage, step.job))
        waiting += filter(None, [step.start, getattr(step, "draw", None)])
    assert {step.name for job in jobs for step in plan.job(*job)} == needed
    papers = Plan(config, load_protocol(REPOSITORY / "config"))
    assert all(step == plan.steps[name] for name, step in papers.steps.items())


@pytest.mark.parametrize(
    ("preset", "epochs", "ending"),
    [("demo", 500, "(shortened baseline: IDEC)"), ("thesis", 20, "(shortened baseline: IDEC)"), ("thesis", 500, "own")],
)
def test_the_heading_names_a_shortened_baseline(preset, epochs, ending):
    changes = {"experiments": {"own": {"baseline": "idec"}}, "methods": {"idec": {"settings": {"max_epochs": epochs}}}}
    config, plan = planned(PLAIN, preset=preset, **changes)
    records = {"own": made_up(plan.experiments["own"])}
    shown = Item("table_own", config["paper"]["table_own"], records, published=PUBLISHED, preset=preset)
    assert shown.heading.endswith(ending) and shown.title.endswith(ending)

import pytest
from workflow import REPOSITORY, plan

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.paper.validation import check_references
from knowclust.experiments.plan import Plan


def fingerprints(made):
    return {run.name: run.fingerprint for runs in made.experiments.values() for run in runs}


@pytest.mark.parametrize("preset", ["demo", "pilot", "laptop", "thesis"])
def test_only_the_thesis_preset_has_no_departures(preset):
    runs = plan(preset=preset).experiments["idec"]
    assert {bool(run.notes) for run in runs} == {preset != "thesis"}


@pytest.mark.parametrize("preset", ["demo", "pilot", "laptop", "thesis"])
def test_every_preset_passes_the_checks_of_a_dry_run(preset):
    config = load_config(REPOSITORY / "config", {"preset": preset})
    check_references(config, Plan(config, load_protocol(REPOSITORY / "config"), beyond=True), REPOSITORY)


def test_a_shortened_start_is_noted_downstream():
    run = plan(preset="thesis", methods={"sdae": {"settings": {"pretrain_epochs": 7}}}).experiments["post_pairs"][0]
    assert "pretrain epochs 7 instead of 500" in run.notes


def test_everything_on_a_data_set_starts_from_one_autoencoder():
    made = plan(preset="thesis")
    starts = {run.start.name for run in made.experiments["pairs"] if run.view.dataset == "mnist"}
    assert starts == {"mnist.sdae.seed0"}
    assert made.experiments["post_start"][0] in made.experiments["idec"]


def test_fairness_and_the_authors_inputs_need_no_network():
    made = plan(preset="thesis", only=["fairness", "author_start", "author_attribute"])
    assert set(made.jobs) == {"constraints", "postprocess"}
    combined = [run for run in made.experiments["fairness"] if run.label == "Post-Combine"]
    assert [(run.start.label, run.start.seed) for run in combined] == [("K-means", seed) for seed in range(10)]


def test_the_demo_needs_no_files_and_the_pilot_runs_each_stage_once():
    assert all(source.startswith(("digits", "diabetes")) for source in plan().sources)
    labels = [
        run.label
        for jobs in plan(preset="pilot").jobs.values()
        for job in jobs.values()
        for run in job
        if run.stage != "constraints"
    ]
    assert sorted(labels) == ["IDEC", "IDEC-LK-B", "IDEC-Post", "SDAE+Kmeans"]


def test_more_sets_leave_the_others_as_they_were():
    before = fingerprints(plan(preset="thesis"))
    after = fingerprints(plan(preset="thesis", experiments={"pairs": {"sets": 6}}))
    assert before.items() < after.items()


@pytest.mark.parametrize(
    ("overrides", "changed", "unchanged"),
    [
        (
            {"methods": {"sdae": {"revision": 2}}},
            "mnist.lk_b.pairs.100.set0.seed0",
            "adult.plain_kmeans.fairness.0.set0.seed0",
        ),
        ({"methods": {"lk_network": {"revision": 2}}}, "mnist.lk_a.pairs.100.set0.seed0", "mnist.idec.seed0"),
        ({"knowledge": {"pairs": {"revision": 2}}}, "mnist.dcc.pairs.100.set0.seed0", "mnist.idec.seed0"),
        ({"datasets": {"fashion": {"revision": 2}}}, "fashion.idec.seed0", "mnist.idec.seed0"),
        ({"measure_revisions": {"mean_score": 2}}, "mnist.lk_b.pairs.100.set0.seed0", "mnist.dcc.pairs.100.set0.seed0"),
    ],
)
def test_a_raised_revision_reaches_what_rests_on_it(overrides, changed, unchanged):
    before, after = (plan(preset="thesis", **each).steps for each in ({}, overrides))
    assert before[changed].fingerprint != after[changed].fingerprint
    assert before[unchanged].fingerprint == after[unchanged].fingerprint


def test_a_parents_revision_counts_though_the_child_has_its_own():
    own = {"lk_b": {"revision": 3}}
    before, after = (
        plan(methods=own | parent).experiments["stability"][0] for parent in ({}, {"network": {"revision": 2}})
    )
    assert (before.revision, after.revision) == ([3], [2, 3, 2])  # its start is a network too


def test_names_for_people_and_module_paths_are_no_part_of_a_run():
    methods = {"idec": {"label": "Deep", "estimator": "IDEC", "revision": 1}, "lk_b": {"estimator": "knowclust.IDECLK"}}
    assert fingerprints(plan(methods=methods, datasets={"digits": {"title": "Figures"}})) == fingerprints(plan())


def test_text_from_the_command_line_gets_its_type():
    settings = {"max_epochs": "5", "shuffle": "false", "tol": "1e-3", "hidden_layers": ["8"], "scale": "none"}
    config = load_config(REPOSITORY / "config", {"methods": {"idec": {"settings": settings}}, "without": "mnist,adult"})
    expected = {"max_epochs": 5, "shuffle": False, "tol": 0.001, "hidden_layers": [8], "scale": "none"}
    assert config["methods"]["idec"]["settings"] == expected
    assert config["without"] == ["mnist", "adult"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"preset": "desktop"}, "preset must be one of demo, laptop"),
        ({"experiments": {"pairs": {"sets": 0}}}, r"experiments\.pairs\.sets"),
        ({"devise": "cpu"}, "devise"),
        ({"without": ["minst"]}, "'minst' is not among the datasets"),
        ({"experiments": {"pairs": {"methods": ["lk_c"]}}}, "'lk_c' is not among the methods"),
        ({"methods": {"network": {"extends": "idec"}}}, "extends itself"),
        ({"methods": {"idec": {"keep": False}}}, "needs `keep: true`"),
        ({"methods": {"kmeans": {"job": "post"}}}, "needs another `job`"),
        ({"methods": {"idec": {"runner": "walk"}}}, "'walk' is not among the runners"),
        ({"methods": {"sdae": {"start": "idec"}}}, "starts from itself"),
        (
            {"methods": {"sdae": {"sweep": {"noise": [0.1, 0.2]}}}},
            "has a sweep; name one of sdae-noise-0p1, sdae-noise-0p2",
        ),
        ({"methods": {"lk_b": {"sweep": {"tol": [0.1, 0.1]}}}}, "lists a value twice"),
        ({"methods": {"lk_b": {"settings_for": {"minst": {}}}}}, "did you mean mnist"),
        ({"experiments": {"pairs": {"baseline": "idek"}}}, "did you mean idec"),
        ({"starts": "nowhere"}, "not a folder"),
    ],
)
def test_bad_configuration_is_named(overrides, message):
    with pytest.raises(ValueError, match=message):
        plan(**overrides)

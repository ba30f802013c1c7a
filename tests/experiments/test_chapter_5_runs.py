"""Chapter 5's plan, its switches, and the runners and measures that need no training."""

import multiprocessing
import time
from dataclasses import replace

import numpy as np
import pytest
import yaml
from workflow import REPOSITORY, plan

from knowclust import Apart, Together
from knowclust.experiments import thumbnails
from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.generators.cluster_groups import Group
from knowclust.experiments.measures import cluster_groups, held_out, mean_score
from knowclust.experiments.plan import Plan
from knowclust.experiments.runners import compilation, fit
from knowclust.experiments.tasks import Drawn, Result, Task
from knowclust.logic import compile_formula

THESIS = plan(preset="thesis")


def runs_of(made):
    return {run.name: run for runs in made.experiments.values() for run in runs}


def switched(fault):
    """The runs that a switch changes."""
    overrides = yaml.safe_load((REPOSITORY / "config" / "faults" / f"{fault}.yaml").read_text())
    usual = runs_of(THESIS)
    runs = runs_of(plan(preset="thesis", **overrides)).values()
    return [run for run in runs if run.fingerprint != usual[run.name].fingerprint]


@pytest.mark.parametrize("preset", ["demo", "laptop", "thesis"])
def test_each_run_is_shown_and_each_item_has_runs_at_one_scale(preset):
    made, shown = plan(preset=preset), set()
    for spec in yaml.safe_load((REPOSITORY / "config" / "paper.yaml").read_text())["paper"].values():
        runs = [run for own in made.runs(spec["reads"], spec["datasets"]).values() for run in own]
        assert bool(runs) == bool(spec["reads"])
        assert len({run.view for run in runs}) == len({run.view.dataset for run in runs})
        shown |= {run.name for run in runs}
    assert shown == set(runs_of(made))


@pytest.mark.parametrize("preset", ["demo", "laptop", "thesis"])
def test_the_defaults_row_sets_nothing_and_starts_from_the_same_idec(preset):
    runs = [run for run in plan(preset=preset).experiments["implications"] if run.view.dataset == "mnist"]
    assert {run.start.name for run in runs} == {runs[0].draw.start.name}
    assert {len(run.settings) for run in runs if run.label == "IDEC-LK-B (defaults)"} == {0}


def test_the_must_link_switch_changes_only_dcc_and_lk_on_chapter_5s_pairs():
    runs = switched("must_links_only")
    assert {run.draw.knowledge for run in runs} == {"pairs"}
    assert {run.label.split(" ")[0] for run in runs} == {"DCC", "IDEC-LK-A", "IDEC-LK-B"}
    assert all(run.notes == ["ignored constraints Apart"] for run in runs)


def test_the_cluster_switch_changes_only_dcc_on_reuters_triplets():
    changed = {(run.view.dataset, run.label, run.draw.knowledge, *run.notes) for run in switched("ten_clusters")}
    assert changed == {("reuters", "DCC", "triplets", "n clusters 10")}


def test_the_counting_switch_retrains_nothing():
    assert not switched("unmatched_numbers")


def test_unmatched_numbers_show_a_gain_where_nothing_changed():
    truth, labels = np.array([0, 0, 1, 1, 2]), np.array([2, 2, 3, 0, 1])
    group = Group([0, 1], np.arange(0), clusters=[2, 3], pictured=False)
    counts = cluster_groups.violations(group, truth, labels, labels, matching=np.array([3, 2, 0, 1]))
    assert counts == {"images": 4, "corrected": [1, 1], "unmatched": [3, 1]}


@pytest.mark.parametrize(("label", "expected"), [("IDEC-LK-B", [0.43, 0.57]), ("IDEC-LK-A", [0.14928, 0.12426])])
def test_the_mean_score_is_in_the_runs_formulation(tmp_path, label, expected):
    run = next(run for run in THESIS.experiments["pairs"] if run.label == label)
    drawn = Drawn([Together(1, 2), Apart([1, 2], [2, 1])], extras={"held_out": [Apart(0, [1, 2, 1, 1])]})
    task = Task(run, Dataset(np.zeros((3, 1)), [0, 1, 2], 3), drawn, None, tmp_path, "cpu")
    scores = np.log([[0.1, 0.3, 0.6], [0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])
    result = Result(np.array([0, 1, 0]), 0.0, arrays={"log_proba": scores})
    mean_score.measure(task, result)
    held_out.measure(task, result)
    assert result.metrics == pytest.approx({"mean_score": np.dot(expected, [1, 2]) / 3, "held_out_violated": 25})


def test_a_minimisation_is_ended_at_the_limit_and_the_next_one_runs(monkeypatch):
    def hanging(formula, *arguments, minimize):
        if minimize and isinstance(formula, Apart):
            time.sleep(600)
        return compile_formula(formula, *arguments, minimize=minimize)

    monkeypatch.setattr(compilation, "compile_formula", hanging)
    stopped, done = compilation.measure_all([Apart(0, 1), Together(0, 1)], 3, formulation="A", time_limit=1)
    assert not multiprocessing.active_children()
    assert (stopped["gave_up"], stopped["seconds"], "sdd_size" in stopped) == (1, 1, False)
    assert stopped["plain_size"] == compile_formula(Apart(0, 1), 3, "A").size
    assert done["sdd_size"] == compile_formula(Together(0, 1), 3, "A", minimize=True).size


@pytest.mark.parametrize("shape", [(5, 4, 6), (5, 3, 4, 6)])
def test_thumbnails_keep_the_picture_to_half_a_grey_level(shape):
    images = np.random.default_rng(0).uniform(2, 9, shape)
    grey = images.reshape(5, -1, 4, 6).mean(axis=1)
    expected = (grey - grey.min()) / np.ptp(grey)
    assert thumbnails.unpack(thumbnails.pack(images)) == pytest.approx(expected, abs=1 / 14)


def test_each_epoch_is_scored_on_all_pairs_and_on_those_shown(tmp_path):
    settings = {"hidden_layers": [8], "pretrain_epochs": 2, "max_epochs": 3, "tol": None, "schedule": "separate"}
    run = replace(THESIS.steps["mnist.lk_b.pairs.100.set0.seed0"], settings=settings)
    rng = np.random.default_rng(0)
    X, y, (a, b, c, d) = rng.normal(size=(80, 4)), np.arange(80) % 2, rng.permutation(80).reshape(4, -1)

    def fitted(classes, **changes):
        changed = replace(run, settings=settings | changes)
        drawn = Drawn([Together(a, b), Apart(c, d)])
        return fit.run(Task(changed, Dataset(X, classes, 2), drawn, None, tmp_path / "checkpoint", "cpu"))

    result = fitted(y, ignored_constraints=["Apart"])
    scores, labels = result.details["epochs"], result.labels
    split, joined = sum(labels[a] != labels[b]), sum(labels[c] == labels[d])
    assert scores["epoch"] == [0, 1, 2, 3]
    assert (scores["unsatisfied"][-1], scores["unsatisfied_shown"][-1]) == (split + joined, split)
    assert scores["acc"][-1] == pytest.approx(max(np.mean(labels == y), np.mean(labels != y)))
    other = fitted(np.arange(80) // 40, ignored_constraints=["Apart"])
    assert (other.labels == labels).all() and other.details["epochs"]["acc"] != scores["acc"]
    assert "unsatisfied_shown" not in fitted(y).details["epochs"]


@pytest.mark.parametrize("preset", ["demo", "laptop", "thesis"])
def test_the_studies_add_nothing_to_the_jobs_of_all(preset):
    config, protocol = load_config(REPOSITORY / "config", {"preset": preset}), load_protocol(REPOSITORY / "config")
    papers, everything = Plan(config, protocol), Plan(config, protocol, beyond=True)
    assert "scale_weights" in set(everything.experiments) - set(papers.experiments)
    assert everything.own_experiments() == []  # though they sweep
    for stage, jobs in papers.jobs.items():
        assert jobs == {job: everything.jobs[stage][job] for job in jobs}


@pytest.mark.parametrize("path", sorted((REPOSITORY / "config" / "parts").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_part_has_only_runs_of_the_full_protocol(path):
    steps = plan(preset="thesis", **yaml.safe_load(path.read_text())).steps
    assert all(step.fingerprint == THESIS.steps[name].fingerprint for name, step in steps.items())
    assert steps
    assert path.stem != "post_without_dcc" or not any("dcc" in name for name in steps)

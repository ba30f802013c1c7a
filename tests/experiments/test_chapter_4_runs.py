"""Runners and measures, on plans that need no network, run in this process."""

import os
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import raw_files
from numba.core import event
from workflow import plan

from knowclust import Apart, compiled
from knowclust.constraints import Neighbors, Share
from knowclust.experiments import timing
from knowclust.experiments.datasets import Dataset, locate, prepare
from knowclust.experiments.measures import changes, fairness
from knowclust.experiments.recording import finished
from knowclust.experiments.runners import fit, post
from knowclust.experiments.running import run_all
from knowclust.experiments.sampling import draw_all
from knowclust.experiments.steps import Layout
from knowclust.experiments.tasks import Drawn, Result, State, Task
from knowclust.experiments.timing import timed

THESIS = plan(preset="thesis")


def run_of(experiment, label):
    return next(run for run in THESIS.experiments[experiment] if run.label == label)


def task_for(folder, run, data, constraints=(), **arrays):
    start = State(folder)
    np.savez(start.arrays_file, **arrays)
    return Task(run, data, Drawn(list(constraints)), start, folder / "checkpoint", "cpu")


def test_changes_compare_classes_and_not_cluster_numbers(tmp_path):
    data = Dataset(np.zeros((8, 1)), [0, 0, 0, 0, 1, 1, 1, 1], 2)
    result = Result(np.array([1, 1, 1, 1, 0, 0, 0, 1]), 0.0)
    changes.measure(task_for(tmp_path, None, data, labels=[0, 0, 0, 1, 1, 1, 1, 1]), result)
    assert result.metrics == {"changes": 2, "positive_changes": 1}


def test_fairness_is_measured_against_the_original_centres(tmp_path):
    data = Dataset([[0, 0], [3, 4], [10, 0], [10, 2]], [0, 0, 0, 0], 3)
    graph = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 1, 0]]
    constraints = [Neighbors(graph, share=0.5), Share([1, 0, 1, 1], min=0.5, max=0.9)]
    result = Result(np.array([0, 0, 1, 1]), 0.0)
    fairness.measure(task_for(tmp_path, None, data, constraints, centres=[[0, 0], [10, 0], [7, 7]]), result)
    assert result.metrics == {"wcs": 7, "unfair_instances": 1, "unfair_clusters": 1}
    assert result.details["female_shares"] == [0.5, 1, None]


def test_no_cluster_is_empty_except_at_the_attribute_level(tmp_path):
    data, scores = Dataset(np.zeros((3, 1)), [0, 0, 1], 2), np.log([[0.9, 0.1], [0.6, 0.4], [0.8, 0.2]])
    for experiment, labels in [("post_pairs", [0, 1, 0]), ("attribute", [0, 0, 0])]:
        result = post.run(task_for(tmp_path, run_of(experiment, "IDEC-Post"), data, log_target=scores))
        assert result.labels.tolist() == labels
        assert result.metrics["cost"] == result.metrics["bound"] == pytest.approx(-scores[range(3), labels].sum())


def test_cop_kmeans_may_give_up(tmp_path):
    data, triangle = Dataset(np.eye(3), [0, 0, 1], 2), Apart([0, 0, 1], [1, 2, 2])
    result = fit.run(task_for(tmp_path, run_of("post_pairs", "COP-Kmeans"), data, [triangle], codes=data.X))
    assert (result.labels, result.metrics) == (None, {"gave_up": 1})


@pytest.mark.parametrize(
    ("costs", "own", "may_repeat", "counted"),
    [([5, 1, 1], 0, True, [1, 1]), ([50, 1], 0, True, [50, 1]), ([5, 1], 0, False, [5, 1]), ([5, 1], 7, True, [7, 7])],
)
def test_only_a_short_first_run_is_repeated(monkeypatch, costs, own, may_repeat, counted):
    calls = []

    def method():
        calls.append(costs[len(calls)])
        return Result(None, own)

    monkeypatch.setattr(timing, "clock", lambda: sum(calls))
    monkeypatch.setattr(timing, "_warm", set())
    task = SimpleNamespace(run=run_of("size", "IDEC-Post"))
    assert [timed(task, method, may_repeat=may_repeat).seconds for _ in range(2)] == counted
    assert calls == costs


@pytest.mark.parametrize(("device", "counted"), [("cpu", 2), ("cuda", 8)])
def test_waiting_for_a_core_is_not_the_methods_time(monkeypatch, device, counted):
    monkeypatch.setattr(timing, "time", SimpleNamespace(monotonic=iter([0, 20]).__next__))
    monkeypatch.setattr(timing, "_cpu_seconds", iter([0, 5]).__next__)
    task = SimpleNamespace()
    assert timed(task, lambda: Result(None, 8, device=device)).seconds == counted


def test_compiling_is_not_the_methods_time(monkeypatch):
    def method():
        with event.trigger_event("numba:compiler_lock"):
            now[0] += 7
        now[0] += 3
        return Result(None, device="cuda")

    now = [0]
    assert compiled.njit()(lambda: 1)() == 1  # loads numba, which the clock then listens to
    monkeypatch.setattr(compiled.clock, "_state", (0.0, None))
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    assert timed(SimpleNamespace(run=run_of("size", "IDEC-Post")), method, may_repeat=False).seconds == 3


def test_mse_kmeans_goes_on_from_the_centres_of_its_start(tmp_path):
    data, run = Dataset([[0], [1], [10], [11]], [0, 0, 1, 1], 2), run_of("size", "MSE-Kmeans")
    for centres, labels in [([[0], [10]], [0, 0, 1, 1]), ([[10], [0]], [1, 1, 0, 0])]:
        assert fit.run(task_for(tmp_path, run, data, codes=data.X, centres=centres)).labels.tolist() == labels


@pytest.mark.parametrize("settings", [{"standardise": True}, {"components": 1}, {"standardise": True, "components": 9}])
def test_an_estimator_may_get_z_scores_or_components(tmp_path, settings):
    X = np.random.default_rng(0).normal(size=(40, 3)) * [1, 10, 100]
    run = replace(run_of("size", "MSE-Kmeans"), settings=settings, init_from=None)
    model, rows, knowledge = fit.prepare_fit(Task(run, Dataset(X, X[:, 0] > 0, 2), Drawn([Apart(0, 1)]), None, "", ""))
    model.fit(rows, **knowledge)
    last = model[-1][-1] if len(settings) == 2 else model[-1]
    centred = (X - X.mean(axis=0)) / (X.std(axis=0) if "standardise" in settings else 1)
    seen = centred @ np.linalg.svd(centred)[2][: settings.get("components")].T
    means = np.array([seen[last.labels_ == cluster].mean(axis=0) for cluster in range(2)])
    assert np.linalg.norm(last.cluster_centers_, axis=1) == pytest.approx(np.linalg.norm(means, axis=1), rel=1e-3)
    assert last.labels_[0] != last.labels_[1]


@pytest.mark.parametrize(("method", "runner"), [("cop_kmeans", "cop_kmeans"), ("mse_kmeans", "mse_kmeans")])
def test_the_other_names_of_the_runner_fit_plan_the_same_runs(method, runner):
    steps = plan(preset="thesis", methods={method: {"runner": runner}}).steps
    assert steps == THESIS.steps


def test_table_4_7_comes_out_exactly_from_the_authors_inputs(tmp_path):
    spec = raw_files.configured()["reuters_attribute"]
    files = locate(spec, os.environ.get("KNOWCLUST_DATA"), tmp_path)
    if not all(path.exists() for path in files.values()):
        pytest.skip("KNOWCLUST_DATA does not hold the author's inputs")
    layout, made = Layout(tmp_path), plan(preset="thesis", only=["author_start", "author_attribute"])
    prepare(spec, files).save(layout.data("reuters_attribute"))
    for draws in made.jobs["constraints"].values():
        draw_all(draws, layout)
    for runs in made.jobs["postprocess"].values():
        run_all(runs, layout, "cpu")
    records = finished(made.experiments, layout)

    def means(runs, *names):
        return [round(np.mean([run.metrics[name] for run in runs]), 4) for name in names]

    assert means(records["author_start"], "nmi", "acc") == [0.5279, 0.7452]
    five, ten = ([run for run in records["author_attribute"] if run.count == count] for count in (5, 10))
    assert [run.metrics["changes"] for run in five + ten] == [127, 58, 196, 57, 45, 233, 145, 269, 185, 230]
    assert means(five, "nmi", "acc", "involved", "unsatisfied_before") == [0.5253, 0.7474, 1168, 4.8]
    assert means(ten, "nmi", "acc", "involved", "unsatisfied_before") == [0.5219, 0.7499, 2128, 9.8]

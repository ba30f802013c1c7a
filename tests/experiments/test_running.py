"""Making one run, and what its record says of where it comes from."""

import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from tiny import configuration, write_table
from workflow import plan

from knowclust.experiments.archive import add_records, read_experiment
from knowclust.experiments.datasets import Dataset, prepare
from knowclust.experiments.origin import Origin, origin_of
from knowclust.experiments.paper.scale import scale_of
from knowclust.experiments.runners import fit
from knowclust.experiments.running import run_one, state_of
from knowclust.experiments.sampling import draw_all
from knowclust.experiments.steps import Layout
from knowclust.methods.deep.checkpoint import Checkpoint

SHORT = {"sdae": {"settings": {"pretrain_epochs": 3}}, "lk_b": {"settings": {"max_epochs": 3}}}


def prepared(folder, **changes):
    """The runs of IDEC-LK, and a layout with their data and constraints."""
    config = configuration(methods=SHORT, **changes)
    write_table(folder / "mine.csv")
    layout, planned = Layout(folder), plan(**config)
    prepare(config["datasets"]["mine"], {"mine.csv": folder / "mine.csv"}).save(layout.data("mine"))
    for draws in planned.jobs["constraints"].values():
        draw_all(draws, layout)
    return planned.experiments["pairs"], layout


def test_a_run_and_its_start_are_made_once(tmp_path, monkeypatch):
    (run, _), layout = prepared(tmp_path)
    made, real = [], fit.run
    monkeypatch.setattr(fit, "run", lambda task: (made.append(task.run.method), real(task))[1])
    states = [run_one(run, layout, "cpu", Origin("abc", False)) for _ in range(2)]
    assert made == ["sdae", "lk_b"] and len(set(states)) == 1
    record = states[0].record
    assert (record.commit, record.source_changed, record.precision, record.gpu) == ("abc", False, "float32", "")
    assert record.processor and datetime.now(UTC) - datetime.fromisoformat(record.date) < timedelta(hours=1)


def test_a_run_that_goes_on_from_changed_source_counts_as_changed(tmp_path, monkeypatch):
    (run, _), layout = prepared(tmp_path)
    write = Checkpoint.write
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Checkpoint, "write", lambda self, state: (write(self, state), 1 / 0))
        run_one(run.start, layout, "cpu", origin=Origin("abc", True))
    assert run_one(run.start, layout, "cpu", origin=Origin("abc", False)).record.source_changed


def test_a_run_with_a_damaged_checkpoint_starts_afresh(tmp_path, capsys):
    (run, _), layout = prepared(tmp_path)
    checkpoint = state_of(run.start, None, layout).folder / "training.checkpoint"
    checkpoint.parent.mkdir(parents=True)
    checkpoint.write_text("cut short")
    assert run_one(run.start, layout, "cpu").record.metrics["acc"] > 0
    assert "starts afresh" in capsys.readouterr().out and not checkpoint.exists()


@pytest.mark.parametrize(
    ("path", "changed"),
    [("src/a.py", True), ("config/new.yaml", True), ("Snakefile", True), ("data/recorded/a.jsonl", False)],
)
def test_only_source_counts_as_changed(tmp_path, path, changed):
    assert origin_of(tmp_path) == Origin("", None)
    (tmp_path / "Snakefile").write_text("rules")
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "First"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert origin_of(tmp_path) == Origin(head, False)
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("edited")
    assert origin_of(tmp_path) == Origin(head, changed)


def test_runs_on_an_edited_table_of_the_same_size_replace_the_earlier_ones(tmp_path):
    runs, layout = prepared(tmp_path)
    earlier = [run_one(run, layout, "cpu", Origin("abc", False)).record for run in runs]
    add_records(earlier, {"pairs": runs}, tmp_path / "recorded")
    data = Dataset.load(layout.data("mine"))
    replace(data, X=data.X[::-1]).save(layout.data("mine"))
    later = run_one(runs[0], layout, "cpu", Origin("abc", False)).record
    with pytest.raises(ValueError, match="mine was edited"):
        scale_of("mine", [later, earlier[1]])
    add_records([later], {"pairs": runs}, tmp_path / "recorded")
    assert read_experiment(tmp_path / "recorded" / "pairs") == [later]

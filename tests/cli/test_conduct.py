"""What every command promises: quick help, plain errors, progress, and safe files."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import knowclust as kc
from knowclust.cli import progress

FIT = "fit people.csv --id name -k 2"
HELP = """
import contextlib, sys
from knowclust.cli import main
for command in "fit", "refine", "check", "predict", "reproduce":
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print(sorted({"numpy", "pandas", "torch"} & set(sys.modules)))
"""


def test_help_has_examples_and_loads_nothing_heavy():
    printed = subprocess.run([sys.executable, "-c", HELP], capture_output=True, text=True, timeout=60).stdout
    assert printed.count("example:") == 5
    assert printed.endswith("[]\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (FIT, "-o/--output"),
        ("fit missing.csv -k 2 -o out.csv", "missing.csv"),
        ("fit . -k 2 -o out.csv", "."),
        (f"{FIT} -o out.csv -k 0", "whole number from 1"),
        (f"{FIT} -o out.csv -k 7", "more than the 6 rows"),
        (f"{FIT} -o out.csv --seed -1", "--seed"),
        (f"{FIT} -o out.csv --time-limit nan", "positive number"),
        (f"{FIT} -o out.csv --method idek", "did you mean IDEC"),
        (f"{FIT} -o out.csv --columns agee", "age"),
        (f"{FIT} -o out.csv --columns z*", "matches no column"),
        (f"{FIT} -o out.csv --exclude *", "no column is left"),
        (f"{FIT} -o out.csv --constraints missing.rules", "missing.rules"),
        (f"{FIT} -o out.npy", "end the name in .csv"),
        (f"{FIT} -o .", "is a folder"),
        (f"{FIT} -o people.csv/out.csv", "cannot be written"),
        (f"{FIT} -o out.csv --report ./out.csv", "clash"),
        (f"{FIT} -o out.csv --save out.csv/model", "clash"),
    ],
)
def test_bad_input_is_status_2_with_a_message_and_no_files(shell, line, message):
    facts = shell.json(line, 2)
    assert message in facts["error"]
    assert shell.err.endswith(f"knowclust: {facts['error']}\n")
    assert os.listdir() == ["people.csv"]


@pytest.mark.parametrize("option", ["-o", "--report", "--save"])
@pytest.mark.parametrize("target", ["people.csv", "k.rules", "soft.csv", "hard.csv", "here/people.csv"])
def test_an_input_is_never_overwritten(shell, option, target):
    shell.write("k.rules", "not even a rule")  # the refusal comes before any reading
    os.symlink("people.csv", "soft.csv")
    os.link("people.csv", "hard.csv")
    os.symlink(".", "here")
    assert "would overwrite the input" in shell.run(f"{FIT} --constraints k.rules -o out.csv {option} {target}", 2)


@pytest.mark.parametrize(
    ("fault", "status"), [(OSError("No space left on device"), 2), (KeyboardInterrupt(), 130), (RuntimeError(), 4)]
)
def test_a_late_failure_leaves_every_earlier_output_whole(shell, monkeypatch, fault, status):
    def fail(*_):
        raise fault

    monkeypatch.setattr(kc, "save", fail)
    shell.write("out.csv", "earlier")
    shell.run(f"{FIT} -o out.csv --save m", status)
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["out.csv", "people.csv"]


def test_an_internal_error_has_its_own_status_and_a_traceback(shell, monkeypatch):
    monkeypatch.setattr(kc.AutoClusterer, "fit", lambda *_, **__: 1 / 0)
    facts = shell.json(f"{FIT} -o out.csv", 4)
    assert (facts["status"], "ZeroDivisionError" in facts["error"]) == ("internal_error", True)
    assert "Traceback" in shell.err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_stdout_is_a_plain_error():
    command = [sys.executable, "-m", "knowclust", "fit", "--json"]
    with open("/dev/full", "w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=60)
    assert run.returncode == 2
    assert run.stderr.endswith("cannot be printed: No space left on device\n")


def test_a_small_fit_loads_no_compiler_and_no_network(shell):
    shell.write("k.rules", "apart(Ann, Bo)\nsize between 3 and 3\n")
    code = "import sys, knowclust.cli as c; print(c.main(), {'numba', 'torch', 'matplotlib'} & set(sys.modules))"
    command = [sys.executable, "-c", code, *f"{FIT} -o out.csv --constraints k.rules --save m".split()]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.endswith("0 set()\n")


def test_outputs_go_through_links_and_into_new_folders(shell):
    os.symlink("kept/labels.csv", "out.csv")
    shell.run(f"{FIT} -o out.csv")
    assert Path("out.csv").is_symlink()
    assert len(shell.labels("kept/labels.csv")) == 6


def test_only_long_work_is_announced(capsys, monkeypatch):
    with progress.working("Quick"):
        pass
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    said, give_up = [], time.monotonic() + 30
    monkeypatch.setattr(progress, "tell", said.append)
    with progress.working("Slow"):
        while len(said) < 2 and time.monotonic() < give_up:
            time.sleep(0.01)
    assert capsys.readouterr().err == ""
    assert said[0] == "Slow ..."
    assert said[1].startswith("Slow: ")

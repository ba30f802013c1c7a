"""The command from a wheel and from a git URL, each in a new environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from workflow import PARTS, REPOSITORY

from knowclust.cli import main


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]
    return done.stdout


def installed(requirement, folder):
    """A new environment with its own knowclust. It borrows the dependencies, so that no network is needed."""
    venv.create(folder)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin" / "python", "-m", "pip", "install", *offline, requirement)
    assert (packages / "knowclust" / "workflow" / "Snakefile").exists()
    return folder / "bin" / "knowclust"


def files_under(folder, but):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if not path.is_relative_to(but)}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for part in {*PARTS, "pyproject.toml", "README.md", "LICENSE", ".gitignore"}:
        (shutil.copytree if (REPOSITORY / part).is_dir() else shutil.copy2)(REPOSITORY / part, folder / part)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation", "-w", folder, source)
    return next(folder.glob("*.whl"))


def test_a_wheel_fits_with_rules_and_a_report(wheel, tmp_path):
    command = installed(wheel, tmp_path / "environment")
    (tmp_path / "people.csv").write_text("name,age\nAnn,20\nBo,25\nCy,60\n")
    (tmp_path / "wishes.rules").write_text("apart(Ann, Bo)\n")
    arguments = "people.csv --id name --clusters 2 --constraints wishes.rules -o labels.csv --report report.html"
    assert "1 of 1 hold" in run(command, "fit", *arguments.split(), cwd=tmp_path)
    labels = dict(line.split(",") for line in (tmp_path / "labels.csv").read_text().splitlines())
    assert labels["Ann"] != labels["Bo"]
    assert "wishes.rules:1" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_wheel_reproduces_and_writes_only_under_out(wheel, tmp_path):
    command = installed(wheel, tmp_path / "environment")
    home, here, out = tmp_path / "home", tmp_path / "here", tmp_path / "here" / "my run"
    home.mkdir()
    out.mkdir(parents=True)
    (here / "few.yaml").write_text("experiments: {idec: {seeds: 1}}\nwithout: [fashion]")
    before = files_under(tmp_path, but=out)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    arguments = ["--preset", "demo", "--out", out.name, "--", "table_5_1", "figure_4_2", "--configfile", "few.yaml"]
    run(command, "reproduce", *arguments, cwd=here, env=environment)
    assert "| SDAE+Kmeans | 1 | 0." in " ".join((out / "results/demo/tables/table_5_1.md").read_text().split())
    assert files_under(tmp_path, but=out) == before


def test_a_wheel_compares_the_worked_examples_method(wheel, tmp_path):
    command = installed(wheel, tmp_path / "environment")
    here = shutil.copytree(REPOSITORY / "examples" / "own_method", tmp_path / "here")
    [line] = re.findall("^knowclust (.+)", (here / "README.md").read_text(), re.MULTILINE)
    run(command, *line.split(), cwd=here)
    table = pd.read_csv(here / "run/results/demo/tables/table_whitening.csv").set_index(["count", "method"])
    sweep = [f"WhitenedKMeans (shrink={shrink})" for shrink in (0.1, 0.5, 0.9)]
    assert list(table.index) == [
        (count, method) for count in (300, 3000) for method in ["K-means", "PCK-means", *sweep]
    ]
    assert set(table["runs"]) == {5} and set(table["baseline"]) == {"K-means"}
    best = table.loc[3000, sweep[1]]
    assert best["acc_mean"] > table.loc[3000, "K-means"]["acc_mean"] + 0.05 and best["acc_paired_holm_p"] < 0.05
    assert (here / "run/results/demo/figures/figure_whitening.png").stat().st_size > 10_000


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs_the_whole_workflow(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run(*git, *arguments)
    command = installed(f"git+{source.as_uri()}", tmp_path / "environment")
    planned = run(command, "reproduce", "--out", "run", "--", "--dry-run", cwd=tmp_path)
    assert "results/demo/report.html" in planned
    assert str(REPOSITORY / "src") not in planned


def test_a_preset_joins_the_users_own_config(tmp_path, capfd):
    arguments = ["--preset", "pilot", "--out", str(tmp_path), "--", "table_5_1", "-n", "--config", "without=[mnist]"]
    assert main(["reproduce", *arguments]) == 0
    planned = "".join(capfd.readouterr())
    assert "results/pilot/tables/table_5_1.md" in planned
    assert "pretrain" not in planned


@pytest.mark.parametrize(("option", "message"), [("--preset", "must be one of demo"), ("--out", "must be a folder")])
def test_bad_options_are_named(option, message, capsys):
    assert main(["reproduce", option, str(Path(__file__))]) == 2
    assert message in capsys.readouterr().err

"""The tutorials and the command, from a wheel and from a git URL, each in a new environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from pages import follow
from workflow import PARTS, REPOSITORY

from knowclust.cli import main


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, (done.stdout + done.stderr)[-6000:]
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


def tutorial(name, command, folder):
    def typed(line, status):
        path = {"PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}"}
        return run("sh", "-c", f"{line} 2>&1", status=status, cwd=folder, env=os.environ | path)

    return follow(f"tutorials/{name}.md", folder, typed)


def files_under(folder, but):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if not any(map(path.is_relative_to, but))}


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


def test_the_spreadsheet_tutorial_from_a_wheel(wheel, tmp_path):
    *_, clash, wishes = tutorial("spreadsheet", installed(wheel, tmp_path / "environment"), tmp_path)
    assert "teams.rules:2" in clash and "more.rules:1" in clash
    assert "Ada" in wishes and "Fay" not in wishes
    teams = pd.read_csv(tmp_path / "teams.csv", index_col="id").cluster
    assert teams["Ada"] != teams["Bo"] and teams["Eli"] == teams["Fay"]
    assert "teams.rules:1" in (tmp_path / "teams.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_wheel_reproduces_and_writes_only_compiled_code_outside_out(wheel, tmp_path):
    command = installed(wheel, tmp_path / "environment")
    home, here, out = tmp_path / "home", tmp_path / "here", tmp_path / "here" / "my run"
    home.mkdir()
    out.mkdir(parents=True)
    (here / "few.yaml").write_text("experiments: {idec: {seeds: 1}}\nwithout: [fashion]")
    compiled = home / ".cache" / "numba" / "knowclust"
    compiled.mkdir(parents=True)
    before = files_under(tmp_path, but=[out, compiled])
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    compiling = "results/demo/runs/mnist.dccc_exact.digits_1v2.0.set0.seed0.jsonl"  # the demo's networks do not
    targets = ["table_5_1", "figure_4_2", compiling]
    arguments = ["--preset", "demo", "--out", out.name, "--", *targets, "--configfile", "few.yaml"]
    run(command, "reproduce", *arguments, cwd=here, env=environment)
    assert "| SDAE+Kmeans | 1 | 0." in " ".join((out / "results/demo/tables/table_5_1.md").read_text().split())
    assert any(compiled.iterdir())
    assert files_under(tmp_path, but=[out, compiled]) == before


def test_the_method_tutorial_from_a_wheel(wheel, tmp_path):
    here = tmp_path / "here"
    here.mkdir()
    tutorial("own-method", installed(wheel, tmp_path / "environment"), here)
    for name in "my_method.py", "compare.yaml":
        assert (here / name).read_text() == (REPOSITORY / "examples" / "own_method" / name).read_text()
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
def test_the_papers_tutorial_from_a_git_url(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run(*git, *arguments)
    command = installed(f"git+{source.as_uri()}", tmp_path / "environment")
    _, table, estimate, planned = tutorial("reproduce", command, tmp_path)
    assert "Published" in table and "digits" in table.lower() and "core-hours" in estimate
    assert (tmp_path / "run/results/demo/figures/figure_4_4.png").stat().st_size > 10_000
    assert "results/thesis/tables/table_4_8.md" in planned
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

"""The workflow as a module of another, and what it shows to Snakemake's own commands."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.datasets import load_iris

CONFIG = {
    "datasets": {"iris": {"loader": "table", "title": "Iris", "path": "iris.csv", "options": {"label": "target"}}},
    "methods": {"mine": {"estimator": "mine.Mine"}},
    "experiments": {"study": {"datasets": ["iris"], "methods": ["mine"], "seeds": 1}},
}
METHOD = """\
import os
from sklearn.cluster import KMeans

class Mine(KMeans):
    def fit(self, X, y=None, constraints=None):
        with open(os.environ["FITS"], "a") as fits:
            print(os.environ.get("XDG_CACHE_HOME"), file=fits)
        return super().fit(X)
"""
CALLER = """\
rule mine:
    input: "{results}/demo/tables/table_study.csv"
    output: "copy.csv"
    shell: "test -z ${{{{NUMBA_NUM_THREADS:-}}}} && cp {{input}} {{output}}"

module knowclust:
    snakefile: "../home/Snakefile"
    config: {config}
    {placing}

use rule * from knowclust as kc_*

onstart:
    knowclust.onstart()
"""


@pytest.fixture
def study(workspace):
    load_iris(as_frame=True).frame.to_csv(workspace.work / "iris.csv", index=False)
    (workspace.work / "mine.py").write_text(METHOD)
    workspace.environment["FITS"] = str(workspace.work / "fits.txt")
    workspace.environment.pop("NUMBA_NUM_THREADS", None)
    return workspace


def caller(workspace, placing, results, *arguments, status=0):
    (workspace.work / "Snakefile").write_text(CALLER.format(config=CONFIG, placing=placing, results=results))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    done = subprocess.run(command, cwd=workspace.work, env=workspace.environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr[-6000:]
    return done.stdout + done.stderr


def fits(workspace):
    return (workspace.work / "fits.txt").read_text().splitlines()


@pytest.mark.slow
def test_a_module_writes_under_its_prefix_reads_the_callers_table_and_can_be_forced(study):
    place = 'prefix: "sub/kc"', "sub/kc/results"
    caller(study, *place)
    assert pd.read_csv(study.work / "copy.csv")["acc_mean"].item() > 0.6
    assert not (study.work / "results").exists()
    [records] = study.work.glob("sub/kc/results/demo/runs/*/*.jsonl")
    benchmark = records.parents[2] / "benchmarks" / records.parent.name / f"{records.stem}.tsv"
    assert pd.read_csv(benchmark, sep="\t")["s"].item() > 0
    assert "Nothing to be done" in caller(study, *place)
    before = len(fits(study))
    caller(study, *place, "--forcerun", f"kc_{benchmark.parent.name}")
    assert len(fits(study)) > before


@pytest.mark.slow
def test_a_modules_failed_run_fails_the_callers_command(study):
    study.environment["FITS"] = str(study.work / "no folder" / "fits.txt")
    assert "iris.mine.seed0: FileNotFoundError" in caller(study, 'prefix: "kc"', "kc/results", status=1)
    assert pd.read_csv(study.work / "copy.csv")["failed"].item() == 1


@pytest.mark.parametrize(("placing", "results"), [("", "results"), ('replace_prefix: {"results/": "out/"}', "out")])
def test_a_modules_items_are_targets(study, placing, results):
    planned = caller(study, placing, results, "kc_table_4_2", "--dry-run")
    assert f"{results}/demo/tables/table_4_2.csv" in planned
    assert ("results/demo" in planned) == (results == "results")


def test_the_list_of_targets_is_short_and_says_what_each_is_for(workspace):
    listed = [line for line in workspace.snakemake("--list-target-rules").splitlines() if "profile" not in line]
    assert {"all", "compare", "download", "estimate"} <= {line.split()[0] for line in listed}
    assert len(listed) <= 24 and all(line.endswith(".)") for line in listed)
    assert "table_4_2" in workspace.snakemake("--list-rules").splitlines()


@pytest.mark.slow
def test_reproduce_leaves_the_jobs_the_users_cache(study):
    cache = study.environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    study.snakemake("table_study", config=CONFIG, reproduce=True)
    assert set(fits(study)) == {cache}

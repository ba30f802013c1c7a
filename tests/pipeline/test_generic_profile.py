"""profiles/generic, against stand-ins for the commands of PBS."""

import os
import subprocess

import pytest
import yaml
from workflow import REPOSITORY

PROFILE = REPOSITORY / "profiles" / "generic"
# It runs the job at once and in another folder. The first job is killed before it can say so itself.
QSUB = """\
queue=$(dirname "$0")
echo "$*" >> "$queue/requests"
number=$(wc -l < "$queue/requests")
for script; do :; done
if [ "$number" = 1 ]; then status=271; else (cd / && sh "$script") >&2; status=$?; fi
printf '    job_state = F\\n    Exit_status = %s\\n' "$status" > "$queue/$number.server"
echo "$number.server"
"""
QSTAT = 'cat "$(dirname "$0")/$3"\n'


@pytest.fixture
def queue(tmp_path, monkeypatch):
    folder = tmp_path / "queue"
    folder.mkdir()
    for name, script in ("qsub", QSUB), ("qstat", QSTAT):
        (folder / name).write_text(f"#!/bin/sh\n{script}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("job_state = Q", "running"),
        ("job_state = E\nExit_status = 0", "running"),
        ("job_state = F\nExit_status = 0", "success"),
        ("job_state = F\nExit_status = -29", "failed"),
        ("job_state = F", "failed"),  # deleted while it waited
        ("qstat: Unknown Job Id 7.server", "failed"),
        ("qstat: cannot connect to server", "running"),
    ],
)
def test_the_status_of_a_job(queue, answer, status):
    (queue / "7.server").write_text(f"{answer}\n")
    command = yaml.safe_load((PROFILE / "config.yaml").read_text())["cluster-generic-status-cmd"]
    assert subprocess.check_output(f"{command} '7.server'", shell=True, text=True) == f"{status}\n"


@pytest.mark.slow
def test_jobs_are_queued_with_their_resources_and_a_killed_one_is_sent_again(queue, workspace):
    run = "results/demo/runs/mnist.sdae.seed0.jsonl"
    config = {"stages": {"pretrain": {"threads": 2}}}
    workspace.snakemake(run, "--profile", str(PROFILE), "--seconds-between-status-checks", "1", config=config)
    assert "mnist.sdae.seed0" in workspace.records()
    killed, again, training = (queue / "requests").read_text().splitlines()
    assert "-N prepare_data " in killed and "-N prepare_data " in again
    assert "-l walltime=10:00 -l select=1:ncpus=2:mem=1000mb /" in training

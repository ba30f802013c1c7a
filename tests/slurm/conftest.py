import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest
from single_node import PARTITION, running_node
from sklearn.datasets import load_digits
from workflow import REPOSITORY, Workspace

WHOLE_DEMO = bool(os.environ.get("KNOWCLUST_SLURM_WHOLE_DEMO"))
PROFILE = [
    *("--profile", str(REPOSITORY / "profiles" / "slurm")),
    *("--default-resources", f"slurm_partition={PARTITION}"),
    *("--slurm-status-command", "squeue"),  # sacct needs an accounting database
    *("--slurm-init-seconds-before-status-checks", "4", "--seconds-between-status-checks", "4"),
    "--slurm-keep-successful-logs",
]
# Two tables that pass through every stage, in one job each. Their data are found only through KNOWCLUST_DATA.
FEW_TARGETS = ["table_4_4", "table_dccc_mnist"]
FEW_JOBS = {
    "only": ["post_start", "size", "digit_pairs"],
    "without": ["fashion"],
    "stand_ins": {"mnist": "mine"},
    "datasets": {
        "mine": {"loader": "table", "title": "Mine", "files": {"mine.csv": {}}, "options": {"label": "digit"}}
    },
    "knowledge": {"digit_pair": {"job": "chapter_4"}},
    "experiments": {"size": {"methods": ["idec_post"]}, "digit_pairs": {"methods": ["dccc_gaussian"], "sets": 1}},
}
# Kills the first pretraining job when its runs are in its checkpoints, just before it would succeed.
FAULT = """\
import os, shutil
if snakemake.rule == "pretrain" and not os.path.exists("first_attempt.log"):
    shutil.copy(snakemake.log[0], "first_attempt.log")
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """The same targets, made through Slurm and locally."""
    with running_node() as node, ThreadPoolExecutor() as pool:
        cluster, local = (Workspace(tmp_path_factory.mktemp(name)) for name in ("cluster", "local"))
        data = tmp_path_factory.mktemp("data")
        pixels, digits = load_digits(return_X_y=True)
        pd.DataFrame(pixels).add_prefix("pixel").assign(digit=digits).to_csv(data / "mine.csv", index=False)
        cluster.environment["KNOWCLUST_DATA"] = str(data)
        local.environment = cluster.environment  # one copy of the library, which numba compiles once
        script = cluster.home / "workflow_scripts" / "run_methods.py"
        script.write_text(script.read_text() + FAULT)

        nested = ["--config", "methods={idec: {settings: {max_epochs: 3}}}"]
        arguments, config = ([], None) if WHOLE_DEMO else ([*FEW_TARGETS, *nested], FEW_JOBS)
        unbroken = pool.submit(local.snakemake, *arguments, config=config)
        log = cluster.work / "snakemake.log"
        with log.open("w") as output:
            done = subprocess.run(
                [*node.prefix, *cluster.command(*arguments, *PROFILE, config=config)],
                cwd=cluster.work,
                env=cluster.environment,
                stdout=output,
                stderr=output,
                timeout=3600 if WHOLE_DEMO else 600,
            )
        assert done.returncode == 0, log.read_text()[-6000:]
        unbroken.result()
        return SimpleNamespace(cluster=cluster, local=local, jobs=node.jobs())

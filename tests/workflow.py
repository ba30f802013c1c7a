"""Running the real workflow in a scratch folder, from a copy whose files a test may edit."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.plan import Plan
from knowclust.experiments.records import read_records

REPOSITORY = Path(__file__).parents[1]
PARTS = ["Snakefile", "rules", "workflow_scripts", "config", "envs", "profiles", "data/published", "src"]


def plan(**overrides):
    return Plan(load_config(REPOSITORY / "config", overrides), load_protocol(REPOSITORY / "config"))


class Workspace:
    """The workflow lies in `home` and runs in `work`, so nothing can rely on running in a checkout."""

    def __init__(self, folder):
        self.home, self.work = folder / "home", folder / "work"
        self.work.mkdir(parents=True)
        self.home.mkdir()
        for part in PARTS:
            (shutil.copytree if (REPOSITORY / part).is_dir() else shutil.copy2)(REPOSITORY / part, self.home / part)
        self.environment = {name: value for name, value in os.environ.items() if name != "KNOWCLUST_DATA"}
        self.environment |= {"PYTHONPATH": str(self.home / "src"), "no_proxy": "127.0.0.1"}
        self.results = self.work / "results" / "demo"

    def command(self, *arguments, config=None, cores=2, reproduce=False):
        launcher = ["knowclust", "reproduce", "--"] if reproduce else ["snakemake", "-s", str(self.home / "Snakefile")]
        command = [sys.executable, "-m", *launcher, *arguments]
        if config is not None:
            (self.work / "overrides.json").write_text(json.dumps(config))
            command += ["--configfile", "overrides.json"]
        return [*command, "--cores", str(cores)]

    def snakemake(self, *arguments, succeeds=True, **options):
        done = subprocess.run(
            self.command(*arguments, **options),
            cwd=self.work,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
        return done.stdout

    def pending(self, *arguments, **options):
        """The logs of the jobs that would run, such as "train/idec"."""
        output = self.snakemake(*arguments, "--dry-run", **options)
        return set(re.findall(r"log: results/demo/logs/(\S+)\.log", output))

    def records(self):
        return {record.run: record for path in self.results.glob("runs/*/*.jsonl") for record in read_records(path)}

    def libraries(self, records):
        """The libraries that the jobs of these runs loaded."""
        names = {record.run for record in records}
        logs = [path.read_text() for path in self.results.glob("logs/*/*.log")]
        ours = [log for log in logs if names & set(log.split())]
        assert ours
        return {name for log in ours for name in log.split("Libraries loaded:")[1].split()}

    @contextmanager
    def editing(self, *patterns):
        paths = [path for pattern in patterns for path in self.home.glob(pattern)]
        originals = {path: (path.read_bytes(), path.stat()) for path in paths}
        assert originals
        for path, (content, _) in originals.items():
            path.write_bytes(content + b"\n# edited\n")
        try:
            yield
        finally:
            for path, (content, times) in originals.items():
                path.write_bytes(content)
                os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

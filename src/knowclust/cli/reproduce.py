"""`knowclust reproduce`: the pipeline, from an installed package."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import knowclust
from knowclust.cli.outputs import Outcome

# Snakemake reads these after it has moved to --out, but a user means the folder where they typed them.
_PATH_OPTIONS = ("--configfile", "--configfiles", "--profile")


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "reproduce",
        help="regenerate the papers' tables and figures",
        description="Regenerate the papers' tables and figures. "
        "Only compiled code and the caches of model hubs are kept outside --out. "
        "KNOWCLUST_DATA may name a folder of data sets, which is read before the network.",
        epilog="example: knowclust reproduce --out run -- table_4_8 --cores 4",
    )
    parser.add_argument("--preset", metavar="NAME", help="demo (the default; offline), pilot, laptop or thesis")
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("."), help="gets results/ (default: here)")
    parser.add_argument("snakemake", nargs="*", metavar="-- SNAKEMAKE ARGS", help="targets and options for Snakemake")
    return parser


def workflow_folder() -> Path:
    """Inside the wheel or, for an editable install, the checkout."""
    package = Path(knowclust.__file__).parent
    return package / "workflow" if (package / "workflow" / "Snakefile").exists() else package.parents[1]


def run(arguments: argparse.Namespace) -> Outcome:
    home, out = workflow_folder(), arguments.out.resolve()
    presets = sorted(path.stem for path in (home / "config" / "presets").glob("*.yaml"))
    if arguments.preset not in (None, *presets):
        raise ValueError(f"--preset must be one of {', '.join(presets)}, not {arguments.preset!r}")
    if out.exists() and not out.is_dir():
        raise ValueError(f"--out must be a folder, but {arguments.out} is a file")
    environment = _environment(out)
    if {"-n", "--dry-run", "--dryrun"}.isdisjoint(arguments.snakemake):
        unlock = [sys.executable, "-m", "knowclust.experiments.locks", str(home / "Snakefile")]
        subprocess.run(unlock, cwd=out, env=environment, check=False)  # if it fails, Snakemake explains the lock
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(home / "Snakefile")]
    command += _snakemake_arguments(arguments.snakemake, arguments.preset, home)
    with subprocess.Popen(command, cwd=out, env=environment) as snakemake:
        try:
            status = snakemake.wait()
        except KeyboardInterrupt:
            snakemake.wait()  # the terminal has told it too, and it needs a moment to stop its jobs
            raise
    report = arguments.out / "results" / (arguments.preset or "demo") / "report.html"
    return Outcome(f"The report is {report}" if status == 0 and report.exists() else "", exit_code=status)


def _snakemake_arguments(given: list[str], preset: str | None, home: Path) -> list[str]:
    words = [part for word in given for part in (word.split("=", 1) if word.startswith("--") else [word])]
    option = ""
    for position, word in enumerate(words):
        if word.startswith("-"):
            option = word
        elif option in _PATH_OPTIONS:
            # The package's own profiles and configuration files answer to the names that they have in a checkout.
            words[position] = next((str(path.resolve()) for path in (Path(word), home / word) if path.exists()), word)
    if preset:
        # Snakemake keeps only the last --config.
        lists = [position for position, word in enumerate(words) if word in ("--config", "-C")]
        if lists:
            words.insert(lists[-1] + 1, f"preset={preset}")
        else:
            words += ["--config", f"preset={preset}"]
    cores = [] if "--profile" in words else ["--cores", "all"]
    return [*cores, "--keep-going", "--rerun-incomplete", *words]


def _environment(out: Path) -> dict[str, str]:
    """Point caches and scratch folders into `out`, and let the jobs find the user's modules and tables here."""
    cache = out / ".cache"
    folders = {"XDG_CACHE_HOME": "", "TMPDIR": "tmp", "MPLCONFIGDIR": "matplotlib"}
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "KNOWCLUST_FOLDERS": str(Path.cwd())}
    # Only Snakemake's own cache moves: rules/places.smk gives the jobs this one back, with its models and tokens.
    environment["KNOWCLUST_USER_CACHE"] = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for variable, name in folders.items():
        (cache / name).mkdir(parents=True, exist_ok=True)
        environment[variable] = str(cache / name)
    from knowclust.compiled.cache import folder  # late: it loads numpy

    if compiled := folder():  # shared with every other run, so that a new `out` needs no compiling
        environment["NUMBA_CACHE_DIR"] = str(compiled.parent)
    if data := environment.get("KNOWCLUST_DATA"):
        environment["KNOWCLUST_DATA"] = str(Path(data).expanduser().resolve())
    return environment

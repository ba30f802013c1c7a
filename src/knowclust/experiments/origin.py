"""Where a run comes from: the source that made it, and the hardware."""

import json
import platform
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from knowclust.experiments.fingerprints import PACKAGE

# All that decides a run's result. Records and figures do not, so recording one run does not taint the next.
SOURCE_PATHS = ("src", "config", "rules", "workflow_scripts", "Snakefile")


@dataclass(frozen=True)
class Origin:
    commit: str = ""  # empty where it is unknown, as in a wheel
    source_changed: bool | None = None  # None where it is unknown


def origin_of(checkout: Path) -> Origin:
    """The commit of a git checkout, and whether its source now differs from that commit."""
    if not ((checkout / ".git").exists() and shutil.which("git")):
        return Origin()

    def git(*words: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(checkout), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--porcelain", "--untracked-files=normal", "--", *SOURCE_PATHS)
        return Origin(git("rev-parse", "--verify", "HEAD"), bool(changes))
    except subprocess.CalledProcessError:  # no commit yet, or another user's checkout
        return Origin()


@cache
def own_origin() -> Origin:
    """That of this knowclust at the first call. A later edit or commit does not change the code that is loaded."""
    if (found := origin_of(PACKAGE.parents[1])).commit:
        return found
    with suppress(metadata.PackageNotFoundError):
        installed = json.loads(metadata.distribution("knowclust").read_text("direct_url.json") or "{}")
        if commit := installed.get("vcs_info", {}).get("commit_id"):
            return Origin(commit, source_changed=False)
    return Origin()


@cache
def processor() -> str:
    """The CPU's model, or its architecture where the system names none."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return " ".join(line.partition(":")[2].split())
    return platform.processor() or platform.machine()


def gpu_name(device: str) -> str:
    if device != "cuda":
        return ""
    import torch  # late: most runs need no torch

    return torch.cuda.get_device_name()

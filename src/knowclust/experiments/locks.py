"""Unlocking the working directory after a kill: `python -m knowclust.experiments.locks SNAKEFILE`.

Snakemake cannot tell a dead owner of its lock from a live one. So each Snakemake also holds a lock of the operating
system, which is freed when the process dies.
"""

import atexit
import os
import platform
import subprocess
import sys
from pathlib import Path

from filelock import FileLock, Timeout

FOLDER = Path(".snakemake")


def sign_in(folder: Path = FOLDER) -> None:
    """Mark this process as a possible owner of the locks in Snakemake's `folder`, until it ends."""
    path = folder.resolve() / "owners" / f"{os.urandom(6).hex()}@{platform.node()}"
    lock = FileLock(path)
    lock.acquire()
    atexit.register(path.unlink, missing_ok=True)
    atexit.register(lock.release)


def is_abandoned(folder: Path = FOLDER) -> bool:
    """Whether the folder is locked, and all its possible owners are known to be dead."""
    owners = list(folder.glob("owners/*@*"))
    return any(folder.glob("locks/*.lock")) and bool(owners) and all(map(_is_dead, owners))


def _is_dead(owner: Path) -> bool:
    if owner.name.partition("@")[2] != platform.node():
        return False  # a shared file system may keep each machine's locks to itself
    try:
        with FileLock(owner, blocking=False):
            pass
    except Timeout:
        return False
    owner.touch()  # releasing may remove it, but it is the only evidence until the folder is unlocked
    return True


def unlock_if_abandoned(snakefile: str) -> None:
    if is_abandoned():
        print("The last run here was killed. Going on from where it stopped.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--unlock", "--quiet"], check=True)
    if not any(FOLDER.glob("locks/*.lock")):
        for owner in list(FOLDER.glob("owners/*@*")):
            if _is_dead(owner) or owner.name.partition("@")[2] != platform.node():
                owner.unlink(missing_ok=True)


if __name__ == "__main__":
    unlock_if_abandoned(sys.argv[1])

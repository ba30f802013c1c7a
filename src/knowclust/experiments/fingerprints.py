"""What identifies a run: hashes of its settings and of its model, and the commit that made it."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import knowclust

PACKAGE = Path(knowclust.__file__).parent
_LENGTH = 16


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:_LENGTH]


def arrays_hash(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:_LENGTH]


@cache
def source_hash(package: str) -> str:
    """Of a subpackage's code. Only tables and figures depend on one; runs depend on their `revision`."""
    return fingerprint([path.read_text(encoding="utf-8") for path in sorted((PACKAGE / package).rglob("*.py"))])


@cache
def commit() -> str:
    """The commit that this knowclust is, with "-dirty" if it was edited. Empty where that is unknown, as in a wheel."""
    checkout = PACKAGE.parents[1]
    if (checkout / ".git").exists() and shutil.which("git"):

        def git(*words: str) -> str:
            command = ["git", "--no-optional-locks", "-C", str(checkout), *words]
            return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

        head = git("rev-parse", "--verify", "--quiet", "HEAD")
        return head and head + ("-dirty" if git("status", "--porcelain", "src") else "")
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("knowclust").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id", "")
    return ""

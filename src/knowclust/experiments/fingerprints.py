"""What identifies a run: hashes of its settings and of its model."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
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

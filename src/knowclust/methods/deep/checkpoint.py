"""The file from which a broken fit goes on."""

import hashlib
import time
import zipfile
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch
from scipy import sparse

from knowclust.atomic import atomic_path
from knowclust.constraints import Constraint
from knowclust.methods.base import ForeignCheckpointError

VERSION = 2


def signature(value: Any) -> str:
    """A digest of nested arrays, constraints and plain values that is the same in every process."""
    if isinstance(value, torch.Tensor):
        value = value.cpu().numpy()
    elif isinstance(value, torch.nn.Module):
        value = [repr(value), [tensor.cpu().double() for tensor in value.state_dict().values()]]  # MPS has no float64
    elif sparse.issparse(value):
        rows = value.tocsr()
        value = [rows.shape, rows.indptr, rows.indices, rows.data]
    elif isinstance(value, Constraint):
        value = [type(value).__name__, {key: field for key, field in vars(value).items() if not key.startswith("_")}]
    elif isinstance(value, dict):
        value = sorted(value.items())
    if isinstance(value, np.ndarray):
        digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
        return digest.hexdigest()
    text = " ".join(map(signature, value)) if isinstance(value, list | tuple) else repr(value)
    return hashlib.sha256(text.encode()).hexdigest()


class Checkpoint:
    """Holds the state of the one fit that `signed` describes. No other file is replaced or removed."""

    def __init__(self, path: str | Path, every_seconds: float, signed: Any) -> None:
        self.path, self._every_seconds, self._signature = Path(path), every_seconds, signature(signed)
        if self.path.exists() and not self.path.is_file():
            kind = "folder" if self.path.is_dir() else "device or pipe"
            raise ValueError(f"checkpoint must name a file, but {path} is a {kind}")
        self._written_at = time.monotonic()
        self._ours: tuple[int, ...] | None = None  # the file's stamp when this fit last read or wrote it

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            with zipfile.ZipFile(self.path) as archive:  # torch does not verify its own checksums
                intact = archive.testzip() is None
            content = torch.load(self.path, map_location="cpu", weights_only=True) if intact else None
        except PermissionError:
            raise
        except Exception:  # zipfile, zlib and torch raise many kinds for a foreign file
            content = None
        if not isinstance(content, dict) or "signature" not in content:
            fault = "is cut short, damaged or no checkpoint"
        elif content.get("version") != VERSION:
            fault = f"has format version {content.get('version')}, not {VERSION}"
        elif content["signature"] != self._signature:
            fault = "was made with other data, constraints or settings"
        else:
            self._ours = self._stamp()
            return content["state"]
        self._refuse(fault)

    def is_due(self) -> bool:
        return time.monotonic() - self._written_at >= self._every_seconds

    def write(self, state: dict[str, Any]) -> None:
        if self._stamp() not in (None, self._ours):
            self._refuse("was written by something else during this fit")
        with atomic_path(self.path) as scratch, scratch.open("wb") as file:
            torch.save({"version": VERSION, "signature": self._signature, "state": state}, file)
        self._written_at, self._ours = time.monotonic(), self._stamp()

    def remove(self) -> None:
        if self._ours and self._ours == self._stamp():
            self.path.resolve().unlink(missing_ok=True)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _refuse(self, fault: str) -> NoReturn:
        raise ForeignCheckpointError(
            f"the checkpoint {self.path} {fault}, and is left as it is; name another file, or delete it to start afresh"
        )

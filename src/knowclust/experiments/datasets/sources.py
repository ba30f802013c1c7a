"""Where the raw files of a data set lie, and whether they are the right ones."""

import gzip
import hashlib
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_CHUNK_BYTES = 1 << 20
_DOCUMENT_START = b"\n.I "


def locate(spec: Mapping[str, Any], data_folder: str | Path | None, cache: str | Path) -> dict[str, Path]:
    """Map each file that `spec` needs to its place in `data_folder` or, if it is not there, under `cache`.

    Where a file is absent from `data_folder` but some of its `instead` files are there, those are used.
    A table's `path` replaces `files`, and is never downloaded: after `data_folder` comes the working directory.
    """

    def in_data_folder(name: str) -> dict[str, Path]:
        if data_folder and (path := Path(data_folder).expanduser() / name).is_file():
            return {name: path}
        return {}

    if "path" in spec:
        name = str(spec["path"])
        return in_data_folder(name) or {name: Path(name).expanduser()}
    located: dict[str, Path] = {}
    for name, file_spec in (spec.get("files") or {}).items():
        others = {key: path for other in file_spec.get("instead", {}) for key, path in in_data_folder(other).items()}
        located |= in_data_folder(name) or others or {name: Path(cache) / name}
    return located


def is_supplied(spec: Mapping[str, Any]) -> bool:
    """False for a table that nobody has named a file for. A MATLAB file, left from another loader, is no table."""
    tables = [name for name in spec.get("files") or {} if not name.endswith(".mat")]
    return spec["loader"] != "table" or "path" in spec or bool(tables)


def file_specs(spec: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """What is known of every file that `locate` may return."""
    specs = dict(spec.get("files") or {})
    for file_spec in list(specs.values()):
        specs |= file_spec.get("instead", {})
    return specs


def find_fault(path: Path, name: str, file_spec: Mapping[str, Any]) -> str | None:
    """Say why the file at `path` cannot be `name`, or return None if it passes every check in `file_spec`."""
    if not path.stat().st_size:
        return "it is empty"
    found: dict[str, object] = {}
    for algorithm in {"sha256", "md5"} & file_spec.keys():
        with path.open("rb") as file:
            digest = hashlib.new(algorithm, usedforsecurity=False)
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
        found[algorithm] = digest.hexdigest()
    # Where no checksum covers the compressed bytes, gzip's own still exposes a cut or an error page.
    if name.endswith(".gz") and not found:
        try:
            found["sha256_decompressed"], found["documents"] = _scan_decompressed(path)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            return f"it is not a whole gzip file ({error})"
    for key, value in found.items():
        if key in file_spec and str(value) != str(file_spec[key]).lower():
            return f"expected {key} {file_spec[key]}, found {value}"
    return None


def _scan_decompressed(path: Path) -> tuple[str, int]:
    """The SHA-256 of a gzip file's content, and how many RCV1 documents it holds."""
    digest, documents, tail = hashlib.sha256(), 0, b"\n"
    with gzip.open(path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            text = tail + chunk  # a marker may straddle two chunks
            documents += text.count(_DOCUMENT_START)
            tail = text[1 - len(_DOCUMENT_START) :]
    return digest.hexdigest(), documents

"""The sizes past which a file is refused. docs/reference/files.md and rules.md list them."""

import zipfile
from pathlib import Path

MOST = {
    "bytes": 16 * 2**30,
    "columns": 100_000,
    "cells": 1_000_000_000,
    "bytes of workbook": 2**30,
    "workbook rows": 1_048_576,
    "workbook cells": 20_000_000,
    "bytes of rules": 20 * 2**20,
    "lines of rules": 200_000,
    "characters in a line": 100_000,
    "levels of nesting": 90,
    "terms in a formula": 1_000,
    "different values": 1_000,
    "pairs": 5_000_000,
    "neighbours": 50_000_000,
}
_MOST_COMPRESSION = 200  # worksheets shrink about tenfold
_HARMLESS_BYTES = 2**24


def refuse_past(what: str, count: int, where: object, fix: str = "split it, or remove what is not needed") -> None:
    if count > MOST[what]:
        raise ValueError(f"{where} has more than {MOST[what]:,} {what}; {fix}")


def refuse_zip_bomb(path: Path, workbook: bool) -> None:
    """Judge by the declared sizes, past which zipfile never unpacks. Arrays of zeros may shrink without bound."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is damaged, locked or not a {path.suffix} file; save it again") from error
    refuse_past("bytes of workbook" if workbook else "bytes", unpacked, f"{path}, once unpacked,")
    if workbook and unpacked > max(_HARMLESS_BYTES, _MOST_COMPRESSION * path.stat().st_size):
        raise ValueError(f"{path} unpacks to more than {_MOST_COMPRESSION} times its size; save the sheet as CSV")


def existing_file(path: str | Path) -> Path:
    path = Path(path)
    try:
        if path.is_dir():
            raise ValueError(f"{path} is a folder; name a file")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is a pipe or a device; save its content to a file, and name that")
        path.open("rb").close()
    except FileNotFoundError:
        raise FileNotFoundError(f"{path} does not exist; check its name and folder") from None
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from error
    refuse_past("bytes", path.stat().st_size, path)
    return path

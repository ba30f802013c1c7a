"""Noticing files that were cut short after they were written, from a hidden list of sizes beside them."""

import json
import zipfile
from pathlib import Path

from knowclust.atomic import write_text

FORMAT = 1


def sizes_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.sizes")


def record_sizes(path: Path) -> None:
    """Note the size of a finished file, or of each file in a finished folder."""
    files = [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
    sizes = {file.relative_to(path.parent).as_posix(): file.stat().st_size for file in files}
    write_text(sizes_file(path), json.dumps({"format": FORMAT, "sizes": sizes}))


def check_sizes(path: Path) -> str | None:
    """Say how `path` differs from its recorded sizes. Nothing is known against one that is absent or has none."""
    if not path.exists() or not sizes_file(path).exists():
        return None
    try:
        content = json.loads(sizes_file(path).read_bytes())
        sizes = content["sizes"] if content["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError):
        sizes = None
    if sizes is None:
        return f"{sizes_file(path)} cannot be read"
    for name, size in sizes.items():
        file = path.parent / name
        if not file.is_file():
            return f"{file} is gone"
        if file.stat().st_size != size:
            return f"{file} has {file.stat().st_size:,} bytes instead of {size:,}"
    return None


def checksums(archive: Path) -> dict[str, int]:
    """What tells one .npz from another. Only its index is read."""
    with zipfile.ZipFile(archive) as opened:
        return {member.filename: member.CRC for member in opened.infolist()}

"""Writing files so that a failure never leaves half of one."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, and is removed if not.

    As with a plain write, a link is followed, and an existing file keeps its mode and owner.
    """
    named, path = str(path), Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        code = errno.EISDIR if path.is_dir() else errno.EINVAL
        raise OSError(code, "Is a directory" if path.is_dir() else "Is a device or pipe, not a file", named)
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "Is read-only", named)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last, because numpy and matplotlib choose a format by it.
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.part{Path(named).suffix}")
    try:
        if path.exists():
            scratch.touch(0o600)  # the old file may be private, so nobody else may open the new one meanwhile
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            _copy_access(path, scratch)
        scratch.replace(path)
    except OSError as error:
        # A full disk names no file, and other errors name the scratch file, which the user has never seen.
        if error.errno and (error.filename is None or str(error.filename) == str(scratch)):
            raise OSError(error.errno, error.strerror, named) from error
        raise
    finally:
        with suppress(OSError):  # it has been put in place, or was never made
            scratch.unlink()


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def _copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    if hasattr(os, "chown"):
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # only root can give a file away
                os.chown(new, owner, group)
    with suppress(OSError):  # some file systems have no modes
        shutil.copystat(old, new)  # with the access control list
        if new.stat().st_gid != status.st_gid:
            new.chmod(status.st_mode & 0o707 | (status.st_mode & 0o7) << 3)  # another group gets what anybody has
    os.utime(new)

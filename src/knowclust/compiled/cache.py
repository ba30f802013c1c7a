"""Compiled code on disk, in files that are named after everything that the code was made from.

numba's own cache looks only at a function's file, so it runs old code after a change to a callee or a constant in
another file. Here a change gives a new name. The install's path is no part of the name, so equal copies share a file.
"""

import dis
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

_MOST_BYTES = 200_000_000  # the files that were used longest ago make room
_CHECKSUM_BYTES = 32


def folder() -> Path | None:
    """The first place that can be written. Without one, each process compiles for itself."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # "~" stays if the user has no home
    places = [Path(home, "numba")] if os.path.isabs(home) else []
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        places.insert(0, Path(chosen).absolute())
    for place in *places, Path(__file__).with_name("__pycache__"):
        with suppress(OSError):
            (place / "knowclust").mkdir(parents=True, exist_ok=True)
            if os.access(place / "knowclust", os.W_OK):
                return place / "knowclust"
    return None


class Cache:
    """Takes the place of a numba dispatcher's cache. A file that cannot be read or written only costs time."""

    def __init__(self, kernel: Any, cache_path: Path) -> None:
        self._kernel, self.cache_path = kernel, cache_path

    def load_overload(self, signature: tuple[Any, ...], context: Any) -> Any:
        from numba.core.compiler import CompileResult

        context.refresh()
        path = self._path(signature, context)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(content).digest():  # damaged, or another process is still writing it
            return None
        with suppress(OSError):
            os.utime(path)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: tuple[Any, ...], result: Any) -> None:
        from numba.core.serialize import dumps

        if result.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        content = dumps(result._reduce())
        with suppress(OSError):
            self._path(signature, result.target_context).write_bytes(hashlib.sha256(content).digest() + content)
            _make_room(self.cache_path)

    def _path(self, signature: tuple[Any, ...], context: Any) -> Path:
        import llvmlite
        import numba

        versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
        target = context.codegen().magic_tuple(), [repr(getattr(numba.config, name)) for name in ("OPT", "BOUNDSCHECK")]
        compiler = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        facts = _facts((versions, compiler, target, signature, self._kernel), set())
        return (
            self.cache_path / f"{self._kernel.__name__}-{hashlib.sha256(repr([*facts]).encode()).hexdigest()[:32]}.bin"
        )


def _facts(value: Any, seen: set[Any]) -> Iterator[Any]:
    """All that compiled code can depend on in a value. For a kernel, that includes every global that it uses.

    Kernels are read from memory, since their files may have changed after the import.
    """
    from numba import types

    if isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.startswith("knowclust."):
            yield hashlib.sha256(Path(str(value.__file__)).read_bytes()).digest()
    elif isinstance(value, types.Type):
        yield str(value)
        if isinstance(value, types.BaseTuple):
            yield from _facts([getattr(value, name, None) for name in ("instance_class", "types")], seen)
    elif hasattr(value, "py_func"):
        function = value.py_func
        yield function.__module__, function.__qualname__
        if value not in seen:
            seen.add(value)
            names = function.__globals__
            used = {name: names[name] for name in _global_names(function.__code__) if name in names}
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from _facts((value.targetoptions, function.__code__, function.__defaults__, enclosed, used), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        yield from _facts(value.co_consts, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", None)
    elif callable(value):  # a library's function, or one of ours that writes LLVM's code itself
        yield value.__name__
        yield from _facts(sys.modules.get(getattr(value, "__module__", "")), seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, dict):
        yield from _facts(sorted(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, seen)
    else:
        yield value


def _global_names(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_global_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _make_room(cache_path: Path) -> None:
    files = sorted(((path.stat(), path) for path in cache_path.glob("*.bin")), key=lambda file: -file[0].st_mtime)
    total = 0
    for status, path in files:
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink(missing_ok=True)

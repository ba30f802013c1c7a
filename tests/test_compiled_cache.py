"""The cache of compiled code, on kernels of the tests' own."""

import importlib
import os
import shutil
import subprocess
import sys
from collections import namedtuple

import pytest

from knowclust.cli import reproduce
from knowclust.compiled import cache, njit

SOURCES = {
    "constants": "STEP = 1\n",
    "callee": """
from knowclust.compiled import njit
from kernels.constants import STEP

@njit()
def step(x):
    return x + STEP
""",
    "caller": """
from knowclust.compiled import njit
from kernels.callee import step

@njit()
def twice(x):
    return 2 * step(x)
""",
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return tmp_path / "cache" / "knowclust"


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "first" / "kernels"
    package.mkdir(parents=True)
    for name, source in SOURCES.items():
        (package / f"{name}.py").write_text(source)
    return package


def run(package, after_import=lambda: None):
    """Import the kernels afresh. Gives a result, and whether it needed compiling."""
    sys.path.insert(0, str(package.parent))
    try:
        twice = importlib.import_module("kernels.caller").twice
        after_import()
        return twice(10), bool(twice._for_python.stats.cache_misses)
    finally:
        sys.path.pop(0)
        for name in "kernels", *(f"kernels.{name}" for name in SOURCES):
            del sys.modules[name]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_copy_in_another_folder_needs_no_compiling(package, tmp_path):
    assert run(package) == (22, True)
    assert run(shutil.copytree(package, tmp_path / "second" / "kernels")) == (22, False)


@pytest.mark.parametrize(("name", "old", "new", "result"), [("callee", "x +", "x -", 18), ("constants", "1", "5", 30)])
def test_an_edit_in_another_file_takes_effect(package, name, old, new, result):
    run(package)
    edit(package / f"{name}.py", old, new)
    assert run(package) == (result, True)


def test_a_process_from_before_an_upgrade_stores_nothing_for_the_new_source(package):
    assert run(package, lambda: edit(package / "callee.py", "x +", "x -")) == (22, True)
    assert run(package) == (18, True)


def first_field(pair):
    return pair.first


def test_the_order_of_a_tuples_fields_counts():
    for fields in "first second", "second first":
        assert njit()(first_field)(namedtuple("Pair", fields)(first=1, second=2)) == 1


def test_the_module_that_writes_the_vector_instructions_counts(monkeypatch, tmp_path):
    from knowclust.methods.deep.cpu import vectors

    before = list(cache._facts(vectors.load, set()))
    monkeypatch.setattr(vectors, "__file__", shutil.copy(vectors.__file__, tmp_path))
    assert list(cache._facts(vectors.load, set())) == before
    edit(tmp_path / "vectors.py", "IntType(32)", "IntType(16)")
    assert list(cache._facts(vectors.load, set())) != before


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-99], lambda data: data[:999] + data[:998:-1]])
def test_a_damaged_file_is_replaced(package, stored, damage):
    run(package)
    (file,) = stored.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [run(package), run(package)] == [(22, True), (22, False)]


def test_a_file_that_cannot_be_read_or_written_only_costs_time(package, stored):
    run(package)
    (file,) = stored.iterdir()
    file.unlink()
    file.mkdir()
    assert run(package) == (22, True)


def test_the_next_place_serves_where_one_cannot_be_written(package, tmp_path, monkeypatch):
    # Root can write anywhere but under a file.
    blocked = package / "caller.py" / "cache"
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert cache.folder() == tmp_path / "home" / "numba" / "knowclust"
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "install" / "cache.py"))
    assert cache.folder() == tmp_path / "install" / "__pycache__" / "knowclust"
    monkeypatch.setattr(cache, "__file__", str(blocked))
    assert [run(package), run(package)] == [(22, True), (22, True)]


def test_the_files_used_longest_ago_make_room(package, stored, monkeypatch):
    run(package)
    (used,) = stored.iterdir()
    unused = shutil.copy(used, stored / "unused.bin")
    os.utime(used, (1, 1))
    os.utime(unused, (2, 2))
    run(package)
    monkeypatch.setattr(cache, "_MOST_BYTES", 2.5 * used.stat().st_size)
    edit(package / "constants.py", "1", "5")
    run(package)
    assert used.exists() and not unused.exists() and len(list(stored.iterdir())) == 2


def test_processes_that_start_together_leave_one_file(package, stored):
    command = [sys.executable, "-c", "from kernels.caller import twice; print(twice(10))"]
    processes = [subprocess.Popen(command, cwd=package.parent, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [process.communicate(timeout=120)[0] for process in processes] == ["22\n"] * 3
    assert len(list(stored.iterdir())) == 1


def test_every_reproduction_uses_the_same_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    ours = cache.folder()
    for name, value in reproduce._environment(tmp_path / "out").items():
        monkeypatch.setenv(name, value)
    assert cache.folder() == ours

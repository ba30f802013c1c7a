"""Kernels, and time limits that leave out compiling. The clock here moves only when a test moves it."""

from types import SimpleNamespace
from typing import NamedTuple

import highspy
import numpy as np
import pytest

import knowclust as kc
from knowclust import compiled
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline


@pytest.fixture
def wall(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    wall = SimpleNamespace(seconds=0.0, monotonic=lambda: wall.seconds)
    monkeypatch.setattr(compiled, "time", wall)
    monkeypatch.setattr(compiled.clock, "_state", (0.0, None))
    return wall


def compile_for(seconds, wall):
    from numba.core import event

    class Slow(event.Listener):
        def on_start(self, _):
            wall.seconds += seconds

        def on_end(self, _):
            pass

    with event.install_listener("numba:compile", Slow()):
        assert compiled.njit()(lambda x: x + 1)(1) == 2


def test_compiling_uses_up_no_time(wall):
    deadline = Deadline(5)
    wall.seconds += 1
    compile_for(60, wall)
    wall.seconds += 1
    assert wall.seconds > 60 and deadline.remaining == 3


def test_a_method_is_not_abandoned_for_compiling(wall, monkeypatch):
    def fit(model, X, constraints):
        compile_for(600, wall)
        model._check_time()
        wall.seconds += 500
        with pytest.raises(TimeoutError, match="before RIM had any labels"):
            model._check_time()

    monkeypatch.setattr(kc.RIM, "fit", fit)
    kc.RIM()._fit_before(Deadline(500), None, None)


def test_highs_goes_on_if_only_its_own_clock_has_run_out(wall):
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    weights, chosen = np.random.default_rng(0).integers(10, 99, (2, 12)), solver.addBinaries(12)
    solver.addConstr((weights[0] * chosen).sum() >= 200)
    solver.setObjective((weights[1] * chosen).sum())
    highs.run(solver, Deadline(1e-9))
    assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal


class Table(NamedTuple):
    cells: np.ndarray
    step: float


@compiled.inlined
def raise_cell(table, row, column, twice):
    table.cells[row, column] += table.step * (2 if twice else 1)
    return table.cells[row][column]


@compiled.inlined
def raise_row(table, row):
    return raise_cell(table, row, 0, True) + raise_cell(table, row, 1, False)


@compiled.in_place
def raise_rows(table, rows):
    total = 0.0
    for row in rows:
        total += raise_row(table, row)
    return total


def test_inlined_kernels_read_and_write_their_callers_arrays(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    table = Table(np.arange(6.0).reshape(3, 2), 10.0)
    assert raise_rows(table, np.array([2, 0], np.int32)) == 24 + 15 + 20 + 11
    assert table.cells.tolist() == [[20, 11], [2, 3], [24, 15]]
    assert len(raise_cell._for_kernels.signatures) == 1  # not one for each constant

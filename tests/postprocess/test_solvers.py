"""Time limits, interruption, and solvers that cannot be taken at their word."""

import _thread
import threading
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pulp
import pytest

from knowclust import Apart, InfeasibleError, check, refine
from knowclust.postprocess import highs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.problem import Problem
from knowclust.postprocess.programs import solve_program

COST = [[0, 5], [0, 2], [3, 1]]
TRIANGLE = Apart([0, 0, 1], [1, 2, 2])


def cannot_links(n_points, n_clusters, count):
    """Pairs that some labels satisfy, and costs that say nothing about those labels."""
    rng = np.random.default_rng(0)
    a, b = rng.integers(n_points, size=(2, count))
    differ = a % n_clusters != b % n_clusters
    return Apart(a[differ], b[differ]), rng.random((n_points, n_clusters))


@pytest.mark.parametrize("solver", ["auto", "pulp"])
@pytest.mark.parametrize("time_limit", [0, 0.01, 0.3])
def test_a_time_limit_gives_valid_labels_or_a_timeout(solver, time_limit):
    knowledge, cost = cannot_links(100, 6, 1200)
    try:
        result = refine(knowledge, cost=cost, solver=solver, time_limit=time_limit)
    except TimeoutError as error:
        assert "time_limit" in str(error)
    else:
        assert result.status == "feasible" and check(knowledge, result.labels).ok
        assert cost.min(axis=1).sum() - 1e-9 <= result.bound <= cost[range(100), np.arange(100) % 6].sum()


@pytest.mark.parametrize("solver", ["auto", "pulp"])
def test_ctrl_c_stops_the_solver(solver, monkeypatch):
    run, stopped, statuses = highspy.Highs.run, threading.Event(), []

    def interrupted_run(self):
        _thread.interrupt_main()
        run(self)
        statuses.append(self.getModelStatus())
        stopped.set()

    monkeypatch.setattr(highspy.Highs, "run", interrupted_run)
    knowledge, cost = cannot_links(100, 6, 1200)
    with pytest.raises(KeyboardInterrupt):
        refine(knowledge, cost=cost, solver=solver, time_limit=60)
    assert stopped.wait(90) and statuses == [highspy.HighsModelStatus.kInterrupt]


def test_threads_can_solve_at_once(monkeypatch):
    run, both = highspy.Highs.run, threading.Barrier(2, timeout=30)
    monkeypatch.setattr(highspy.Highs, "run", lambda self: (both.wait(), run(self)))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: refine(Apart(0, 1), cost=COST).cost, range(2))) == [3, 3]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["HiGHS", "PULP_CBC_CMD"])
def test_any_pulp_solver(name):
    solver = pulp.getSolver(name, msg=False)
    if not solver.available():
        pytest.skip(f"{name} does not run on this platform")
    knowledge, cost = cannot_links(12, 3, 25)
    result, best = refine(knowledge, cost=cost, solver=solver, time_limit=60), refine(knowledge, cost=cost, gap=0).cost
    assert result.status == "optimal" and result.bound - 1e-9 <= best <= result.cost + 1e-9
    assert solver.timeLimit is None
    with pytest.raises(InfeasibleError):
        refine(TRIANGLE, cost=COST, solver=solver)


class Claims(pulp.LpSolver):
    """Reports a status, with every variable at one value, after using up any time limit."""

    name = "Claims"

    def available(self):
        return True

    def actualSolve(self, lp):
        threading.Event().wait(self.timeLimit or 0)
        for variable in lp.variables():
            variable.varValue = self.optionsDict.get("value")
        lp.assignStatus(self.optionsDict["status"])
        return lp.status


@pytest.mark.parametrize(
    "solver",
    [
        Claims(status=pulp.LpStatusOptimal),
        Claims(status=pulp.LpStatusOptimal, value=0),
        Claims(status=pulp.LpStatusOptimal, value=0.5),
        Claims(status=pulp.LpStatusInfeasible, timeLimit=0.02),
    ],
)
def test_a_status_is_not_taken_on_trust(solver):
    with pytest.raises(TimeoutError):
        refine(Apart(0, 1), cost=COST, solver=solver)


def test_a_relaxing_solver_is_refused():
    with pytest.raises(ValueError, match="mip=True"):
        refine([], cost=COST, solver=pulp.HiGHS(mip=False))


def test_a_start_is_improved():
    model = Problem.of(np.array([[0.0, 5], [0, 2]]), [Apart(0, 1)]).model()
    start = np.array([0.0, 1, 1, 0])
    assert highs.solve(model.program(), Deadline(), 1, start).values is not None
    solution = solve_program(highs.solve, model.program(start.reshape(2, 2) > 0), Deadline(), 0)
    assert (solution.values.tolist(), solution.bound) == ([1, 0, 0, 1], 2)

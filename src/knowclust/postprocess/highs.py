"""A program handed straight to HiGHS."""

import highspy
import numpy as np

from knowclust.constraints.linear import Program
from knowclust.postprocess.deadline import Background, Deadline
from knowclust.postprocess.programs import Solution

_Status = highspy.HighsModelStatus
_CANCEL_SECONDS = 0.4


def solve(program: Program, deadline: Deadline, gap: float, start: np.ndarray | None = None) -> Solution:
    """A backend for `solve_program`, which scales the costs and verifies the values."""
    if deadline.nodes == 0:
        deadline.stop()
        return Solution(None)
    highs = highspy.Highs()
    if deadline.nodes:
        highs.setOptionValue("mip_max_nodes", deadline.nodes)
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("mip_rel_gap", float(gap))
    highs.setOptionValue("mip_abs_gap", 0.0)
    for name, value in options(program).items():
        highs.setOptionValue(name, value)
    matrix = program.matrix
    loaded = highs.passModel(
        len(program.cost),
        len(program.low),
        matrix.nnz,
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        program.offset,
        program.cost,
        np.zeros(len(program.cost)),
        program.upper,
        program.low,
        program.high,
        matrix.indptr.astype(np.int32),
        matrix.indices.astype(np.int32),
        matrix.data,
        program.integer.astype(np.int32),
    )
    if loaded == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS refused the model; its coefficients may be too large")
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start.astype(float))
    elif program.hint is not None:  # HiGHS works out the other variables
        highs.setSolution(len(program.hint[0]), program.hint[0].astype(np.int32), program.hint[1])
    try:
        run(highs, deadline)
    except TimeoutError:
        return Solution(None)
    if highs.getModelStatus() == _Status.kSolutionLimit:
        deadline.stop()
    found = highs.getInfo().primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    return Solution(np.array(highs.getSolution().col_value) if found else None, *proof(highs))


def options(program: Program) -> dict[str, str]:
    """HiGHS 1.16's presolve can lose the optimum of rows with fractions, even of well-scaled ones."""
    return {"presolve": "off"} if program.has_sums else {}


def run(highs: highspy.Highs, deadline: Deadline) -> None:
    """Solve until the deadline. Raises TimeoutError if HiGHS is then in a long step; it ends by itself after that."""
    highs.setOptionValue("time_limit", deadline.remaining)
    highs.HandleUserInterrupt = True

    # Not highspy's startSolve: its lock belongs to the class, so it refuses two solves at once.
    def work() -> None:
        highs.run()
        # HiGHS's own clock goes on while another thread compiles, and the deadline's does not.
        while highs.getModelStatus() == _Status.kTimeLimit and not deadline.expired:
            highs.setOptionValue("time_limit", highs.getRunTime() + deadline.remaining)
            highs.run()
        highspy.Highs.resetThreadScheduler(False)
        highs.HandleUserInterrupt = False  # its callbacks form a cycle that would keep the model in memory

    solver = Background(work)
    try:
        solver.start()
        solver.wait(np.inf, unless=lambda: deadline.expired)
    finally:
        highs.cancelSolve()
        has_ended = solver.wait(_CANCEL_SECONDS)
    if not has_ended:
        raise TimeoutError


def proof(highs: highspy.Highs) -> tuple[float, bool]:
    """What a finished run proved: a lower bound, and whether there is no solution."""
    status, info = highs.getModelStatus(), highs.getInfo()
    if status in (_Status.kInfeasible, _Status.kUnboundedOrInfeasible):
        return -np.inf, True
    if status not in (_Status.kOptimal, _Status.kTimeLimit, _Status.kInterrupt, _Status.kSolutionLimit):
        raise RuntimeError(f"HiGHS failed with status {highs.modelStatusToString(status)!r}")
    if info.mip_node_count >= 0:
        return info.mip_dual_bound, False
    # No search ran: there were no integer variables, or no time.
    return info.objective_function_value if status == _Status.kOptimal else -np.inf, False

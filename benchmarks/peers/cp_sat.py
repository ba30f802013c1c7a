"""Solves an integer program of benchmarks/hard_problems.py with CP-SAT: `python cp_sat.py IN.npz OUT.npz SECONDS`.

It needs an environment of its own, because OR-Tools and highspy bundle different copies of HiGHS.
"""

import resource
import sys

import numpy as np
from ortools.sat.python import cp_model

MOST_BYTES = 12 * 2**30
UNBOUNDED = 2**40

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    program, model = dict(np.load(sys.argv[1])), cp_model.CpModel()
    assert not (program["factors"] % 1).any(), "CP-SAT takes whole factors"
    variables = [model.new_int_var(0, int(upper), "") for upper in program["upper"]]
    low, high = np.ceil(program["low"].clip(-UNBOUNDED)), np.floor(program["high"].clip(max=UNBOUNDED))
    starts, columns, factors = (program[name].astype(int).tolist() for name in ("starts", "columns", "factors"))
    for row in range(len(low)):
        terms = slice(starts[row], starts[row + 1])
        total = cp_model.LinearExpr.weighted_sum([variables[column] for column in columns[terms]], factors[terms])
        model.add_linear_constraint(total, int(low[row]), int(high[row]))
    model.minimize(cp_model.LinearExpr.weighted_sum(variables, program["cost"].tolist()))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = float(sys.argv[3])
    solver.parameters.num_workers = 8  # with fewer it leaves out most of its heuristics
    if solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        np.savez(sys.argv[2], values=list(solver.response_proto.solution))

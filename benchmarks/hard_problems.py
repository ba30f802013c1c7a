"""`refine` with a limit of 10 seconds, beside CP-SAT with 60, on small and tight problems. Prints a Markdown table.

    taskset -c 1 python benchmarks/hard_problems.py results.jsonl --peer PYTHON_WITH_ORTOOLS

Times are wall times, so give it a core of its own. Each result is added to the file, and a rerun goes on from there.
CP-SAT gets the literal integer program, and its 60 seconds leave out building it.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from families import FAMILIES

import knowclust as kc
from knowclust.postprocess.problem import Problem

LIMIT, PEER_LIMIT = 10, 60


def paid(cost: np.ndarray, knowledge: list, memberships: np.ndarray) -> float:
    report = kc.check(knowledge, memberships)
    assert report.ok
    return float(cost[memberships].sum() + report.soft_cost)


def ours(cost: np.ndarray, knowledge: list) -> dict[str, float]:
    began, valid_at = time.perf_counter(), []

    def progress(best: float, bound: float) -> None:
        valid_at.extend([time.perf_counter() - began] * (best < math.inf))

    try:
        result = kc.refine(knowledge, cost=cost, time_limit=LIMIT, progress=progress)
    except TimeoutError:
        return {"took": time.perf_counter() - began}
    times = {"took": time.perf_counter() - began, "valid_at": valid_at[0]}
    return times | {"cost": paid(cost, knowledge, result.memberships), "bound": result.bound}


def peer(cost: np.ndarray, knowledge: list, python: str) -> dict[str, float]:
    model = Problem.of(cost, knowledge).model()
    program = model.program()
    rows = {"starts": program.matrix.indptr, "columns": program.matrix.indices, "factors": program.matrix.data}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(source, cost=program.cost, upper=program.upper, low=program.low, high=program.high, **rows)
        script = Path(__file__).with_name("peers") / "cp_sat.py"
        done = subprocess.run([python, script, source, target, str(PEER_LIMIT)], check=False)
        if not target.exists():
            return {"crashed": float(done.returncode != 0)}
        return {"cost": paid(cost, knowledge, model.members(np.load(target)["values"]))}


def table(results: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for family, runs in results.reindex(columns=list({*results, "crashed", "cost", "bound", "valid_at"})).groupby(
        "family", sort=False
    ):
        own, theirs = (runs[runs["solver"] == solver].set_index("seed") for solver in ("refine", "cp_sat"))
        ratio = (own["cost"] / theirs["cost"]).dropna()
        rows.append(
            {
                "Family": f"`{family}`",
                "Valid": f"{own['cost'].count()} of {len(own)}",
                "Latest first labels (s)": f"{own['valid_at'].max():.1f}",
                "Longest run (s)": f"{own['took'].max():.1f}",
                "Cost, seed 0": f"{own['cost'][0]:,.1f}",
                "Bound, seed 0": f"{own['bound'][0]:,.1f}",
                "CP-SAT valid": f"{theirs['cost'].count()} of {len(theirs)}"
                + " (crashed)" * int(theirs["crashed"].sum() > 0),
                "Worst cost / CP-SAT's": f"{ratio.max():.4f}",
            }
        )
    return pd.DataFrame(rows).replace("nan", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--peer", help="a Python that has ortools")
    parser.add_argument("--families", nargs="+", default=list(FAMILIES))
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    arguments.results.touch()
    done = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    for family in ("many_shares", "colouring_2000", "many_clusters"):  # these load all the compiled code
        cost, knowledge, _ = FAMILIES[family](0)
        try:
            kc.refine(knowledge, cost=cost, time_limit=LIMIT)
        except TimeoutError:
            continue
    for seed in range(arguments.seeds):
        for family in arguments.families:
            cost, knowledge, planted = FAMILIES[family](seed)
            assert kc.check(knowledge, planted).ok
            for solver in ["refine", *["cp_sat"] * bool(arguments.peer)]:
                run = {"family": family, "seed": seed, "solver": solver}
                if not any(run.items() <= earlier.items() for earlier in done):
                    done.append(
                        run | (ours(cost, knowledge) if solver == "refine" else peer(cost, knowledge, arguments.peer))
                    )
                    with arguments.results.open("a") as file:
                        print(json.dumps(done[-1]), file=file)
    print(table(pd.DataFrame(done)).to_markdown(index=False, disable_numparse=True))

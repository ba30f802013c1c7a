"""`knowclust fit` on thousands of small groups, at two sizes: CPU time and peak memory, and how they grow.

    python benchmarks/small_groups.py

The rows have three normal columns and a category with two equally common values. Each run is a process of its own on
one thread, with imports, reading and writing. A small run before them leaves numba's code compiled. Linux only.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

# The flags, the rule, and the two numbers of rows.
JOBS = {
    "compact": ("--group-size 4", "", (10_000, 100_000)),
    "mixed": ("--group-size 4 --mix", "", (10_000, 100_000)),
    "counted": ("--group-size 4 --mix", 'count(sex == "F") != 1', (10_000, 100_000)),
    "pairs": ("--group-size 2", "apart by sex", (4000, 40_000)),
    "hurried": ("--group-size 4 --time-limit 0.001", "", (10_000, 100_000)),
}


def measure(n_rows: int, flags: str, rule: str) -> tuple[float, float, str]:
    """CPU seconds, peak megabytes, and the score that the command reports."""
    generator = random.Random(0)
    lines = (f"r{row},{','.join(f'{generator.gauss():.3f}' for _ in 'abc')},{'FM'[row % 2]}\n" for row in range(n_rows))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.csv").write_text("id,a,b,c,sex\n" + "".join(lines))
        Path(folder, "job.rules").write_text(rule)
        command = [sys.executable, "-m", "knowclust", "fit", "data.csv", "--id", "id", "-o", "labels.csv", "--json"]
        command += flags.split() + (["--constraints", "job.rules"] if rule else [])
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, cwd=folder, env=one_thread, stdout=subprocess.PIPE) as process:
            facts = json.load(process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
    if status or not facts["ok"]:
        raise SystemExit(f"knowclust fit {flags} failed on {n_rows:,} rows: {facts}")
    score = f"{facts['share_of_random']:.0%} of random" if "--mix" in flags else f"silhouette {facts['silhouette']:.2f}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    measure(300, *JOBS["pairs"][:2])
    print("| Job | Rows | CPU, s | Peak memory, MB | CPU / first | Result |\n|---|--:|--:|--:|--:|---|")
    for flags, rule, sizes in map(JOBS.get, options.jobs):
        job, first = ", ".join(f"`{text}`" for text in (flags, rule) if text), None
        for n_rows in sizes:
            seconds, megabytes, score = measure(n_rows, flags, rule)
            cells = ["" if first else job, f"{n_rows:,}", f"{seconds:.1f}", f"{megabytes:,.0f}"]
            first = first or seconds
            print("|", " | ".join([*cells, f"{seconds / first:.1f}", score]), "|", flush=True)


if __name__ == "__main__":
    main()

"""`knowclust fit` from files to labels, at two sizes: CPU time and peak memory, and how they grow.

    python benchmarks/command.py

The data is 10 overlapping blobs of 1 to 10 parts in 55, in 50 columns. There is a pair for every ten rows, half of them
together, and sizes are bounded at half and 1.5 times the mean, which binds. Each run is a process of its own on one
thread, with imports, reading and writing. A small run before them leaves numba's code compiled. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

N_CLUSTERS, N_FEATURES, WARMING_ROWS = 10, 50, 5000


def write_inputs(folder: Path, n_rows: int, suffix: str) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet
    from sklearn.datasets import make_blobs

    ends = np.arange(N_CLUSTERS + 1).cumsum() * n_rows // sum(range(N_CLUSTERS + 1))
    X, blob = make_blobs(np.diff(ends), N_FEATURES, cluster_std=10.0, random_state=0)
    ids = np.char.add("r", np.arange(n_rows).astype(str))
    table = pa.table({"id": ids} | {f"x{column}": X[:, column].round(4) for column in range(N_FEATURES)})
    (csv.write_csv if suffix == "csv" else parquet.write_table)(table, folder / f"data.{suffix}")

    generator, half = np.random.default_rng(0), n_rows // 20
    a, b = generator.integers(n_rows, size=(2, 20 * half))
    same, different = np.flatnonzero((blob[a] == blob[b]) & (a != b)), np.flatnonzero(blob[a] != blob[b])
    kept = np.concatenate([same[:half], different[:half]])
    pairs = {"a": ids[a[kept]], "b": ids[b[kept]], "relation": np.repeat(["together", "apart"], half)}
    csv.write_csv(pa.table(pairs), folder / "pairs.csv")
    mean = n_rows // N_CLUSTERS
    (folder / "sizes.rules").write_text(f"size between {mean // 2} and {3 * mean // 2}\n")


def measure(n_rows: int, suffix: str, method: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so this process never holds the data.
        writer = get_context("spawn").Process(target=write_inputs, args=(Path(folder), n_rows, suffix))
        writer.start()
        writer.join()
        command = [sys.executable, "-m", "knowclust", "fit", f"data.{suffix}", "--id", "id", "-k", str(N_CLUSTERS)]
        command += ["--constraints", "pairs.csv", "sizes.rules", "--method", method, "-o", "labels.csv"]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, cwd=folder, env=one_thread, stdout=sys.stderr) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"knowclust fit failed on {n_rows:,} rows")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    measure(WARMING_ROWS, options.format, options.method)
    print("| Data | Pairs | CPU, s | Peak memory, MB | CPU / first | Memory / first |\n" + "| --- " * 6 + "|")
    first = None
    for n_rows in options.rows:
        seconds, megabytes = measured = measure(n_rows, options.format, options.method)
        first = first or measured
        cells = [f"{n_rows:,} x {N_FEATURES}", f"{n_rows // 10:,}", f"{seconds:.1f}", f"{megabytes:,.0f}"]
        print("|", " | ".join([*cells, f"{seconds / first[0]:.1f}", f"{megabytes / first[1]:.1f}"]), "|", flush=True)


if __name__ == "__main__":
    main()

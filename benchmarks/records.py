"""Resolving duplicate records from signed scores with `knowclust fit --clusters auto`: CPU time, memory and cost.

    python benchmarks/records.py

Each invented entity has one record in each of 1 to 5 sources. Every true pair has a score, and so have enough false
pairs, nearly all between nearby entities, to make five scores a record. A score is normal with mean 2 for a true pair
and -2 for a false one, so that at the default noise one in 11 has the wrong sign. The rule is `apart by source`.

The bound is that of a linear program with cycle inequalities, which shares no code with knowclust: no labels cost less.
Each run is a process of its own on one thread, with imports, reading and writing. A small run before them leaves
numba's code compiled. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from sklearn.metrics import adjusted_rand_score

N_SOURCES, SCORES_A_RECORD, NEARBY = 5, 5, 30


def invent(n_records: int, noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each record's entity and source, the pairs and their scores. The records are in random order."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, N_SOURCES + 1, n_records)
    entity = np.repeat(np.arange(n_records), sizes)[:n_records]
    source = np.concatenate([rng.permutation(N_SOURCES)[:size] for size in sizes])[:n_records]
    pairs = {(a, a + step) for step in range(1, N_SOURCES) for a in np.flatnonzero(entity[step:] == entity[:-step])}
    while len(pairs) < SCORES_A_RECORD * n_records:
        a = rng.integers(n_records)
        b = rng.integers(n_records) if rng.random() < 0.05 else (a + rng.integers(1, NEARBY)) % n_records
        if a != b:
            pairs.add((min(a, b), max(a, b)))
    ends = np.array(sorted(pairs))
    scores = rng.normal(np.where(entity[ends[:, 0]] == entity[ends[:, 1]], 2, -2), noise).round(3)
    order = rng.permutation(n_records)
    return entity[order], source[order], np.argsort(order)[ends], scores


def cost_of(labels: np.ndarray, pairs: np.ndarray, scores: np.ndarray) -> float:
    return float(np.abs(scores)[(labels[pairs[:, 0]] == labels[pairs[:, 1]]) != (scores > 0)].sum())


def lower_bound(source: np.ndarray, pairs: np.ndarray, scores: np.ndarray) -> float:
    """A variable says how far a pair is parted. A path of up to four attracting pairs is no shorter than its ends."""
    number = {(a, b): at for at, pair in enumerate(pairs.tolist()) for a, b in (pair, pair[::-1])}
    friends: list[list[int]] = [[] for _ in source]
    for (a, b), at in number.items():
        if scores[at] > 0:
            friends[a].append(b)
    rows, columns, factors, highs = [], [], [], []
    paths = [[a] for a in range(len(source))]
    for _ in range(4):
        paths = [[*path, b] for path in paths for b in friends[path[-1]] if b not in path]
        for path in paths:
            a, b = path[0], path[-1]
            is_barred, across = source[a] == source[b], number.get((a, b))
            if a < b and (is_barred or (across is not None and scores[across] < 0)):
                steps = [number[step] for step in pairwise(path)]
                rows += [len(highs)] * (len(steps) + (not is_barred))
                columns += steps if is_barred else [*steps, across]
                factors += [-1] * len(steps) + [1] * (not is_barred)
                highs.append(-1 if is_barred else 0)
        paths = [path for path in paths if len(path) < 2 or source[path[0]] != source[path[-1]]]
    matrix = sparse.csr_array((factors, (rows, columns)), (len(highs), len(scores)))
    return optimize.linprog(scores, matrix, highs, bounds=(0, 1)).fun - scores[scores < 0].sum()


def measure(source: np.ndarray, pairs: np.ndarray, scores: np.ndarray) -> tuple[float, float, np.ndarray]:
    """CPU seconds, peak megabytes and the labels."""
    ids = np.char.add("r", np.arange(len(source)).astype(str))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame({"id": ids, "source": np.array(list("abcde"))[source]}).to_csv(folder / "data.csv", index=False)
        scored = pd.DataFrame({"a": ids[pairs[:, 0]], "b": ids[pairs[:, 1]], "score": scores})
        scored.to_csv(folder / "scores.csv", index=False)
        (folder / "job.rules").write_text("apart by source")
        flags = "fit data.csv --id id --clusters auto --constraints scores.csv job.rules -o labels.csv --json"
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-m", "knowclust", *flags.split()]
        with subprocess.Popen(command, cwd=folder, env=one_thread, stdout=subprocess.PIPE) as process:
            facts = json.load(process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
        if status or not facts["ok"]:
            raise SystemExit(f"knowclust {flags} failed on {len(source):,} records: {facts}")
        labels = pd.read_csv(folder / "labels.csv")["cluster"].to_numpy()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--noise", type=float, default=1.5, help="the standard deviation of a score")
    options = parser.parse_args()
    measure(*invent(300, options.noise)[1:])
    jobs = [invent(n_records, options.noise) for n_records in options.records]
    runs = [measure(*job[1:]) for job in jobs]  # before the bounds, as a child starts with its parent's peak memory
    print("| Records | Scores | CPU, s | Peak memory, MB | Clusters | Cost | Bound | Cost of the truth | ARI |")
    print("|--:" * 9 + "|")
    for (entity, source, pairs, scores), (seconds, megabytes, labels) in zip(jobs, runs, strict=True):
        costs = cost_of(labels, pairs, scores), lower_bound(source, pairs, scores), cost_of(entity, pairs, scores)
        cells = [f"{len(entity):,}", f"{len(pairs):,}", f"{seconds:.1f}", f"{megabytes:,.0f}", f"{labels.max() + 1:,}"]
        cells += [*(f"{cost:,.1f}" for cost in costs), f"{adjusted_rand_score(entity, labels):.3f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

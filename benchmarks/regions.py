"""Connected regions beside spopt, on maps that ship inside libpysal, and then on 3,000 made-up areas.

    python -m venv peers-venv && peers-venv/bin/pip install spopt
    python benchmarks/regions.py peers-venv/bin/python

Times are CPU seconds on one thread, without imports; knowclust's solver is already compiled. Both sides' labels are
checked and scored here. Without an argument, only the made-up areas are run.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import knowclust as kc

PEER = Path(__file__).parent / "peers" / "spopt_regions.py"
MAPS, SEEDS = ["columbus", "st_louis", "carolina", "georgia", "tokyo"], range(3)


def squares(X: np.ndarray, labels: np.ndarray) -> float:
    return sum(float(np.square(X[labels == h] - X[labels == h].mean(axis=0)).sum()) for h in np.unique(labels))


def ours(X: np.ndarray, count: int, knowledge: list[kc.Constraint]) -> str:
    """The worst sum of squares and the longest time of the seeds."""
    results = []
    for seed in SEEDS:
        start = time.process_time()
        labels = kc.ConstrainedKMeans(count, random_state=seed).fit_predict(X, constraints=knowledge)
        results.append((squares(X, labels), time.process_time() - start))
        if not kc.check([knowledge, kc.Size(min=1)], labels, count).ok:
            raise SystemExit("knowclust's labels are not valid")
    return "{:.1f} | {:.2f}".format(*np.max(results, axis=0))


def beside_spopt(python: str, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        target, one_thread = Path(folder, "output.npz"), {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([python, "-W", "ignore", PEER, name, target], check=True, env=os.environ | one_thread)
        peer = dict(np.load(target))
    X, count = peer["X"], int(peer["labels"][0].max()) + 1
    floors = {"max-p": [kc.Size(min=peer["floor"], weights=peer["weights"])], "SKATER": [kc.Size(min=peer["fewest"])]}
    for method, labels, seconds in zip(peer["methods"], peer["labels"], peer["seconds"], strict=True):
        knowledge = [kc.Connected(peer["borders"]), *floors.get(method, [])]
        fault = "" if labels.max() + 1 == count and kc.check(knowledge, labels).ok else " (not valid)"
        theirs = f"{method} {peer['version']} | {squares(X, labels):.1f}{fault} | {seconds:.2f}"
        print(f"| {name}, {len(X)} | {count} | {theirs} | {ours(X, count, knowledge)} |", flush=True)


def made_up(n_areas: int = 3000, count: int = 30) -> None:
    rng = np.random.default_rng(0)
    places = rng.random((n_areas, 2))
    figures = np.sin(places @ rng.normal(0, 6, (2, 4))) + rng.normal(0, 0.5, (n_areas, 4))
    knowledge = [kc.Connected.of_places(places), kc.Balance(0.9, weights=rng.lognormal(0, 0.8, n_areas))]
    for name, X in ("by place", places), ("by four figures", figures):
        print(f"| {name}, {n_areas} | {count} | | | | {ours(X, count, knowledge)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        ours(np.arange(9.0)[:, None], 3, [kc.Connected(np.eye(9, k=1)), kc.Size(min=2)])
        print("| Map, areas | Regions | spopt | Squares | Seconds | Ours | Seconds |\n|---|--:|---|--:|--:|--:|--:|")
        for name in MAPS if sys.argv[1:] else ():
            beside_spopt(sys.argv[1], name)
        made_up()

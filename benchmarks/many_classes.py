"""The default beside GraphLK, on up to 2,000 rows of 10 to 23 classes, with n/10 and n/2 random pairs.

    python benchmarks/many_classes.py --data "$KNOWCLUST_DATA"

Both end by enforcing the pairs.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import knowclust as kc
from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import locate, prepare
from knowclust.experiments.generators.pairs import random_pairs

IMAGES, TABLES = ("digits", "mnist", "fashion"), ("birdsong", "msrcv2")


def compared(X: np.ndarray, y: np.ndarray, n_pairs: int, seed: int) -> dict[str, float]:
    a, b = random_pairs(len(y), n_pairs, seed).T
    same, row = y[a] == y[b], {}
    pairs = [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])]
    for method in "auto", "GraphLK":
        began = time.process_time()
        labels = kc.AutoClusterer(len(set(y)), method=method, random_state=seed).fit_predict(X, constraints=pairs)
        row |= {method: kc.metrics.ari(y, labels), f"{method} (s)": time.process_time() - began}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    specs, rows = load_config(Path(__file__).parents[1] / "config", {"preset": "laptop"})["datasets"], {}
    for name in *IMAGES, *TABLES:
        data = prepare(specs[name], locate(specs[name], options.data, options.data))
        chosen = np.random.default_rng(options.seed).permutation(len(data.y))[:2000]
        X, y = scale(data.X[chosen].astype(float)) if name in TABLES else data.X[chosen], data.y[chosen]
        for n_pairs in len(y) // 10, len(y) // 2:
            rows[f"{name}, {n_pairs} pairs"] = compared(X, y, n_pairs, options.seed)
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

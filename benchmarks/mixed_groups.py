"""MixedGroups beside random groups and, with --peer, the R package anticlust. Prints a Markdown table.

    python benchmarks/mixed_groups.py --data "$KNOWCLUST_DATA" --peer Rscript

The imbalance is the root mean square, over groups and standardised columns, of a group's mean and of its standard
deviation minus 1, combined as a root sum of squares. Ours is the worst of three seeds; times are CPU seconds.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import scale

import knowclust as kc


def imbalance(Z: np.ndarray, labels: np.ndarray) -> float:
    groups = pd.DataFrame(Z).groupby(labels)
    return float(np.sqrt(np.mean(groups.mean().to_numpy() ** 2 + (groups.std(ddof=0).to_numpy() - 1) ** 2)))


def ours(Z: np.ndarray, n_groups: int, seed: int, knowledge: list) -> tuple[float, float]:
    began = time.process_time()
    labels = kc.MixedGroups(n_groups, random_state=seed).fit_predict(Z, constraints=knowledge)
    seconds = time.process_time() - began
    assert np.ptp(np.bincount(labels)) <= 1
    assert kc.check(knowledge, labels).ok
    return imbalance(Z, labels), seconds


def peer(Z: np.ndarray, n_groups: int, rscript: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.csv"), Path(folder, "out.csv")
        pd.DataFrame(Z).to_csv(source, index=False)
        script = Path(__file__).with_name("peers") / "anticlust.R"
        subprocess.run([rscript, script, source, str(n_groups), target], check=True)
        result = pd.read_csv(target)
    return imbalance(Z, result["label"].to_numpy()), result["seconds"][0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder that holds adult/adult.data")
    parser.add_argument("--peer", help="an Rscript that has anticlust")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    large = rng.lognormal(sigma=0.5, size=(100_000, 10))
    cases = [("wine", load_wine().data, 6, []), ("breast cancer", load_breast_cancer().data, 20, [])]
    if arguments.data:
        adult = pd.read_csv(arguments.data / "adult" / "adult.data", header=None)
        cases.append(("Adult", adult[[0, 4, 10, 11, 12]].to_numpy(float), 100, []))
    cases += [("100,000 rows", large, n_groups, []) for n_groups in (10, 100, 1000)]
    a, b = rng.permutation(len(large))[:4000].reshape(2, -1)
    rules = [kc.Together(a[:1000], b[:1000]), kc.Apart(a[1000:], b[1000:]), kc.Share(large[:, 0] > 1, 0.49, 0.51)]
    cases.append(("100,000 rows, 2,000 pairs, a share", large, 100, rules))
    ours(scale(load_wine().data), 6, 0, [])  # loads the compiled code
    rows = []
    for name, X, n_groups, knowledge in cases:
        Z = scale(X)
        worst, seconds = np.max([ours(Z, n_groups, seed, knowledge) for seed in range(1 if X is large else 3)], axis=0)
        row = {"Data": name, "Groups": n_groups, "Random": imbalance(Z, rng.permutation(len(Z)) % n_groups)}
        row |= {"MixedGroups": worst, "Seconds": seconds}
        if arguments.peer and X is not large:
            row["anticlust"], row["Its seconds"] = peer(Z, n_groups, arguments.peer)
        rows.append(row)
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".3g"))

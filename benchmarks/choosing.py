"""How often n_clusters="auto" is right on the PCCC tables, and how well wrong answers are found on MNIST.

python benchmarks/choosing.py --data "$KNOWCLUST_DATA"
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import knowclust as kc
from knowclust.experiments.configuration import load_config
from knowclust.experiments.datasets import locate, prepare


def cluster_counts(folder: Path) -> pd.DataFrame:
    rows = []
    for percent in 5, 10, 15:
        errors = []
        for path in sorted(folder.glob("tables/*.csv")):
            table = pd.read_csv(path)
            pairs = kc.read_constraints(folder / "pairs" / f"{path.stem}-{percent}.csv")
            # The method has no say in the number, so the quickest will do.
            model = kc.AutoClusterer("auto", method="ConstrainedKMeans", random_state=0)
            model.fit(scale(table.drop(columns="class")), constraints=pairs)
            errors.append(abs(model.n_clusters_ - table["class"].nunique()))
            print(percent, path.stem, table["class"].nunique(), model.n_clusters_, flush=True)
        rows.append({"Pairs": f"{percent}%", "Right": errors.count(0), "One off": errors.count(1), "Of": len(errors)})
    return pd.DataFrame(rows)


def wrong_answers(folder: Path, n_rows: int = 10_000, n_pairs: int = 1000) -> pd.DataFrame:
    spec = load_config(Path(__file__).parents[1] / "config", {"preset": "laptop"})["datasets"]["mnist"]
    data = prepare(spec, locate(spec, folder, folder)).head(n_rows)
    X, rows = PCA(50, random_state=0).fit_transform(data.X), []
    for seed in 2, 3, 4:
        rng = np.random.default_rng(seed)
        a = rng.integers(n_rows, size=n_pairs)
        a, b = np.sort([a, (a + rng.integers(1, n_rows, n_pairs)) % n_rows], axis=0)
        is_wrong = np.arange(n_pairs) < n_pairs // 10
        same = (data.y[a] == data.y[b]) != is_wrong
        knowledge = [kc.Together(a[same], b[same]), kc.Apart(a[~same], b[~same])]
        doubtful = kc.AutoClusterer(10, random_state=seed).fit(X, constraints=knowledge).doubtful_
        listed = set(zip(doubtful["a"], doubtful["b"], strict=True))
        found = len(listed & set(zip(a[is_wrong], b[is_wrong], strict=True)))
        rows.append({"Seed": seed, "Wrong": is_wrong.sum(), "Found": found, "False alarms": len(listed) - found})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data
    for table in cluster_counts(folder / "pccc"), wrong_answers(folder):
        print(table.to_markdown(index=False), end="\n\n")

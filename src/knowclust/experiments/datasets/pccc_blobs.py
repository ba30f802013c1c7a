"""The PCCC benchmark's collection COL3: Gaussian blobs in the plane, made as Baumann and Hochbaum make them."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

from knowclust.experiments.datasets.collection import collect
from knowclust.experiments.datasets.dataset import Dataset


def load(files: Mapping[str, Path], *, rows: Sequence[int], clusters: Sequence[int], seed: int) -> Dataset:
    """An instance for each number of rows with each number of clusters."""
    instances = {}
    for n_rows, n_clusters in product(rows, clusters):
        if n_rows < n_clusters:
            raise ValueError(f"{n_rows} rows cannot fill {n_clusters} clusters; change `rows` or `clusters`")
        X, y = make_blobs(n_rows, 2, centers=n_clusters, random_state=seed)
        instances[f"n{n_rows}-k{n_clusters}"] = Dataset(scale(X), y, n_clusters)
    return collect(instances)

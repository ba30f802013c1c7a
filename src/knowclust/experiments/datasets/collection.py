"""Many small tables as one data set, so that one job prepares them all. Each run sees one: its instance."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from knowclust.experiments.datasets.dataset import Dataset


def collect(instances: Mapping[str, Dataset]) -> Dataset:
    """The instances' rows one after another, with zeros after the features of the narrower ones."""
    if not instances:
        raise ValueError("a collection needs at least one instance")
    parts = list(instances.values())
    sizes, widths = np.array([part.X.shape for part in parts]).T
    return Dataset(
        np.vstack([np.pad(part.X, [(0, 0), (0, widths.max() - part.X.shape[1])]) for part in parts]),
        np.concatenate([part.y for part in parts]),
        max(part.n_clusters for part in parts),
        notes=[note for part in parts for note in part.notes],
        columns={"instance": np.repeat(list(instances), sizes), "features": np.repeat(widths, sizes)},
        pairs={f"{name} {key}": pairs for name, part in instances.items() for key, pairs in part.pairs.items()},
    )


def instance_names(collection: Dataset) -> list[str]:
    return list(dict.fromkeys(collection.column("instance").tolist()))


def instance_of(collection: Dataset, name: str) -> Dataset:
    """One instance as it was collected, but with the notes of the whole."""
    own = collection.take(np.flatnonzero(collection.column("instance") == name))
    prefix = f"{name} "
    pairs = {key.removeprefix(prefix): each for key, each in own.pairs.items() if key.startswith(prefix)}
    return replace(own, X=own.X[:, : own.columns["features"][0]], columns={}, pairs=pairs)

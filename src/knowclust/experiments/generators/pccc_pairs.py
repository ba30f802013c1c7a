"""The PCCC benchmark's pairs. The count is its percentage, and set i is on the i-th instance of a collection."""

import math

import numpy as np

from knowclust.experiments.datasets import Dataset
from knowclust.experiments.datasets.collection import instance_names, instance_of
from knowclust.experiments.generators.pairs import answered
from knowclust.experiments.tasks import Drawn, State


def drawn_pairs(n_rows: int, percent: int, seed: int) -> np.ndarray:
    """The authors' draw: as many pairs as that share of the rows has among itself, but taken from all rows.

    It keeps the first in sorted order, so the last rows are in fewer pairs.
    """
    if not 0 <= percent <= 100:
        raise ValueError(f"the count of pccc_pairs is a percentage of the rows, so it cannot be {percent}")
    count, generator = math.comb(math.ceil(n_rows * percent / 100), 2), np.random.RandomState(seed)
    pairs = np.empty((0, 2), np.int64)
    while len(pairs) < count:
        ends = np.sort(np.column_stack([generator.randint(0, n_rows, count) for _ in range(2)]))
        pairs = np.unique(np.vstack([pairs, ends[ends[:, 0] != ends[:, 1]]]), axis=0)
    return pairs[:count]


def generate(data: Dataset, count: int, constraint_set: int, start: State | None, *, seed: int) -> Drawn:
    """Pairs are drawn only for an instance that comes with none."""
    names = instance_names(data)
    if constraint_set >= len(names):
        raise ValueError(f"each set is one instance of {data.title}, so `sets` can be at most {len(names)}")
    own = instance_of(data, name := names[constraint_set])
    if own.pairs and str(count) not in own.pairs:
        raise ValueError(f"{name} has pairs at {', '.join(own.pairs)} percent, but not at {count}")
    pairs = own.pairs[str(count)] if own.pairs else drawn_pairs(len(own.y), count, seed)
    return Drawn(answered(pairs, own.y), instance=name)

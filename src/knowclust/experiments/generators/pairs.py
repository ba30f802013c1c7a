"""Random pairs, labelled together or apart by the true classes."""

import random

import numpy as np

from knowclust.constraints import Apart, Constraint, Together
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.tasks import Drawn, State


def random_pairs(n_points: int, count: int, seed: int) -> np.ndarray:
    """The thesis's own draws: Python's generator, a point never with itself, repeats allowed."""
    if n_points < 2:
        raise ValueError(f"pairs cannot be drawn from {n_points} point")
    generator = random.Random(seed)
    pairs: list[tuple[int, int]] = []
    while len(pairs) < count:
        a, b = generator.randint(0, n_points - 1), generator.randint(0, n_points - 1)
        if a != b:
            pairs.append((a, b))
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def answered(pairs: np.ndarray, y: np.ndarray) -> list[Constraint]:
    a, b = pairs.T
    same = y[a] == y[b]
    return [Together(a[same], b[same]), Apart(a[~same], b[~same])]


def generate(data: Dataset, count: int, constraint_set: int, start: State | None, *, first_seed: int) -> Drawn:
    return Drawn(answered(random_pairs(len(data.y), count, first_seed + constraint_set), data.y))

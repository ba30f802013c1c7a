"""Implications with several pairs on each side, for timing the compiler (thesis 5.4.5)."""

import random
from collections.abc import Sequence

import numpy as np

from knowclust.experiments.datasets import Dataset
from knowclust.experiments.generators.implications import Atom, Pair, implication, labelled
from knowclust.experiments.tasks import Drawn, State


def generate(
    data: Dataset, count: int, constraint_set: int, start: State | None, *, points: int, steps: int, true_premise: float
) -> Drawn:
    if not 2 <= points <= len(data.y) or steps < 1:
        raise ValueError(f"points={points} must be from 2 to {len(data.y)}, and steps={steps} at least 1")
    rng = random.Random(constraint_set)
    return Drawn([implication(*random_clause(data.y, points, steps, true_premise, rng)) for _ in range(count)])


def random_clause(
    classes: np.ndarray, points: int, steps: int, true_premise: float, rng: random.Random
) -> tuple[list[Atom], list[Atom]]:
    """Premise and conclusion are each a walk of `steps` from the same one of `points` random rows."""
    rows = rng.sample(range(len(classes)), points)
    sides = _walk(rows, steps, rng), _walk(rows, steps, rng)
    return labelled(*sides, classes, rng.random() < true_premise, rng)


def _walk(rows: Sequence[int], steps: int, rng: random.Random) -> list[Pair]:
    """A pair that is walked again counts once."""
    here = rows[0]
    pairs: dict[frozenset[int], Pair] = {}
    for _ in range(steps):
        there = rng.choice([row for row in rows if row != here])
        pairs.setdefault(frozenset((here, there)), (here, there))
        here = there
    return list(pairs.values())

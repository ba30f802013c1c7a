"""Random rules "if these three pairs are so, then that pair is so", all true of the classes (thesis 5.4.4).

The premise is a walk that, from its third point on, returns to a used point with probability 0.7. In the presets it is
true with probability 0.8; otherwise one atom is flipped and, half the time, the conclusion too. Tautologies are
dropped, and a rule that IDEC satisfies is kept with probability 0.1.
"""

import operator
import random
from collections.abc import Sequence
from functools import reduce

import numpy as np

from knowclust.constraints import Apart, Formula, Together
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.tasks import Drawn, State

Pair = tuple[int, int]
Atom = tuple[int, int, bool]  # two points, and whether they are together

_PREMISE_LENGTH = 3
_REUSE = 0.7  # the chance that the next point is one already in use, once three are
_ATTEMPTS = 100_000
_HELD_OUT_SEED = 1_000_000


def random_implications(
    classes: np.ndarray,
    labels: np.ndarray,
    count: int,
    seed: int,
    *,
    true_premise: float = 0.8,
    keep_satisfied: float = 0.1,
) -> list[Formula]:
    """`count` rules that the true `classes` satisfy. None is a tautology.

    A rule's premise is true with probability `true_premise`. A candidate that the starting model's `labels` already
    satisfy is kept with probability `keep_satisfied`, so that there is something to learn.
    """
    if len(classes) != len(labels):
        raise ValueError(f"classes has {len(classes)} entries and labels has {len(labels)}; give both for every point")
    n_classes = len(np.unique(classes))
    if len(classes) < 5 or n_classes < 2:
        raise ValueError(f"implications need 5 points and 2 classes, not {len(classes)} and {n_classes}")
    rng = random.Random(seed)

    def draw(is_true: bool) -> Formula:
        for _ in range(_ATTEMPTS):
            pairs = _walk(len(classes), rng)
            premise, conclusion = labelled(pairs[:-1], pairs[-1:], classes, is_true, rng)
            wanted = _broken(premise, conclusion[0], labels) or rng.random() < keep_satisfied
            if wanted and _can_be_broken(premise, conclusion[0], n_classes):
                return implication(premise, conclusion)
        raise ValueError(f"the labels break hardly any rule; raise keep_satisfied={keep_satisfied}")

    return [draw(rng.random() < true_premise) for _ in range(count)]


def labelled(
    premise: Sequence[Pair], conclusion: Sequence[Pair], classes: np.ndarray, is_true: bool, rng: random.Random
) -> tuple[list[Atom], list[Atom]]:
    """Atoms that follow the classes. A false premise has one flipped, and then half the time so has the conclusion."""
    sides = [[(a, b, bool(classes[a] == classes[b])) for a, b in pairs] for pairs in (premise, conclusion)]
    for atoms in [] if is_true else sides[: rng.choice((1, 2))]:
        place = rng.randrange(len(atoms))
        a, b, together = atoms[place]
        atoms[place] = a, b, not together
    return sides[0], sides[1]


def implication(premise: Sequence[Atom], conclusion: Sequence[Atom]) -> Formula:
    def conjunction(atoms: Sequence[Atom]) -> Formula:
        return reduce(operator.and_, [(Together if together else Apart)(a, b) for a, b, together in atoms])

    return conjunction(premise).implies(conjunction(conclusion))


def _walk(n_points: int, rng: random.Random) -> list[Pair]:
    """The premise's pairs, each beginning where the last ended, then the conclusion's, from the first point."""
    used = [here := rng.randrange(n_points)]
    pairs: list[Pair] = []
    while len(pairs) <= _PREMISE_LENGTH:
        here = used[0] if len(pairs) == _PREMISE_LENGTH else here
        there = rng.choice(used) if len(used) >= 3 and rng.random() < _REUSE else rng.randrange(n_points)
        if there != here and (here, there) not in pairs and (there, here) not in pairs:
            pairs.append((here, there))
            used += [] if there in used else [there]
            here = there
    return pairs


def _broken(premise: Sequence[Atom], conclusion: Atom, labels: np.ndarray) -> np.ndarray:
    """For one label a point, or for a row of alternative labels a point."""
    *conditions, outcome = [(labels[a] == labels[b]) == together for a, b, together in [*premise, conclusion]]
    return reduce(operator.and_, conditions, ~outcome)


def _can_be_broken(premise: Sequence[Atom], conclusion: Atom, n_clusters: int) -> bool:
    points = list({point for a, b, _ in [*premise, conclusion] for point in (a, b)})
    atoms = [(points.index(a), points.index(b), together) for a, b, together in [*premise, conclusion]]
    assignments = np.indices([min(n_clusters, len(points))] * len(points)).reshape(len(points), -1)
    return bool(_broken(atoms[:-1], atoms[-1], assignments).any())


def generate(
    data: Dataset, count: int, constraint_set: int, start: State | None, *, held_out: int, **recipe: float
) -> Drawn:
    """`held_out` more rules are drawn in the same way, for measuring only."""
    if start is None:
        raise ConfigError("implications need a `start`, whose labels tell which rules are broken")
    labels = start.array("labels")
    return Drawn(
        list(random_implications(data.y, labels, count, constraint_set, **recipe)),
        extras={"held_out": random_implications(data.y, labels, held_out, _HELD_OUT_SEED + constraint_set, **recipe)},
    )

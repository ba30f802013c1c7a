"""m-cluster groups: images of two similar classes must lie in the two clusters that hold most of them (5.4.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowclust.constraints import In
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.tasks import Drawn, State
from knowclust.metrics import best_matching


@dataclass(frozen=True)
class Group:
    classes: list[int]
    rows: np.ndarray
    clusters: list[int]  # the allowed ones
    pictured: bool


def classes_of_clusters(truth: np.ndarray, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """The class that the best matching gives each cluster, or -1."""
    matching = best_matching(truth, labels)
    return np.array([matching.get(cluster, -1) for cluster in range(n_clusters)])


def generate(
    data: Dataset,
    count: int,
    constraint_set: int,
    start: State | None,
    *,
    groups: Sequence[Sequence[int]],
    pictured: Sequence[Sequence[int]],
    misassigned_share: float,
    first_seed: int,
) -> Drawn:
    """Each group has `count` rows, of which the starting model misassigns `misassigned_share`. No row is in two."""
    if start is None:
        raise ConfigError("cluster groups need a `start`, whose labels tell which rows are misassigned")
    labels, rng = start.array("labels"), np.random.default_rng(first_seed + constraint_set)
    wrong = classes_of_clusters(data.y, labels, data.n_clusters)[labels] != data.y
    free, wanted = np.ones(len(labels), dtype=bool), round(misassigned_share * count)
    chosen, notes = _existing(groups, set(data.y.tolist()))
    made = {}
    for asked, classes in chosen.items():
        own = free & np.isin(data.y, classes)
        misassigned = rng.permutation(np.flatnonzero(own & wrong))[:wanted]
        others = rng.permutation(np.flatnonzero(own & ~wrong))[: count - len(misassigned)]
        rows = np.sort(np.concatenate([misassigned, others]))
        free[rows] = False
        if (len(misassigned), len(rows)) != (wanted, count):
            notes.append(f"{_name(asked)} has {len(misassigned)} misassigned of {len(rows)}, not {wanted} of {count}")
        commonest = np.argsort(-np.bincount(labels[rows], minlength=data.n_clusters), kind="stable")[: len(classes)]
        made[_name(asked)] = Group(classes, rows, sorted(commonest.tolist()), list(asked) in map(list, pictured))
    return Drawn([In(group.rows, group.clusters) for group in made.values()], extras={"groups": made}, notes=notes)


def _existing(groups: Sequence[Sequence[int]], present: set[int]) -> tuple[dict[tuple[int, ...], list[int]], list[str]]:
    """A group that names a missing class takes classes that no other group has, while there are any."""
    spare = sorted(present.difference(*(group for group in groups if present.issuperset(group))))
    chosen, notes = {}, []
    for group in groups:
        classes = list(group)
        if not present.issuperset(group):
            classes, spare = spare[: len(group)], spare[len(group) :]
            outcome = f"replaced by {_name(classes)}" if len(classes) == len(group) else "left out"
            notes.append(f"{_name(group)} is {outcome}")
        if len(classes) == len(group):
            chosen[tuple(group)] = classes
    if not chosen:
        raise ValueError(f"none of groups={list(groups)} can be made of the classes {sorted(present)}")
    return chosen, notes


def _name(classes: Sequence[int]) -> str:
    return f"G({','.join(map(str, classes))})"

"""Bags: disjoint sets of rows, each with the number of its rows in every cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knowclust.cardinality.counts import checked_counts
from knowclust.constraints import Size

Bag = tuple[np.ndarray, np.ndarray]  # its rows and its counts


@dataclass(frozen=True)
class Bags:
    rows: np.ndarray  # those of the first bag, then those of the second, and so on
    counts: np.ndarray  # bags x clusters

    @classmethod
    def of(cls, members: Sequence[np.ndarray], counts: Sequence[np.ndarray]) -> Self:
        return cls(np.concatenate(members), np.array(counts))

    @property
    def starts(self) -> np.ndarray:
        """Where each bag begins in `rows`, and where the last one ends."""
        return np.concatenate([[0], self.counts.sum(axis=1).cumsum()])

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[Bag]:
        return zip(np.split(self.rows, self.starts[1:-1]), self.counts, strict=True)


def gives_counts(constraint: object) -> bool:
    if not isinstance(constraint, Size) or constraint.or_zero:
        return False
    return np.array_equal(constraint.min, constraint.max) and constraint.counts_points


def read_bags(sizes: Iterable[Size], n_points: int, n_clusters: int) -> Bags | None:
    """The bags of valid constraints that pass `gives_counts`; None if they hold no row. No mask is kept."""
    owner, members, all_counts = np.full(n_points, -1), [], []
    for number, size in enumerate(sizes):
        rows = np.flatnonzero(size.point_weights(n_points) > 0)
        name = "Size(exact=...)" if size.weights is None else f"Size number {number} (from 0), within its mask,"
        counts = checked_counts(f"the counts of {name}", np.full(n_clusters, size.min), len(rows), n_clusters)
        if len(shared := rows[owner[rows] >= 0]):
            raise ValueError(
                f"row {shared[0]} is counted by Size number {owner[shared[0]]} and by number {number} (from 0), but "
                "the masks must not overlap. If one lies within the other, take its rows and counts out of the larger"
            )
        owner[rows] = number
        if len(rows):
            members.append(rows)
            all_counts.append(counts)
    return Bags.of(members, all_counts) if members else None


def apportioned(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to `shares` that add up to `total`.

    >>> apportioned(np.array([1, 1, 1]), 10).tolist()
    [3, 4, 3]
    """
    return np.diff(np.rint(shares.cumsum() / shares.sum() * total), prepend=0).astype(np.int64)


def held_out(bags: Bags, fraction: float, generator: np.random.Generator) -> tuple[Bags, Bags]:
    """Bags to fit and bags to validate on.

    Whole bags are held out if there are enough. Otherwise each is cut at random, and as nobody knows the counts
    of the parts, they are taken to be in proportion.
    """
    kept: list[Bag] = []
    held: list[Bag] = []
    if (n_held := min(int(fraction * len(bags)), len(bags) - 1)) > 0:
        for place, bag in zip(generator.permutation(len(bags)), bags, strict=True):
            (held if place < n_held else kept).append(bag)
    else:
        for rows, counts in bags:
            shuffled, cut = generator.permutation(rows), int(fraction * len(rows))
            part = apportioned(counts, cut)
            kept.append((shuffled[cut:], apportioned(counts, len(rows) - cut)))
            held += [(shuffled[:cut], part)] if cut else []
    if not held:
        raise ValueError(
            f"validation_fraction={fraction} of {len(bags.rows)} counted rows leaves none to validate on; "
            "raise it, or give one s and one m"
        )
    return Bags.of(*zip(*kept, strict=True)), Bags.of(*zip(*held, strict=True))

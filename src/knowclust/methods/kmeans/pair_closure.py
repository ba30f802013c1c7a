"""The pairs that hard must-links and cannot-links entail."""

import warnings
from collections.abc import Sequence

import numpy as np

from knowclust.constraints import Apart, Constraint, Together
from knowclust.constraints.partitions import linked_groups

MOST_ENTAILED_PAIRS = 1_000_000


class ClosureError(ValueError):
    """The pairs contradict each other, or entail too many others to list."""


def hard_pairs(constraints: Sequence[Constraint], kind: type[Together] | type[Apart]) -> np.ndarray:
    """The rows of all constraints of one kind, pairs x 2."""
    return np.concatenate([np.empty((0, 2), np.int64), *(c.points for c in constraints if isinstance(c, kind))])


def groups_and_rivals(constraints: Sequence[Constraint], n_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's must-link group, and the distinct pairs of groups that must be apart. Linear in the input."""
    group, apart = linked_groups(hard_pairs(constraints, Together), n_points), hard_pairs(constraints, Apart)
    clashes = apart[group[apart[:, 0]] == group[apart[:, 1]]]
    if len(clashes):
        raise ClosureError(f"{Apart(*clashes[0])!r} contradicts the Together constraints that join those two rows")
    return group, np.unique(np.sort(group[apart], axis=1), axis=0)


def close_pairs(constraints: Sequence[Constraint], n_points: int) -> list[Constraint]:
    """Replace the hard pairs by all that they entail, each once. Other constraints follow unchanged.

    >>> close_pairs([Together([0, 1], [1, 2]), Apart(2, 3)], n_points=4)
    [Together([0, 0, 1], [1, 2, 2]), Apart([0, 1, 2], [3, 3, 3])]
    """
    group, rivals = groups_and_rivals(constraints, n_points)
    sizes = np.bincount(group)
    count = (sizes * (sizes - 1) // 2).sum() + sizes[rivals].prod(axis=1).sum()
    others = [constraint for constraint in constraints if not isinstance(constraint, Together | Apart)]
    given = sum(map(len, constraints)) - sum(map(len, others))
    if count > given + MOST_ENTAILED_PAIRS:
        raise ClosureError(f"the {given:,} pairs entail {count:,}, and at most {MOST_ENTAILED_PAIRS:,} may be added")
    inside = _member_pairs(group, sizes, np.flatnonzero(sizes > 1)[:, None].repeat(2, axis=1))
    closed = [Together(*inside[:, inside[0] < inside[1]]), Apart(*_member_pairs(group, sizes, rivals))]
    return [*(pairs for pairs in closed if len(pairs)), *others]


def closed_if_possible(constraints: Sequence[Constraint], n_points: int) -> list[Constraint]:
    """`close_pairs` or, with a warning, the constraints as they are."""
    try:
        return close_pairs(constraints, n_points)
    except ClosureError as error:
        warnings.warn(f"the pairs are used as given, without those that they entail: {error}", stacklevel=2)
        return list(constraints)


def _member_pairs(group: np.ndarray, sizes: np.ndarray, group_pairs: np.ndarray) -> np.ndarray:
    """Every member of the first group with every member of the second, for each pair of groups: 2 x pairs."""
    members, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    counts = sizes[group_pairs].prod(axis=1)
    first, second = group_pairs.repeat(counts, axis=0).T
    rank = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
    return members[np.stack([starts[first] + rank // sizes[second], starts[second] + rank % sizes[second]])]

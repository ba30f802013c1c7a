"""Labels that are known for some rows, as constraints."""

import numbers
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from knowclust.arguments import whole_number
from knowclust.constraints.formula import In
from knowclust.wording import counted, listing

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)(\.0+)?")


class KnownLabels(list[In]):
    """The constraints that `from_labels` returns.

    Attributes
    ----------
    names : list
        Each cluster's label, in the order of the clusters, up to the last one that has a known row.
    """

    def __init__(self, constraints: Iterable[In] = (), names: Iterable[Any] = ()) -> None:
        super().__init__(constraints)
        self.names = list(names)


def from_labels(y: Any, n_clusters: int | None = None) -> KnownLabels:
    """Turn labels that are known for some rows into constraints.

    Labels are numbered in sorted order, numbers before text, unless they are cluster numbers already. Whole numbers
    from 0 up are taken for that if they are all below `n_clusters` or, without it, if they include 0 and skip no more
    numbers than they use. So 0 and 2 stay as they are, while 1, 2 and 3 become 0, 1 and 2.

    Parameters
    ----------
    y : array-like of shape (n_points,)
        Numbers or text. -1, None, NaN, pandas' NA and blank text mean unknown. Text is trimmed, and "2" is 2.
        Labels that differ only in letter case are refused.
    n_clusters : int, optional
        The number of clusters, if it is known.

    Returns
    -------
    list of In
        One for each label. Its attribute `names` gives each cluster's label; a number that is skipped names itself.

    Examples
    --------
    >>> import knowclust as kc
    >>> known = kc.from_labels(["dog", None, "cat", "", "dog"])
    >>> known, known.names
    ([In(2, clusters=[0]), In([0, 4], clusters=[1])], ['cat', 'dog'])
    """
    values = np.asarray(y, dtype=object)
    if values.ndim != 1:
        raise ValueError(f"y must hold one label for each row, not an array of shape {values.shape}")
    rows = defaultdict(list)
    for row, value in enumerate(values.tolist()):
        if (label := _label(value, row)) is not None:
            rows[label].append(row)
    names = sorted(rows, key=lambda label: (isinstance(label, str), label))
    _refuse_twins([name for name in names if isinstance(name, str)])
    if n_clusters is not None and whole_number("n_clusters", n_clusters, 1) < len(names):
        raise ValueError(
            f"there are {len(names):,} different labels ({listing(list(map(repr, names)))}), "
            f"but only {counted(n_clusters, 'cluster')}"
        )
    if names and all(type(name) is int and name >= 0 for name in names):
        limit = n_clusters or (2 * len(names) if names[0] == 0 else 0)
        names = list(range(names[-1] + 1)) if names[-1] < limit else names
    words = tuple(map(str, names))
    known = (In(rows[name], cluster).with_cluster_names(words) for cluster, name in enumerate(names) if name in rows)
    return KnownLabels((each._keep_order_of(y) for each in known), names)


def holds_unknown_mark(y: Any) -> bool:
    """Whether `y`, which may be anything, holds -1."""
    with suppress(TypeError, ValueError):
        values = np.asarray(y)
        if values.dtype == object:
            return any(isinstance(value, numbers.Real) and value == -1 for value in values.flat)
        return values.dtype.kind in "if" and bool((values == -1).any())
    return False


def _label(value: Any, row: int) -> Any:
    """The label in one form for all its spellings, or None if it is unknown."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        if not (whole := _WHOLE_NUMBER.fullmatch(value := value.strip())):
            return value or None
        value = int(whole[1])
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return None if value == -1 or value != value else int(value) if value % 1 == 0 else value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # without loading pandas
        return None
    raise TypeError(f"y has {value!r} in row {row}, but a label is a number or text")


def _refuse_twins(names: list[str]) -> None:
    first: dict[str, str] = {}
    for name in names:
        if (twin := first.setdefault(name.casefold(), name)) != name:
            raise ValueError(
                f"the labels {twin!r} and {name!r} differ only in letter case; "
                "spell them alike for one cluster, or rename one for two"
            )

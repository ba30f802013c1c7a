"""A clustering in the user's own units. It reads the original columns and the labels, never an estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from knowclust.arguments import refuse_other_order, row_labels
from knowclust.results.description.clusters import Description
from knowclust.tables.features import TableEncoder
from knowclust.tables.features.table_encoder import as_table, is_table
from knowclust.tables.spelling import trimmed


def describe(
    X: Any, labels: Any, *, names: Sequence[Any] | None = None, encoder: TableEncoder | None = None, mixed: bool = False
) -> pd.DataFrame:
    """Say what sets each cluster apart, in the units of the columns; or how alike mixed groups are.

    Parameters
    ----------
    X : DataFrame, Table or array of shape (n_rows, n_columns)
        The rows, not yet encoded. An array is taken as it is, unscaled.
    labels : array-like of shape (n_rows,), or str
        Each row's cluster, as a number or a name; or the column of `X` that holds them. -1, None and NaN mean noise.
        A Series must be in the order of `X`.
    names : list, optional
        A name for each cluster number. Clusters that are named here appear even if they are empty.
    encoder : TableEncoder, optional
        Says which columns count, and what is near; give a model's ``encoder_`` to see what it saw. By default all
        columns but ids count, also free text.
    mixed : bool, default=False
        The groups are meant to be alike, as those of `MixedGroups` are.

    Returns
    -------
    DataFrame
        A row for each cluster, and a last one, -1, for any noise: its ``size`` and ``share``, what ``sets_apart`` its
        rows, and the index labels or ids of ``typical`` ones. ``attrs`` has the ``silhouette``, or None where it is not
        defined, and in ``quality`` what it means.

        With `mixed`, a row for each ``column`` and ``value``: whether the ``measure`` is a mean or a share, its
        ``overall``, ``lowest`` and ``highest`` figure, its ``spread`` over the groups, and the ``random_spread`` of
        random groups. ``attrs`` has ``share_of_random`` and ``quality``.

    Notes
    -----
    ``sets_apart`` names up to four columns in which a cluster differs most from the other rows. Gaps under 0.3 standard
    deviations, and those that chance could give, are not told. ``typical`` has up to three rows nearest to the centre.

    The silhouette leaves out noise. It reads as clearly apart above 0.7, fairly well apart above 0.5, and overlapping
    below. It favours round clusters, and is low for text even when the topics are right.

    ``spread`` is the root mean square of the groups' distances from ``overall``. ``share_of_random`` is its ratio to
    that of random groups, over all columns: 0 is identical groups, and 1 is no better than chance.

    Means and shares count every row that is not blank. In a large table, typical rows and the silhouette come from a
    sample of 5,000 rows, or five for each cluster if that is more, and the words from one of 20,000.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [20, 22, 24, 60, 62, 64]}, index=["Ann", "Bo", "Cy", "Di", "Ed", "Flo"])
    >>> clusters = describe(frame, [0, 0, 0, 1, 1, 1])
    >>> clusters.loc[1, ["sets_apart", "typical"]].tolist()
    ['high age (mean 62; overall 42)', ['Ed', 'Di']]
    >>> clusters.attrs["quality"]
    'the clusters are clearly apart (silhouette 0.93, of at most 1)'
    >>> describe(frame, [0, 1, 2, 2, 1, 0], mixed=True).attrs["quality"]
    'the groups are very alike: they differ 0% as much as random groups would'
    """
    table = as_table(X)
    if encoder is None and not is_table(X):
        encoder = TableEncoder(columns="*", scale="none")
    refuse_other_order("labels", row_labels(labels), row_labels(X))
    own_column = None
    if isinstance(labels, str):
        own_column = table.find(labels)
        cells = table.column(own_column)
        labels = cells.numbers if cells.is_numeric else [cell or None for cell in cells.values.cells()]
    elif isinstance(labels, pd.Series) and trimmed(labels.name) in table.columns:
        own_column = trimmed(labels.name)
    codes, index = _numbered(labels, names, len(table))
    ids = X.index if isinstance(X, pd.DataFrame) else table.ids if table.id_column else range(len(table))
    description = Description.of(table, codes, len(index), encoder, mixed, exclude=own_column, ids=ids)
    if mixed:
        frame = pd.DataFrame(description.lines)
    else:
        frame = pd.DataFrame(description.clusters)
        frame.index = pd.Index([[*index, -1][number] for number in frame.pop("cluster")], name="cluster")
        frame.insert(1, "share", frame["size"] / len(table))
        frame["sets_apart"] = frame["sets_apart"].map(", ".join)
        frame["typical"] = frame["typical"].map(lambda rows: pd.Index(rows).tolist())
    frame.attrs = description.scores
    return frame


def _numbered(labels: Any, names: Sequence[Any] | None, n_rows: int) -> tuple[np.ndarray, list[Any]]:
    """Each row's number, with -1 for noise, and what each number is called."""
    if np.shape(labels) != (n_rows,):
        raise ValueError(f"labels has the shape {np.shape(labels)}; give one for each of the {n_rows:,} rows")
    given = pd.Categorical(labels)
    if -1 in given.categories:
        given = given.remove_categories(-1)
    found = given.categories.tolist()
    if any(isinstance(label, float) and label % 1 != 0 for label in found):
        raise ValueError("labels has fractions; give each row's cluster, as a whole number or a name")
    found = [int(label) if isinstance(label, float) else label for label in found]
    if names is None:
        return given.codes.astype(np.int64), found
    if wrong := [label for label in found if label not in range(len(names))]:
        raise ValueError(f"labels has {wrong[0]!r}, but names are given for the clusters 0 to {len(names) - 1}")
    return np.array([*found, -1])[given.codes], list(names)

"""Checks of the tables and labels that scores are made from. Sparse tables stay sparse."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from knowclust.arguments import matrix, numeric_array, refuse_entries, whole_number, whole_numbers

_CHUNK_ROWS = 256  # so that no n x n table is built


def finite_table(name: str, value: Any) -> Any:
    """A float64 array, or a CSR array if `value` is sparse."""
    if not sparse.issparse(value):
        table = matrix(name, value)
    elif value.ndim != 2 or 0 in value.shape:
        raise ValueError(f"{name} must be a table with a row for each point, not an array of shape {value.shape}")
    else:
        table = sparse.csr_array(value, dtype=np.float64)
    _refuse(name, table, lambda entries: ~np.isfinite(entries), "every entry must be finite")
    return table


def check_pairwise(name: str, table: Any, entries: str) -> None:
    """Refuse a table that cannot hold the distances or similarities between points."""
    if table.shape[0] != table.shape[1]:
        raise ValueError(f"{name} must have a row and a column for each point, not shape {table.shape}")
    _refuse(name, table, lambda values: values < 0, f"{entries} must be 0 or more")


def _refuse(name: str, table: Any, is_wrong: Callable[[np.ndarray], np.ndarray], rule: str) -> None:
    if not sparse.issparse(table):
        refuse_entries(name, table, is_wrong(table), rule)
    elif (wrong := is_wrong(table.data)).any():
        place = wrong.argmax()
        row, value = np.searchsorted(table.indptr, place, side="right") - 1, table.data[place]
        shown = "NaN" if np.isnan(value) else value
        raise ValueError(f"{name} has {shown} in row {row}, column {table.indices[place]}: {rule}")


def chunks(n_rows: int) -> list[slice]:
    return [slice(start, start + _CHUNK_ROWS) for start in range(0, n_rows, _CHUNK_ROWS)]


def dense(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else table


def cluster_sums(table: Any, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """The sum of each cluster's rows, clusters x columns. Rows labelled -1 are left out."""
    labelled = labels >= 0
    columns = (np.ones(labelled.sum()), labels[labelled], np.append(0, labelled.cumsum()))
    return dense(sparse.csc_array(columns, shape=(n_clusters, len(labels))) @ table)


def cluster_numbers(labels: Any, n_clusters: int | None, n_points: int | None = None) -> tuple[np.ndarray, int]:
    """`labels` as a new array in which -1 is noise, and the number of clusters."""
    array = numeric_array("labels", labels)
    if array.ndim != 1 or not array.size or n_points not in (None, array.size):
        wanted = "point" if n_points is None else f"of the {n_points} points"
        raise ValueError(f"labels must hold a cluster number for each {wanted}, not an array of shape {array.shape}")
    noise = array == -1
    clusters = whole_numbers("labels, apart from -1 for noise,", np.where(noise, 0, array))
    if n_clusters is None and noise.all():
        raise ValueError("labels are all -1 (noise), so they do not show how many clusters exist; give n_clusters")
    n_clusters = int(clusters.max()) + 1 if n_clusters is None else whole_number("n_clusters", n_clusters, 1)
    if clusters.max() >= n_clusters:
        raise ValueError(
            f"labels has {clusters.max()} in row {clusters.argmax()}, but n_clusters is {n_clusters}; "
            f"number the clusters 0 to {n_clusters - 1}"
        )
    return np.where(noise, -1, clusters), n_clusters


def shares(weights: np.ndarray) -> np.ndarray:
    """Each row over its sum. A row of zeros has no preference."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights, totals, out=np.full(weights.shape, 1 / weights.shape[1]), where=totals > 0)

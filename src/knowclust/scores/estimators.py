"""Scores from a fitted estimator, by whichever of the other forms its attributes allow."""

from typing import Any

import numpy as np
from scipy import sparse

from knowclust.scores.centroid import distances, log_t_of_squares, student_t
from knowclust.scores.density import fuzzy_borders
from knowclust.scores.graph import connectivity
from knowclust.scores.inputs import chunks, cluster_numbers, cluster_sums, dense, finite_table, shares
from knowclust.scores.outputs import from_probabilities

LEAD = 1.01  # how far an estimator's own label is put ahead where the formula does not favour it


def from_estimator(fitted: Any, X: Any, *, dof: float | str = "auto", new_rows: bool = False) -> np.ndarray:
    """Probabilities whose argmax is the estimator's own label.

    Parameters
    ----------
    fitted : estimator
        It has `predict_proba`, `cluster_centers_` or `labels_`, or is a Pipeline that ends in such a step.
    X : array, DataFrame or sparse matrix of shape (n_points, n_features)
        Taken for the rows that were fitted, in their order, if it has as many.
    dof : float or "auto", default="auto"
        That of `student_t`, where it is used.
    new_rows : bool, default=False
        `X` holds other rows, so `labels_` is left aside. This needs `predict_proba` or centres.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Rows that sum to 1: a `proba` for `refine`.

    Notes
    -----
    The first of these that fits decides the formula, and only the first three take new rows:

    - A Pipeline gives the scores of its last step, on the transformed `X`.
    - An estimator with ``predict_proba`` gives its own probabilities.
    - One with ``cluster_centers_`` gives `student_t` on its centres.
    - SpectralClustering gives `connectivity` on its ``affinity_matrix_``.
    - DBSCAN gives `fuzzy_borders` in its metric, from half its ``eps`` to the whole.
    - One with only ``labels_`` gives `student_t` on the distance to each cluster's mean, in its metric; if that is
      "precomputed", on the mean distance to the members.

    Noise has the same score for every cluster. Sparse data stays sparse, and no table of all pairs of rows is built.

    The formula alone can favour another cluster than the label: at the end of a long cluster, at a DBSCAN border, or
    where a constraint forced the label. There the label's score is raised to 1.01 times the best other, so `refine`
    keeps these rows where they are unless a constraint needs a move, and moves them cheaply. If this concerns more than
    half of the rows, and the formula finds no more labels than chance would, it is an error.

    The wrong number of rows or columns and the wrong column names are errors. Reordered rows are an error for DBSCAN,
    which keeps its core points; elsewhere only that error can show them. KMeans, MiniBatchKMeans and GaussianMixture
    do not need `new_rows`.

    Examples
    --------
    >>> from sklearn.cluster import AgglomerativeClustering
    >>> X = [[0.0], [2.0], [3.0], [5.0]]
    >>> from_estimator(AgglomerativeClustering(3).fit(X), X, dof=1).max(axis=1).round(2).tolist()
    [0.85, 0.73, 0.73, 0.85]
    """
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.pipeline import Pipeline

    _check_fitted(fitted)
    if isinstance(fitted, Pipeline):
        front = fitted[:-1]
        transformed = front.transform(X) if any(step not in (None, "passthrough") for _, step in front.steps) else X
        return from_estimator(fitted[-1], transformed, dof=dof, new_rows=new_rows)
    if hasattr(fitted, "encode") and hasattr(fitted, "estimator_"):  # an AutoClusterer; its labels may be refined
        scores = from_estimator(fitted.estimator_, fitted.encode(X), dof=dof, new_rows=new_rows)
        scores = np.pad(scores, [(0, 0), (0, fitted.n_clusters_ - scores.shape[1])])
    elif hasattr(fitted, "predict_proba"):
        scores = from_probabilities(fitted.predict_proba(X))
    elif hasattr(fitted, "cluster_centers_"):
        scores = student_t(_checked_rows(fitted, X), fitted.cluster_centers_, dof)
    elif hasattr(fitted, "labels_"):
        table = _checked_rows(fitted, X)
        return _favouring(_from_fitted_rows(fitted, table, dof, new_rows), np.asarray(fitted.labels_), fitted)
    else:
        raise TypeError(
            "fitted must be a fitted clustering with predict_proba, cluster_centers_ or labels_, "
            f"not a {type(fitted).__name__}; for an array of labels use from_labels"
        )
    if not hasattr(fitted, "labels_"):
        return scores
    # Their predict repeats labels_ on the fitted rows, so it is right for any X. Others' need not, as with constraints.
    if type(fitted) in (KMeans, MiniBatchKMeans):
        return _favouring(scores, fitted.predict(X), fitted)
    if new_rows or len(fitted.labels_) != len(scores):
        return scores
    return _favouring(scores, cluster_numbers(fitted.labels_, scores.shape[1])[0], fitted)


def _check_fitted(fitted: Any) -> None:
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_is_fitted

    if isinstance(fitted, type):
        raise TypeError(f"fitted is the class {fitted.__name__}; pass an instance: {fitted.__name__}(...).fit(X)")
    if isinstance(fitted, BaseEstimator):
        check_is_fitted(fitted, msg="fitted is an unfitted %(name)s; call its fit(X) first")


def _checked_rows(fitted: Any, X: Any) -> Any:
    table, name = finite_table("X", X), type(fitted).__name__
    if table.shape[1] != getattr(fitted, "n_features_in_", table.shape[1]):
        raise ValueError(f"X has {table.shape[1]} columns, but {name} was fitted on {fitted.n_features_in_}")
    if hasattr(fitted, "feature_names_in_") and hasattr(X, "columns"):
        for column, (ours, theirs) in enumerate(zip(X.columns, fitted.feature_names_in_, strict=True)):
            if ours != theirs:
                raise ValueError(f"column {column} of X is {ours!r}, but {name} was fitted on {theirs!r}")
    return table


def _from_fitted_rows(fitted: Any, X: Any, dof: float | str, new_rows: bool) -> np.ndarray:
    """For estimators that describe only the rows that they were fitted on."""
    name, labels = type(fitted).__name__, np.maximum(fitted.labels_, -1)  # HDBSCAN has several kinds of noise
    if new_rows or X.shape[0] != len(labels):
        raise ValueError(
            f"{name} can score only the {len(labels)} rows that it was fitted on, "
            f"not {X.shape[0]} {'new rows' if new_rows else 'rows'}; pass the X that fit got"
        )
    if (labels < 0).all():
        raise ValueError(f"{name} found only noise, so there is no cluster to score; refit it with looser settings")
    labels, n_clusters = cluster_numbers(labels, None)
    if hasattr(fitted, "affinity_matrix_") and hasattr(fitted, "n_clusters"):
        return connectivity(fitted.affinity_matrix_, labels, fitted.n_clusters)
    if hasattr(fitted, "core_sample_indices_"):
        return _from_dbscan(fitted, X, labels)
    scores = np.zeros((len(labels), n_clusters))
    clustered, sizes = labels >= 0, np.bincount(labels + 1)[1:]
    squares = _squares_to_clusters(fitted, X, labels, sizes)
    scores[np.ix_(clustered, sizes > 0)] = np.exp(log_t_of_squares(squares[clustered], dof))
    return shares(scores)


def _from_dbscan(fitted: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    core = fitted.core_sample_indices_
    for chunk in chunks(len(core)):
        if not (same := np.isclose(dense(X[core[chunk]]), dense(fitted.components_[chunk]), atol=0).all(axis=1)).all():
            raise ValueError(
                f"row {core[chunk][same.argmin()]} of X is not the row that {type(fitted).__name__} was fitted on; "
                "pass the X that fit got, in the same order"
            )
    params = ({} if fitted.p is None else {"p": fitted.p}) | (fitted.metric_params or {})
    return fuzzy_borders(
        X, labels, core, eps_min=fitted.eps / 2, eps_max=fitted.eps, metric=fitted.metric, metric_params=params
    )


def _squares_to_clusters(fitted: Any, X: Any, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Squared distances to the mean of each cluster that has members; if `X` holds distances, their mean, squared."""
    from sklearn.metrics import pairwise_distances

    metric = getattr(fitted, "metric", "euclidean")
    if getattr(fitted, "affinity", None) == "precomputed" or (metric == "precomputed" and sparse.issparse(X)):
        raise ValueError(
            f"{type(fitted).__name__} was fitted on similarities or on sparse distances, which give no distance to a "
            "cluster; use connectivity or from_labels"
        )
    means = cluster_sums(X.T if metric == "precomputed" else X, labels, len(sizes))[sizes > 0] / sizes[sizes > 0, None]
    if metric == "precomputed":
        return np.square(means.T)
    if metric == "euclidean":
        return distances(X, means, squared=True)
    return np.square(pairwise_distances(X, means, metric=metric, **(getattr(fitted, "metric_params", None) or {})))


def _favouring(scores: np.ndarray, labels: np.ndarray, fitted: Any) -> np.ndarray:
    """Put each row's label just ahead where it is not ahead, which makes such points the cheapest to move."""
    rows = np.flatnonzero(labels >= 0)
    own, rivals = scores[rows, labels[rows]], scores[rows]
    rivals[np.arange(len(rows)), labels[rows]] = 0
    best_rival = rivals.max(axis=1)
    missed = int((own < best_rival).sum())
    if missed > len(rows) / 2 and _is_chance(scores[rows].argmax(axis=1), labels[rows]):
        raise ValueError(
            f"the scores favour another cluster than {type(fitted).__name__}'s own label in {missed} of {len(rows)} "
            "rows. Check that X holds the fitted rows in their order (for others say new_rows=True); if it does, "
            "distances say nothing of these clusters, so use connectivity or from_labels"
        )
    scores[rows, labels[rows]] = np.where(own > best_rival, own, LEAD * best_rival)
    return shares(scores)


def _is_chance(favoured: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the two agree no more often than with the rows shuffled, give or take three standard deviations."""
    expected = np.bincount(favoured, minlength=labels.max() + 1)[labels].mean()
    return bool((favoured == labels).sum() <= expected + 3 * np.sqrt(expected))

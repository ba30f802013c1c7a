"""Which pairs to ask a person about next."""

import heapq
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from knowclust.arguments import whole_number
from knowclust.constraints import Apart, Constraint, ConstraintSet, Knowledge, Together
from knowclust.constraints.partitions import linked_groups
from knowclust.methods.kmeans.pair_closure import hard_pairs

_SAMPLED_ROWS, _CANDIDATES = 5000, 2000
_LEAST_DOUBT = 0.1  # a model can be sure and wrong
_PROTOTYPES = 5


def suggest_pairs(
    model: Any,
    X: Any,
    n: int,
    constraints: Knowledge = None,
    *,
    random_state: int | None = None,
) -> np.ndarray:
    """Choose the pairs of rows that are most worth judging.

    Each joins a row that stands for a large, doubtful and unexplored region to a typical row of a cluster that it may
    belong to.

    Parameters
    ----------
    model : fitted estimator
        Any with `predict_proba`, or with centres and a `transform` that gives the distances to them.
    X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
        The rows.
    n : int
        How many pairs to choose.
    constraints : Constraint or list of them, optional
        The answers so far. No pair is chosen that their Together and Apart give or imply.
    random_state : int, optional
        Fixes the choice.

    Returns
    -------
    ndarray of shape (n, 2)
        Row positions, most useful first. If fewer than `n` pairs are open, all of those.

    Notes
    -----
    The first row of a pair is the one that brings the most doubt nearer to a row with a known partner, in the space of
    ``transform``. The second is one of five typical rows of the likeliest cluster that the first has not been compared
    with. Once such candidates run out, arbitrary open pairs follow. Only Together and Apart, hard or Soft, are read
    from `constraints`. The model scores at most 7,000 rows, of which 2,000 are candidates, whatever the size of `X`.

    Examples
    --------
    >>> from knowclust import ConstrainedKMeans
    >>> X = [[0], [1], [9]]
    >>> pairs = suggest_pairs(ConstrainedKMeans(2).fit(X), X, 5, constraints=Apart(2, [0, 1]))
    >>> np.sort(pairs).tolist()
    [[0, 1]]
    """
    n = whole_number("n", n)
    if hasattr(model, "encode") and hasattr(model, "estimator_"):  # an AutoClusterer
        model, X = model.estimator_, model.encode(X)
    if not hasattr(model, "predict_proba") and not (hasattr(model, "cluster_centers_") and hasattr(model, "transform")):
        if hasattr(model, "fit"):
            check_is_fitted(model)
        raise TypeError(f"model must have predict_proba, or centres and transform; a {type(model).__name__} has not")
    X = X.tocsr() if hasattr(X, "tocsr") else X
    n_points = X.shape[0] if hasattr(X, "shape") else len(X)
    generator = np.random.default_rng(None if random_state is None else whole_number("random_state", random_state))
    knowledge = ConstraintSet(constraints).in_order_of(X)
    answers = _Answers(knowledge, n_points)

    rows = np.union1d(
        generator.permutation(n_points)[:_SAMPLED_ROWS], generator.permutation(answers.rows)[:_CANDIDATES]
    )
    proba, places = _beliefs(model, _safe_indexing(X, rows))
    proposals = _proposals(rows, proba, places, answers, generator)
    pairs = chain(proposals, _all_pairs(answers, generator))
    return np.array(list(islice(filter(answers.claim, pairs), n)), dtype=np.int64).reshape(-1, 2)


class _Answers:
    """The groups that Together makes, and the pairs of groups that need no question."""

    def __init__(self, constraints: list[Constraint], n_points: int) -> None:
        plain = [each.plain for each in constraints if isinstance(each.plain, Together | Apart)]
        for pairs in plain:
            pairs.validate(n_points, n_clusters=2)
        # Wrong answers may contradict each other, so Apart is not checked against the groups.
        self.group = linked_groups(hard_pairs(constraints, Together), n_points)
        together, apart = hard_pairs(plain, Together), hard_pairs(plain, Apart)
        self.placed, self.rows = np.unique(together), np.union1d(together, apart)
        self._closed = set(map(frozenset, self.group[np.concatenate([together, apart])].tolist()))

    def is_open(self, pair: tuple[int, int]) -> bool:
        groups = frozenset(self.group[list(pair)].tolist())
        return len(groups) == 2 and groups not in self._closed

    def claim(self, pair: tuple[int, int]) -> bool:
        """Whether the pair was open. It is closed now, with all whose answer would follow from its own."""
        was_open = self.is_open(pair)
        self._closed.add(frozenset(self.group[list(pair)].tolist()))
        return was_open


def _beliefs(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows' probabilities, and their places in the space where the model sees them."""
    if hasattr(model, "_beliefs"):
        return model._beliefs(X)
    if hasattr(model, "predict_proba"):
        proba = np.asarray(model.predict_proba(X))
        return proba, np.asarray(model.transform(X)) if hasattr(model, "transform") else np.log(proba + 1e-9)
    distances = np.asarray(model.transform(X))
    spread = np.square(distances.min(axis=1)).mean() or 1.0
    return softmax(-np.square(distances) / spread, axis=1), distances


def _proposals(
    rows: np.ndarray, proba: np.ndarray, places: np.ndarray, answers: _Answers, generator: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """For each representative, a pair with the likeliest cluster that it has not been compared with."""
    prototypes = {cluster: rows[own] for cluster, own in _prototypes(proba, places).items()}
    doubt = _LEAST_DOUBT + 1 - proba.max(axis=1)
    asked, placed = np.isin(rows, answers.rows), np.isin(rows, answers.placed)
    for place in _representatives(places, doubt, asked, placed, generator):
        row = int(rows[place])
        for cluster in sorted(prototypes, key=lambda cluster: -proba[place, cluster]):
            pairs = [(row, int(prototype)) for prototype in prototypes[cluster]]
            if all(map(answers.is_open, pairs)):
                yield pairs[generator.integers(len(pairs))]
                break


def _prototypes(proba: np.ndarray, places: np.ndarray) -> dict[int, np.ndarray]:
    """For each cluster in use, the rows nearest to the middle of its surer half."""
    labels, found = proba.argmax(axis=1), {}
    for cluster in np.unique(labels).tolist():
        members = np.flatnonzero(labels == cluster)
        sure = members[proba[members, cluster] >= np.median(proba[members, cluster])]
        found[cluster] = sure[np.square(places[sure] - places[sure].mean(axis=0)).sum(axis=1).argsort()[:_PROTOTYPES]]
    return found


def _representatives(
    places: np.ndarray, doubt: np.ndarray, asked: np.ndarray, placed: np.ndarray, generator: np.random.Generator
) -> Iterator[int]:
    """Greedy facility location: each row brings the most doubt nearer to a row whose cluster will be known."""
    shuffled = generator.permutation(np.flatnonzero(~placed))
    candidates = shuffled[np.argsort(~asked[shuffled], kind="stable")][:_CANDIDATES]
    if not len(candidates):
        return
    centred = places - places.mean(axis=0)
    distances = euclidean_distances(centred[candidates], centred, squared=True)
    nearest = np.full(len(places), np.median(distances[:100]))
    if placed.any():
        nearest = np.minimum(nearest, euclidean_distances(centred[placed], centred, squared=True).min(axis=0))
    # A gain only ever falls, so a stale one is a bound.
    queue = [(-np.inf, number) for number in range(len(candidates))]
    while queue:
        _, number = heapq.heappop(queue)
        gain = float(doubt @ (nearest - distances[number]).clip(min=0))
        if queue and -gain > queue[0][0]:
            heapq.heappush(queue, (-gain, number))
        else:
            nearest = np.minimum(nearest, distances[number])
            yield int(candidates[number])


def _all_pairs(answers: _Answers, generator: np.random.Generator) -> Iterator[tuple[int, int]]:
    """One pair for every two groups, spread evenly over them, for when the representatives run out."""
    members = generator.permutation(np.unique(answers.group, return_index=True)[1]).tolist()
    for gap in range(1, len(members)):
        yield from zip(members, members[gap:], strict=False)

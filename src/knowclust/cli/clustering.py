"""Fitting any estimator so that the labels satisfy every hard constraint."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

import knowclust
from knowclust.cli.choice import Choice
from knowclust.cli.progress import COMPILING, stopped_after, working
from knowclust.constraints import Constraint, ConstraintSet, Size, check
from knowclust.methods.kmeans.centres import CentreClusterer, moved_centres
from knowclust.methods.linear.estimator import LinearClusterer
from knowclust.postprocess import refine
from knowclust.postprocess.conflicts import precheck
from knowclust.postprocess.problem import Deadline
from knowclust.scores import from_estimator
from knowclust.wording import counted


@dataclass(frozen=True)
class Fitted:
    model: Any
    labels: np.ndarray
    memberships: np.ndarray
    enforced: str  # what a final refine did, if one was needed
    cut_short: bool


def fit(
    choice: Choice, X: np.ndarray, n_clusters: int, knowledge: Sequence[Constraint], seed: int, seconds: float | None
) -> Fitted:
    with working(f"Loading {choice.method}"):
        model = getattr(knowclust, choice.method)(n_clusters=n_clusters, random_state=seed, **choice.settings)
    deadline = Deadline(seconds)
    _refuse_plain_conflicts(knowledge, len(X), n_clusters)
    learnable = _learnable(model, knowledge, len(X))
    try:
        _train(model, X, learnable, deadline, seconds is not None)
    except knowclust.DeadEndError:
        warnings.warn(f"{choice.method} gave up on the pairs, so it clusters without them", stacklevel=1)
        _train(model, X, learnable := [], deadline, seconds is not None)

    memberships = getattr(model, "memberships_", None)
    if memberships is None:
        memberships = model.labels_[:, None] == np.arange(n_clusters)
    n_unlearned = sum(map(len, knowledge)) - sum(map(len, learnable))
    if not n_unlearned and check(knowledge, memberships).ok:
        return Fitted(model, model.labels_, memberships, "", deadline.expired)
    with working("Enforcing the constraints", COMPILING):
        refined = refine(knowledge, cost=_costs(model, X), time_limit=None if seconds is None else deadline.remaining)
    cause = f"cannot learn from {counted(n_unlearned, 'constraint')}" if n_unlearned else "left constraints broken"
    moved = counted(int((refined.labels != model.labels_).sum()), "row")
    enforced = f"{choice.method} {cause}, so a final refine enforced them all and moved {moved}"
    return Fitted(model, refined.labels, refined.memberships, enforced, deadline.expired)


def without_knowledge(X: np.ndarray, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Where plain k-means goes from these clusters. Starting there keeps their numbers comparable."""
    centres = moved_centres(X, labels, np.tile(X.mean(axis=0), (n_clusters, 1)))
    return KMeans(n_clusters, init=centres, n_init=1, random_state=0).fit_predict(X)


def _costs(model: Any, X: np.ndarray) -> np.ndarray:
    """What each cluster costs each row, by the model's own measure."""
    if isinstance(model, CentreClusterer):
        return np.square(model.transform(X))
    if hasattr(model, "predict_log_proba"):
        return -model.predict_log_proba(X).astype(np.float64)
    proba = from_estimator(model, X)
    proba = np.pad(proba, [(0, 0), (0, model.n_clusters - proba.shape[1])])  # the last clusters may be empty
    return -np.log(np.maximum(proba, np.finfo(float).tiny))


def _refuse_plain_conflicts(knowledge: Sequence[Constraint], n_rows: int, n_clusters: int) -> None:
    """Most methods would train to the end before `refine` met these."""
    precheck(ConstraintSet(knowledge).validated(n_rows, n_clusters), np.zeros((n_rows, n_clusters)))


def _learnable(model: Any, knowledge: Sequence[Constraint], n_rows: int) -> list[Constraint]:
    usable = [constraint for constraint in knowledge if model._can_use(constraint)]
    if not isinstance(model, LinearClusterer):
        return usable
    # These count each row once. Small subgroups say most, so they go first.
    separate: list[Constraint] = []
    taken = np.zeros(n_rows, bool)
    sizes = [size for size in usable if isinstance(size, Size)]
    for size in sorted(sizes, key=lambda size: size.point_weights(n_rows).sum()):
        members = size.point_weights(n_rows) > 0
        if not taken[members].any() and np.full(model.n_clusters, size.min).sum() == members.sum():
            taken |= members
            separate.append(size)
    return separate


def _train(model: Any, X: np.ndarray, constraints: list[Constraint], deadline: Deadline, limited: bool) -> None:
    name, settings = type(model).__name__, model.get_params(deep=False)
    seconds = max(deadline.remaining, 1e-6) if limited else None
    if "time_limit" in settings:
        model.time_limit, seconds = seconds, None
    # Only the networks' bars count towards a known end, and in a log they would be noise.
    if bars := "verbose" in settings and not isinstance(model, CentreClusterer) and sys.stderr.isatty():
        model.verbose = True
    # That advice is for Python users, and a final refine may yet fill the cluster.
    warnings.filterwarnings("ignore", r"\w+ left \d+ of \d+ clusters empty")
    with nullcontext() if bars else working(f"Fitting {name}", COMPILING), stopped_after(seconds, name):
        model.fit(X, constraints=constraints)

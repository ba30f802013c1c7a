"""Fitting any estimator on the constraints that it can use, within a time limit."""

import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils import check_array

from knowclust.compiled import clock
from knowclust.constraints import Constraint, ConstraintSet, Size
from knowclust.methods.base import EmptyClustersWarning
from knowclust.methods.constrained_kmeans import ConstrainedKMeans
from knowclust.methods.cop_kmeans import DeadEndError
from knowclust.methods.kmeans.centres import CentreClusterer, moved_centres
from knowclust.methods.linear import LinearClusterer
from knowclust.postprocess.deadline import Deadline
from knowclust.scores import from_estimator
from knowclust.wording import option


class MethodTimeoutError(TimeoutError):
    """A method with no time limit of its own was abandoned."""


class _TimeIsUp(BaseException):
    """Not an Exception, so that the libraries which it interrupts let it through."""


def start_from(model: Any, X: Any, labels: np.ndarray | None) -> None:
    """Have the model begin at these labels, if it has a way to."""
    if labels is not None and isinstance(model, ConstrainedKMeans):
        X = check_array(X, accept_sparse="csr", dtype=np.float64)
        middle = np.asarray(X.mean(axis=0)).ravel()
        model.init = moved_centres(X, labels, np.tile(middle, (model.n_clusters, 1)))
    elif type(model).__name__ == "PairEnsemble":  # importing it would slow every small fit
        model.init = labels


def train(model: Any, X: Any, knowledge: ConstraintSet, deadline: Deadline) -> list[Constraint]:
    """Fit the model, and return the constraints that it was given."""
    given = learnable(model, knowledge, X.shape[0])
    try:
        _fit_in_time(model, X, given, deadline)
    except DeadEndError:
        warnings.warn(f"{type(model).__name__} gave up on the pairs, so it clusters without them", stacklevel=1)
        _fit_in_time(model, X, given := [], deadline)
    return given


def costs(model: Any, X: Any, is_training: bool = True) -> np.ndarray:
    """What each cluster costs each row, by the model's own measure."""
    if isinstance(model, CentreClusterer):
        return np.square(model.transform(X))
    if hasattr(model, "log_proba_") and is_training:
        return -model.log_proba_
    if hasattr(model, "predict_log_proba"):
        return -model.predict_log_proba(X).astype(np.float64)
    proba = from_estimator(model, X)
    proba = np.pad(proba, [(0, 0), (0, model.n_clusters - proba.shape[1])])  # the last clusters may be empty
    return -np.log(np.maximum(proba, np.finfo(float).tiny))


def seconds_left(deadline: Deadline) -> float | None:
    return max(deadline.remaining, 1e-6) if np.isfinite(deadline.remaining) else None


def learnable(model: Any, knowledge: ConstraintSet, n_rows: int) -> list[Constraint]:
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


def _fit_in_time(model: Any, X: Any, constraints: list[Constraint], deadline: Deadline) -> None:
    name, seconds = type(model).__name__, seconds_left(deadline)
    if seconds and hasattr(model, "time_limit"):
        model.time_limit, seconds = seconds, None
    try:
        with warnings.catch_warnings(), _stopped_after(seconds, name):
            warnings.simplefilter("ignore", EmptyClustersWarning)  # a final refine may yet fill them
            model.fit(X, constraints=constraints)
    except _TimeIsUp:
        other = option("method", "ConstrainedKMeans")
        advice = f"raise {option('time_limit')}, or use {other}, which keeps its best labels so far"
        raise MethodTimeoutError(f"time ran out before {name} had any labels; {advice}") from None


@contextmanager
def _stopped_after(seconds: float | None, method: str) -> Iterator[None]:
    if seconds is None:
        yield
        return
    # A timer that is already running belongs to the calling program.
    has_timer = hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]
    if not has_timer or threading.current_thread() is not threading.main_thread():
        warnings.warn(f"{method} cannot be stopped here, so {option('time_limit')} may be passed", stacklevel=1)
        yield
        return

    end = clock() + seconds

    def stop(*_: object) -> None:
        if clock() >= end:
            raise _TimeIsUp
        signal.setitimer(signal.ITIMER_REAL, max(end - clock(), 0.05), 1.0)  # some of the time went on compiling

    earlier = signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds, 1.0)  # repeated, in case a library swallows the first
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)

"""Fitting a scikit-learn-style estimator. config/README.md says what it is given.

Three settings are the runner's, unless the estimator has such a parameter. `ignored_constraints` lists kinds, such as
Apart, that the estimator is not shown; they are still measured. `standardise` gives it z-scores, and `components` that
many principal components. Its time includes finding them.
"""

import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from knowclust.constraints import Apart, Constraint, Together, check
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.estimators import build, find_estimator
from knowclust.experiments.records import read_records
from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed
from knowclust.experiments.user_code import is_users, seed_everything
from knowclust.methods.base import Clusterer
from knowclust.methods.cop_kmeans import COPKMeans, DeadEndError
from knowclust.metrics import accuracy
from knowclust.storage import load

# What the runs that start from this one may read, and the estimator's method that gives it.
ARRAYS = {"codes": "transform", "log_proba": "predict_log_proba", "log_target": "predict_log_target"}
# How other packages' `fit` methods name their lists of pairs.
_PAIR_ARGUMENTS = {"must_link": Together, "cannot_link": Apart, "ml": Together, "cl": Apart}
_OWN_SETTINGS = ("ignored_constraints", "standardise", "components")
# What AutoClusterer and DCCC choose for themselves, which their records keep.
_CHOICES = ("method", "s", "m")


def estimator_of(task: Task) -> Any:
    if task.run.estimator is None:
        raise ConfigError(f"the method {task.run.label} needs an `estimator`")
    return find_estimator(task.run.estimator)


def is_ours(factory: Any) -> bool:
    return isinstance(factory, type) and issubclass(factory, Clusterer)


def make_estimator(task: Task, **settings: Any) -> Any:
    factory = estimator_of(task)
    offered: dict[str, Any] = {"n_clusters": task.data.n_clusters, "random_state": task.run.seed}
    if hasattr(factory, "score_samples"):  # a mixture model; elsewhere n_components counts dimensions
        offered["n_components"] = task.data.n_clusters
    if is_ours(factory):
        offered |= {"device": task.device, "checkpoint": task.checkpoint, "verbose": True}
    seed_everything(str(task.run.estimator), task.run.seed)  # a constructor may draw a network's weights
    return build(str(task.run.estimator), offered, settings)


def prepare_fit(task: Task) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """The estimator, its rows, and the arguments that give it the constraints."""
    factory, settings, X = estimator_of(task), dict(task.run.settings), task.data.X
    parameters = inspect.signature(factory).parameters
    own = {name: settings.pop(name) for name in _OWN_SETTINGS if name in settings and name not in parameters}
    ignored = own.get("ignored_constraints", [])
    for kind in ignored:
        task.drawn.of_kind(kind)  # refuses a kind that the knowledge lacks
    constraints = [constraint for constraint in task.drawn.constraints if type(constraint).__name__ not in ignored]
    takes_model = is_ours(factory) and "init" in parameters and parameters["init"].default is None
    if task.start and takes_model and task.start.model_file.exists():
        settings["init"] = load(task.start.model_file)
    elif task.start:
        X = task.start.array("codes")
    if task.run.init_from:
        settings["init"] = task.started_from.array(task.run.init_from)
    model = make_estimator(task, **settings)
    if "components" in own:
        model = make_pipeline(PCA(min(own["components"], *X.shape), random_state=task.run.seed), model)
    if own.get("standardise"):
        model = make_pipeline(StandardScaler(), model)
    # The job's other runs use the same array, and we cannot know that a stranger's estimator only reads it.
    return model, X if is_ours(factory) else X.copy(), _knowledge_arguments(model, constraints)


def run(task: Task) -> Result:
    model, X, knowledge = prepare_fit(task)
    last = _last_step(model)[1]
    is_scored = task.drawn.constraints and hasattr(model, "scoring_epochs")
    score = partial(_epoch_scores, task, model, knowledge.get("constraints", []))
    with model.scoring_epochs(score) if is_scored else nullcontext([]) as epochs:
        result = timed(task, partial(_fit, task, model, X, knowledge), may_repeat=isinstance(last, Clusterer))
    result.saw_knowledge = bool(knowledge)
    if isinstance(last, COPKMeans):
        result.metrics["gave_up"] = result.labels is None
    if result.labels is None:
        return result
    if task.run.keep or (result.model is None and not all(map(is_users, task.run.measures))):
        result.arrays = outputs(model, X)
    if isinstance(getattr(last, "n_iter_", None), int | np.integer):
        result.metrics["steps" if task.run.stage == "cardinality" else "epochs"] = last.n_iter_
    for name in _CHOICES:
        if isinstance(choice := getattr(last, f"{name}_", None), str | int):
            result.details[name] = choice
    if epochs:
        result.details["epochs"] = {name: [scores[name] for scores in epochs] for name in epochs[0]}
    return result


def _fit(task: Task, model: Any, X: np.ndarray, knowledge: dict[str, Any]) -> Result:
    seed_everything(str(task.run.estimator), task.run.seed)  # here, since a short fit may be made twice
    try:
        model.fit(X, **knowledge)
    except DeadEndError:
        return Result(None)
    last = _last_step(model)[1]
    if not hasattr(last, "labels_") and not hasattr(model, "predict"):
        raise ConfigError(f"{task.run.estimator} has neither `labels_` nor `predict` after its fit")
    labels, notes = _numbered(last.labels_ if hasattr(last, "labels_") else model.predict(X), len(X), task.run.label)
    result = Result(labels, notes=notes, device=str(getattr(last, "device_", "cpu")))
    if isinstance(model, Clusterer):
        result.model = model
        # Not getattr: AutoClusterer would pass on the time of its chosen method, without that of choosing.
        result.seconds = sum(vars(model).get(name, 0.0) for name in ("pretrain_seconds_", "fit_seconds_"))
    return result


def read_stored(task: Task) -> Result:
    """In place of training, read the model from the folder that the configuration's `starts` names."""
    assert task.run.stored
    model, [record] = load(task.run.stored), read_records(task.run.stored.with_suffix(".jsonl"))
    arrays = outputs(model, task.data.X)
    metrics = {name: value for name, value in record.metrics.items() if name not in ("nmi", "acc", "ari")}
    labels = arrays["log_proba"].argmax(axis=1)  # rounding the weights may have moved a few rows
    return Result(labels, record.seconds or 0.0, model, arrays, metrics, record.details, record.notes, record.device)


def _epoch_scores(task: Task, model: Any, shown: Sequence[Constraint], labels: np.ndarray) -> dict[str, float]:
    counted = {"unsatisfied": task.drawn.constraints}
    if len(shown) < len(task.drawn.constraints):
        counted["unsatisfied_shown"] = list(shown)
    n_clusters = max(task.data.n_clusters, model.n_clusters)
    violations = {name: check(own, labels, n_clusters).n_violated for name, own in counted.items()}
    return {"acc": round(accuracy(task.data.y, labels), 5), **violations}


def outputs(model: Any, X: np.ndarray) -> dict[str, np.ndarray]:
    arrays = {name: getattr(model, method)(X) for name, method in ARRAYS.items() if hasattr(model, method)}
    if "log_proba" not in arrays and hasattr(model, "predict_proba"):
        arrays["log_proba"] = np.log(np.maximum(model.predict_proba(X), np.finfo(np.float32).tiny))
    return arrays


def _last_step(model: Any) -> tuple[str, Any]:
    """The estimator that clusters, and the prefix by which a Pipeline hands it arguments."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return prefix, model


def _knowledge_arguments(model: Any, constraints: Sequence[Constraint]) -> dict[str, Any]:
    prefix, model = _last_step(model)
    if isinstance(model, TransformerMixin) and not (hasattr(model, "predict") or hasattr(model, "fit_predict")):
        raise ConfigError(f"{type(model).__name__} only transforms rows; name an estimator that gives labels")
    parameters = inspect.signature(model.fit).parameters
    if "y" in parameters and parameters["y"].default is inspect.Parameter.empty:
        raise ConfigError(f"{type(model).__name__}.fit requires y, which is never given; write y=None")
    if "constraints" in parameters:
        return {f"{prefix}constraints": list(constraints)}
    kinds = {name: kind for name, kind in _PAIR_ARGUMENTS.items() if name in parameters}
    if kinds and (others := [each for each in constraints if not isinstance(each, Together | Apart)]):
        raise ConfigError(
            f"{type(model).__name__}.fit takes only pairs, but its knowledge has {type(others[0]).__name__}"
        )
    return {
        prefix + name: [tuple(pair) for each in constraints if isinstance(each, kind) for pair in each.points.tolist()]
        for name, kind in kinds.items()
    }


def _numbered(labels: Any, n_rows: int, method: str) -> tuple[np.ndarray, list[str]]:
    """Labels as cluster numbers from 0, and a note if some rows were called noise."""
    labels = np.asarray(labels)
    if labels.shape != (n_rows,):
        raise ValueError(f"{method} gave labels of shape {labels.shape}; it must give one for each of {n_rows} rows")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise ValueError(f"{method} gave the label NaN to row {np.isnan(labels).argmax()}")
    if labels.dtype.kind in "iu" and labels.min() >= 0:
        return labels, []
    has_noise = labels.dtype.kind in "if" and (labels == -1).any()
    notes = [f"the rows that {method} calls noise count as one cluster"] if has_noise else []
    return np.unique(labels, return_inverse=True)[1], notes

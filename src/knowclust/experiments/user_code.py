"""Importing, seeding and calling the code that a configuration names by its module, as in my_module.purity."""

import inspect
import math
import random
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from knowclust.constraints import ConstraintSet
from knowclust.experiments.code_identity import search_path, user_folders
from knowclust.experiments.configuration import ConfigError, not_among
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.records import Record
from knowclust.experiments.tasks import Drawn, Result, State, Task

# Tables read these beside a record's fields and the metrics that the run already has.
_TAKEN = {
    *("nmi", "acc", "ari", "unsatisfied", "gave_up", "start", "start_acc", "pretrain_acc", "is_level", "place"),
    *("NMI", "ACC", "ARI", "Unsatisfied", "Runs", "Time (s)"),
}


class UserCodeError(ValueError):
    """A generator or a measure failed on the rows that it was given."""


def is_users(path: str) -> bool:
    """Ours are named without a module."""
    return "." in path and path.partition(".")[0] != "knowclust"


def open_user_folders() -> None:
    sys.path[:] = search_path()


def find(path: str, kind: str) -> Callable[..., Any]:
    module, _, name = path.rpartition(".")
    open_user_folders()
    if is_users(path) and module not in sys.modules:
        seed_everything(path, 0)  # what a module draws on import must not depend on which run came first
    try:
        home = import_module(module or "knowclust")
    except Exception as error:  # the user's module may fail in any way
        folders = ", ".join(dict.fromkeys(map(str, user_folders())))
        raise ConfigError(
            f"the {kind} {path} cannot be imported: {type(error).__name__}: {error}. "
            f"Modules are looked for among the installed packages and in {folders}"
        ) from error
    if not callable(getattr(home, name, None)):
        known = [key for key, _ in inspect.getmembers(home, callable) if not key.startswith("_")]
        raise not_among(name, f"classes and functions of {home.__name__}", known)
    return getattr(home, name)


def seed_everything(path: str, seed: int) -> None:
    """Seed the global generators, for the code at `path`, which may have no `random_state`."""
    random.seed(seed)
    np.random.seed(seed)
    # Imported even if it is not loaded yet, as that code may import it inside a function.
    if is_users(path) and not path.startswith("sklearn."):
        import_module("torch").manual_seed(seed)


def generate(
    path: str, data: Dataset, count: int, constraint_set: int, start: State | None, settings: Mapping[str, Any]
) -> Drawn:
    X = start.array("codes") if start else data.X.copy()
    arguments = {"X": X, "y": data.y.copy(), "count": count, "random_state": constraint_set}
    given = _call(path, "generator", constraint_set, arguments, settings)
    if given is None:
        raise ConfigError(f"the generator {path} returned None; it must return constraints, such as kc.Together(0, 1)")
    try:
        constraints = ConstraintSet(given)
    except (TypeError, ValueError) as error:
        raise ConfigError(
            f"the generator {path} must return constraints, such as kc.Together(0, 1): {error}"
        ) from error
    try:
        return Drawn(list(constraints.validated(len(X), data.n_clusters)))
    except ValueError as error:
        raise UserCodeError(f"the generator {path} gave a constraint that does not fit the data: {error}") from error


def measure(path: str, task: Task, result: Result) -> None:
    """Add a function's numbers to the result's metrics, and their names to its details, where tables find them."""
    if result.labels is None:
        return
    arrays = {"X": task.data.X, "y": task.data.y, "labels": result.labels}
    arguments = {name: array.copy() for name, array in arrays.items()} | {"constraints": list(task.drawn.constraints)}
    given = _call(path, "measure", task.run.seed, arguments, {})
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name.strip() for name in given):
        raise ConfigError(f"the measure {path} must return a dict such as {{'purity': 0.9}}, not {given!r:.60}")
    for name, value in given.items():
        if name in {*_TAKEN, *result.metrics, *(field.name for field in fields(Record))}:
            raise ConfigError(f"the measure {path} returns {name!r}, which is taken; give it another name")
        if np.ndim(value) or isinstance(value, str) or not hasattr(value, "__float__"):
            raise ConfigError(f"the measure {path} must give one number for {name!r}, not {value!r:.60}")
        if not math.isfinite(value):
            raise UserCodeError(
                f"the measure {path} gave {value} for {name!r}; leave the name out where it has no value"
            )
        result.metrics[name] = float(value)
    result.details = result.details | {"measures": [*result.details.get("measures", []), *given]}


def _call(path: str, kind: str, seed: int, arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
    function = find(path, kind)
    try:
        inspect.signature(function).bind(*arguments.values(), **settings)
    except TypeError as error:
        expected = ", ".join([*arguments, *(f"{key}=..." for key in settings)])
        raise ConfigError(f"the {kind} {path} must take ({expected}): {error}") from error
    seed_everything(path, seed)
    try:
        given = function(*arguments.values(), **settings)
        return list(given) if inspect.isgenerator(given) else given
    except MemoryError:
        raise
    except Exception as error:  # the user's function may fail in any way
        failure = ConfigError if isinstance(error, NameError | ImportError) else UserCodeError  # whatever the rows
        raise failure(f"the {kind} {path} failed: {type(error).__name__}: {error}") from error

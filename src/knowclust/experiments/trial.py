"""Finding mistakes in the configuration before anything is trained, by trying the changed steps on a small sample.

Our own methods run for one epoch. Other people's estimators are imported and built but not fitted, since we cannot
know what their fit costs or touches. Their generators and measures are called.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from knowclust.experiments.configuration import Config, ConfigError
from knowclust.experiments.datasets import Dataset, prepare
from knowclust.experiments.records import Record
from knowclust.experiments.running import find_runner, finish, planned_fields
from knowclust.experiments.sampling import generate
from knowclust.experiments.steps import Draw, Run, Step
from knowclust.experiments.tasks import Drawn, Result, State, Task
from knowclust.experiments.user_code import UserCodeError

_ROWS, _CONSTRAINTS = 300, 10
_EFFORT = re.compile(r".*_epochs|max_iter|n_init")


class Trial:
    """Tries each kind of step once, in `folder`. `sample_of(step)` gives the data to try it on."""

    def __init__(self, folder: Path, sample_of: Callable[[Step], Dataset]) -> None:
        self._folder, self._sample_of = folder, sample_of
        self._outcomes: dict[tuple[str, ...], Any] = {}

    def outcome(self, step: Step) -> Any:
        """The constraints of a draw or the state of a run; None if the step cannot be tried."""
        name = ("knowledge", step.knowledge) if isinstance(step, Draw) else ("methods", step.method)  # type: ignore[attr-defined]
        draw = getattr(step, "draw", None)
        kind = (*name, step.view.dataset, draw.knowledge if draw else "")
        if kind not in self._outcomes:
            self._outcomes[kind] = None
            earlier = {
                field: self.outcome(other) for field in ("start", "draw") if (other := getattr(step, field, None))
            }
            try:
                self._outcomes[kind] = self._try(step, earlier)
            except UserCodeError:
                pass  # a sample, with a few constraints and made-up labels, may not suit the user's function
            except (ValueError, TypeError, KeyError, ArithmeticError) as error:
                # TypeError covers every setting that is out of range. Others may only mean that the sample is small.
                if isinstance(error, ConfigError | TypeError | KeyError) or len(self._sample_of(step).y) < _ROWS:
                    what = f"it needs the setting {error}" if isinstance(error, KeyError) else error.args[0]
                    raise ConfigError(f"{'.'.join(name)}, on {step.view.dataset}: {what}") from error
        return self._outcomes[kind]

    def records(self, runs: Sequence[Run]) -> list[Record] | None:
        """Records shaped as those of these runs will be, to try a table on."""
        states = [self.outcome(run) for run in runs]
        if not all(states):
            return None
        return [
            replace(state.record, **planned_fields(run), starts=[], model_hash="", rows=1)
            for run, state in zip(runs, states, strict=True)
        ]

    def _try(self, step: Step, earlier: Mapping[str, Any]) -> Any:
        data, start = self._sample_of(step), earlier.get("start")
        if isinstance(step, Draw):
            few = replace(step, count=min(step.count, _CONSTRAINTS), constraint_set=0)
            return generate(few, data, start) if all(earlier.values()) else None
        assert isinstance(step, Run)
        drawn = earlier.get("draw") or Drawn([])
        state = State(self._folder / step.name)
        state.folder.mkdir()
        run = replace(step, stored=None)
        task = Task(run, drawn.seen(data), drawn, start, state.folder / "checkpoint", "cpu")
        if run.estimator and not _is_ours(task):
            result = _without_fitting(task)
        elif all(earlier.values()):
            task = replace(
                task, run=replace(run, settings={key: _shortened(key, value) for key, value in run.settings.items()})
            )
            result = find_runner(run)(task)
        else:
            return None
        finish(task, result, state)
        return state


def _is_ours(task: Task) -> bool:
    from knowclust.experiments.runners.fit import estimator_of

    return estimator_of(task).__module__.partition(".")[0] == "knowclust"


def _without_fitting(task: Task) -> Result:
    from knowclust.experiments.runners.fit import ARRAYS, prepare_fit

    model, X, _ = prepare_fit(task)
    if hasattr(model, "_parameter_constraints"):  # scikit-learn's own check of the settings
        model._validate_params()
    n_clusters = task.data.n_clusters
    scores = np.log(np.random.default_rng(0).dirichlet(np.ones(n_clusters), len(X)))
    methods = [*ARRAYS.items(), ("log_proba", "predict_proba")]
    return Result(scores.argmax(axis=1), arrays={name: scores for name, method in methods if hasattr(model, method)})


def _shortened(key: str, value: Any) -> Any:
    return min(value, 1) if _EFFORT.fullmatch(key) and isinstance(value, int) else value


def sample(spec: Config, files: Mapping[str, Path]) -> Dataset:
    """A few hundred rows of a data set, with every class."""
    data = prepare(spec, files)
    if len(data.y) <= _ROWS:
        return data
    rows = np.union1d(
        np.random.default_rng(0).choice(len(data.y), _ROWS, replace=False), np.unique(data.y, return_index=True)[1]
    )
    return replace(data.take(rows), n_clusters=data.n_clusters, X_test=data.X_test, y_test=data.y_test)

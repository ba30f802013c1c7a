"""A model suggests pairs, the true classes answer, and it is fitted again. `totals` are the pairs after each round."""

from itertools import pairwise
from typing import Any

import numpy as np

from knowclust.constraints import Constraint
from knowclust.experiments.configuration import ConfigError
from knowclust.experiments.generators.pairs import answered
from knowclust.experiments.runners.fit import make_estimator
from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed
from knowclust.methods.suggest import suggest_pairs
from knowclust.metrics import accuracy
from knowclust.storage import load


def run(task: Task) -> Result:
    settings = dict(task.run.settings)
    totals = settings.pop("totals")
    if any(later <= earlier for earlier, later in pairwise([0, *totals])):
        raise ConfigError(f"totals must be positive and rise from round to round, not {totals}")
    model = make_estimator(task, init=load(task.started_from.model_file), **settings)
    return timed(task, lambda: _ask(task, model, totals), may_repeat=False)


def _ask(task: Task, model: Any, totals: list[int]) -> Result:
    X, y, chance = task.data.X, task.data.y, np.random.default_rng(task.run.seed)
    answers: list[Constraint] = []
    asked, accuracies = [0], [accuracy(y, model.fit_predict(X))]
    for total in totals:
        seed = int(chance.integers(2**32))
        pairs = suggest_pairs(model, X, total - asked[-1], constraints=answers, random_state=seed)
        answers += answered(pairs, y)
        asked.append(asked[-1] + len(pairs))
        accuracies.append(accuracy(y, model.fit_predict(X, constraints=answers)))
    return Result(model.labels_, details={"asked": asked, "acc": accuracies})

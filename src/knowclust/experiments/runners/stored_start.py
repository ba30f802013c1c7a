"""No training: the run's model is read from the folder that the configuration's `starts` names."""

from knowclust.experiments.records import read_records
from knowclust.experiments.runners.fit import outputs
from knowclust.experiments.tasks import Result, Task
from knowclust.storage import load


def run(task: Task) -> Result:
    assert task.run.stored
    model, [record] = load(task.run.stored), read_records(task.run.stored.with_suffix(".jsonl"))
    arrays = outputs(model, task.data.X)
    metrics = {name: value for name, value in record.metrics.items() if name not in ("nmi", "acc", "ari")}
    labels = arrays["log_proba"].argmax(axis=1)  # rounding the weights may have moved a few rows
    return Result(labels, record.seconds or 0.0, model, arrays, metrics, record.details, record.notes, record.device)

"""An earlier run as it is, to be measured on knowledge that it never saw."""

from knowclust.experiments.tasks import Result, Task


def run(task: Task) -> Result:
    start = task.started_from
    return Result(start.array("labels"), arrays={"log_proba": start.array("log_proba")}, saw_knowledge=False)

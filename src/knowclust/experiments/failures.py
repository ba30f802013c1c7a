"""Which runs of a job failed, and what its next attempt needs to know of that."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from knowclust.atomic import write_text
from knowclust.experiments.records import Failure, read_failures
from knowclust.experiments.steps import Layout, Run, Step
from knowclust.wording import counted

_LONGEST_REASON, _MOST_LISTED = 500, 20


@dataclass(frozen=True)
class History:
    """How many of a job's attempts had a failed run, and how many of those ran out of memory. Neither ever falls."""

    failed: int = 0
    out_of_memory: int = 0


def failure_of(run: Run, reason: str, *, out_of_memory: bool = False) -> Failure:
    one_line = "".join(letter if letter.isprintable() else " " for letter in reason[:_LONGEST_REASON])
    return Failure(
        run=run.name,
        method=run.label,
        method_name=run.method,
        dataset=run.view.dataset,
        knowledge=run.draw.knowledge if run.draw else "",
        count=run.draw.count if run.draw else 0,
        constraint_set=run.draw.constraint_set if run.draw else 0,
        seed=run.seed,
        fingerprint=run.fingerprint,
        reason=one_line.strip(),
        out_of_memory=out_of_memory,
    )


def failed_start(step: Step, layout: Layout) -> Run | None:
    """The failed run that a step starts from, or that was to choose its constraints."""
    draw = step.draw if isinstance(step, Run) else None
    for start in (step.start, draw.start if draw else None):
        if start and not layout.state(start).exists():
            path = layout.records(start.stage, start.job)
            if path.exists() and any(failure.fingerprint == start.fingerprint for failure in read_failures(path)):
                return start
    return None


def read_histories(layout: Layout) -> dict[tuple[str, str], History]:
    """By stage and job, for the jobs that ever had a failed run."""
    return {(path.parent.name, path.stem): _read(path) for path in layout.root.glob("failures/*/[!.]*.json")}


def add_to_history(layout: Layout, stage: str, job: str, *, failed: bool, out_of_memory: bool) -> None:
    path = layout.root / "failures" / stage / f"{job}.json"
    before = _read(path)
    write_text(path, json.dumps(asdict(History(before.failed + failed, before.out_of_memory + out_of_memory))))


def _read(path: Path) -> History:
    try:
        return History(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return History()
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} cannot be read ({error}); delete it and run again") from error


def about_failures(jobs: Iterable[tuple[Path, Path]]) -> str:
    """What to tell the user of these jobs, each given as its records file and its log; empty if no run failed."""
    lines = [
        f"  {failure.run}: {failure.reason} (see {log})"
        for records, log in sorted(jobs)
        if records.exists()
        for failure in read_failures(records)
    ]
    if not lines:
        return ""
    more = [f"  and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    advice = "Tables and figures leave out the failed runs, and say so. The same command tries them again."
    return "\n".join([f"{counted(len(lines), 'run')} failed:", *lines[:_MOST_LISTED], *more, advice])

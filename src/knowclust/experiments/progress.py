"""How far the whole pipeline is. Jobs may be on other machines, so each leaves an empty file for each run that ends."""

import threading
import time
from collections.abc import Callable, Collection
from datetime import timedelta
from pathlib import Path

from knowclust.experiments.steps import Layout

_SECONDS_BETWEEN_LINES = 30


def _mark(layout: Layout, run: str, *, failed: bool) -> Path:
    return layout.root / "progress" / f"{run}.{'failed' if failed else 'finished'}"


def mark_ended(layout: Layout, run: str, *, failed: bool) -> None:
    path = _mark(layout, run, failed=failed)
    path.parent.mkdir(parents=True, exist_ok=True)
    _mark(layout, run, failed=not failed).unlink(missing_ok=True)
    path.touch()


class Progress:
    """Of the runs that a target needs. Those that are not `pending` were finished by an earlier command."""

    def __init__(self, layout: Layout, needed: Collection[str], pending: Collection[str]) -> None:
        self._layout, self._needed, self._pending = layout, set(needed), set(pending)
        for run in self._pending:
            for failed in (False, True):
                _mark(layout, run, failed=failed).unlink(missing_ok=True)

    def __str__(self) -> str:
        marks = set(self._layout.root.glob("progress/*"))
        finished, failed = (
            sum(_mark(self._layout, run, failed=failed) in marks for run in self._pending) for failed in (False, True)
        )
        finished += len(self._needed - self._pending)
        return f"{finished:,} of {len(self._needed):,} runs finished" + (f"; {failed:,} failed" if failed else "")

    def show(self, say: Callable[[str], object]) -> None:
        """From now until the process ends, say the count whenever it has changed, at most twice a minute."""

        def keep_showing() -> None:
            began, shown = time.monotonic(), ""
            while True:
                if (line := str(self)) != shown:
                    say(f"Progress after {timedelta(seconds=round(time.monotonic() - began))}: {line}.")
                    shown = line
                time.sleep(_SECONDS_BETWEEN_LINES)

        threading.Thread(target=keep_showing, daemon=True).start()

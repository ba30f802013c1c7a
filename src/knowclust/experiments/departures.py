"""The notes that say where a run's settings are not the papers'."""

from collections.abc import Sequence
from typing import Any

from knowclust.experiments.records import Record

INSTEAD = " instead of "


def departure(key: str, value: Any, usual: Any = None) -> str:
    return f"{key.replace('_', ' ')} {_shown(value)}" + ("" if usual is None else INSTEAD + _shown(usual))


def notes_of(runs: Sequence[Record]) -> tuple[str, ...]:
    """Each note once. Where the runs give one setting several values, the notes say whose they are."""
    notes = dict.fromkeys(note for run in runs for note in run.notes)
    changes = {note: note.partition(INSTEAD)[0] for note in notes if INSTEAD in note}

    def attributed(note: str) -> str:
        ours = changes.get(note)
        if not ours or all(other == ours or _setting(other) != _setting(ours) for other in changes.values()):
            return note
        # A run also carries the notes of the model that it starts from.
        owners = {
            run.method
            for run in runs
            if note in run.notes and any(departure(*setting) == ours for setting in run.settings.items())
        }
        return f"{note} for {' and '.join(sorted(owners)) or 'the starting model'}"

    return tuple(attributed(note) for note in notes if note not in changes.values())


def _setting(change: str) -> str:
    return change.rpartition(" ")[0]


def _shown(value: Any) -> str:
    return "-".join(map(str, value)) if isinstance(value, list) else str(value).lower()

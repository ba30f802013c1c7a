"""Numbers and lists as they stand in a message."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

IN_COMMAND = ContextVar("IN_COMMAND", default=False)


def option(name: str, value: str | None = None) -> str:
    """A setting as its user types it: a flag while the command runs, and otherwise an argument.

    >>> option("time_limit"), option("scale", "none")
    ('time_limit=', "scale='none'")
    """
    if IN_COMMAND.get():
        return f"--{name.replace('_', '-')}{f' {value}' if value else ''}"
    return f"{name}={repr(value) if value else ''}"


def brief(values: Any, most: int = 6) -> str:
    """A number or a list of numbers as one would type it, cut short if long."""
    array = np.asarray(values)
    if array.ndim == 0:
        return f"{array.item():.12g}"
    more = f", ... {len(array)} in all" if len(array) > most else ""
    return f"[{', '.join(map(brief, array[:most]))}{more}]"


def listing(words: Sequence[str], last: str = "and", most: int = 8) -> str:
    """Join words as in a sentence.

    >>> listing(["4", "7", "9"])
    '4, 7 and 9'
    """
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "cluster"), counted(1200, "point")
    ('1 cluster', '1,200 points')
    """
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"

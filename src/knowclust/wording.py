"""Numbers, lists and users' text as they stand in a message."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

# Control characters but for tab and newline, marks that reorder the rest of a line, and what is no character at all.
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""The text with a visible escape for each character that a terminal or a page would obey.

    >>> print(printable("Ann\x1b[2J"))
    Ann\x1b[2J
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """As `printable`, for text whose own line breaks must not pass for lines of ours."""
    return printable(text).replace("\n", " ")


def option(name: str, *values: object) -> str:
    """A setting, ready to be pasted into a call. The command rewrites it as a flag when it prints the message.

    >>> option("time_limit"), option("scale", "none"), option("exclude", "age", "town")
    ('time_limit=', "scale='none'", "exclude=['age', 'town']")
    """
    if not values:
        return f"{name}="
    return f"{name}={values[0] if len(values) == 1 else list(values)!r}"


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
    return one_line(f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])))


def counted(count: float, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "cluster"), counted(1200, "point")
    ('1 cluster', '1,200 points')
    """
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"

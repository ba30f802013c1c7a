"""Comparing names as people type them, and suggesting the nearest."""

import difflib
import unicodedata
import warnings
from collections.abc import Sequence
from itertools import count

from knowclust.wording import listing

PADDING = " \t\r\n\v\f\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_MOST_COMPARED = 20_000


def trimmed(text: object) -> str:
    return str(text).strip(PADDING)


def as_seen(text: str) -> str:
    """One spelling for all that look alike: composed accents, plain spaces and straight apostrophes."""
    composed = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\u2019", "'")
    return " ".join(composed.split())


def folded(text: str) -> str:
    return as_seen(text).casefold()


def quoted(text: str, most: int = 60) -> str:
    return repr(text if len(text) <= most else f"{text[:most]}...")


def quoted_list(names: Sequence[str]) -> str:
    return listing([*map(quoted, names[:12]), *names[12:]], most=12)


def distinct_names(names: Sequence[str], where: object, once: Sequence[str | None] = ()) -> list[str]:
    """Repeats of x become x.1, x.2, ..., as in pandas. A name in `once` may not repeat."""
    taken, seen, distinct = set(names), set(), list(names)
    for position, name in enumerate(names):
        if name and name in seen:
            repeat = f"{where}: two columns are called {quoted(name)}"
            if folded(name) in map(folded, filter(None, once)):
                raise ValueError(f"{repeat}; rename one")
            distinct[position] = new = next(f"{name}.{n}" for n in count(1) if f"{name}.{n}" not in taken)
            taken.add(new)
            warnings.warn(f"{repeat}; the later one is now {new!r}", stacklevel=2)
        seen.add(name)
    return distinct


def suggestion(wanted: str, known: Sequence[str]) -> str:
    """A question to end a message with, or nothing if no name is near.

    >>> suggestion("wieght", ["age", "weight"]), suggestion("7", ["007", "70"])
    ("; did you mean 'weight'?", "; did you mean '007'?")
    """

    def loose(name: str) -> str:
        return name[:100].casefold().removesuffix(".0").lstrip("0")

    key, names = loose(wanted), {loose(name): name for name in reversed(known)}
    alike = [key] if key in names else list(names)
    if len(alike) > _MOST_COMPARED:
        half = len(key) // 2
        alike = [name for name in alike if name.startswith(key[: half + 1]) or name.endswith(key[half:])]
    near = difflib.get_close_matches(key, alike[:_MOST_COMPARED], n=1)
    return f"; did you mean {quoted(names[near[0]])}?" if near else ""

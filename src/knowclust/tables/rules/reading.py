"""Reading a .rules file line by line."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from knowclust.constraints.constraint_set import is_formula
from knowclust.tables.decoding import encoding_of
from knowclust.tables.limits import existing_file, refuse_past
from knowclust.tables.origin import Origin
from knowclust.tables.rules.conditions import tests_ids
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.statements import constraints_of
from knowclust.tables.rules.syntax import parse
from knowclust.tables.spelling import trimmed

VERSION = 1  # also of a file that states none
_VERSION_LINE = re.compile(r"\s*version\s+([0-9][0-9.]*)\s*(#.*)?", re.IGNORECASE)
_SHOWN_AROUND = 80
_LONGEST_LABEL = 120


def read_rules(path: Path, context: RuleContext, encoding: str | None, only: str = "") -> list[Origin]:
    """Lines that do not start with the word `only` are passed over."""
    refuse_past("bytes of rules", existing_file(path).stat().st_size, path, "put long lists of pairs in a pair file")
    with path.open(encoding=encoding_of(path, legacy=encoding)) as file:
        lines = [line if trimmed(line).lower().startswith(only) else "" for line in file]
    return read_lines(lines, str(path), context)


def read_lines(lines: Sequence[str], path: str, context: RuleContext) -> list[Origin]:
    refuse_past("lines of rules", len(lines), path, "put long lists of pairs in a pair file")
    origins, n_pairs = [], 0
    for number, line in enumerate(map(trimmed, lines), start=1):
        if stated := _VERSION_LINE.fullmatch(line):
            if stated[1] != str(VERSION):
                raise ValueError(
                    f"{path}:{number}: the rules are in version {stated[1]} of the language, and this knowclust reads "
                    f"version {VERSION}; correct the number, or upgrade knowclust"
                )
        elif line.strip() and not line.lstrip().startswith("#"):
            try:
                tree = parse(line)
                constraints = constraints_of(tree, context)
                refuse_past("pairs", n_pairs := n_pairs + sum(map(len, constraints)), "the file")
            except ValueError as error:
                raise ValueError(
                    f"{path}:{number}: {error}\n{_pointing(line, getattr(error, 'position', 0))}"
                ) from None
            text = _without_comment(line, tree.meta.end_pos)
            shown = text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}..."
            is_general = not any(map(is_formula, constraints)) and not tests_ids(tree, context)
            rule = text if is_general else ""
            origins += [Origin(each, path, number, _printable(shown), rule) for each in constraints]
    return origins


def _without_comment(line: str, end: int) -> str:
    return trimmed(line[:end] + line[end:].partition("#")[0])


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def _pointing(line: str, position: int) -> str:
    """The line, cut short if long, with a caret under the position."""
    start, end = max(position - _SHOWN_AROUND, 0), position + _SHOWN_AROUND
    before = ("..." if start else "") + _printable(line[start:position])
    width = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in before if not unicodedata.combining(c))
    return f"    {before}{_printable(line[position:end])}{'...' if end < len(line) else ''}\n    {' ' * width}^"

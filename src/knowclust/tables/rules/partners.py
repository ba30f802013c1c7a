"""Columns whose cells name other rows, as a form's "Who would you like to work with?" does."""

import operator
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

import numpy as np
from lark import Token, Tree

from knowclust.constraints import Apart, Connected, Formula, Together
from knowclust.constraints.connected import ISLAND_ADVICE
from knowclust.tables.ids import Ids
from knowclust.tables.limits import refuse_past
from knowclust.tables.numerals import MISSING_WORDS
from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.syntax import blaming, text_of
from knowclust.tables.spelling import folded, quoted, quoted_list, trimmed
from knowclust.wording import listing, option

# The surest first. A piece that is an id is cut no further, so "Lee, Ann; Kim, Bo" can be two names.
_SEPARATORS = [re.compile(marks, re.IGNORECASE) for marks in (r"[;|\n\r]", ",", r"[&/+]|(?<!\S)(?:and|or)\s")]
_NOBODY = {*MISSING_WORDS, "none", "no", "nobody", "no one", "no-one", "anyone", "no preference"}


def partner_formulas(node: Tree, context: RuleContext) -> list[Formula]:
    """One pair for each wish or, for `with any of`, one choice for each row that has a wish."""
    parts: list[Any] = node.children
    wishes = _wishes(parts[1:], context)
    if not wishes:
        warnings.warn(f"no row names another in {quoted_list(list(map(text_of, parts[1:])))}", stacklevel=2)
        return []
    if node.data == "partners":
        pairs = np.array([(row, partner) for row, partners in wishes.items() for partner in partners])
        return [(Together if parts[0].type == "TOGETHER" else Apart)(*pairs.T)]
    by_count = defaultdict(list)
    for row, partners in wishes.items():
        by_count[len(partners)].append([row, *partners])
    refuse_past("terms in a formula", max(by_count), "the rule", "name fewer partners for each row")
    batches = (np.array(by_count[count]).T for count in sorted(by_count))
    return [reduce(operator.or_, (Together(rows, other) for other in others)) for rows, *others in batches]


def connected_by(columns: Sequence[Token], context: RuleContext) -> Connected:
    """With the neighbours that these columns name or, without any, those of the rows' places."""
    from scipy import sparse

    if not columns:
        if not context.has_location:
            raise ValueError(
                "connected needs each row's neighbours; write connected by COLUMN for a column that names them, "
                f"or give the rows' places, as in {option('location', ('lat', 'lon'))}"
            )
        return Connected.of_places(context.degrees)
    pairs = [(row, other) for row, others in _wishes(columns, context).items() for other in others]
    if not pairs and context.n_rows > 1:
        raise ValueError(f"no row names a neighbour in {quoted_list(list(map(text_of, columns)))}")
    ends = np.array(pairs, int).reshape(-1, 2).T
    connected = Connected(sparse.csr_array((np.ones(len(pairs)), ends), shape=(context.n_rows,) * 2))
    if (islands := connected.island_words(context.table.ids.__getitem__)) and not context.rereading:
        warnings.warn(f"{islands}. {ISLAND_ADVICE}", stacklevel=2)
    return connected


def _wishes(tokens: Sequence[Token], context: RuleContext) -> dict[int, list[int]]:
    """The other rows that each row names, each once."""
    table, names = context.table, _Names(context.ids, context.table.ids)
    wishes: dict[int, list[int]] = defaultdict(list)
    for token in tokens:
        for column in _columns(token, context):
            context.partner_columns.append(column)
            with blaming(token):
                for row, cell in enumerate(table.text(column)):
                    try:
                        wishes[row] += names.rows_in(cell) if cell else []
                    except ValueError as error:
                        raise ValueError(f"{table.place(row)}, column {quoted(column)}: {error}") from None
    others = {
        row: [other for other in dict.fromkeys(named) if row != other < names.n_rows] for row, named in wishes.items()
    }
    if left := sorted({names.name(other) for named in wishes.values() for other in named if other >= names.n_rows}):
        message = (
            f"{quoted_list(list(map(text_of, tokens)))} names rows that have left, which do not count: {listing(left)}"
        )
        if alone := [table.ids[row] for row, named in wishes.items() if not others[row] and set(named) - {row}]:
            message += f"; {listing(alone)} named nobody else"
        warnings.warn(message, stacklevel=2)
    return {row: partners for row, partners in others.items() if partners}


def _columns(token: Token, context: RuleContext) -> list[str]:
    """The column of this name, or all that a name with * fits. A form's heading may itself end in a star."""
    name, columns = folded(text_of(token)), context.table.columns
    if "*" not in name or name in map(folded, columns):
        return [context.column(token)]
    pattern = re.sub(r"[?\[]", r"[\g<0>]", name)
    return [column for column in columns if fnmatchcase(folded(column), pattern)] or [context.column(token)]


class _Names:
    """Ids as other people type them. Those who have left are numbered after the rows."""

    def __init__(self, ids: Ids, in_table: Sequence[str]) -> None:
        self._ids = Ids(in_table) if ids.names is None else ids
        self.n_rows = len(self._ids.names or ())
        if ids.left:
            self._ids = Ids([*(self._ids.names or ()), *(ids.left.names or ())])
        self.name = self._ids.name
        self._loosely: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(self._ids.names or ()):
            self._loosely[_loose(name)].append(row)

    def rows_in(self, text: str, level: int = 0) -> list[int]:
        text = trimmed(text)
        if (row := self._row(text)) is not None:
            return [row]
        if folded(text).rstrip(".!") in _NOBODY:
            return []
        if level < len(_SEPARATORS):
            return [row for piece in _SEPARATORS[level].split(text) for row in self.rows_in(piece, level + 1)]
        # Spaces part codes such as s01 s02, but "Ann Lee" is one unknown person even if Ann and Lee are known.
        codes = [row for word in text.split() if re.search(r"\d", word) and (row := self._row(word)) is not None]
        if len(codes) < len(text.split()):
            raise ValueError(self._ids.unknown(text))
        return codes

    def _row(self, name: str) -> int | None:
        if (row := self._ids.row(name)) >= 0:
            return row
        rows = self._loosely.get(_loose(name), []) if name else []
        rows = [row for row in rows if row < self.n_rows] or rows
        if len(rows) > 1:
            alike = quoted_list([self._ids.name(row) for row in rows])
            raise ValueError(f"{quoted(name)} fits the ids {alike}; spell it as one of them")
        return rows[0] if rows else None


def _loose(name: str) -> str:
    """Without letter case, a closing full stop, the .0 that a column with gaps gives numbers, or spaces by letters."""
    return re.sub(r"(?<!\d) | (?!\d)|\.0?$", "", folded(name))

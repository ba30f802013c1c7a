"""Tables of labels and of scores, and the data beside them."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from knowclust.constraints.assignment import Assignment
from knowclust.constraints.constraint_set import ConstraintSet, is_formula
from knowclust.tables.kinds import Kind
from knowclust.tables.numerals import is_quantity
from knowclust.tables.spelling import folded, quoted, quoted_list, suggestion
from knowclust.tables.table import LABEL_HEADING, Table
from knowclust.tables.values import key_of
from knowclust.wording import option

_NOISE = ("", "-1")  # among names


def membership_column(cluster: int | str) -> str:
    return f"in_{cluster}"


def label_columns(table: Table) -> list[str]:
    """Those that `--keep-columns` has added, in the last round or in earlier ones."""
    found = [name for name in table.columns if LABEL_HEADING.fullmatch(name)]
    return [*found, *flags_of(table, column)] if (column := _column(table, "cluster")) else found


def flags_of(table: Table, column: str) -> dict[str, str]:
    """The columns of memberships that go with these labels, each with its cluster's name or number."""
    flags, names = _named_memberships(table, column, None) or (membership_columns(table), None)
    return dict(zip(flags, names or map(str, range(len(flags))), strict=True))


class Labels(NamedTuple):
    table: Table
    numbers: np.ndarray  # -1 for noise
    assignment: Assignment
    names: list[str] | None  # of the clusters

    def assignment_under(self, knowledge: ConstraintSet, n_clusters: int | None, counts_clusters: bool) -> Assignment:
        """With all the clusters, of which the last may be empty.

        `counts_clusters` says that an empty cluster 0 would matter even to pairs, as it does when labels may change.
        """
        shown = self.assignment.n_clusters
        is_from_one = not self.names and n_clusters is None and self.numbers.max() > 0
        counts_clusters |= any(each.clusters_named() or not is_formula(each) for each in knowledge)
        has_zero = self.assignment.totals()[0] or membership_columns(self.table)
        if is_from_one and counts_clusters and not has_zero:
            found = map(str, np.unique(self.numbers[self.numbers > 0]))
            raise ValueError(
                f"clusters are numbered from 0, and no row of {self.table.path} is in cluster 0; give "
                f"{option('names', *found)} if those are all the clusters, or {option('n_clusters', shown)} if "
                "cluster 0 is empty"
            )
        wanted = shown if self.names else max(shown, n_clusters or knowledge.clusters_named())
        chosen = self.assignment.chosen
        return Assignment(np.pad(chosen, [(0, 0), (0, wanted - shown)]) if chosen.ndim == 2 else chosen, wanted)


def with_label_ids(table: Table, id_column: str | None, required: bool = True) -> Table:
    """The ids of a table of labels are in `id_column` or else in "id"."""
    if found := _column(table, id_column) or _column(table, "id"):
        return Table(table.path, table.sheet, found)
    if id_column is not None and required:
        raise ValueError(f"{table.path} has no column {id_column!r} or 'id'; for labels in row order leave out --id")
    return table


def labels_in(
    table: Table, column: str | None, given: list[str] | None, n_clusters: int | None, source: str = ""
) -> Labels:
    """The labels in `column`, by default "cluster". `given` has the clusters' names in order, from `source`."""
    column = table.columns[0] if column is None and len(table.columns) == 1 else table.find(column or "cluster")
    flags, given = _named_memberships(table, column, given) or (membership_columns(table), given)
    if flags and n_clusters is not None and n_clusters < len(flags):
        raise ValueError(
            f"{table.path} has memberships of {len(flags)} clusters, not {option('n_clusters', n_clusters)}"
        )
    setting = source or option("names")
    if names := given or _names_in(table, column):
        if flags and not given:
            raise ValueError(
                f"{table.path} has memberships by number and clusters by name; give their order with {setting}"
            )
        if (wanted := len(flags) or n_clusters or len(names)) != len(names):
            raise ValueError(f"the clusters' names are {quoted_list(names)}, not {wanted}; give all with {setting}")
        labels, shown = _numbered(table, column, names, setting), len(names)
    else:
        # More clusters than rows is a slip, and a huge number would fill the memory.
        numbers, limit = table.numbers([column]), len(flags) or n_clusters or max(len(table) + 1, 1000)
        wrong = (numbers < -1) | (numbers >= limit) | (numbers % 1 != 0)
        rule = f"every row needs a whole cluster number from 0 to {limit - 1:,}, or -1 for noise"
        _refuse_cells(table, [column], numbers, wrong, rule)
        labels, shown = numbers[:, 0].astype(np.int64), max(int(numbers.max()) + 1, 1)
    assignment = Assignment.of_memberships(_memberships(table, flags, labels)) if flags else Assignment(labels, shown)
    return Labels(table, labels, assignment, names or None)


def membership_columns(table: Table) -> list[str]:
    """in_0, in_1 and so on, also if a program has rewritten the headings as "In 0"."""
    found = {int(match[1]): name for name in table.columns if (match := re.fullmatch(r"(?i)in[\W_]?(\d+)", name))}
    count = min(set(range(len(found) + 1)) - set(found))
    if count and count + 1 in found:
        raise ValueError(f"{table.path} has a column {found[count + 1]!r} but no {membership_column(count)!r}; add it")
    return [found[cluster] for cluster in range(count)]


def _named_memberships(table: Table, column: str, given: list[str] | None) -> tuple[list[str], list[str]] | None:
    """The columns such as in_Oak, and their clusters' names; or None if there are none, or they count from 0."""
    marked = {name: name[3:] for name in table.columns if re.match(r"(?i)in[\W_].", name)}
    after = table.columns[table.columns.index(column) + 1 :] if column in table.columns else []
    following = list(takewhile(marked.__contains__, after))
    if not given:
        names = [marked[name] for name in following]
        is_numbered = "0" in names and all(map(str.isdecimal, names))
        return (
            None if is_numbered or {*map(key_of, names)}.isdisjoint(table.values(column).keys) else (following, names)
        )
    found = {folded(own): name for name, own in marked.items()} | {own: name for name, own in marked.items()}
    flags = [found.get(name) or found.get(folded(name), "") for name in given]
    if not any(flags) or (not all(flags) and membership_columns(table)):
        return None
    if not all(flags):
        missing = membership_column(given[flags.index("")])
        raise ValueError(f"{table.path} has a column {next(filter(None, flags))!r} but no {missing!r}; add it")
    if others := [name for name in following if name not in flags]:
        raise ValueError(f"{table.path} has a column {others[0]!r}, but the clusters are {quoted_list(given)}")
    return flags, given


def _names_in(table: Table, column: str) -> list[str]:
    """The column's values in sorted order, if they are names. One word among numbers is taken for a slip."""
    values = sorted(set(table.values(column).cells()) - set(_NOISE))
    words = [value for value in values if not is_quantity(value)]
    return values if len(words) > 1 or words == values else []


def _numbered(table: Table, column: str, names: list[str], source: str) -> np.ndarray:
    """A name's own spelling comes first, since two names may differ only in letter case."""
    numbers = {name: number for number, name in enumerate(names)}
    alike = dict.fromkeys(_NOISE, -1) | {key_of(name): number for name, number in numbers.items() if key_of(name)}
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if cell not in numbers and key_of(cell) in alike:
            numbers[cell] = alike[key_of(cell)]
        elif cell not in numbers:
            hint = suggestion(cell, names) or f", which gives {quoted_list(names)}"
            raise ValueError(f"{table.place(row)}: column {column!r} has {quoted(cell)}, not one of {source}{hint}")
    return np.array([numbers[cell] for cell in cells], np.int64)


def _memberships(table: Table, names: list[str], labels: np.ndarray) -> np.ndarray:
    cells = table.numbers(names)
    _refuse_cells(table, names, cells, ~np.isin(cells, (0, 1)), "a membership is 0 or 1")
    own = labels[:, None] == np.arange(len(names))
    _refuse_cells(table, names, cells, own & (cells == 0), "the column 'cluster' puts the row there")
    return cells.astype(bool)


def scores_in(table: Table, are_costs: bool) -> np.ndarray:
    """A column for each cluster, of probabilities or of costs."""
    if not table.columns:
        raise ValueError(f"{table.path} has only ids; give a column of scores for each cluster")
    first = table.columns[0]
    if table.id_column is None and (table.kind(first) == Kind.ID or not any(map(_is_number, table.text(first)))):
        raise ValueError(f"{table.path}: column {first!r} holds no scores; if it names the rows, add --id {first}")
    scores = table.numbers(table.columns)
    if not are_costs:
        outside = (scores < 0) | (scores > 1 + 1e-5)
        _refuse_cells(table, table.columns, scores, outside, "probabilities lie between 0 and 1; for costs add --cost")
    return scores


def in_order_of(main: Table, table: Table) -> Table:
    """The data beside a table of labels or scores, in the order of its rows."""
    path = table.path
    if table.id_column is None and set(main.ids) != set(table.ids):
        if found := _column(table, "id"):
            table = Table(path, table.sheet, found)
        elif len(table) != len(main):
            raise ValueError(
                f"{main.path} has {len(main):,} rows and {path} has {len(table):,}; "
                "give the same rows, or name the column that matches them with --id"
            )
        else:
            raise ValueError(f"{main.path} names its rows; say with --id which column of {path} holds those names")
    return table.aligned_to(main.ids)


def _column(table: Table, name: str | None) -> str | None:
    return next((column for column in table.columns if name and column.casefold() == name.casefold()), None)


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-.,")[:1].isdigit()


def _refuse_cells(table: Table, columns: Sequence[str], cells: np.ndarray, wrong: np.ndarray, rule: str) -> None:
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), wrong.shape[1])
        raise ValueError(f"{table.place(row)}: column {columns[column]!r} has {cells[row, column]:.12g}, but {rule}")

"""The tables that `refine` and `check` read: scores, labels, and the data beside them."""

import argparse
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knowclust.cli.knowledge import read_knowledge, refuse_misfits
from knowclust.cli.options import encoder_of, read_input
from knowclust.constraints.constraint_set import ConstraintSet, is_formula
from knowclust.files import Kind, KnowledgeFiles, Table
from knowclust.files.numerals import is_quantity
from knowclust.files.spelling import quoted, quoted_list, suggestion
from knowclust.files.values import key_of
from knowclust.postprocess.costs import cost_matrix

_NOISE = ("", "-1")  # among names


def membership_column(cluster: int) -> str:
    return f"in_{cluster}"


def read_costs(arguments: argparse.Namespace) -> tuple[Table, np.ndarray]:
    path, id_column = arguments.scores, arguments.id
    table = read_input(arguments, path, id_column)
    if not table.columns:
        raise ValueError(f"{path} has only ids; give a column of scores for each cluster")
    if id_column is None:
        first = table.columns[0]
        if table.kind(first) == Kind.ID or not any(map(_is_number, table.text(first))):
            raise ValueError(f"{path}: column {first!r} holds no scores; if it names the rows, add --id {first}")
    scores = table.numbers(table.columns)
    if arguments.cost:
        return table, scores
    outside = (scores < 0) | (scores > 1 + 1e-5)
    _refuse_cells(table, table.columns, scores, outside, "probabilities lie between 0 and 1; for costs add --cost")
    return table, cost_matrix(scores, None, None, None, 0)


class Labels(NamedTuple):
    table: Table
    numbers: np.ndarray  # -1 for noise
    memberships: np.ndarray
    names: list[str] | None  # of the clusters


def read_label_table(arguments: argparse.Namespace, path: Path) -> Table:
    """The ids are in the column of --id or else in "id"."""
    table = read_input(arguments, path, None)
    if found := _column(table, arguments.id) or _column(table, "id"):
        return Table(path, table.sheet, found)
    if arguments.id is not None:
        raise ValueError(f"{path} has no column {arguments.id!r} or 'id'; for labels in row order leave out --id")
    return table


def read_labels(arguments: argparse.Namespace, path: Path, column: str | None = None) -> Labels:
    """The labels in `column`, by default "cluster"."""
    table, n_clusters = read_label_table(arguments, path), arguments.clusters
    column = table.columns[0] if column is None and len(table.columns) == 1 else table.find(column or "cluster")
    flags: list[str] = []
    while flag := _column(table, membership_column(len(flags))):
        flags.append(flag)
    if flags and n_clusters is not None and n_clusters < len(flags):
        raise ValueError(f"{path} has memberships of {len(flags)} clusters, but --clusters is {n_clusters}")
    if names := arguments.names or _names_in(table, column):
        if flags and not arguments.names:
            raise ValueError(f"{path} has memberships by number and clusters by name; give their order with --names")
        if (wanted := len(flags) or n_clusters or len(names)) != len(names):
            raise ValueError(f"the clusters' names are {quoted_list(names)}, not {wanted}; give all with --names")
        labels, shown = _numbered(table, column, names), len(names)
    else:
        # More clusters than rows is a slip, and a huge number would fill the memory.
        numbers, limit = table.numbers([column]), len(flags) or n_clusters or max(len(table) + 1, 1000)
        wrong = (numbers < -1) | (numbers >= limit) | (numbers % 1 != 0)
        rule = f"every row needs a whole cluster number from 0 to {limit - 1:,}, or -1 for noise"
        _refuse_cells(table, [column], numbers, wrong, rule)
        labels, shown = numbers[:, 0].astype(np.int64), max(int(numbers.max()) + 1, 1)
    memberships = _memberships(table, flags, labels) if flags else labels[:, None] == np.arange(shown)
    return Labels(table, labels, memberships, names or None)


def _names_in(table: Table, column: str) -> list[str]:
    """The column's values in sorted order, if they are names. One word among numbers is taken for a slip."""
    values = sorted(set(table.values(column).cells()) - set(_NOISE))
    words = [value for value in values if not is_quantity(value)]
    return values if len(words) > 1 or words == values else []


def _numbered(table: Table, column: str, names: list[str]) -> np.ndarray:
    """A name's own spelling comes first, since two names may differ only in letter case."""
    numbers = {name: number for number, name in enumerate(names)}
    alike = dict.fromkeys(_NOISE, -1) | {key_of(name): number for name, number in numbers.items() if key_of(name)}
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if cell not in numbers and key_of(cell) in alike:
            numbers[cell] = alike[key_of(cell)]
        elif cell not in numbers:
            hint = suggestion(cell, names) or f", which gives {quoted_list(names)}"
            raise ValueError(f"{table.place(row)}: column {column!r} has {quoted(cell)}, not one of --names{hint}")
    return np.array([numbers[cell] for cell in cells], np.int64)


def read_label_knowledge(arguments: argparse.Namespace, labels: Labels, side: "SideData") -> tuple[KnowledgeFiles, int]:
    """The knowledge about these labels, and the number of clusters, of which the last may be empty."""
    table, names = labels.table, labels.names
    knowledge = read_knowledge(arguments, table.ids, None, side.table, side.features, names)
    for constraint in knowledge if names and not arguments.names else ():
        if constraint.clusters_named() and not is_formula(constraint):
            raise ValueError(f"{knowledge.label(constraint)} goes by the clusters' order; give it with --names")
    is_from_one = not names and arguments.clusters is None and labels.numbers.max() > 0
    # Pairs that are only checked hold or fail whatever the clusters' numbers.
    counts_clusters = hasattr(arguments, "output") or any(
        each.clusters_named() or not is_formula(each) for each in knowledge
    )
    if (
        is_from_one
        and counts_clusters
        and not labels.memberships[:, 0].any()
        and not _column(table, membership_column(0))
    ):
        found = ",".join(map(str, np.unique(labels.numbers[labels.numbers > 0])))
        raise ValueError(
            f"clusters are numbered from 0, and no row of {table.path} is in cluster 0; give --names {found} if "
            f"those are all the clusters, or --clusters {labels.memberships.shape[1]} if cluster 0 is empty"
        )
    shown, named = labels.memberships.shape[1], ConstraintSet(knowledge).clusters_named()
    n_clusters = shown if names else arguments.clusters or max(shown, named)
    refuse_misfits(knowledge, len(table), n_clusters)
    return knowledge, n_clusters


def _memberships(table: Table, names: list[str], labels: np.ndarray) -> np.ndarray:
    cells = table.numbers(names)
    _refuse_cells(table, names, cells, ~np.isin(cells, (0, 1)), "a membership is 0 or 1")
    own = labels[:, None] == np.arange(len(names))
    _refuse_cells(table, names, cells, own & (cells == 0), "the column 'cluster' puts the row there")
    return cells.astype(bool)


class SideData:
    """The table of `--data`, in the order of the scores or labels. Without it, the one with `label_column`."""

    def __init__(self, main: Table, arguments: argparse.Namespace, label_column: str | None = None) -> None:
        self._arguments = arguments
        self.table = None if arguments.data is None else aligned_data(arguments, main)
        if label_column is not None and self.table is None and len(main.columns) > 1:
            self.table = main
            if not arguments.columns:
                excluded = [*arguments.exclude, main.find(label_column)]
                self._arguments = argparse.Namespace(**vars(arguments) | {"exclude": excluded})

    def features(self) -> np.ndarray:
        return self._features

    def features_for_map(self) -> np.ndarray | None:
        try:
            return None if self.table is None else self._features
        except ValueError as error:
            warnings.warn(f"the report does not map --data: {error}", stacklevel=1)
            return None

    @cached_property
    def _features(self) -> np.ndarray:
        if self.table is None:
            raise ValueError("a rule on distances needs the rows' features; give them with --data")
        return encoder_of(self._arguments).fit_transform(self.table)


def aligned_data(arguments: argparse.Namespace, main: Table) -> Table:
    path, id_column = arguments.data, arguments.id
    table = read_input(arguments, path, id_column)
    if id_column is None and set(main.ids) != set(table.ids):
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

"""The tables that `refine` and `check` read: scores, labels, and the data beside them."""

import argparse
import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from knowclust.cli.knowledge import for_distance_rules
from knowclust.cli.options import read_input
from knowclust.files import Table
from knowclust.postprocess.costs import cost_matrix


def membership_column(cluster: int) -> str:
    return f"in_{cluster}"


def read_costs(arguments: argparse.Namespace) -> tuple[Table, np.ndarray]:
    path, id_column = arguments.scores, arguments.id
    table = read_input(arguments, path, id_column)
    if not table.columns:
        raise ValueError(f"{path} has only ids; give a column of scores for each cluster")
    if id_column is None:
        first = table.columns[0]
        if first.lower() == "id" or not any(map(_is_number, table.text(first))):
            raise ValueError(f"{path}: column {first!r} holds no scores; if it names the rows, add --id {first}")
    scores = table.numbers(table.columns)
    if arguments.cost:
        return table, scores
    outside = (scores < 0) | (scores > 1 + 1e-5)
    _refuse_cells(table, table.columns, scores, outside, "probabilities lie between 0 and 1; for costs add --cost")
    return table, cost_matrix(scores, None, None, None, 0)


def read_labels(arguments: argparse.Namespace) -> tuple[Table, np.ndarray, np.ndarray]:
    """The table, its labels and its memberships. Its ids are in the column of --id or else in "id"."""
    path, id_column, n_clusters = arguments.labels, arguments.id, arguments.clusters
    table = read_input(arguments, path, None)
    if found := _column(table, id_column) or _column(table, "id"):
        table = Table(path, table.sheet, found)
    elif id_column is not None:
        raise ValueError(f"{path} has no column {id_column!r} or 'id'; for labels in row order leave out --id")
    column = table.columns[0] if len(table.columns) == 1 else table.find("cluster")
    numbers = table.numbers([column])
    names: list[str] = []
    while name := _column(table, membership_column(len(names))):
        names.append(name)
    if names and n_clusters is not None and n_clusters < len(names):
        raise ValueError(f"{path} has memberships of {len(names)} clusters, but --clusters is {n_clusters}")
    # More clusters than rows is a slip, and a huge number would fill the memory.
    limit = len(names) or n_clusters or max(len(table) + 1, 1000)
    wrong = (numbers < 0) | (numbers >= limit) | (numbers % 1 != 0)
    _refuse_cells(table, [column], numbers, wrong, f"every row needs a whole cluster number from 0 to {limit - 1:,}")
    labels = numbers[:, 0].astype(np.int64)
    if names:
        return table, labels, _memberships(table, names, labels)
    if n_clusters is None and labels.min() > 0:
        warnings.warn(f"clusters are numbered from 0, and no row of {path} is in cluster 0", stacklevel=1)
    return table, labels, labels[:, None] == np.arange(labels.max() + 1)


def _memberships(table: Table, names: list[str], labels: np.ndarray) -> np.ndarray:
    cells = table.numbers(names)
    _refuse_cells(table, names, cells, ~np.isin(cells, (0, 1)), "a membership is 0 or 1")
    own = labels[:, None] == np.arange(len(names))
    _refuse_cells(table, names, cells, own & (cells == 0), "the column 'cluster' puts the row there")
    return cells.astype(bool)


class SideData:
    """The table of `--data`, in the row order of the scores or labels."""

    def __init__(self, main: Table, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self.table = None if arguments.data is None else _aligned(arguments, main)

    def features(self) -> np.ndarray:
        return for_distance_rules(self._features, self._arguments.scale)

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
        from knowclust.encoding import TableEncoder  # scikit-learn is slow to load

        given = self._arguments
        return TableEncoder(columns=given.columns, exclude=given.exclude, scale=given.scale).fit_transform(self.table)


def _aligned(arguments: argparse.Namespace, main: Table) -> Table:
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

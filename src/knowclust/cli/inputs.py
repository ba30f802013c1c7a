"""The files that a command reads, as its flags describe them."""

import argparse
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from knowclust.cli.progress import preload
from knowclust.constraints import ConstraintSet
from knowclust.tables import KnowledgeFiles, Table, read_constraints, read_distances
from knowclust.tables.clusters import Clusters
from knowclust.tables.labels import Labels, in_order_of, label_columns, labels_in, with_label_ids
from knowclust.tables.options import ReadOptions, file_and_sheet
from knowclust.tables.reading import table_with_rows
from knowclust.tables.rounds import Round
from knowclust.wording import counted

if TYPE_CHECKING:
    from knowclust.results.summary import Summary

_LAYOUT_FLAGS = ("encoding", "sep", "decimal", "header_row", "skip_rows", "sheet", "date_order", "hidden_rows")
_FEATURE_FLAGS = ("columns", "exclude", "categories", "numbers", "weights", "scale", "text", "text_model", "location")


@dataclass(frozen=True)
class Reading:
    """What the shared flags say about a command's input."""

    data: Path | None
    id_column: str | None
    constraints: list[Path]
    layout: dict[str, Any]  # arguments of read_table
    features: dict[str, Any]  # those arguments of TableEncoder that were given
    names: list[str] | None = None
    cluster_table: str | None = None
    before: str | None = None
    max_moves: int | None = None
    distances: bool = False

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> Self:
        given: dict[str, Any] = vars(arguments) | {"weights": dict(getattr(arguments, "weights", ()))}
        if given.get("max_moves") is not None and given.get("before") is None:
            raise ValueError("--max-moves needs the earlier labels; give them with --from")
        features = {name: given[name] for name in _FEATURE_FLAGS if given.get(name)}
        layout = {name: given[name] for name in _LAYOUT_FLAGS}
        return cls(
            arguments.data,
            arguments.id,
            arguments.constraints,
            layout,
            features,
            given.get("names"),
            given.get("cluster_table"),
            given.get("before"),
            given.get("max_moves"),
            given.get("distances", False),
        )

    @cached_property
    def data_table(self) -> Table:
        """DATA, which is read once however many flags refer to it."""
        assert self.data
        return _rows(self, self.data)

    @cached_property
    def clusters(self) -> Clusters | None:
        path = file_and_sheet(self.cluster_table or "")[0]
        if self.cluster_table and self.data and not path.suffix and not path.exists():
            return Clusters.marked_in(self.data_table, self.cluster_table, self.features.get("location", []))
        return Clusters.of(self.names, self.cluster_table, self.layout["encoding"])


def read_rows(reading: Reading, path: Path) -> Table:
    return reading.data_table if path == reading.data else _rows(reading, path)


def _rows(reading: Reading, path: Path) -> Table:
    if reading.distances:
        return read_distances(path, reading.id_column, **reading.layout)
    return _read(reading, path, reading.id_column, reading.id_column)


def read_beside(reading: Reading, path: Path, main: Table) -> Table:
    """Other columns of the rows of `main`: found by their ids if it has any, and otherwise in the same order."""
    table = read_rows(reading, path)
    if main.id_column is None and len(table) != len(main):
        raise ValueError(f"{main.path} has {len(main):,} rows and {path} has {len(table):,}; give the same rows")
    return table.aligned_to(main.ids)


def read_long_rows(reading: Reading, path: Path) -> Table:
    """The ids may repeat."""
    return _read(reading, path, None, reading.id_column)


def read_label_table(reading: Reading, path: Path, column: str | None = None) -> Table:
    """The header and the sheet are found by `column`."""
    return with_label_ids(_read(reading, path, None, column), reading.id_column)


def read_round(reading: Reading, table: Table) -> Round | None:
    if reading.before is None:
        return None
    earlier = Round.read(reading.before, table, ReadOptions(**reading.layout))
    return replace(earlier, flag=f"--from {reading.before}")


def _read(reading: Reading, path: Path, id_column: str | None, expected: str | None) -> Table:
    layout = reading.layout
    if reading.data not in (None, path):  # labels and scores beside DATA are mostly written by programs
        layout = {"legacy_encoding": layout["encoding"], "hidden_rows": layout["hidden_rows"]}
    book, sheet = file_and_sheet(reading.cluster_table or "")
    other = sheet if book.resolve() == path.resolve() else None
    return table_with_rows(path, ReadOptions(**layout, expected=expected, other_sheet=other), id_column)


def read_knowledge(
    reading: Reading,
    ids: list[str],
    n_clusters: int | None,
    data: Table | None,
    features: Callable[[], np.ndarray] | None,
    names: Sequence[object] | None,
    locations: Sequence[Sequence[str]] | None = None,
    clusters: Clusters | None = None,
    earlier: Round | None = None,
) -> KnowledgeFiles:
    """`locations` and `clusters` are a model's, which also fixes the features' scale."""
    clusters = reading.clusters or clusters
    settings, paths = reading.features, reading.constraints
    needs_scale = locations is None and features is not None and "scale" not in settings
    locations = locations or settings.get("location", [])
    knowledge = read_constraints(
        paths,
        data=data and data.declared(settings.get("categories"), settings.get("numbers")),
        ids=ids,
        scale=None if features else "none",  # assign has no features, and no --scale
        features=features,
        encoding=reading.layout["encoding"],
        cluster_names=None if clusters else names,
        cluster_table=clusters,
        location=locations[0] if len(locations) == 1 else None,
        before=earlier,
        max_moves=reading.max_moves if earlier else None,
    )
    if needs_scale and knowledge.measures_lengths:
        raise ValueError(
            "a rule states a distance without a unit; give --scale none if it is in the columns' own units, "
            "or --scale auto if it is between standardised features"
        )
    if paths and len(knowledge) == bool(earlier):
        warnings.warn(f"there are no constraints in {', '.join(map(str, paths))}", stacklevel=1)
    if knowledge.unanswered:
        warnings.warn(f"left out {counted(knowledge.unanswered, 'pair')} whose relation is blank", stacklevel=1)
    if n_clusters is not None:
        knowledge.validate(len(ids), n_clusters)
    return knowledge


class SideData:
    """The table of `--data`, in the order of the scores or labels. Without it, the one with `label_column`."""

    def __init__(self, reading: Reading, main: Table, label_column: str | None = None) -> None:
        self._settings, self.features = dict(reading.features), cache(self._encoded)
        self.table = None if reading.data is None else in_order_of(main, read_rows(reading, reading.data))
        if label_column is not None and self.table is None and len(main.columns) > 1:
            self.table = read_distances(main) if reading.distances else main
            if "columns" not in self._settings:
                labels = [main.find(label_column), *label_columns(main)]
                self._settings["exclude"] = [*self._settings.get("exclude", ()), *labels]

    def encoder(self, exclude: Sequence[str] = ()) -> Any:
        from knowclust.tables.features import TableEncoder  # scikit-learn is slow to load

        encoder = TableEncoder(**self._settings)
        encoder.leave_out(exclude)
        return encoder

    def show_in(self, summary: "Summary") -> None:
        summary.features, summary.data, summary.encoders = self._features_for_map, self.table, self._encoders

    def _encoders(self) -> list[Any]:
        from knowclust.results.description.columns import column_encoders
        from knowclust.tables.features import TableEncoder

        try:
            return column_encoders(self.table, TableEncoder(**self._settings), None) if self.table else []
        except ValueError:  # the map warns of it
            return []

    def _features_for_map(self) -> np.ndarray | None:
        try:
            return None if self.table is None else self.features()
        except ValueError as error:
            warnings.warn(f"the report does not map --data: {error}", stacklevel=1)
            return None

    def _encoded(self) -> np.ndarray:
        if self.table is None:
            raise ValueError("a rule on distances needs the rows' features; give them with --data")
        return self.encoder().fit_transform(self.table)


def read_labels(
    reading: Reading, path: Path, column: str | None, n_clusters: int | None
) -> tuple[Labels, SideData, KnowledgeFiles]:
    """The labels with the data and the knowledge about them. With `column`, their own table may be the data."""
    names, source = (reading.clusters.names, reading.clusters.source) if reading.clusters else (None, "")
    labels = labels_in(read_label_table(reading, path, column or "cluster"), column, names, n_clusters, source)
    side = SideData(reading, labels.table, column)
    earlier, shown = read_round(reading, labels.table), labels.names
    if earlier and not shown:
        shown = list(map(str, range(max(labels.assignment.n_clusters, n_clusters or 0, len(earlier.names())))))
    knowledge = read_knowledge(reading, labels.table.ids, None, side.table, side.features, shown, earlier=earlier)
    if labels.names and not names:
        knowledge.refuse_unstated_order("clusters'")
    assignment = labels.assignment_under(ConstraintSet(knowledge), n_clusters, counts_clusters=column is not None)
    knowledge.validate(len(labels.numbers), assignment.n_clusters)
    return labels._replace(assignment=assignment), side, knowledge


def load_model(path: Path) -> Any:
    """A model that can read a table."""
    preload("knowclust.storage")
    from knowclust import load

    if getattr(model := load(path), "encoder_", None) is None:
        raise ValueError(
            f"{path} does not say which columns it was fitted on; "
            "write it with `knowclust fit --save`, or read it in Python with knowclust.load"
        )
    return model

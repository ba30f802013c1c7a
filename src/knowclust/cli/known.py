"""`--known`: the clusters that some rows are in already."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from knowclust.auto.base import all_names
from knowclust.cli.inputs import Reading, read_label_table
from knowclust.cli.options import known_file
from knowclust.constraints import In, from_labels
from knowclust.tables import Table
from knowclust.tables.spelling import folded, quoted, quoted_list, suggestion
from knowclust.tables.values import key_of
from knowclust.wording import counted, listing


class Known:
    """A label for each row of the table, which is blank where it is not known."""

    def __init__(self, reading: Reading, known: str | None, table: Table) -> None:
        self.source, self.columns = f"--known {known}", list[str]()
        if known is None:
            cells: Sequence[str] = []
        elif known_file(known) and folded(known) not in map(folded, table.columns):
            cells = _from_file(reading, known, table)
        else:
            self.columns = [table.find(known)]
            cells = table.values(known).cells()
        self._labels = list(cells)
        if self._labels and not from_labels(self._labels):
            warnings.warn(f"{self.source} has no label for any row", stacklevel=1)

    def naming(self, n_clusters: int | None, earlier: Sequence[str] = ()) -> tuple[list[In], list[str] | None]:
        """The constraints, and the names that the labels give the clusters. Those of an `earlier` model stay."""
        if earlier:
            names = list(earlier[:n_clusters])
            new = [label for label in sorted(set(self._labels) - {"", "-1"}) if key_of(label) not in map(key_of, names)]
            names = all_names([*names, *new][:n_clusters], n_clusters or len(names) + len(new)) or names
            return self.among(names), names
        try:
            known = from_labels(self._labels, n_clusters)
        except ValueError as error:
            raise ValueError(f"{self.source}: {error}") from None
        return known, all_names(known.names, n_clusters or len(known.names))

    def among(self, names: Sequence[str], whose: str = "the model") -> list[In]:
        """The constraints, where the clusters have these names already."""
        known, constraints = from_labels(self._labels), []
        for each in known:
            label = str(known.names[each.clusters_named() - 1])
            label = label if label in names else next((name for name in names if key_of(name) == key_of(label)), label)
            if label not in names:
                hint = suggestion(label, names) or f"; they are {quoted_list(names)}"
                raise ValueError(f"{self.source}: {whose} has no cluster {quoted(label)}{hint}")
            constraints.append(In(each.points[:, 0], names.index(label)).with_cluster_names(names))
        return constraints


def _from_file(reading: Reading, known: str, table: Table) -> list[str]:
    if table.id_column is None:
        raise ValueError(f"--known {known} is a file, whose rows are found by their ids; add --id COLUMN")
    earlier = read_label_table(reading, Path(known), "cluster")
    labels = dict(zip(earlier.ids, earlier.values("cluster").cells(), strict=True))
    if gone := np.setdiff1d(earlier.ids, table.ids).tolist():
        absent = f"{counted(len(gone), 'row')} that {table.path} lacks"
        warnings.warn(f"{earlier.path} has {absent}, so no rule counts them: {listing(gone)}", stacklevel=1)
    return [labels.get(name, "") for name in table.ids]

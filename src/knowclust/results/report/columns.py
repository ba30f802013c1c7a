"""The user's own columns that a report shows: those that the job used."""

from typing import TYPE_CHECKING, Any

from knowclust.results.series import is_embedding, series_among
from knowclust.tables import Kind, Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.features.categories import CategoryEncoder, ListEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.numeric import NumericEncoder

if TYPE_CHECKING:
    from knowclust.results.summary import Summary


class Columns:
    """`readers` has each column's encoder, which says how to read it; None for one that is only listed."""

    def __init__(self, summary: "Summary", table: Table) -> None:
        self.table, knowledge = table, summary.knowledge
        encoders = summary.encoders()
        used = {name: encoder for encoder in encoders or () for name in encoder.columns}
        named = {*knowledge.named_columns, *knowledge.partner_columns}
        names = [name for name in table.columns if name in used or name in named or encoders is None]
        unread = {name for run in series_among(table, names) if is_embedding(table, run) for name in run} - named
        if summary.ranks is not None and summary.names:  # the ranks sum up the ratings
            unread |= set(Clusters(summary.names).positions(names))
        self.readers: dict[str, Any] = {}
        for name in (name for name in names if name not in unread):
            if name in used:
                self.readers[name] = used[name]
            elif name in knowledge.partner_columns:
                self.readers[name] = None
            elif name in named or not table.reading(name).left_out:
                self.readers[name] = None if _holds_choices(summary, table, name) else _reader(table, name)
        self.readers = {name: reader if _can_read(reader, table) else None for name, reader in self.readers.items()}
        # A column that is kept from the features, as for a fairness rule, shows only in the groups' figures.
        of_each_row = {*used, *knowledge.partner_columns}
        self.for_members = [name for name in self.readers if encoders is None or name in of_each_row]


def _can_read(reader: Any, table: Table) -> bool:
    """A job that did not depend on some dates or places has not asked what their cells mean."""
    try:
        if isinstance(reader, DateEncoder):
            reader.days(table)
        elif isinstance(reader, LocationEncoder):
            reader.points(table)
    except ValueError:
        return False
    return True


def _reader(table: Table, name: str) -> Any:
    reading = table.reading(name)
    if reading.doubt:
        return None
    if reading.kind == Kind.PLACE:
        return LocationEncoder(*next(pair for pair in table.locations if name in pair))
    if reading.kind == Kind.LIST:
        return ListEncoder(name, reading.separator)
    readers = {Kind.NUMBER: NumericEncoder([name]), Kind.CATEGORY: CategoryEncoder(name), Kind.DATE: DateEncoder(name)}
    return readers.get(reading.kind)


def _holds_choices(summary: "Summary", table: Table, name: str) -> bool:
    if summary.ranks is None or not summary.names:
        return False
    values = table.column(name).values
    return set(values.keys) <= {"", *map(values.key, summary.names)}

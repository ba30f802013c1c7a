"""Each cluster's members, sorted, with their columns."""

import re
import unicodedata
from typing import Any

from knowclust.results.report.layout import fitting, shortened
from knowclust.results.report.subject import Subject

MOST_MEMBERS, _MOST_OPEN, _MOST_COLUMNS = 2000, 300, 40
_MOST_LINES = 2000  # in all the tables that the columns need
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}")


def members(subject: Subject) -> dict[str, Any] | None:
    """For a table that is small enough to print."""
    inside = subject.members()
    if inside.nnz > MOST_MEMBERS:
        return None
    names = list(map(subject.name, range(len(subject.labels))))
    columns: list[list[str]] = []
    if subject.ranks is not None:
        columns.append(["Got choice", *(str(rank or "none") for rank in subject.ranks.tolist())])
    count = len(columns)
    if own := subject.columns:
        count += len(own.for_members)
        columns += [[shortened(name), *map(_cell, own.table.text(name))] for name in own.for_members[:_MOST_COLUMNS]]
    parts = fitting(names, columns)[: max(1, _MOST_LINES // max(inside.nnz, 1))]
    columns = columns[: parts[-1].stop]
    groups = []
    for cluster in [*range(subject.n_clusters), -1]:
        at = cluster % inside.shape[0]
        rows = sorted(inside.indices[inside.indptr[at] : inside.indptr[at + 1]], key=lambda row: _order(names[row]))
        if rows:
            lines = [(names[row], [column[row + 1] for column in columns]) for row in rows]
            groups.append({"cluster": cluster, "rows": lines})
    return {
        "groups": groups,
        "parts": parts,
        "headings": [column[0] for column in columns],
        "left_out": count - len(columns),
        "is_open": inside.nnz <= _MOST_OPEN,
    }


def _cell(text: str) -> str:
    return f"{float(text):.7g}" if _LONG_FRACTION.fullmatch(text) else shortened(text)


def _order(name: str) -> list[Any]:
    """As people sort: whatever the case and the accents, and with 9 before 10.

    >>> sorted(["p10", "Zoe", "Émile", "p9", "ann"], key=_order)
    ['ann', 'Émile', 'p9', 'p10', 'Zoe']
    """
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    plain = letters.casefold().translate(str.maketrans("łøđħıæœ", "lodhiao"))
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", plain))]

"""A finished table, before it takes any file format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

Mark = Literal["", "best", "tied", "missing"]
Side = Literal["key", "ours", "published"]

SIDE_TITLES = {"key": "", "ours": "Ours", "published": "Published, on the papers' data"}


@dataclass(frozen=True)
class PaperColumn:
    title: str
    side: Side


@dataclass(frozen=True)
class Cell:
    text: str  # for people
    fields: Mapping[str, object] = field(default_factory=dict)  # for programs: CSV column -> value
    mark: Mark = ""


@dataclass(frozen=True)
class Row:
    dataset: str
    cells: Sequence[Cell]
    starts_block: bool = False  # drawn with a rule above


@dataclass(frozen=True)
class PaperTable:
    columns: Sequence[PaperColumn]
    rows: Sequence[Row]
    legend: Sequence[str] = ()  # sentences that say how to read it

    def spans(self) -> list[tuple[Side, str, int]]:
        """The upper header: each side, its title and how many columns it covers."""
        sides = groupby(column.side for column in self.columns)
        return [(side, SIDE_TITLES[side], len(list(columns))) for side, columns in sides]

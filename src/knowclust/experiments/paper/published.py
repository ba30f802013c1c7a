"""The papers' own numbers. They stay text, so that they keep their printed precision."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PublishedNumber:
    table: str
    dataset: str
    method: str
    count: int
    variant: str
    metric: str
    mean: str  # empty where the paper prints a dash
    sd: str


def read_published(folder: Path, table: str) -> list[PublishedNumber]:
    with (folder / f"{table}.csv").open(encoding="utf-8", newline="") as lines:
        return [PublishedNumber(count=int(row.pop("count")), **row) for row in csv.DictReader(lines)]

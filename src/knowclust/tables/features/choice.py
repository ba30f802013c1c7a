"""Choosing the columns to cluster on, and an encoder for each."""

import warnings
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from knowclust.arguments import one_of
from knowclust.tables.features.categories import CategoryEncoder, ListEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.distances import DistanceEncoder
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.numeric import NumericEncoder
from knowclust.tables.features.text import TextEncoder
from knowclust.tables.kinds import Kind
from knowclust.tables.square import holds_distances
from knowclust.tables.table import Table, entries_of
from knowclust.wording import listing, option

if TYPE_CHECKING:
    from knowclust.tables.features.table_encoder import TableEncoder

MOST_CATEGORIES_IF_NAMED = 1000


def encoders_for(table: Table, settings: "TableEncoder") -> list[Any]:
    """Choose an encoder for each column in use, without fitting it."""
    scale = one_of("scale", settings.scale, ("auto", "standard", "none"))
    if table.sheet.distances:
        return [_distance_encoder(settings)]
    if not entries_of(settings.columns) and holds_distances(table):
        raise ValueError(
            f"{table.path} is a square table with 0 on its diagonal, like the distances between its rows. If it holds "
            f"those, give --distances (or read it with read_distances); if its columns are features, give "
            f"{option('columns', '*')}"
        )
    table = table.declared(settings.categories, settings.numbers)
    named, excluded = table.named(settings.columns, "columns"), table.named(settings.exclude, "exclude")
    declared = _declared_encoders(table, excluded, settings)
    excluded.update(name for encoder in declared for name in encoder.columns)
    names = [name for name in table.columns if name not in excluded and (name in named or not named)]
    places = [pair for pair in table.locations if set(pair) <= set(names) - (table.sheet.hidden - named)]
    numeric, others = [], list[Any]()
    for name in names:
        reading = table.reading(name)
        if reading.kind == Kind.EMPTY or (reading.left_out and name not in named):
            _leave_out(table, name)
        elif reading.kind in (Kind.NUMBER, Kind.PLACE) or (reading.kind == Kind.ID and table.is_numeric(name)):
            table.refuse_doubt(name)
            if not any(name in pair for pair in places):
                numeric.append(name)
        else:
            others.append(_encoder_of(table, name, settings))
    others += [LocationEncoder(*pair, scale) for pair in places] + declared
    numbers = NumericEncoder(numeric, scale, [name for name in numeric if table.reading(name).is_stepped])
    return [numbers, *others] if numeric or not others else others


def _distance_encoder(settings: "TableEncoder") -> DistanceEncoder:
    for setting in "columns", "weights", "text", "location":
        if entries_of(getattr(settings, setting)):
            raise ValueError(f"a table of distances takes the place of features; leave out {option(setting)}")
    return DistanceEncoder(settings.scale)


def _encoder_of(table: Table, name: str, settings: "TableEncoder") -> Any:
    reading = table.reading(name)
    if reading.kind == Kind.DATE:
        return DateEncoder(name, settings.scale)
    if reading.kind == Kind.TEXT:
        return TextEncoder(name, _text_model(settings))
    encoder = ListEncoder(name, reading.separator) if reading.kind == Kind.LIST else CategoryEncoder(name)
    if (count := len(encoder.entries(table)[0].keys)) > MOST_CATEGORIES_IF_NAMED:
        raise ValueError(
            f"column {name!r} has {count:,} distinct values, and a category may have "
            f"{MOST_CATEGORIES_IF_NAMED:,}; leave it out, or give {option('text', name)}"
        )
    return encoder


def _declared_encoders(table: Table, excluded: set[str], settings: "TableEncoder") -> list[Any]:
    texts = table.named(settings.text, "text")
    if settings.text_model is not None and not texts:
        raise ValueError(f"{option('text_model')} has no column to read; name one with {option('text')}")
    encoders: list[Any] = [LocationEncoder(*pair, settings.scale) for pair in _pairs(table, settings.location)]
    encoders += [TextEncoder(name, _text_model(settings)) for name in table.sheet.columns if name in texts]
    uses = Counter([*excluded, *(name for encoder in encoders for name in encoder.columns)])
    if twice := [name for name in uses if uses[name] > 1]:
        options = listing([option("location"), option("text"), option("exclude")])
        raise ValueError(f"column {twice[0]!r} is named twice among {options}; name it once")
    for setting in "categories", "numbers":
        if both := table.named(getattr(settings, setting), setting) & uses.keys() - excluded:
            name = min(both)
            other = option("text" if name in texts else "location")
            raise ValueError(f"column {name!r} is in both {option(setting)} and {other}; choose")
    return encoders


def _text_model(settings: "TableEncoder") -> str | None:
    return None if settings.text_model is None else str(settings.text_model)


def _pairs(table: Table, location: Any) -> list[tuple[str, str]]:
    """The columns of each location. A lone pair needs no list around it."""
    entries = entries_of(location)
    if len(entries) == 2 and all(np.isscalar(entry) and "," not in str(entry) for entry in entries):
        entries = [entries]
    pairs: list[Any] = [str(entry).split(",") if np.ndim(entry) == 0 else list(entry) for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        example = option("location", [("lat", "lon")])
        raise ValueError(f"a location is two columns, as in {example}, not {location!r}")
    return [(table.find(latitude), table.find(longitude)) for latitude, longitude in pairs]


def _leave_out(table: Table, name: str) -> None:
    reading = table.reading(name)
    advice = f"{option('columns')} or {option('exclude')} settles it"
    if reading.kind == Kind.ID and table.is_numeric(name):
        advice = f"{option('numbers', name)} or {option('categories', name)} uses it"
    elif reading.kind in (Kind.ID, Kind.TEXT):
        advice += f", and {option('text', name)} reads its words"
    warnings.warn(f"column {name!r} is left out, as {reading.left_out}; {advice}", stacklevel=1)

"""Deciding what a column is. Rules, features, `assign` and descriptions all read this decision, by `Table.kind`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables import dates, numerals
from knowclust.tables.column import Column
from knowclust.tables.values import Values, key_of
from knowclust.tables.words import is_prose

MOST_CATEGORIES = 100
_FEW = 10  # so few distinct values are no sign of an id
_MOST_STEPS = 20
_JUDGED = 2000  # cells whose spelling is looked at


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    LIST = "list"
    DATE = "date"
    TEXT = "text"
    PLACE = "place"
    ID = "id"
    EMPTY = "empty"


@dataclass(frozen=True)
class Reading:
    kind: Kind
    left_out: str = ""  # why the column is not used unless it is named
    doubt: str = ""  # why it may be of another kind; whatever depends on the kind must then ask
    is_stepped: bool = False  # whole numbers with few values, which may stand for classes
    separator: str = ""  # between the items of a list


# These match a heading's words, in lower case with single spaces between them.
_THING = (
    "student|pupil|candidate|participant|respondent|response|subject|patient|person|member|employee|staff|user|customer"
    "|client|account|sample|specimen|record|case|order|invoice|ticket|item|product|serial|roll|reg|registration"
    "|admission|badge|bib|ref|reference|row|entry|matric|matriculation|matrikel|personal|kunden"
)
_GROUP = "class|group|team|room|batch|plate|lot|site|school|store|shop|dept|department|region|district|family|household"
_NUMBERED = "id|no|nr|num|number|nummer|code|#"
_CODE_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|zip|zipcode|postcode|postleitzahl|plz|fips|barcode|sku|ssn|isbn|mrn|upn|urn)( \d+)?"
    rf"|id .*|.+ code|(.* )?({_THING}|{_GROUP}) ?({_NUMBERED})"
)
_ROW_NAME = re.compile(rf"{_NUMBERED}|{_THING}|index|(.* )?key|row index|s no|unnamed \d+")
_LONG_CODE_NAME = re.compile(
    r".*\b((tele|cell)?phone|telefon|tel|mobile|cell|fax|contact)\b"
    r"(?! (count|density|size|area|volume|price|cost|revenue|sales)).*"  # "cell count" is no phone
    rf"|(.* )?({_NUMBERED})"
)
_AMOUNT_NAME = re.compile(
    r".*(salar|income|wage|price|cost|revenue|sales|amount|budget|value|total|balance|turnover|profit|spend|population"
    r"|earnings|compensation|bonus|expens|funding|savings|assets|worth|mileage|density|followers|inhabitants|residents"
    r"|(?<!ac)count\b|reads|size|area|volume|length|distance|weight|height|score|mark|points|rank|position"
    r"|northing|easting|gehalt|preis|umsatz|salaire|[$€£¥]"
    r"|\b(pay|debt|gdp|views|steps|place|pop|age|year|usd|eur|gbp|x|y|z)\b).*"
)
_LABEL_NAME = re.compile(rf"(.* )?(label|target|category|cluster|type|{_GROUP})")
_DATE_NAME = re.compile(r".*\b(date|dob|born|birthday|birthdate|datum)\b.*")
_STAMP_NAME = re.compile(
    r"time ?stamp|zeitstempel|horodateur|marca temporal|tijdstempel|(start|completion|last modified) time"
    r"|(date )?(submitted|created|modified|updated)( at| on)?|submission (date|time)|recorded date"
)
_LATITUDE = re.compile(r"latitude|latitud|breitengrad|(?<![a-z])lat(?![a-z])")
_LONGITUDE = re.compile(r"longitude|longitud|längengrad|(?<![a-z])(long|lon|lng)(?![a-z])")
_AN_ID = Reading(Kind.ID, "it looks like an id")


def reading_of(name: str, column: Column, ids: Callable[[], Sequence[str]]) -> Reading:
    """What a column is, from its type where the format has one, its heading and its cells."""
    heading = _words(name)
    has_numbers = column.is_plain and np.isfinite(column.numbers).any()
    if not has_numbers and numerals.is_missing(column.cells).all():
        return Reading(Kind.EMPTY, "it is empty")
    if column.dtype == "category":
        return Reading(Kind.CATEGORY) if len(column.values.keys) <= MOST_CATEGORIES else _categories(column)
    if column.dtype == "list":
        return _list(column, ";")
    if _holds_dates(heading, column):
        is_stamp = _STAMP_NAME.fullmatch(heading) or (heading in ("start date", "end date") and _has_times(column))
        return Reading(Kind.DATE, "it says when the row was entered" if is_stamp else "")
    if has_numbers or column.is_numeric or _is_numbers_and_remarks(column):
        return _numbers(heading, column)
    separator = _separator(column)
    if _names_rows(column.items(separator)[0] if separator else column.values, ids()):
        return Reading(Kind.ID, "it names other rows")
    return _list(column, separator) if separator else _categories(column)


def places_among(names: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of headings such as pickup_lat and pickup_lng."""
    longitudes = {stem: name for name in names if (stem := _stem(_LONGITUDE, name)) is not None}
    return [(name, longitudes.pop(stem)) for name in names if (stem := _stem(_LATITUDE, name)) in longitudes]


def are_swapped(latitude: str, longitude: str) -> bool:
    return _stem(_LONGITUDE, latitude) is not None and _stem(_LATITUDE, longitude) is not None


def _stem(word: re.Pattern[str], name: str) -> str | None:
    """The rest of a heading that holds the word."""
    rest, found = word.subn("", _words(name))
    return rest if found else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[#$€£¥]", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _filled(column: Column) -> pa.Array:
    """The first cells that are not blank."""
    return column.cells.filter(~numerals.is_missing(column.cells))[:_JUDGED]


def _holds_dates(heading: str, column: Column) -> bool:
    if column.dtype == "date":
        return True
    if column.is_numeric:  # 20240201 is a date only if its heading says so
        return bool(_DATE_NAME.fullmatch(heading) and np.isfinite(dates.parsed(_filled(column), "dmy")).all())
    cells = _filled(column)
    if dates.is_date(cells).mean() <= 0.5:
        return False
    return any(np.isfinite(dates.parsed(cells, order)).mean() > 0.5 for order in dates.ORDERS)


def _has_times(column: Column) -> bool:
    return any((dates.parsed(_filled(column), order) % 1 > 0).any() for order in dates.ORDERS)


def _is_numbers_and_remarks(column: Column) -> bool:
    """Marks stay marks when most pupils were "absent"."""
    is_number = numerals.matches(pc.unique(_filled(column)), numerals.QUANTITY)
    return bool(is_number.sum() > _FEW and (~is_number).sum() <= 3)


def _names_rows(values: Values, ids: Sequence[str]) -> bool:
    """Friends and neighbours are named by a few rows each. A manager, whom many name, is a category."""
    named = set(values.keys) - {""}
    return len(named) > values.filled.sum() / 6 and 2 * len(named.intersection(map(key_of, ids))) > len(named)


def _too_many(n_values: int, n_rows: int) -> bool:
    return n_values > min(MOST_CATEGORIES, max(_FEW, n_rows / 2)) or n_values == n_rows > 2


def _categories(column: Column) -> Reading:
    values = column.values
    if not _too_many(len(values.keys), len(values.codes)):
        # A few remarks in a column that is otherwise blank.
        is_sparse = 2 < values.filled.sum() < len(values.codes) / 2
        is_remarks = np.bincount(values.codes[values.filled]).max() == 1 and (is_sparse or is_prose(column.cells))
        return Reading(Kind.TEXT, "it holds free text") if is_remarks else Reading(Kind.CATEGORY)
    if is_prose(column.cells):
        return Reading(Kind.TEXT, "it holds free text")
    return Reading(Kind.ID, f"its {len(values.keys):,} distinct values look like ids or free text")


def _numbers(heading: str, column: Column) -> Reading:
    rows = np.flatnonzero(np.isfinite(column.numbers))
    values = column.numbers[rows].astype(float)
    if not len(values) or (values[:_JUDGED] % 1).any() or (values % 1).any():
        return Reading(Kind.NUMBER)
    n_values, n_rows = len(pd.unique(values)), len(column.numbers)
    is_distinct, is_amount = n_values == len(values), bool(_AMOUNT_NAME.fullmatch(heading))
    if values.min() >= 0:
        counts_rows = len(values) > _FEW and bool((np.diff(values) == np.diff(rows)).all())
        if counts_rows and not is_amount and (values[0] - rows[0] in (0, 1) or values[0] > 2100):
            return _AN_ID
        if is_distinct and (_CODE_NAME.fullmatch(heading) or (_ROW_NAME.fullmatch(heading) and n_values > 2)):
            return _AN_ID
        if _CODE_NAME.fullmatch(heading) or (_LONG_CODE_NAME.fullmatch(heading) and values.min() >= 10**5):
            return _codes(n_values, len(values), n_rows)
        if not column.is_plain and (reading := _written_as_codes(column, n_values, is_amount)):
            return reading
        if column.dtype is None and not is_amount and is_distinct and _may_be_ids(values):
            return Reading(
                Kind.NUMBER, doubt=f"its numbers all differ and have {len(f'{values[0]:.0f}')} digits, as ids do"
            )
    most = MOST_CATEGORIES if _LABEL_NAME.fullmatch(heading) else _MOST_STEPS
    return Reading(Kind.NUMBER, is_stepped=2 < n_values <= min(most, max(n_rows / 4, min(_FEW, n_rows / 2))))


def _codes(n_values: int, n_filled: int, n_rows: int) -> Reading:
    if not _too_many(n_values, n_rows):
        return Reading(Kind.CATEGORY)
    return _AN_ID if n_values == n_filled else Reading(Kind.CATEGORY, f"it has {n_values:,} different codes")


def _written_as_codes(column: Column, n_values: int, is_amount: bool) -> Reading | None:
    """Digits with a leading zero, or digits that a DataFrame holds as text although nothing forced it to."""
    is_few = not _too_many(n_values, len(column.numbers))
    padded = numerals.with_leading_zeros(column.cells)
    if len(padded) and (column.dtype or not is_amount):
        if is_few:
            return Reading(Kind.CATEGORY)
        if len(padded[0].as_py()) > 3:
            return _codes(n_values, int(np.isfinite(column.numbers).sum()), len(column.numbers))
        return Reading(Kind.NUMBER, doubt=f"it has leading zeros, as in {padded[0].as_py()!r}")
    if column.dtype == "digits":
        return Reading(Kind.CATEGORY) if is_few else Reading(Kind.NUMBER, doubt="its numbers are stored as text")
    return None


def _may_be_ids(values: np.ndarray) -> bool:
    """Long numbers of one length. Amounts are mostly rounded, or else spread widely."""
    if len(values) < 6 or values.min() < 10**4 or not (values % 10).any():
        return False
    digits = np.floor(np.log10(values)) + 1
    return bool(np.ptp(digits) == 0 and (digits[0] >= 6 or np.ptp(values) < 0.05 * values.min()))


def _separator(column: Column) -> str:
    """The mark between the items, if the cells are lists of short items that recur."""
    cells = _filled(column)
    for mark in ";|\n,":
        if np.asarray(pc.match_substring(cells, mark)).sum() < 2:
            continue
        lists = [[key for item in cell.split(mark) if (key := key_of(item))] for cell in cells.to_pylist()]
        counts = Counter(item for items in lists for item in items)
        if not counts or counts.total() < 2 * len(counts) or np.mean([len(item.split()) for item in counts]) >= 4:
            continue
        # "Lee, Ann", "Portland, OR" and "Yes, often" are single values, whose parts do not combine freely.
        combine = len(set(map(len, lists))) > 1 and len(set(map(tuple, lists))) > len(counts)
        if combine or (mark != "," and max(map(len, lists)) > 1):
            return mark
    return ""


def _list(column: Column, separator: str) -> Reading:
    n_items = len(column.items(separator)[0].keys)
    left_out = f"its lists have {n_items:,} different items" if n_items > MOST_CATEGORIES else ""
    return Reading(Kind.LIST, left_out, separator=separator)

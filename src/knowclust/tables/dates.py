"""Dates as people write them, as days since 1970."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables.numerals import matches

ORDERS = ("dmy", "mdy")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d[01]\d[0-3]\d"
_YEAR_LAST = rf"\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"  # 1.2.10 is a version
_IN_WORDS = rf"\d\d?(?:st|nd|rd|th)?[- ]{_MONTH}[-, ]+{_YEAR}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_ZONE = r"Z|[+-]\d\d:?\d\d"
_DATE = (
    rf"(?P<day>{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS})"
    rf"(?:(?:T|,? )(?P<time>{_TIME} ?(?:{_ZONE})?)(?: ?[A-Z]{{3,4}}(?:[+-]\d\d?)?)?)?"
)
_FIRST_SHORT_YEAR = 40  # 39 is 2039, and 40 is 1940


def is_date(cells: pa.Array) -> np.ndarray:
    return matches(cells, _DATE)


def parsed(cells: pa.Array, order: str) -> np.ndarray:
    """Each cell's days, or NaN. `order` says how to read 01/02/2024; with points, the day is always first."""
    texts = pc.unique(cells)
    parts = pd.Series(texts.to_pylist(), dtype=str).str.extract(f"^{_DATE}$")
    day, time = parts["day"].fillna(""), parts["time"].fillna("00:00")
    day = day.str.replace(r"(?<=\D)\d\d$", _in_full, regex=True).where(~day.str.fullmatch(_YEAR_FIRST), day)
    day = day.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d+)$", r"\3-\2-\1", regex=True)
    day = day.str.replace(r"^(\d\d?)[-/](\d\d?)[-/](\d+)$", r"\3-\2-\1" if order == "dmy" else r"\3-\1-\2", regex=True)
    days = _days(day.str.replace(r"[/.]", "-", regex=True), day.where(day.str.fullmatch(_IN_WORDS)))
    days += _days("1970-01-01 " + time, "1970-01-01 " + time.where(time.str.contains(r"(?i)m|^\d:| ")))
    return days[np.asarray(pc.index_in(cells, texts))]


def possible_orders(cells: pa.Array) -> list[str]:
    """The orders that make dates of the most cells. There are two only if they give different dates."""
    texts = pc.unique(cells)
    texts = texts.filter(matches(texts, r"\d\d?[-/]\d\d?[-/].*"))
    if not len(texts):
        return []
    days = [parsed(texts, order) for order in ORDERS]
    if np.array_equal(days[0], days[1], equal_nan=True):
        return []
    counts = [np.isfinite(each).sum() for each in days]
    return [order for order, count in zip(ORDERS, counts, strict=True) if count == max(counts)]


def written(days: float) -> str:
    """The day, as in 2024-02-01."""
    return str(np.datetime64(int(np.floor(days)), "D"))


def _in_full(year: re.Match[str]) -> str:
    return f"{19 if int(year[0]) >= _FIRST_SHORT_YEAR else 20}{year[0]}"


def _days(standard: pd.Series, free: pd.Series) -> np.ndarray:
    """From the text in `free` where there is one, which is much slower to read than ISO 8601."""
    days = np.full(len(standard), np.nan)
    for texts, form in (standard, "ISO8601"), (free, "mixed"):
        moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None)
        found = (moments.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
        days = np.where(texts.notna(), found, days)
    return days

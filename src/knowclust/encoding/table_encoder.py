"""Choosing the columns to cluster on, and an encoder for each."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from knowclust.arguments import one_of
from knowclust.encoding.categories import CategoryEncoder, distinct_values
from knowclust.encoding.location import LocationEncoder, likely_locations, location_setting
from knowclust.encoding.numeric import NumericEncoder
from knowclust.encoding.text import TextEncoder
from knowclust.files import Table
from knowclust.files.numerals import MISSING_WORDS
from knowclust.files.words import is_prose
from knowclust.wording import counted, listing, option

MOST_CATEGORIES, MOST_CATEGORIES_IF_NAMED = 100, 1000
_FEW = 10  # so few distinct values are no sign of an id
_EMPTY = "it is empty"
_ID_NAME = re.compile(r"(.*[ _.-])?(id|index|key)|unnamed: \d+", re.IGNORECASE)


@dataclass(eq=False, repr=False)
class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table's columns into features: numbers are scaled, and each category gets a 0/1 feature.

    Columns that look like ids or free text are left out, and blank numbers are filled with the column's mean, each
    with a warning. A DataFrame's index is never a feature.

    Parameters
    ----------
    columns : str or list of str, optional
        Use only these, even if they look like ids. Letter case is ignored, and ``*`` matches anything.
    exclude : str or list of str, optional
        Leave these out.
    scale : {"auto", "standard", "none"}, default="auto"
        "auto" standardises each numeric column, but keeps the proportions among numbered ones, such as pixels and
        embeddings. "standard" standardises all, and "none" leaves numbers as they are, and locations in km.
    text : str or list of str, optional
        Columns of free text, in any language. Each becomes at most 32 features, by TF-IDF and SVD.
    text_model : str, optional
        The name or folder of a sentence-transformers model, to use instead of TF-IDF. It needs the extra ``text``.
    location : list of (str, str), optional
        Pairs of columns that hold a latitude and a longitude in degrees. Their features keep true distances.
        A location or a text weighs as much as two standardised columns, and is used whatever `columns` says.

    Attributes
    ----------
    columns_ : list of str
        The columns in use, in the order of their features.
    encoders_ : list
        The fitted column encoders, in the same order.
    feature_names_in_ : ndarray of str
        All the columns seen in `fit`. Those of an array are called "0", "1" and so on.
    n_features_in_ : int
        Their number.

    Notes
    -----
    **Numbers** get mean 0 and variance 1, and a constant column counts for nothing. A word among them is an error that
    names the cell. Columns whose names differ only in digits, such as ``pixel_7``, share one factor, which keeps an
    embedding's shape. If the widest of their ranges is over 10 times the ranges' lower quartile, the units count as
    mixed and each is standardised; principal components (centred, in falling order) are exempt.

    **Categories** ignore letter case, and a blank is a value too. A value that `fit` did not see counts as none of the
    known ones, with a warning.

    **Left out** are text that differs in every row, or has over 100 values, or over 10 and more than half as many as
    rows; numbers that count the rows; and distinct whole numbers under a name such as ``id`` or ``shop_id``. A column
    named in `columns` is never left out, and may have 1,000 categories.

    **Blanks** are empty cells, ``NA``, ``N/A``, ``#N/A``, ``NaN``, ``null``, ``?`` and ``-``, in any letter case. A
    blank number gets the column's mean, a blank place the centre of the others, and a blank text the average text. This
    draws the row towards the middle, so a row that is mostly blank may land in the wrong cluster. Only features are
    filled: a rule such as ``sum(kg)`` needs a number in every row.

    **A location** becomes a point on a sphere, so the date line and the poles are like any other place. Distances are
    straight lines through the globe, which keep the order of great-circle distances and are within 0.1% of them up to
    980 km. A latitude outside -90 to 90, a longitude outside -180 to 360, and names in the order ``lon, lat`` are
    errors.

    **Free text** is read as the 5,000 commonest words that at least two rows have, learned from at most 20,000 rows.
    Chinese, Japanese, Korean, Thai, Lao, Khmer and Burmese are read as pairs of characters. Words that always occur
    together, as in a signature, count as one. English stop words are dropped, and those of other languages only get a
    low weight. There is no stemming. A saved encoder holds only the name of its `text_model`, so it needs that model
    again.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [20, 20, 60, 60], "role": ["nurse", "Nurse", "nurse", "doctor"]})
    >>> encoder = TableEncoder().fit(frame)
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'role=doctor', 'role=nurse']
    >>> encoder.transform(frame.tail(2)).tolist()
    [[1.0, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    _: KW_ONLY
    columns: str | Sequence[str] | None = None
    exclude: str | Sequence[str] | None = None
    scale: str = "auto"
    text: str | Sequence[str] | None = None
    text_model: str | None = None
    location: Sequence[Sequence[str]] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns, and learn their scales and categories.

        Parameters
        ----------
        X : DataFrame, Table or array of shape (n_rows, n_columns)
            The rows.
        y : None
            Ignored.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return the features of the same rows.

        Parameters
        ----------
        X : DataFrame, Table or array of shape (n_rows, n_columns)
            The rows.
        y : None
            Ignored.
        """
        table = as_table(X)
        encoders = self._pick_encoders(table)
        features = side_by_side([encoder.fit_transform(table) for encoder in encoders])
        self._set_fitted(encoders, table.columns)
        return features

    def transform(self, X: Any) -> np.ndarray:
        """Encode rows as in `fit`, as an array of rows x features.

        Parameters
        ----------
        X : DataFrame, Table or array
            Columns are found by name, and others are ignored. An array has no names, so it is accepted only where
            every column in use is numeric.
        """
        check_is_fitted(self)
        table = as_table(X if is_table(X) else self._named(X))
        return side_by_side([encoder.transform(table) for encoder in self.encoders_])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each feature: a numeric column keeps its name, a category is ``column=value``, and others are numbered.

        Parameters
        ----------
        input_features : None
            Ignored.
        """
        check_is_fitted(self)
        return np.array([name for encoder in self.encoders_ for name in encoder.get_feature_names_out()], dtype=object)

    def leave_out(self, columns: Sequence[str]) -> None:
        """Add to `exclude`.

        Parameters
        ----------
        columns : list of str
            Their names.
        """
        if columns:
            earlier = [] if self.exclude is None else [self.exclude] if isinstance(self.exclude, str) else self.exclude
            self.exclude = [*earlier, *columns]

    def kinds(self) -> np.ndarray:
        """Say of each feature whether it is a "number", a "category" or, as part of a text or a location, "other"."""
        check_is_fitted(self)
        return np.array([encoder.kind for encoder in self.encoders_ for _ in encoder.get_feature_names_out()], str)

    def summary(self) -> str:
        """Say what became of each column, as in "age and income standardised; role as categories"."""
        check_is_fitted(self)
        treated: dict[str, list[str]] = defaultdict(list)
        for encoder in self.encoders_:
            for treatment, names in encoder.treatments().items():
                treated[treatment] += names
        parts = [f"{listing(names, most=6)} {treatment}" for treatment, names in treated.items() if names]
        parts += filter(None, (getattr(encoder, "filled_", "") for encoder in self.encoders_))
        return "; ".join(parts) or "none"

    def _set_fitted(self, encoders: list[Any], seen: list[str]) -> None:
        self.encoders_ = encoders
        self.columns_ = [name for encoder in encoders for name in encoder.columns]
        self.feature_names_in_, self.n_features_in_ = np.array(seen, dtype=object), len(seen)

    def _pick_encoders(self, table: Table) -> list[Any]:
        scale = one_of("scale", self.scale, ("auto", "standard", "none"))
        named = columns_named(table, self.columns, "columns")
        excluded = columns_named(table, self.exclude, "exclude")
        declared = self._declared_encoders(table, excluded)
        excluded.update(name for encoder in declared for name in encoder.columns)
        numeric, others = [], []
        for name in table.columns:
            if name in excluded or (named and name not in named):
                continue
            if name not in named and (reason := _reason_to_leave_out(table, name)):
                _leave_out(name, reason, not table.is_numeric(name) and reason != _EMPTY)
            elif table.is_numeric(name):
                numeric.append(name)
            elif name not in named or _can_be_categories(table, name):
                others.append(CategoryEncoder(name))
        for pair in likely_locations(table, numeric):
            hint = f"{location_setting(*pair)} gives true distances"
            warnings.warn(f"{pair[0]!r} and {pair[1]!r} are taken as two plain numbers; {hint}", stacklevel=1)
        others += declared
        return [NumericEncoder(numeric, scale), *others] if numeric or not others else others

    def _declared_encoders(self, table: Table, excluded: set[str]) -> list[Any]:
        texts = columns_named(table, self.text, "text")
        if self.text_model is not None and not texts:
            raise ValueError(f"{option('text_model')} has no column to read; name one with {option('text')}")
        model = None if self.text_model is None else str(self.text_model)
        encoders: list[Any] = [LocationEncoder(*pair, self.scale) for pair in _pairs(table, self.location)]
        encoders += [TextEncoder(name, model) for name in table.sheet.columns if name in texts]
        uses = Counter([*excluded, *(name for encoder in encoders for name in encoder.columns)])
        if twice := [name for name in uses if uses[name] > 1]:
            settings = listing([option("location"), option("text"), option("exclude")])
            raise ValueError(f"column {twice[0]!r} is named twice among {settings}; name it once")
        return encoders

    def _named(self, X: Any) -> pd.DataFrame:
        """An array under the fitted names. It might hold other columns, or encoded rows, so a guess is never silent."""
        advice = f"pass a DataFrame or Table with the columns {listing(self.columns_)}"
        if not all(isinstance(encoder, NumericEncoder) for encoder in self.encoders_):
            raise ValueError(f"an array has no column names, and some of the fitted columns hold text; {advice}")
        X = check_array(X, ensure_all_finite="allow-nan")
        numbered = list(map(str, range(X.shape[1])))
        if numbered in (self.columns_, list(self.feature_names_in_)):
            return pd.DataFrame(X)
        if X.shape[1] != len(self.columns_):
            raise ValueError(f"X is an array of {counted(X.shape[1], 'column')}, which have no names; {advice}")
        taken = f"{listing(self.columns_)}, in that order and not yet encoded"
        warnings.warn(f"an array has no column names, so its columns are taken as {taken}", stacklevel=1)
        return pd.DataFrame(X, columns=self.columns_)


def is_table(X: Any) -> bool:
    return isinstance(X, Table | pd.DataFrame)


def as_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(check_array(X, ensure_all_finite="allow-nan"))
    if not len(X.columns):
        return Table.from_frame(pd.DataFrame({"row": range(len(X))}), id_column="row")
    return Table.from_frame(X.reset_index(drop=True))


def side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    return np.asarray(blocks[0], float) if len(blocks) == 1 else np.hstack(blocks, dtype=float)


def columns_named(table: Table, typed: Any, setting: str) -> set[str]:
    """The columns that a setting names. An entry may hold several, between commas."""
    found = set()
    for entry in map(str, [] if typed is None else [typed] if np.isscalar(typed) else typed):
        for word in [entry] if entry in table.columns else filter(None, map(str.strip, entry.split(","))):
            if "*" not in word or word in table.columns:
                found.add(table.find(word))
            elif matching := [name for name in table.columns if fnmatchcase(name.lower(), word.lower())]:
                found.update(matching)
            else:
                raise ValueError(
                    f"{option(setting)} {word!r} matches no column of {table.path}: {listing(table.columns)}"
                )
    return found


def _pairs(table: Table, location: Any) -> list[tuple[str, str]]:
    """The columns of each location. A lone pair needs no list around it."""
    entries: list[Any] = [] if location is None else [location] if np.isscalar(location) else list(location)
    if len(entries) == 2 and all(np.isscalar(entry) and "," not in str(entry) for entry in entries):
        entries = [entries]
    pairs: list[Any] = [str(entry).split(",") if np.ndim(entry) == 0 else list(entry) for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"a location is two columns, as in {location_setting('lat', 'lon')}, not {location!r}")
    return [(table.find(latitude), table.find(longitude)) for latitude, longitude in pairs]


def _leave_out(name: str, reason: str, may_be_text: bool = False) -> None:
    advice = f"{option('columns')} or {option('exclude')} settles it"
    advice += f", and {option('text', name)} reads its words" * may_be_text
    warnings.warn(f"column {name!r} is left out, as {reason}; {advice}", stacklevel=1)


def _reason_to_leave_out(table: Table, name: str) -> str:
    if table.is_numeric(name):
        return "it looks like an id" if len(table.columns) > 1 and _numbers_the_rows(table, name) else ""
    values = distinct_values(table, name)[0]
    if _too_many(len(values), len(table)):
        return f"its {len(values):,} distinct values look like ids or free text"
    return _EMPTY if _all_blank(values) else ""


def _too_many(n_values: int, n_rows: int) -> bool:
    return n_values > min(MOST_CATEGORIES, max(_FEW, n_rows / 2)) or n_values == n_rows > 2


def _all_blank(values: list[str]) -> bool:
    return all(value in MISSING_WORDS for value in values)


def is_free_text(table: Table, name: str) -> bool:
    if table.is_numeric(name) or not is_prose(table.column(name).cells):
        return False
    return _too_many(len(distinct_values(table, name)[0]), len(table))


def _numbers_the_rows(table: Table, name: str) -> bool:
    numbers = table.column(name).numbers
    rows = np.flatnonzero(np.isfinite(numbers))
    values = numbers[rows]
    if _ID_NAME.fullmatch(name):
        return len(np.unique(values)) == len(values) > 0 and not (values % 1).any()
    return len(values) > _FEW and values[0] - rows[0] in (0, 1) and bool((np.diff(values) == np.diff(rows)).all())


def _can_be_categories(table: Table, name: str) -> bool:
    """For a column of text that the user named."""
    values = distinct_values(table, name)[0]
    if len(values) > MOST_CATEGORIES_IF_NAMED:
        raise ValueError(
            f"column {name!r} has {len(values):,} distinct values, and a category may have "
            f"{MOST_CATEGORIES_IF_NAMED:,}; leave it out of {option('columns')}, or give {option('text', name)}"
        )
    if _all_blank(values):
        _leave_out(name, _EMPTY)
    elif is_free_text(table, name):
        hint = f"{option('text', name)} reads its words"
        warnings.warn(f"each sentence of column {name!r} is taken as a category of its own; {hint}", stacklevel=1)
    return not _all_blank(values)

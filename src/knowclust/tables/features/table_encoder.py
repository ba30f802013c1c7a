"""The transformer that turns a whole table into features."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_array, check_is_fitted

from knowclust.tables.clusters import Clusters
from knowclust.tables.features.choice import encoders_for
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.numeric import NumericEncoder
from knowclust.tables.features.weights import column_weights, weights_of_features
from knowclust.tables.table import Table, entries_of
from knowclust.wording import counted, listing


class EncodedOnce(Table):
    """A table that keeps its features, for a command that needs them for its rules, its model and its report."""

    def __init__(self, table: Table) -> None:
        vars(self).update(vars(table))
        self.settings: dict[str, Any] | None = None  # of the TableEncoder, if it was fitted on these rows
        self.encoders: list[Any] | None = None
        self.features = np.empty((0, 0))


@dataclass(eq=False, repr=False)
class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table's columns into features: numbers are scaled, and each category gets a 0/1 feature.

    Each column is encoded as its `Table.kind` says. Ids, free text and hidden columns are left out, and blank numbers
    are filled with the column's mean, each with a warning. A DataFrame's index is never a feature.

    Parameters
    ----------
    columns : str or list of str, optional
        Use only these, even if they look like ids. Letter case is ignored, and ``*`` matches anything.
    exclude : str or list of str, optional
        Leave these out.
    categories, numbers : str or list of str, optional
        Columns to take as categories, or as plain numbers, whatever they look like.
    weights : dict, optional
        How many columns each of these counts as, such as ``{"maths": 3}``. The others count as one.
    scale : {"auto", "standard", "none"}, default="auto"
        "auto" standardises each numeric column, but keeps the proportions among numbered ones, such as pixels and
        embeddings. "standard" standardises all, and "none" leaves numbers as they are, and locations in km.
    text : str or list of str, optional
        Columns of free text, in any language. Each becomes at most 32 features, by TF-IDF and SVD.
    text_model : str, optional
        The name or folder of a sentence-transformers model, to use instead of TF-IDF. It needs the extra ``text``.
    location : list of (str, str), optional
        Pairs of columns that hold a latitude and a longitude in degrees. Their features keep true distances.
        Columns named like ``lat`` and ``lon`` need not be listed.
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

    **Categories** ignore letter case, spacing and Unicode form, and a blank is a value too. A value that `fit` did not
    see counts as none of the known ones, with a warning. A **list** gets a feature for each item, and a **date** is
    standardised like a number.

    A column that is named in `columns`, `categories` or `numbers` is never left out, and may have 1,000 categories.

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
    categories: str | Sequence[str] | None = None
    numbers: str | Sequence[str] | None = None
    weights: Mapping[str, float] | None = None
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
        if isinstance(table, EncodedOnce) and table.encoders is not None and table.settings == self.get_params():
            self._set_fitted(table.encoders, table.columns)
            self.weights_ = column_weights(table, self.weights, self.encoders_)
            return table.features
        self._set_fitted(encoders_for(table, self), table.columns)
        self.weights_ = column_weights(table, self.weights, self.encoders_)
        return self._features(table, [encoder.fit_transform(table) for encoder in self.encoders_], self.get_params())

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
        if isinstance(table, EncodedOnce) and table.encoders is self.encoders_:
            return table.features
        return self._features(table, [encoder.transform(table) for encoder in self.encoders_], None)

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
            self.exclude = [*entries_of(self.exclude), *columns]

    def for_next_round(self, table: Table) -> "TableEncoder":
        """Give an unfitted encoder with these settings, for rows that may lack the columns that were left out.

        Parameters
        ----------
        table : Table
            The next round's rows.
        """
        excluded = []
        for entry in entries_of(self.exclude):
            for word in [entry] if entry in table.columns else str(entry).split(","):
                with suppress(ValueError):
                    excluded += sorted(table.named(word, "exclude"))
        return clone(self).set_params(exclude=excluded)

    def kinds(self) -> np.ndarray:
        """Say of each feature whether it is a "number", a "category" or, as part of a text or a location, "other"."""
        check_is_fitted(self)
        return np.array([encoder.kind for encoder in self.encoders_ for _ in encoder.get_feature_names_out()], str)

    def feature_weights(self) -> np.ndarray:
        """Give each feature its column's weight. The feature is multiplied by the square root of that."""
        check_is_fitted(self)
        return weights_of_features(self.encoders_, self.weights_ if self.weights else {})

    def summary(self) -> str:
        """Say what became of each column, as in "age and income standardised; role as categories"."""
        check_is_fitted(self)
        treated: dict[str, list[str]] = defaultdict(list)
        for encoder in self.encoders_:
            for treatment, names in encoder.treatments().items():
                treated[treatment] += names
        parts = [f"{listing(names, most=6)} {treatment}" for treatment, names in treated.items() if names]
        if self.weights:
            parts.append(listing([f"{name} weighs {weight:g}" for name, weight in self.weights_.items()], most=6))
        parts += filter(None, (getattr(encoder, "filled_", "") for encoder in self.encoders_))
        return "; ".join(parts) or "none"

    def _set_fitted(self, encoders: list[Any], seen: list[str]) -> None:
        self.encoders_ = encoders
        self.columns_ = [name for encoder in encoders for name in encoder.columns]
        self.feature_names_in_, self.n_features_in_ = np.array(seen, dtype=object), len(seen)

    def _features(self, table: Table, blocks: list[np.ndarray], settings: dict[str, Any] | None) -> np.ndarray:
        features = side_by_side(blocks)
        if self.weights:
            features *= np.sqrt(self.feature_weights())
        if isinstance(table, EncodedOnce):
            table.settings, table.encoders, table.features = settings, self.encoders_, features
        return features

    def _named(self, X: Any) -> pd.DataFrame:
        """An array under the fitted names. It might hold other columns, or encoded rows, so a guess is never silent."""
        advice = f"pass a DataFrame or Table with the columns {listing(self.columns_)}"
        if not all(isinstance(encoder, NumericEncoder) for encoder in self.encoders_):
            raise ValueError(
                f"an array has no column names, and some of the fitted columns are no plain numbers; {advice}"
            )
        X = check_array(X, ensure_all_finite="allow-nan")
        numbered = list(map(str, range(X.shape[1])))
        if numbered in (self.columns_, list(self.feature_names_in_)):
            return pd.DataFrame(X)
        if X.shape[1] != len(self.columns_):
            raise ValueError(f"X is an array of {counted(X.shape[1], 'column')}, which have no names; {advice}")
        taken = f"{listing(self.columns_)}, in that order and not yet encoded"
        warnings.warn(f"an array has no column names, so its columns are taken as {taken}", stacklevel=1)
        return pd.DataFrame(X, columns=self.columns_)


def keep_to_places(encoder: TableEncoder, table: Table, clusters: Clusters) -> None:
    """Rows go to the clusters' places by their distance alone, unless the user has chosen other columns."""
    if any([encoder.columns, encoder.categories, encoder.numbers, encoder.weights, encoder.text]):
        return
    excluded = table.named(encoder.exclude, "exclude")
    locations = encoder.location or [pair for pair in table.locations if excluded.isdisjoint(pair)]
    if found := clusters.location(locations):
        encoder.columns = list(locations[found[0]])


def fixed_centres(encoder: TableEncoder, clusters: Clusters) -> np.ndarray | None:
    """The features of the clusters' own places, if the rows' features have a location. All others are NaN."""
    locations = [each for each in encoder.encoders_ if isinstance(each, LocationEncoder)]
    if not clusters.table or not (found := clusters.location([each.columns for each in locations])):
        return None
    own, points = locations[found[0]], LocationEncoder(*found[1]).points(clusters.table)
    if np.isnan(points).all():
        return None
    blocks = [
        (points - own.centre_) @ own.axes_
        if each is own
        else np.full((len(points), len(each.get_feature_names_out())), np.nan)
        for each in encoder.encoders_
    ]
    return side_by_side(blocks) * np.sqrt(encoder.feature_weights())


def is_table(X: Any) -> bool:
    return isinstance(X, Table | pd.DataFrame)


def as_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(check_array(X, ensure_all_finite="allow-nan"))
    if not len(X.columns):
        X = X.rename_axis(X.index.names if any(X.index.names) else ["row", *X.index.names[1:]])
    return Table.from_frame(X)


def side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    return np.asarray(blocks[0], float) if len(blocks) == 1 else np.hstack(blocks, dtype=float)

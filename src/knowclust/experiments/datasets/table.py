"""A user's own labelled data, from any file that `knowclust.tables` reads."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knowclust.experiments.datasets.dataset import Dataset
from knowclust.tables.features.table_encoder import TableEncoder
from knowclust.tables.kinds import Kind
from knowclust.tables.numerals import MISSING_WORDS
from knowclust.tables.options import ReadOptions
from knowclust.tables.reading import table_with_rows
from knowclust.tables.table import Table
from knowclust.tables.typed import load_arrays

SCALES = ("standard", "minmax", "none")

ColumnReader = Callable[[str], np.ndarray]


def load(
    files: Mapping[str, Path],
    label: str | None = None,
    features: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] = (),
    columns: Mapping[str, str | Mapping[str, Any]] | None = None,
    scale: str = "standard",
    n_clusters: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    header_row: int | None = None,
    skip_rows: Sequence[int] = (),
    sheet: str | None = None,
    date_order: str | None = None,
    categories: str | Sequence[str] | None = None,
    numbers: str | Sequence[str] | None = None,
    weights: Mapping[str, float] | None = None,
    text: str | Sequence[str] | None = None,
    location: Sequence[Sequence[str]] | None = None,
) -> Dataset:
    """Read a table with true classes. The parameters are the keys of the data set's ``options``.

    `knowclust.TableEncoder` makes the features, and the notes under every table say what it left out or filled in.
    Rows keep their order, and a shortened run takes the first ones, so shuffle a table that is sorted by class. Labels
    that differ only in case, labels such as ``N/A``, and a feature that only counts the rows each get a warning.

    Parameters
    ----------
    label : str, optional
        The column of true classes, which are numbered in sorted order. By default "label", or "y" in an npz file.
    features : str or list of str, optional
        The columns to cluster by; by default every other but ids and free text.
        In an npz file, one array, by default "X".
    ignore : str or list of str, optional
        Columns that are not features.
    scale : {"standard", "minmax", "none"}
        Each number to mean 0 and variance 1, which is the default; to [0, 1]; or as it is.
    columns : dict, optional
        Facts about each row for constraints. Each is a column, whose text becomes codes, or a mask such as
        ``{column: sex, equals: F}``. The fairness experiment reads ``female``, ``group`` and ``age``.
    n_clusters : int, optional
        By default, the number of classes.
    decimal, encoding, sep, header_row, skip_rows, sheet, date_order
        As for `knowclust.read_table`.
    categories, numbers, weights, text, location
        As for `knowclust.TableEncoder`.
    """
    if len(files) != 1:
        raise ValueError(f"the table loader reads one file, not {len(files)}; name it under `path`")
    (path,) = files.values()
    options = ReadOptions(encoding, sep, decimal, header_row, skip_rows or (), sheet, date_order)
    kinds: dict[str, Any] = {"categories": categories, "numbers": numbers, "text": text, "location": location}
    notes: list[str] = []
    if path.suffix.lower() == ".npz":
        if ignore or weights or any(kinds.values()) or options != ReadOptions():
            raise ValueError(f"`ignore` and options such as `encoding` are for text files; remove them for {path}")
        label = "y" if label is None else label
        X, column = _read_arrays(path, _as_list(features or "X"))
        X = scaled(path, X, scale)
    else:
        label = "label" if label is None else str(label)
        table = table_with_rows(path, replace(options, expected=label))
        encoder = TableEncoder(scale="standard" if scale == "standard" else "none", weights=weights, **kinds)
        _choose_columns(table, encoder, label, _as_list(features or ()), _as_list(ignore))
        (X, notes), column = _encoded(table, encoder, scale), partial(_column, table)
        if not features:
            _refuse_second_label(table, encoder.columns_, label)

    y = _codes(column(label), f"{path}, column {label!r}")
    if not y.any():
        raise ValueError(f"{path}, column {label!r}: every row has the same class; set `label` to the true classes")
    if y.max() + 1 == len(y):
        raise ValueError(f"{path}, column {label!r}: no two rows share a class; set `label` to the true classes")
    facts = {name: _fact(path, name, source, column) for name, source in (columns or {}).items()}
    return Dataset(X, y, int(y.max()) + 1 if n_clusters is None else n_clusters, notes=notes, columns=facts)


def _choose_columns(table: Table, encoder: TableEncoder, label: str, features: list[str], ignore: list[str]) -> None:
    label, chosen = table.find(label), table.named(features, "features")
    for setting, names in {"features": features, "text": _as_list(encoder.text or ())}.items():
        if label in table.named([name for name in names if "*" not in name], setting):
            raise ValueError(
                f"`{setting}` lists the label column {label!r}; remove it, or the classes leak into the data"
            )
    left_out = {label, *table.named(ignore, "ignore")}
    if not (chosen or set(table.columns)) - left_out:
        raise ValueError(f"{table.path} has no column left to cluster by; shorten `ignore`")
    encoder.set_params(columns=features or None, exclude=sorted(left_out))


def _encoded(table: Table, encoder: TableEncoder, scale: str) -> tuple[np.ndarray, list[str]]:
    """The features, and notes on what the encoder warned of, which would otherwise only reach a log."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            X = encoder.fit_transform(table)
    except ValueError as error:
        raise ValueError(_with_our_options(error)) from error
    for warning in caught:
        warnings.warn(f"{table.path}: {_with_our_options(warning.message)}", warning.category, stacklevel=2)
    if not X.shape[1]:
        raise ValueError(f"{table.path} has no column left to cluster by; name some under `features`")
    names, is_number = encoder.get_feature_names_out().tolist(), encoder.kinds() == "number"
    numeric = [name for name in names if name in table.columns and table.is_numeric(name)]
    _refuse_unscalable(table.path, np.nan_to_num([table.column(name).numbers for name in numeric]), scale)
    for name in [] if encoder.columns else numeric:
        if (np.diff(table.column(name).numbers) == 1).all():
            warnings.warn(f"{table.path}, column {name!r} only counts the rows; list it under `ignore`", stacklevel=2)
    if scale == "minmax" and is_number.any():
        X[:, is_number] = scaled(Path(table.path), X[:, is_number], scale) * encoder.feature_weights()[is_number] ** 0.5
    if sorted(listed := _as_list(encoder.columns or ())) == sorted(names):
        X = X[:, [names.index(name) for name in listed]]
    told = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
    return X, [message.partition(";")[0] for message in told]


def _refuse_second_label(table: Table, used: list[str], label: str) -> None:
    """Tables often hold both the class's number and its name. In a few rows, two columns may agree by chance."""
    classes = table.values(label).codes
    for name in used if len(table) >= 20 else []:
        if table.kind(name) == Kind.CATEGORY:
            codes = table.values(name).codes
            if len(set(zip(codes, classes, strict=True))) == len(set(codes)) == len(set(classes)) > 1:
                raise ValueError(
                    f"{table.path}, column {name!r} repeats the classes of {label!r}; list it under `ignore`"
                )


def _with_our_options(message: object) -> str:
    return re.sub(r"\bcolumns=", "features=", re.sub(r"\bexclude=", "ignore=", str(message)))


def _column(table: Table, name: str) -> np.ndarray:
    """Numbers if every cell is one, and text otherwise."""
    if np.isfinite(table.column(name).numbers).all():
        return table.numbers(str(name))
    cells = table.text(name)
    if len(blank := np.flatnonzero(cells == "")):
        raise table.not_a_number(blank[0], name)
    return cells.astype(str)


def _read_arrays(path: Path, features: list[str]) -> tuple[np.ndarray, ColumnReader]:
    stored = load_arrays(path)

    def array(name: str) -> np.ndarray:
        if name not in stored:
            raise ValueError(f"{path} has no array {name!r}, only {', '.join(stored)}; set `features` and `label`")
        values = np.atleast_1d(stored[name])
        if not values.size:
            raise ValueError(f"{path}: array {name!r} is empty")
        values = values.reshape(len(values), -1)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            row, position = np.argwhere(~np.isfinite(values))[0]
            place = f"{path}, array {name!r}, row {row}, column {position} (from 0)"
            raise ValueError(f"{place}: {values[row, position]} is not a finite number; fill it in or drop the row")
        return values

    X = array(features[0])
    if len(features) > 1 or X.dtype.kind not in "biuf":
        raise ValueError(f"features={features} must name one array of numbers in {path}")

    def column(name: str) -> np.ndarray:
        values = array(name)
        if values.shape != (len(X), 1):
            raise ValueError(
                f"{path}: array {name!r} has shape {values.shape}; give one value for each of {len(X)} rows"
            )
        return values[:, 0].astype(str) if values.dtype.kind == "S" else values[:, 0]

    return X, column


def _codes(values: np.ndarray, place: str) -> np.ndarray:
    """Number the distinct values in sorted order, and warn of those that look like slips."""
    distinct, codes = np.unique(values, return_inverse=True)
    seen: dict[str, str] = {}
    for value in map(str, distinct):
        if value.casefold() in MISSING_WORDS:
            warnings.warn(f"{place}: {value!r} counts as a value of its own; remove rows that lack one", stacklevel=2)
        if (other := seen.setdefault(value.casefold(), value)) != value:
            warnings.warn(f"{place}: {other!r} and {value!r} count as different values", stacklevel=2)
    return codes


def _fact(path: Path, name: str, source: str | Mapping[str, Any], column: ColumnReader) -> np.ndarray:
    """One entry of `columns`: a column's numbers, codes for its text, or where it equals a value."""
    if not isinstance(source, Mapping):
        values = column(source)
        return _codes(values, f"{path}, column {source!r}") if values.dtype.kind == "U" else values
    if set(source) != {"column", "equals"}:
        raise ValueError(f"columns.{name}={dict(source)} must be a column's name or {{column: NAME, equals: VALUE}}")
    values = column(source["column"])
    # The command line gives text where a file gives a number, and YAML reads an unquoted true as a boolean.
    wanted = source["equals"]
    if values.dtype.kind == "U":
        mask = np.char.lower(values) == str(wanted).lower() if isinstance(wanted, bool) else values == str(wanted)
    else:
        mask = values == pd.to_numeric(wanted, errors="coerce")
    if not mask.any():
        raise ValueError(
            f"{path}, column {source['column']!r}: no row equals {source['equals']!r}; "
            f"set columns.{name}.equals to one of its values, such as {np.unique(values)[:5].tolist()}"
        )
    return mask


def scaled(path: Path, X: np.ndarray, scale: str) -> np.ndarray:
    _refuse_unscalable(path, X, scale)
    if scale == "none":
        return X
    X = X.astype(np.float64)
    X -= X.min(axis=0)  # a constant column becomes exactly 0, whatever the rounding of its mean
    if scale == "standard":
        X -= X.mean(axis=0)
    spread = X.std(axis=0) if scale == "standard" else X.max(axis=0)
    return X / np.where(spread > 0, spread, 1)


def _refuse_unscalable(path: Path | str, X: np.ndarray, scale: str) -> None:
    if scale not in SCALES:
        raise ValueError(f"scale={scale!r} is unknown; choose one of {', '.join(SCALES)}")
    if (largest := np.abs(X).max(initial=0)) > np.finfo(np.float32).max:
        raise ValueError(f"{path} holds {largest:g}, too large for 32-bit floats; rescale its column")


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [str(name) for name in names] if isinstance(names, list | tuple) else [str(names)]

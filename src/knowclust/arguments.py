"""Checks of users' arguments. Each error names the argument, the offending value and what would do."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np


class InvalidSettingError(ValueError, TypeError):
    """A setting that is wrong whatever the data. Like scikit-learn's InvalidParameterError, it is of both kinds."""


def numeric_array(name: str, value: Any) -> np.ndarray:
    """`value` as an array of booleans, integers or floats."""
    try:
        array = np.asarray(sorted(value) if isinstance(value, set | frozenset) else value)
    except ValueError as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from error
    if array.dtype.kind == "O" and all(isinstance(entry, numbers.Real | np.bool_) for entry in array.flat):
        array = np.array(array.tolist())
    if array.dtype.kind not in "biuf":
        culprit = next((entry for entry in array.ravel().tolist() if not isinstance(entry, numbers.Real)), value)
        raise TypeError(f"{name} must hold numbers, not {culprit!r}")
    return array


def whole_numbers(name: str, value: Any) -> np.ndarray:
    """One row or cluster number, or a flat list of them, as a new 1-D array."""
    array = np.atleast_1d(numeric_array(name, value))
    if array.ndim != 1:
        raise ValueError(f"{name} must be a number or a flat list of numbers, not an array of shape {array.shape}")
    if array.dtype.kind == "b":
        raise TypeError(f"{name} must hold whole numbers, not booleans; for a mask pass numpy.flatnonzero(mask)")
    wrong = array < 0
    if array.dtype.kind != "i":
        wrong |= (array != np.floor(array)) | (array >= 2.0**63)
    if wrong.any():
        raise ValueError(f"{name} must hold whole numbers from 0 up, not {array[wrong][0].item()!r}")
    return array.astype(np.int64)


def non_negative(name: str, value: Any, *, infinite: bool = False) -> np.ndarray:
    """A number or a flat list of them, as a new float array of the same shape."""
    array = numeric_array(name, value).astype(np.float64)
    if array.ndim > 1:
        raise ValueError(f"{name} must be a number or a flat list of numbers, not an array of shape {array.shape}")
    wrong = ~(array >= 0) if infinite else ~(array >= 0) | np.isinf(array)
    if wrong.any():
        place = f" at position {np.flatnonzero(wrong)[0]}" if array.ndim else ""
        raise ValueError(f"{name} must be {'' if infinite else 'finite and '}0 or more, not {array[wrong][0]}{place}")
    return array


def number(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        wanted = f"{low:g} or more" if high == math.inf else f"between {low:g} and {high:g}"
        raise InvalidSettingError(f"{name} must be {wanted}, not {value}")
    return float(value)


def whole_number(name: str, value: Any, low: int = 0) -> int:
    if not number(name, value, low).is_integer():
        raise InvalidSettingError(f"{name} must be a whole number, not {value}")
    return int(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidSettingError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def matrix(name: str, value: Any) -> np.ndarray:
    """A float64 array with a row for each point and no NaN."""
    array = numeric_array(name, value.toarray() if hasattr(value, "toarray") else value).astype(np.float64, copy=False)
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(f"{name} must be a table with a row for each point, not an array of shape {array.shape}")
    refuse_entries(name, array, np.isnan(array), "every entry must be a number")
    return array


def row_labels(value: Any) -> Any:
    """The index of a Series or a DataFrame, and None for anything else."""
    return value.index if hasattr(value, "iloc") else None


def refuse_other_order(name: str, labels: Any, rows: Any) -> None:
    """Values are taken by position, so an index that says otherwise is an error. Either index may be None."""
    if labels is None or rows is None or len(labels) != len(rows) or labels.equals(rows):
        return
    # 0, 1, 2, ... is what pandas gives to values without labels. It says something only beside the same numbers.
    is_unlabelled = any(index.tolist() == list(range(len(index))) for index in (labels, rows))
    if is_unlabelled and set(labels) != set(rows):
        return
    pairs = zip(labels.tolist(), rows.tolist(), strict=True)
    for row, (own, other) in enumerate(pairs):
        if own != other:
            raise ValueError(
                f"the index of {name} has {own!r} in row {row}, where the other rows have {other!r}; put it in their "
                "order with .loc[frame.index], or pass .to_numpy() to take it by position"
            )


def refuse_entries(name: str, array: np.ndarray, wrong: np.ndarray, rule: str) -> None:
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        value = "NaN" if np.isnan(array[row, column]) else array[row, column]
        raise ValueError(f"{name} has {value} in row {row}, column {column}: {rule}")

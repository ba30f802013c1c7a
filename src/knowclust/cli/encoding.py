"""From a table's columns to the numbers that are clustered, and the same for new rows."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from knowclust.files import Table
from knowclust.methods.scaling import MIXED_UNITS_RATIO
from knowclust.wording import counted, listing

MOST_CATEGORIES, MOST_CATEGORIES_IF_NAMED = 100, 1000
_FEW = 10  # so few distinct values are no sign of an id
_ID_NAME = re.compile(r"(.*[ _.-])?(id|index|key)|unnamed: \d+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Encoding:
    numeric: list[str]
    offset: np.ndarray
    factor: np.ndarray
    proportional: list[str]  # the numeric columns that were not scaled one by one
    categories: dict[str, list[str]]

    @property
    def columns(self) -> list[str]:
        return [*self.numeric, *self.categories]

    def apply(self, table: Table, numbers: np.ndarray | None = None) -> np.ndarray:
        """Rows x features. `numbers` are the numeric columns, if they have been read already."""
        X = np.zeros((len(table), len(self.numeric) + sum(map(len, self.categories.values()))))
        if start := len(self.numeric):
            numbers = table.numbers(self.numeric) if numbers is None else numbers
            np.subtract(numbers, self.offset, out=X[:, :start])
            X[:, :start] *= self.factor
        # Two categories are then as far apart as two random rows of a standardised column.
        for name, known in self.categories.items():
            values, positions = _categories(table, name)
            feature = {value: start + position for position, value in enumerate(known)}
            features = np.array([feature.get(value, -1) for value in values])[positions]
            X[features >= 0, features[features >= 0]] = 1
            if unseen := [repr(value) for value in values if value not in feature]:
                warnings.warn(
                    f"column {name!r} has {listing(unseen)} in {counted((features < 0).sum(), 'row')}, "
                    "which the model has not seen; they count as none of its categories",
                    stacklevel=1,
                )
            start += len(known)
        return X

    def describe(self) -> str:
        proportional = set(self.proportional)
        kinds = {
            "standardised": [name for name in self.numeric if name not in proportional],
            "in their own proportions": self.proportional,
            "as categories": list(self.categories),
        }
        return "; ".join(f"{listing(names, most=6)} {kind}" for kind, names in kinds.items() if names)


def learn_encoding(
    table: Table, columns: Sequence[str], exclude: Sequence[str], scale: str
) -> tuple[Encoding, np.ndarray]:
    """The encoding and the encoded rows. `columns` and `exclude` are as typed after those options."""
    named, excluded = set(_matches(table, columns, "--columns")), set(_matches(table, exclude, "--exclude"))
    numeric, categories = [], {}
    for name in table.columns:
        if name in excluded or (columns and name not in named):
            continue
        if table.is_numeric(name):
            if name in named or len(table.columns) == 1 or not _numbers_the_rows(table, name):
                numeric.append(name)
            else:
                _leave_out(name, "it looks like an id")
        elif values := _usable_categories(table, name, name in named):
            categories[name] = values
    if not numeric and not categories:
        raise ValueError(f"no column of {table.path} is left to cluster on; name some with --columns")
    numbers = table.numbers(numeric)
    encoding = Encoding(numeric, *_scaling(numbers, numeric, scale), categories)
    return encoding, encoding.apply(table, numbers)


def for_distance_rules(X: np.ndarray, scale: str) -> np.ndarray:
    if scale != "none":
        warnings.warn("rules on distances measure the scaled features; --scale none keeps your units", stacklevel=1)
    return X


def _matches(table: Table, typed: Sequence[str], option: str) -> list[str]:
    found = []
    for entry in typed:
        for word in [entry] if entry in table.columns else filter(None, map(str.strip, entry.split(","))):
            if "*" not in word or word in table.columns:
                found.append(table.find(word))
            elif matching := [name for name in table.columns if fnmatchcase(name.lower(), word.lower())]:
                found += matching
            else:
                raise ValueError(f"{option} {word!r} matches no column of {table.path}: {listing(table.columns)}")
    return found


def _leave_out(name: str, reason: str) -> None:
    warnings.warn(f"column {name!r} is left out, as {reason}; --columns or --exclude settles it", stacklevel=1)


def _numbers_the_rows(table: Table, name: str) -> bool:
    values = table.numbers(name)
    if _ID_NAME.fullmatch(name):
        return len(np.unique(values)) == len(values) and not (values % 1).any()
    return len(values) > _FEW and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _categories(table: Table, name: str) -> tuple[list[str], np.ndarray]:
    """The distinct values, whatever their letter case, and which of them each row has."""
    positions: dict[str, int] = {}
    rows = [positions.setdefault(cell.casefold(), len(positions)) for cell in table.text(name)]
    return list(positions), np.array(rows)


def _usable_categories(table: Table, name: str, named: bool) -> list[str]:
    values = _categories(table, name)[0]
    if values == [""]:
        _leave_out(name, "it is empty")
        return []
    if named and len(values) > MOST_CATEGORIES_IF_NAMED:
        raise ValueError(
            f"column {name!r} has {len(values):,} distinct values, and a category may have "
            f"{MOST_CATEGORIES_IF_NAMED:,}; leave it out of --columns"
        )
    if not named and (len(values) > min(MOST_CATEGORIES, max(_FEW, len(table) / 2)) or len(values) == len(table) > 2):
        _leave_out(name, f"its {len(values):,} distinct values look like ids or free text")
        return []
    return sorted(values)


def _scaling(numbers: np.ndarray, names: list[str], scale: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
    if scale == "none":
        return np.zeros(len(names)), np.ones(len(names)), names
    with np.errstate(over="ignore", invalid="ignore"):
        mean, spread, span = numbers.mean(axis=0), numbers.std(axis=0), np.ptp(numbers, axis=0)
    if not np.isfinite(spread).all():
        raise ValueError(f"column {names[np.isfinite(spread).argmin()]!r} has numbers too large to square; rescale it")
    varying = (span > 1e-12 * np.abs(mean)) & (spread > 0)  # less is rounding error
    families = defaultdict(list)
    for column, name in enumerate(names):
        families[re.sub(r"\d+", "0", name.lower())].append(column)
    proportional = []
    for family in families.values() if scale == "auto" else ():
        members = [column for column in family if varying[column]]
        if members[1:] and _share_a_unit(mean[members], spread[members], span[members]):
            spread[members] = np.sqrt(np.square(spread[members]).mean())
            proportional += [names[column] for column in family]
    return mean, np.divide(1, spread, out=np.zeros(len(names)), where=varying), proportional


def _share_a_unit(mean: np.ndarray, spread: np.ndarray, span: np.ndarray) -> bool:
    """Pixels and embeddings have like ranges. Principal components do not, but are centred and in falling order."""
    alike = span.max() <= MIXED_UNITS_RATIO * np.quantile(span, 0.25, method="lower")
    return bool(alike or ((np.abs(mean) < 0.01 * spread).all() and (np.diff(spread) <= 0).all()))

"""A prepared data set, and the file that holds one."""

import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from knowclust.atomic import atomic_path

FORMAT = 1
_ARRAYS = {"X": np.float32, "y": np.int64, "X_test": np.float32, "y_test": np.int64}
_PREFIXES = {"columns": "column_", "pairs": "pairs_"}

OTHER_MSRCV2 = "MSRCv2 is the partial-label benchmark's"  # how the note begins by which its records count as stand-ins


@dataclass(frozen=True, eq=False)
class Dataset:
    X: np.ndarray  # rows x features, float32
    y: np.ndarray  # true classes, numbered from 0; int64
    n_clusters: int
    title: str = ""
    notes: list[str] = field(default_factory=list)  # every departure from the papers' data
    X_test: np.ndarray | None = None
    y_test: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None  # of one row: (height, width) or (channels, height, width)
    vocabulary: list[str] | None = None  # the word behind each feature
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # facts about each row, for constraints
    pairs: dict[str, np.ndarray] = field(default_factory=dict)  # sets of pairs of rows that come with the data

    def __post_init__(self) -> None:
        for name, dtype in _ARRAYS.items():
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.ascontiguousarray(array, dtype=dtype))
        if self.X.ndim != 2 or not self.X.size:
            raise ValueError(f"X has shape {self.X.shape}; it must have rows and features")
        for name, values in [("y", self.y), *self.columns.items()]:
            if np.shape(values) != (len(self.X),):
                raise ValueError(f"{name} has shape {np.shape(values)}; give one value for each of {len(self.X)} rows")
        if self.X_test is not None or self.y_test is not None:
            features, labels = (() if part is None else part.shape for part in (self.X_test, self.y_test))
            if len(labels) != 1 or features != (labels[0], self.X.shape[1]):
                raise ValueError(
                    f"X_test has shape {features} and y_test {labels}; "
                    f"give both, with {self.X.shape[1]} features and one label a row"
                )
        if not _is_count(self.n_clusters):
            raise ValueError(f"n_clusters={self.n_clusters!r} must be a whole number of at least 1")

    def column(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise ValueError(f"{self.title} has no column {name!r}; docs/data.md says which data sets have which")
        return self.columns[name]

    def head(self, rows: int) -> Self:
        """The first `rows` training rows, with a note that says so. The test split stays whole."""
        if not _is_count(rows):
            raise ValueError(f"rows={rows!r} must be a whole number of at least 1")
        if rows >= len(self.X):
            return self
        notes = [*self.notes, f"the first {rows:,} of {len(self.X):,} rows"]
        kept, classes = len(np.unique(self.y[:rows])), len(np.unique(self.y))
        if kept < classes:
            notes.append(f"these rows hold only {kept} of the {classes} classes")
        return replace(self._rows(slice(rows)), notes=notes)

    def take(self, rows: np.ndarray) -> Self:
        """A sample of the training rows, with a cluster for each class that it holds."""
        classes, y = np.unique(self.y[rows], return_inverse=True)
        return replace(self._rows(rows), y=y, n_clusters=len(classes), X_test=None, y_test=None)

    def _rows(self, rows: np.ndarray | slice) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, X=self.X[rows], y=self.y[rows], columns=columns)

    def save(self, path: str | Path) -> None:
        """Write one uncompressed .npz, which loads without pickle."""
        facts = {
            "format": FORMAT,
            "n_clusters": int(self.n_clusters),
            "title": self.title,
            "notes": self.notes,
            "image_shape": self.image_shape,
            "vocabulary": self.vocabulary,
        }
        arrays: dict[str, Any] = {name: getattr(self, name) for name in _ARRAYS if getattr(self, name) is not None}
        for name, values in self.columns.items():
            if np.asarray(values).dtype.hasobject:
                raise TypeError(f"column {name!r} holds Python objects; convert it to numbers or strings")
        for part, prefix in _PREFIXES.items():
            arrays |= {prefix + name: values for name, values in getattr(self, part).items()}
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(file, facts=np.frombuffer(json.dumps(facts).encode(), dtype=np.uint8), **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as stored:
                fields = json.loads(stored["facts"].tobytes())
                version = fields.pop("format")
                if version == FORMAT:
                    fields |= {name: stored[name] for name in _ARRAYS if name in stored}
                    fields["image_shape"] = fields["image_shape"] and tuple(fields["image_shape"])
                    for part, prefix in _PREFIXES.items():
                        fields[part] = {
                            key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)
                        }
                    return cls(**fields)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError(f"{path} is not a whole prepared data set ({error}); delete it and run again") from error
        raise ValueError(f"{path}: data set format {version!r} is unknown; upgrade knowclust, or delete the file")


def _is_count(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and int(value) >= 1

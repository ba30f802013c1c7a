"""The PCCC benchmark's collection COL1: small tables, each with given pairs."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from knowclust.experiments.datasets.collection import collect
from knowclust.experiments.datasets.dataset import Dataset
from knowclust.experiments.datasets.table import scaled
from knowclust.experiments.fingerprints import arrays_hash

_BUNDLED = "breast_cancer"


def load(files: Mapping[str, Path], checksums: Mapping[str, str] | None = None) -> Dataset:
    """An instance for each table that has pairs. `checksums` are of the numbers, so they hold for every format."""
    tables: dict[str, Path] = {}
    pair_files: dict[str, dict[str, Path]] = {}
    for key, path in files.items():
        stem = PurePath(key).stem
        if key.startswith("tables/"):
            tables[stem] = path
        else:
            name, _, percent = stem.rpartition("-")
            pair_files.setdefault(name, {})[percent] = path
    instances = {}
    for name, own in sorted(pair_files.items()):
        if name not in tables and name != _BUNDLED:
            raise ValueError(f"there are pairs for {name}, but `files` has no table of that name")
        X, classes = _read_table(tables[name]) if name in tables else load_breast_cancer(return_X_y=True)
        y = pd.factorize(classes)[0]
        pairs = {percent: _read_pairs(own[percent], y) for percent in sorted(own, key=int)}
        found = arrays_hash([X.astype(np.float32), y.astype(np.int64), *pairs.values()])
        is_known = found == (checksums or {}).get(name, found)
        notes = [] if is_known else [f"{name} or its pairs differ from the copy behind the recorded runs"]
        X = scaled(tables.get(name, Path(name)), X, "standard")
        instances[name] = Dataset(X, y, int(y.max()) + 1, notes=notes, pairs=pairs)
    return collect(instances)


def _read_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The features and the classes, from KEEL's zip, a bare text file, or a CSV file with a header."""
    with _reading(path, "a row of numbers for each point, and then its class"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                content = archive.read(f"{path.stem}.dat")
        else:
            content = path.read_bytes()
        header = 0 if path.suffix == ".csv" else None
        cells = pd.read_csv(io.BytesIO(content), header=header, comment="@", skipinitialspace=True, dtype=str)
        if cells.shape[1] < 2 or cells.empty or cells.isna().any(axis=None):
            raise ValueError("cells are missing")
        features = cells.iloc[:, :-1].replace({"Present": "1", "Absent": "0"})  # saheart's family history
        return features.to_numpy(dtype=float), cells.iloc[:, -1].str.strip().to_numpy()


def _read_pairs(path: Path, y: np.ndarray) -> np.ndarray:
    """The pairs in order. Their answers only check that the table's rows are in the order that the pairs assume."""
    if path.suffix == ".csv":
        with _reading(path, "the columns a, b and relation"):
            listed = pd.read_csv(path, dtype={"a": np.int64, "b": np.int64}).sort_values(["a", "b"])
            pairs, is_together = listed[["a", "b"]].to_numpy(), listed["relation"].eq("together").to_numpy()
    else:
        with _reading(path, "a square matrix of 1, -1 and 0"):
            matrix = np.triu(np.loadtxt(path, ndmin=2), k=1)
            if matrix.shape != (len(y), len(y)):
                raise ValueError(f"its shape is {matrix.shape}, and its table has {len(y)} rows")
        pairs, is_together = np.argwhere(matrix), matrix[matrix != 0] > 0
    if len(outside := pairs[(pairs < 0) | (pairs >= len(y))]):
        raise ValueError(f"{path} names row {outside[0]}, but its table has {len(y)} rows, numbered from 0")
    if n_wrong := np.count_nonzero((y[pairs[:, 0]] == y[pairs[:, 1]]) != is_together):
        raise ValueError(
            f"{path} contradicts its table's classes in {n_wrong} of {len(pairs)} pairs; "
            "the table must have the benchmark's rows, in their order"
        )
    return pairs.astype(np.int64)


@contextmanager
def _reading(path: Path, content: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} must hold {content} ({error}). Remove it to have it downloaded") from error

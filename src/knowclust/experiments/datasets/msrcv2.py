"""MSRCv2 (Microsoft Research), with Liu and Dietterich's features: a row for each image segment, and its class."""

from collections.abc import Mapping
from pathlib import Path

from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.sparse import csr_array

from knowclust.experiments.datasets.dataset import OTHER_MSRCV2, Dataset
from knowclust.experiments.datasets.table import scaled

SLIDES_CLASSES = 19


def load(files: Mapping[str, Path], scale: str = "none") -> Dataset:
    """Every class is kept: the file does not name them, so the slides' 19 cannot be picked out."""
    if len(files) != 1:
        raise ValueError(f"the msrcv2 loader reads one file, not {len(files)}; name your own under `path`")
    (path,) = files.values()
    try:
        arrays = loadmat(path, variable_names=["data", "target"])
        X, target = arrays["data"], csr_array(arrays["target"]).toarray()
    except (KeyError, ValueError, OSError, MatReadError) as error:
        raise ValueError(f"{path} must be a MATLAB file with the arrays `data` and `target`: {error!r}") from error
    if target.shape[1] != len(X) or ((target != 0).sum(axis=0) != 1).any():
        raise ValueError(f"{path}: `target` must have a column for each row of `data`, which marks exactly one class")
    notes = []
    if len(target) != SLIDES_CLASSES:
        notes.append(f"{OTHER_MSRCV2}: {len(target)} classes, the slides' {SLIDES_CLASSES}")
    return Dataset(scaled(path, X, scale), target.argmax(axis=0), n_clusters=len(target), notes=notes)

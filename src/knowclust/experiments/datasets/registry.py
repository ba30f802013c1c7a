"""The loaders by name, and the one way in which they are called."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any

from knowclust.experiments.datasets.dataset import Dataset
from knowclust.experiments.datasets.sources import file_specs, find_fault

# Each is a module of this package with `load(files, **options) -> Dataset`, imported when it is first used.
# Its `files` maps file names, without the folders that they share, to checked paths.
LOADERS = (
    "adult",
    "birdsong",
    "cifar10",
    "cifar10_features",
    "diabetes",
    "digits",
    "idx",
    "msrcv2",
    "pccc_blobs",
    "pccc_tables",
    "rcv1_standin",
    "reuters",
    "reuters_attribute",
    "table",
)


def find_loader(spec: Mapping[str, Any]) -> Callable[..., Dataset]:
    """The `load` function for `spec`, an entry of config/datasets.yaml, checked to take its options."""
    loader, options = spec.get("loader"), spec.get("options") or {}
    if loader not in LOADERS:
        raise ValueError(f"loader={loader!r} is unknown; choose one of {', '.join(LOADERS)}")
    if loader == "msrcv2" and not str(spec.get("path", ".mat")).endswith(".mat"):
        loader = "table"  # a feature table of the user's takes the place of the download
    load = import_module(f"{__package__}.{loader}").load
    known = list(inspect.signature(load).parameters)[1:]
    for option in options:
        if option not in known:
            raise ValueError(f"the {loader} loader has no option {option!r}; it takes {', '.join(known) or 'none'}")
    return load


def prepare(spec: Mapping[str, Any], files: Mapping[str, str | Path]) -> Dataset:
    """Check the `files` that `locate` gave for `spec`, and read them."""
    load, options = find_loader(spec), spec.get("options") or {}
    expected = file_specs(spec)
    for name, path in files.items():
        if not Path(path).is_file():
            raise FileNotFoundError(f"{path} is not there; {spec['title']} needs it")
        if fault := find_fault(Path(path), name, expected.get(name, {})):
            fix = "Remove it to have it downloaded" if expected.get(name, {}).get("urls") else "Replace it"
            raise ValueError(f"{path} cannot be used: {fault}. {fix}")
    shared = os.path.commonpath([PurePath(name).parent for name in files]) if files else ""
    named = {PurePath(name).relative_to(shared).as_posix(): Path(path) for name, path in files.items()}
    dataset = load(named, **options)
    return replace(dataset, title=spec["title"])

"""Fitted estimators as files: a zip of one JSON document and .npy arrays. Loading runs no code from the file."""

import json
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import knowclust
from knowclust.atomic import atomic_path
from knowclust.constraints import Formula, Soft
from knowclust.methods.base import Clusterer, is_fitted_name
from knowclust.methods.formula_parts import formula_of

FORMAT, VERSION = "knowclust model", 1
_DOCUMENT = "model.json"
# Each has `settings()`, the arguments of its constructor, and torch's `state_dict()`.
_NETWORK_HOMES = {"Autoencoder": "knowclust.methods.deep.network"}
# These say where a fit started and where it kept notes; the fitted model needs neither.
_UNSAVED = ("init", "checkpoint")


def save(model: Clusterer, path: str | Path, *, notes: dict[str, Any] | None = None) -> None:
    """Write a fitted estimator to `path`, atomically. Its `init` and `checkpoint` are left out.

    `notes` may hold numbers, text, arrays, lists and dicts; `load_with_notes` gives them back.
    """
    name = type(model).__name__
    if _estimator_class(name) is not type(model):
        raise TypeError(f"model must be one of knowclust's own estimators, not a {name}; use pickle for others")
    check_is_fitted(model)
    settings = {key: value for key, value in model.get_params(deep=False).items() if key not in _UNSAVED}
    if isinstance(settings["random_state"], np.random.RandomState):
        settings["random_state"] = None
    fitted = {key: value for key, value in vars(model).items() if is_fitted_name(key)}
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        document = {"format": FORMAT, "version": VERSION, "knowclust": knowclust.__version__, "estimator": name}
        document |= {"settings": _pack(settings, archive), "fitted": _pack(fitted, archive)}
        if notes:
            document["notes"] = _pack(notes, archive)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, indent=1))


def load(path: str | Path) -> Any:
    """Read an estimator that `save` wrote."""
    return load_with_notes(path)[0]


def load_with_notes(path: str | Path) -> tuple[Any, dict[str, Any]]:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise ValueError(f"{path} is cut short, damaged or not written by knowclust.save: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
            raise ValueError(f"{path} cannot be loaded as a knowclust model: {error}") from error


def _read(archive: zipfile.ZipFile) -> tuple[Clusterer, dict[str, Any]]:
    document = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in archive.namelist() else None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it was not written by knowclust.save")
    if document["version"] != VERSION:
        raise ValueError(
            f"it has format version {document['version']}, and this knowclust reads {VERSION}; "
            f"use knowclust {document['knowclust']}, which wrote it"
        )
    estimator = _estimator_class(document["estimator"])
    if estimator is None:
        raise ValueError(f"{document['estimator']!r} is not one of knowclust's estimators")
    model = estimator(**_unpack(document["settings"], archive))
    for name, value in _unpack(document["fitted"], archive).items():
        if is_fitted_name(name):
            setattr(model, name, value)
    return model, dict(_unpack(document.get("notes", []), archive))


def _estimator_class(name: str) -> type[Clusterer] | None:
    found = getattr(knowclust, name) if name in knowclust.__all__ else None
    return found if isinstance(found, type) and issubclass(found, Clusterer) else None


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    """`value` as JSON. Every JSON object has one key, which says what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_pack(entry, archive) for entry in value]
    if isinstance(value, tuple):
        return {"tuple": _pack(list(value), archive)}
    if isinstance(value, dict):
        return {"dict": {key: _pack(entry, archive) for key, entry in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _pack(value.tolist(), archive)}
    if isinstance(value, np.ndarray):
        member = f"{len(archive.namelist())}.npy"
        with archive.open(zipfile.ZipInfo(member), "w", force_zip64=True) as file:
            np.save(file, value, allow_pickle=False)
        return {"array": member}
    if isinstance(value, Formula):
        return {"formula": _pack([value.tree, value.points.T.tolist()], archive)}
    if isinstance(value, Soft):
        return {"soft": _pack([value.formula, value.weight.tolist()], archive)}
    if _NETWORK_HOMES.get(type(value).__name__) == type(value).__module__:
        weights = {key: tensor.cpu().numpy() for key, tensor in value.state_dict().items()}
        return {"network": _pack([type(value).__name__, value.settings(), weights], archive)}
    if hasattr(value, "state_dict"):
        raise TypeError(
            "the model holds your own encoder, which is code, and save writes none; "
            "use pickle for this model, or keep model.network_.state_dict() and model.cluster_centers_"
        )
    raise TypeError(f"the model holds a {type(value).__name__}, which save cannot write; use pickle for this model")


def _unpack(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_unpack(entry, archive) for entry in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    match kind:
        case "tuple":
            return tuple(_unpack(content, archive))
        case "dict":
            return {key: _unpack(entry, archive) for key, entry in content.items()}
        case "objects":
            return np.array(_unpack(content, archive), dtype=object)
        case "array":
            with archive.open(content) as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        case "formula":
            tree, columns = _unpack(content, archive)
            return formula_of(tree, iter(columns))
        case "soft":
            return Soft(*_unpack(content, archive))
        case "network":
            return _network(*_unpack(content, archive))
    raise ValueError(f"it holds an entry of the unknown kind {kind!r}")


def _network(name: str, settings: dict[str, Any], weights: dict[str, np.ndarray]) -> Any:
    import torch

    with torch.device("meta"):  # no weights are drawn, so torch's generator stays as it is
        network = getattr(import_module(_NETWORK_HOMES[name]), name)(**settings)
    network.load_state_dict({key: torch.tensor(array) for key, array in weights.items()}, assign=True)
    return network.float()  # the pipeline stores its starting models in half precision

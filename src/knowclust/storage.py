"""Fitted estimators as files: a zip of one JSON document and .npy arrays. Loading runs no code from the file."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import knowclust
from knowclust.atomic import atomic_path
from knowclust.auto.base import TableClusterer
from knowclust.auto.clusterer import AutoClusterer
from knowclust.auto.selection import Choice
from knowclust.constraints import Formula, Soft
from knowclust.constraints.formula import formula_of
from knowclust.methods.base import Clusterer, is_fitted_name
from knowclust.methods.diffusion import weighted_sum
from knowclust.tables.features import COLUMN_ENCODERS, TableEncoder
from knowclust.tables.features.categories import CategoryEncoder
from knowclust.tables.features.distances import DistanceEncoder
from knowclust.tables.features.numeric import NumericEncoder

# Version 2 adds estimators within estimators, and DataFrames. Version 3 has prototypes in place of training rows.
FORMAT, VERSIONS = "knowclust model", (1, 2, 3)
_DOCUMENT = "model.json"
_COLUMN_ENCODERS = {kind.__name__: kind for kind in COLUMN_ENCODERS}
# These say where a fit started, kept notes and read its clusters; the fitted model needs none of them.
_UNSAVED = ("init", "checkpoint", "cluster_table")


def save(model: BaseEstimator, path: str | Path, *, notes: dict[str, Any] | None = None) -> None:
    """Write a fitted estimator to a file, whole or not at all.

    An AutoClusterer is saved with its encoder. The file holds no training row, nor a projection of one.

    Parameters
    ----------
    model : estimator
        One of knowclust's own estimators, or a TableEncoder.
    path : str or Path
        The file to write.
    notes : dict, optional
        Numbers, text, arrays, lists and dicts. `knowclust.storage.load_with_notes` gives them back.

    Notes
    -----
    The file is a versioned zip of one JSON document and npy arrays. It holds:

    - the settings, but for ``init`` and ``checkpoint``; your `notes`; and the fit's times, losses and scores;
    - by position and without ids: each training row's clusters, the pairs that were given, those that look wrong, and
      the formulas that were dropped;
    - a checksum of the rows, the names of the columns and clusters, and the rules on whole clusters with the values
      that they name, and the whole `cluster_table`;
    - each column's centre and scale, and principal axes;
    - every value of a category, however rare; and the words that two or more texts share, with their weights and axes;
    - the method's centres, coefficients or network. A large network can learn rare rows by heart;
    - for `GraphLK` and `PairEnsemble`, prototypes that each average five rows or more, and trees with as many in a
      leaf. With fewer than five rows for each cluster, a prototype averages two or more.

    The centre of a cluster with under five rows is saved as the mean of those and the nearest others: five in all, or
    as few as two if more would give over 0.5% of the training rows another nearest centre. Near such a cluster the
    loaded model can predict differently. A model with centres and under two rows for each is a ValueError. So is one
    from a file in an older format that holds rows. ``log_proba_`` is left out. Pickle leaves out nothing.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [20, 25, 60, 65]})
    >>> save(AutoClusterer(2, random_state=0).fit(frame), "ages.model")
    """
    if not _is_ours(model):
        name = type(model).__name__
        raise TypeError(f"model must be one of knowclust's own estimators, not a {name}; use pickle for others")
    check_is_fitted(model)
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        document = {"format": FORMAT, "version": VERSIONS[-1], "knowclust": knowclust.__version__}
        document |= _pack_estimator(model, archive)
        if notes:
            document["notes"] = _pack(notes, archive)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, indent=1))


def load(path: str | Path) -> Any:
    """Read a model that `save` or `knowclust fit --save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or Path
        The file. A damaged or foreign one is a ValueError.

    Returns
    -------
    estimator
        The fitted model. That of the command is an AutoClusterer, which takes rows as they are in the table.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [20, 25, 60, 65]})
    >>> model = AutoClusterer(2, random_state=0).fit(frame)
    >>> save(model, "ages.model")
    >>> load("ages.model").predict(frame).tolist() == model.labels_.tolist()
    True
    """
    return load_with_notes(path)[0]


def load_with_notes(path: str | Path) -> tuple[Any, dict[str, Any]]:
    """The model, and the notes that `save` was given."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise ValueError(f"{path} is cut short, damaged or not written by knowclust.save: {error}") from error
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
            raise ValueError(f"{path} cannot be loaded as a knowclust model: {error}") from error


def _read(archive: zipfile.ZipFile) -> tuple[Any, dict[str, Any]]:
    document = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in archive.namelist() else None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it was not written by knowclust.save")
    if document["version"] not in VERSIONS:
        raise ValueError(
            f"it has format version {document['version']}, and this knowclust reads up to {VERSIONS[-1]}; "
            f"use knowclust {document['knowclust']}, which wrote it"
        )
    model, notes = _unpack_estimator(document, archive), dict(_unpack(document.get("notes", []), archive))
    if document["version"] == 1 and notes.get("encoding_version") == 1:
        model = _with_encoding(model, **notes["encoding"])
    if document["version"] < 3:
        _update(model)
    return model, notes


def _update(model: Any) -> None:
    """Give an estimator from an older file, and those within it, the attributes that they have today."""
    for value in vars(model).values():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, BaseEstimator):
                _update(part)
    added: dict[str, Any] = {}
    if isinstance(model, NumericEncoder):
        added = {"means_": None if model.scale == "none" else model.offset_}
    elif isinstance(model, TableClusterer):
        added = {"checksum_": None, "cluster_names_": None, "rules_measure_features_": False}
        added |= {"rules_": [], "unwritten_rules_": [], "cut_short_": False}
        added |= {"count_reason_": "", "fewest_possible_": None}
    if isinstance(model, AutoClusterer):
        added |= {"n_clusters_": model.estimator_.n_clusters, "pairs_": np.empty((0, 3), int)}
        added |= {
            "doubtful_": pd.DataFrame(columns=["a", "b", "relation", "chance"]),
            "n_unlearned_": 0,
            "n_moved_": None,
            "close_counts_": [model.estimator_.n_clusters],
        }
    _fitted(model, **added | vars(model))
    _update_model_with_rows(model)


def _update_model_with_rows(model: Any) -> None:
    """Before version 3 a model could hold training rows. It still predicts from them, but does not pass them on."""
    fitted = vars(model)
    if embedding := fitted.get("embedding_"):
        model._graphs, model.graph_settings_ = embedding, model._graph_settings(embedding["seed"])
        embedding["check"] = weighted_sum(embedding["graphs"][-1]["points"][embedding["node_of"]])
    kinds = {space["kind"] for space in fitted.get("spaces_", {}).values()}
    kinds |= {member["model"]["kind"] for member in fitted.get("models_", [])}
    has_lone_row = "cluster_centers_" in fitted and 1 in np.bincount(model.labels_)
    if embedding or kinds & {"graph", "kernel", "forest"} or has_lone_row:
        model._unsavable = "it comes from an older file, which holds training rows; fit it again, or copy that file"


def _with_encoding(
    estimator: Any,
    numeric: list[str],
    offset: np.ndarray,
    factor: np.ndarray,
    proportional: list[str],
    categories: dict[str, list[str]],
) -> AutoClusterer:
    """The command once saved a bare estimator, with the column encoding in its notes."""
    scale = "none" if numeric and not offset.any() and (factor == 1).all() else "auto"
    numbers = _fitted(NumericEncoder(numeric, scale), offset_=offset, factor_=factor, proportional_=proportional)
    texts = [_fitted(CategoryEncoder(column), values_=values) for column, values in categories.items()]
    settings: dict[str, Any] = {"columns": [*numeric, *categories], "scale": scale}
    model = AutoClusterer(
        estimator.n_clusters,
        encoder=TableEncoder(**settings),
        method=type(estimator).__name__,
        random_state=estimator.random_state,
    )
    model.encoder_ = TableEncoder(**settings)
    model.encoder_._set_fitted([numbers, *texts] if numeric else texts, settings["columns"])
    model._set_choice(estimator, Choice(type(estimator).__name__, "the file does not say"))
    return _fitted(model, labels_=estimator.labels_, memberships_=estimator.memberships_)


def _fitted(model: Any, /, **attributes: Any) -> Any:
    vars(model).update({name: value for name, value in attributes.items() if is_fitted_name(name)})
    return model


def _estimator_class(name: str) -> type[BaseEstimator] | None:
    found = getattr(knowclust, name) if name in knowclust.__all__ else _COLUMN_ENCODERS.get(name)
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def _is_ours(value: Any) -> bool:
    return _estimator_class(type(value).__name__) is type(value)


def _pack_estimator(model: BaseEstimator, archive: zipfile.ZipFile) -> dict[str, Any]:
    settings = {key: value for key, value in model.get_params(deep=False).items() if key not in _UNSAVED}
    if isinstance(settings.get("random_state"), np.random.RandomState):
        settings["random_state"] = None
    if isinstance(model, Clusterer):
        fitted = model._saved_attributes()
    else:
        fitted = {key: value for key, value in vars(model).items() if is_fitted_name(key)}
    return {"estimator": type(model).__name__, "settings": _pack(settings, archive), "fitted": _pack(fitted, archive)}


def _unpack_estimator(entry: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    estimator = _estimator_class(entry["estimator"])
    if estimator is None:
        raise ValueError(f"{entry['estimator']!r} is not one of knowclust's estimators")
    return _fitted(estimator(**_unpack(entry["settings"], archive)), **_unpack(entry["fitted"], archive))


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    """`value` as JSON. Every JSON object has one key, which says what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_pack(entry, archive) for entry in value]
    if isinstance(value, range):
        return list(value)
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
    if isinstance(value, pd.Index):
        return _pack(value.tolist(), archive)
    if isinstance(value, pd.DataFrame):
        return {"frame": _pack(value.to_dict("list"), archive)}
    if isinstance(value, DistanceEncoder):
        raise ValueError("a model that was fitted on a table of distances cannot be saved, as it would hold that table")
    if _is_ours(value):
        return {"model": _pack_estimator(value, archive)}
    if hasattr(value, "state_dict"):
        return {"network": _pack(_network_parts(value), archive)}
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
        case "frame":
            return pd.DataFrame(_unpack(content, archive))
        case "model":
            return _unpack_estimator(content, archive)
        case "network":
            return _network_of(*_unpack(content, archive))
    raise ValueError(f"it holds an entry of the unknown kind {kind!r}")


def _network_parts(network: Any) -> list[Any]:
    from knowclust.methods.deep.network import Autoencoder  # imports torch

    if type(network) is not Autoencoder:
        raise TypeError(
            "the model holds your own encoder, which is code, and save writes none; "
            "use pickle for this model, or keep model.network_.state_dict() and model.cluster_centers_"
        )
    weights = {key: tensor.cpu().numpy() for key, tensor in network.state_dict().items()}
    return [Autoencoder.__name__, network.settings(), weights]


def _network_of(name: str, settings: dict[str, Any], weights: dict[str, np.ndarray]) -> Any:
    import torch

    from knowclust.methods.deep.network import Autoencoder

    if name != Autoencoder.__name__:
        raise ValueError(f"it holds a network of the unknown kind {name!r}")
    with torch.device("meta"):  # no weights are drawn, so torch's generator stays as it is
        network = Autoencoder(**settings)
    network.load_state_dict({key: torch.tensor(array) for key, array in weights.items()}, assign=True)
    return network.float()  # the pipeline stores its starting models in half precision

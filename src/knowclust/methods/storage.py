"""Networks as plain settings and arrays, for `knowclust.storage`, which defines the model files."""

from importlib import import_module
from typing import Any

import numpy as np

# Each has `settings()`, the arguments of its constructor, and torch's `state_dict()`.
_NETWORK_HOMES = {"Autoencoder": "knowclust.methods.deep.network"}


def is_known_network(value: Any) -> bool:
    return _NETWORK_HOMES.get(type(value).__name__) == type(value).__module__


def network_parts(network: Any) -> list[Any]:
    weights = {key: tensor.cpu().numpy() for key, tensor in network.state_dict().items()}
    return [type(network).__name__, network.settings(), weights]


def network_of(name: str, settings: dict[str, Any], weights: dict[str, np.ndarray]) -> Any:
    import torch

    with torch.device("meta"):  # no weights are drawn, so torch's generator stays as it is
        network = getattr(import_module(_NETWORK_HOMES[name]), name)(**settings)
    network.load_state_dict({key: torch.tensor(array) for key, array in weights.items()}, assign=True)
    return network.float()  # the pipeline stores its starting models in half precision


def __getattr__(name: str) -> Any:
    """Release 0.1 had these functions here."""
    if name in ("save", "load", "load_with_notes"):
        return getattr(import_module("knowclust.storage"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

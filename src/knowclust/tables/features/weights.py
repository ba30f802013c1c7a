"""How much each column counts, and each of its features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from knowclust.arguments import InvalidSettingError, number
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.numeric import NumericEncoder
from knowclust.tables.table import Table
from knowclust.wording import listing, option


def column_weights(table: Table, weights: Any, encoders: list[Any]) -> dict[str, float]:
    """The setting `weights`, under the table's own names."""
    if not isinstance(weights, Mapping | None):
        raise InvalidSettingError(f"weights must be a dict such as {{'maths': 3}}, not {weights!r}")
    found: dict[str, float] = {}
    for typed, weight in (weights or {}).items():
        if not 0 < number(f"the weight of {typed!r}", weight, -np.inf) < np.inf:
            raise InvalidSettingError(f"the weight of {typed!r} must be above 0 and finite, not {weight}")
        found |= dict.fromkeys(sorted(table.named(typed, "weights")), float(weight))
    if unused := found.keys() - {name for encoder in encoders for name in encoder.columns}:
        raise ValueError(f"{option('weights')} names {min(unused)!r}, which is left out; add it to {option('columns')}")
    for encoder in encoders:
        if isinstance(encoder, LocationEncoder) and len({found.get(name) for name in encoder.columns} - {None}) > 1:
            raise ValueError(f"{listing(encoder.columns)} are one location; give them one weight")
    return found


def weights_of_features(encoders: list[Any], weights: Mapping[str, float]) -> np.ndarray:
    found: list[float] = []
    for encoder in encoders:
        if isinstance(encoder, NumericEncoder):
            found += [weights.get(name, 1) for name in encoder.columns]
        else:
            weight = next((weights[name] for name in encoder.columns if name in weights), 1)
            found += [weight] * len(encoder.get_feature_names_out())
    return np.array(found, float)

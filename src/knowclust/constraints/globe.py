"""Great-circle distances as straight lines through the Earth, which put pairs of places in the same order."""

import math

import numpy as np
from numpy.typing import ArrayLike

from knowclust.arguments import one_of, refuse_entries
from knowclust.constraints.distances import coordinates
from knowclust.wording import brief

RADIUS = {"km": 6371.0088, "mi": 6371.0088 / 1.609344}  # the Earth's mean


def off_the_globe(degrees: np.ndarray) -> np.ndarray:
    """Which latitudes and longitudes cannot be. Longitudes may also run from 0 to 360."""
    return (degrees < [-90, -180]) | (degrees > [90, 360])


def positions(name: str, X: ArrayLike, unit: str | None) -> np.ndarray:
    """The coordinates as they are or, with a unit, the points in space of these latitudes and longitudes."""
    array = coordinates(name, X)
    if unit is None:
        return array
    radius = RADIUS[one_of("unit", unit, tuple(RADIUS))]
    if array.shape[1] != 2:
        raise ValueError(f"with a unit, {name} needs two columns, latitude and longitude, not {array.shape[1]}")
    refuse_entries(name, array, off_the_globe(array), "give latitude (-90 to 90), then longitude, in degrees")
    latitude, longitude = np.radians(array).T
    ring = np.cos(latitude)
    return radius * np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def straight(length: float, unit: str | None) -> float:
    """The distance between the `positions` of places that are `length` apart."""
    if unit is None:
        return length
    radius = RADIUS[unit]
    return length if length > math.pi * radius else 2 * radius * math.sin(length / radius / 2)


def length_words(length: float, unit: str | None) -> str:
    return f"{brief(length)} {unit}" if unit else brief(length)


def distance_words(X: np.ndarray, a: int, b: int, unit: str | None, precomputed: bool = False) -> str:
    """How far apart two `positions` are, in the user's terms."""
    line = float(X[a, b] if precomputed else np.linalg.norm(X[a] - X[b]))
    if unit is None:
        return f"{line:.9g}"
    return f"{2 * RADIUS[unit] * math.asin(min(line / RADIUS[unit] / 2, 1)):.6g} {unit}"

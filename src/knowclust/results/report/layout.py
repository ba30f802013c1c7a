"""Making text fit: in tables that are no wider than the page, and on the map."""

from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width

import numpy as np

LONGEST_WORD = 16  # a longer one may be broken
_LONGEST_NAME = 80
_PAGE, _PADDING = 120, 1.5  # in digits
_LETTERS = dict.fromkeys("MWmw@%", 1.7) | dict.fromkeys("fijlrtI.,:'- ", 0.7)
_CENTRE = 7  # half the width of a fixed centre's mark
_BESIDE = np.array([[0, 0], [0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]])


def shortened(text: str) -> str:
    """Long ids, such as paths, tend to differ at one end or the other."""
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"


def width(text: str) -> float:
    """In digits, and seldom too little."""
    return sum(
        1.7 if east_asian_width(each) in "WF" else _LETTERS.get(each, 1.2 if each.isupper() else 1) for each in text
    )


def has_long_word(text: str) -> bool:
    return any(len(word) > LONGEST_WORD for word in text.split())


def fitting(first: Sequence[str], columns: Sequence[Sequence[str]]) -> list[slice]:
    """Runs of `columns` that each fit on the page beside `first`."""
    parts, start, room = [], 0, _PAGE - _narrowest(first)
    used = 0.0
    for at, needed in enumerate(map(_narrowest, columns)):
        if used + needed > room and at > start:
            parts.append(slice(start, at))
            start, used = at, 0
        used += needed
    return [*parts, slice(start, len(columns))]


def _narrowest(cells: Sequence[str]) -> float:
    words = {word for cell in set(cells) for word in cell.split()}
    return _PADDING + max((LONGEST_WORD if len(word) > LONGEST_WORD else width(word) for word in words), default=0)


def place_names(clusters: list[dict[str, Any]], fonts: tuple[int, int], size: tuple[int, int]) -> None:
    """Give each cluster a `middle` for its name, on its `anchor` or beside it, where it covers no other name or centre.

    It is `crowded` if there is no such place, and `tight` if the larger of the two fonts has no room there.
    """
    centres = np.array([[*each["anchor"], _CENTRE, _CENTRE] for each in clusters if each["has_centre"]]).reshape(-1, 4)
    taken, taken_if_large = centres, centres[:0]  # each has a middle, half a width and half a height
    for cluster in clusters:
        half, large = (font * np.array([0.36 * width(cluster["name"]), 0.55]) for font in fonts)
        spots = cluster["anchor"] + _BESIDE[int(cluster["has_centre"]) :] * (half + _CENTRE + 1)
        spots = np.clip(spots, large, size - large)
        free = [spot for spot in spots if _is_free(spot, half, taken)]
        roomy = [spot for spot in free if _is_free(spot, large, taken_if_large)]
        middle = [*roomy, *free, *spots][0]
        if free:
            taken = np.vstack([taken, [*middle, *half]])
        if roomy:
            taken_if_large = np.vstack([taken_if_large, [*middle, *large]])
        cluster |= {"middle": middle.round().astype(int).tolist(), "crowded": not free, "tight": not roomy}


def _is_free(middle: np.ndarray, half: np.ndarray, taken: np.ndarray) -> bool:
    return not (abs(taken[:, :2] - middle) < taken[:, 2:] + half).all(axis=1).any()

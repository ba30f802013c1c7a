"""Implications as graphs, each under its rule in symbols (Figure 5.5)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.generators.implications import Atom
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, MUTED

_STYLES: Sequence[dict[str, Any]] = (
    {"color": "black", "linestyle": "-"},
    {"color": COLOURS[1], "linestyle": (0, (3, 2))},
)
_KEY = (
    "A double line (=) joins points of one cluster, and a single line (≠) points of different clusters.\n"
    "Solid lines are the premise, and dashed ones the conclusion."
)


def draw(item: Item) -> Figure:
    figure = Figure(figsize=(7, 5.4))
    for axes, rule in zip(figure.subplots(2, 3).flat, item.options["rules"], strict=True):
        premise, conclusion = (", ".join(rule[side]) for side in ("if", "then"))
        axes.set_title(f"If {premise},\nthen {conclusion}")
        _draw_graph(axes, [list(map(atom, rule[side])) for side in ("if", "then")])
    figure.supxlabel(_KEY, size="small", color=MUTED)
    return figure


def atom(text: str) -> Atom:
    """From "a = b" or "a ≠ b"."""
    a, relation, b = text.split()
    return ord(a) - ord("a"), ord(b) - ord("a"), relation == "="


def _draw_graph(axes: Axes, sides: Sequence[Sequence[Atom]]) -> None:
    """Places are complex numbers on the unit circle."""
    points = sorted({point for atoms in sides for a, b, _ in atoms for point in (a, b)})
    places = {point: 1j * np.exp(-2j * np.pi * number / len(points)) for number, point in enumerate(points)}
    for atoms, style in zip(sides, _STYLES, strict=True):
        for a, b, together in atoms:
            ends = np.array([places[a], places[b]])
            across = 1j * np.exp(1j * np.angle(ends[1] - ends[0]))
            for gap in (-0.035, 0.035) if together else (0,):
                line = ends + across * gap
                axes.plot(line.real, line.imag, linewidth=1.1, **style)
    for point, place in places.items():
        axes.plot(place.real, place.imag, "o", markersize=18, color=COLOURS[0])
        axes.text(place.real, place.imag, chr(ord("a") + point), color="white", ha="center", va="center_baseline")
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()

"""Random implications as graphs, each with the sizes of the circuits that it compiles to (Figure 5.5)."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knowclust.experiments.generators.implications import Atom, implication
from knowclust.experiments.generators.long_clauses import random_clause
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, MUTED
from knowclust.logic import compile_formula

_STYLES: Sequence[dict[str, Any]] = (
    {"color": "black", "linestyle": "-"},
    {"color": COLOURS[1], "linestyle": (0, (3, 2))},
)
_KEY = "A double line is Together and a single one Apart. Solid lines are the premise, and dashed ones the conclusion."


def draw(item: Item) -> Figure:
    n_clusters, points, steps = (item.options[name] for name in ("n_clusters", "points", "steps"))
    classes, rng = np.arange(100) % n_clusters, random.Random(item.options["seed"])
    figure = Figure(figsize=(7, 5.2))
    for axes in figure.subplots(2, 3).flat:
        sides = random_clause(classes, points, steps, 1.0, rng)
        a, b = (compile_formula(implication(*sides), n_clusters, formulation).size for formulation in "AB")
        axes.set_title(f"SDD size at k = {n_clusters}: A {a}, B {b}", size=9)
        _draw_graph(axes, sides)
    figure.supxlabel(_KEY, size=8, color=MUTED)
    return figure


def _draw_graph(axes: Axes, sides: Sequence[Sequence[Atom]]) -> None:
    """Places are complex numbers on the unit circle."""
    points = list(dict.fromkeys(point for atoms in sides for a, b, _ in atoms for point in (a, b)))
    places = {point: 1j * np.exp(-2j * np.pi * number / len(points)) for number, point in enumerate(points)}
    on_both = set.intersection(*({frozenset((a, b)) for a, b, _ in atoms} for atoms in sides))
    for atoms, style, shift in zip(sides, _STYLES, (-0.08, 0.08), strict=True):
        for a, b, together in atoms:
            ends = np.array([places[min(a, b)], places[max(a, b)]])
            across = 1j * np.exp(1j * np.angle(ends[1] - ends[0]))
            for gap in (-0.028, 0.028) if together else (0,):
                line = ends + across * (gap + shift * ({a, b} in on_both))
                axes.plot(line.real, line.imag, linewidth=1, **style)
    for number, place in enumerate(places.values(), start=1):
        axes.plot(place.real, place.imag, "o", markersize=18, color=COLOURS[0])
        axes.text(place.real, place.imag, str(number), color="white", ha="center", va="center_baseline")
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()

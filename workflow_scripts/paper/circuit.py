"""The SDD that the library compiles for one constraint (Figures A.2 to A.4), in the usual notation."""

from collections.abc import Sequence
from statistics import mean

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from knowclust import constraints
from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.style import COLOURS, MUTED
from knowclust.logic import compile_formula
from knowclust.logic.diagram import TRUE_NODE, Diagram

# In inches.
_BOX_WIDTH, _BOX_HEIGHT = 0.44, 0.25
_ELEMENT_STEP = 2 * _BOX_WIDTH + 0.08
_NODE_GAP, _DROP, _LAYER_HEIGHT = 0.3, 0.25, 1.05
_KEY = "A circle is the OR of its pairs of boxes. A pair is the AND of a prime and a sub."


def draw(item: Item) -> Figure:
    points, formulation = item.options["points"], item.options["formulation"]
    formula = getattr(constraints, item.options["constraint"])(*range(len(points)))
    return draw_diagram(compile_formula(formula, item.options["n_clusters"], formulation), formulation, points)


def positions(diagram: Diagram) -> dict[int, tuple[float, float]]:
    """Each decision lies below all its parents, and in its layer in the order of their mean position."""
    places: dict[int, tuple[float, float]] = {}
    parents = {
        node: [parent for parent, elements in diagram.decisions.items() if any(node in pair for pair in elements)]
        for node in diagram.decisions
    }
    y = 0.0
    while layer := [node for node in parents if node not in places and all(up in places for up in parents[node])]:
        layer.sort(key=lambda node: mean([x for x, _ in _sources(diagram, places, node)] or [0.0]))
        widths = [len(diagram.decisions[node]) * _ELEMENT_STEP + _NODE_GAP for node in layer]
        for place, node in enumerate(layer):
            places[node] = (sum(widths[:place]) + widths[place] / 2 - sum(widths) / 2, y)
        y -= _LAYER_HEIGHT
    return places


def draw_diagram(diagram: Diagram, letter: str, points: Sequence[str]) -> Figure:
    """A variable is written as `letter`, with the name of its point and the number of its cluster."""
    places = positions(diagram)
    if not places:
        raise ValueError(f"{diagram!r} is a constant or a literal, so there is nothing to draw")
    boxes = [box for node in places for box in _boxes(diagram, places, node)]
    half_width = max(3.1, *(abs(x) + _BOX_WIDTH for _, x, _ in boxes))
    bottom = min(y for _, _, y in boxes) - 0.6
    figure = Figure(figsize=(2 * half_width + 0.3, 0.8 - bottom))
    axes = figure.subplots()
    axes.set(xlim=(-half_width, half_width), ylim=(bottom, 0.15))
    axes.set_axis_off()
    for node, (x, y) in places.items():
        axes.plot(x, y, "o", markersize=11, color=COLOURS[0], zorder=3)
        for _, left, level in _boxes(diagram, places, node)[::2]:
            axes.plot([x, left + _BOX_WIDTH / 2], [y, level + _BOX_HEIGHT / 2], color="black", linewidth=0.8)
    for child, x, y in boxes:
        corner = (x - _BOX_WIDTH / 2, y - _BOX_HEIGHT / 2)
        axes.add_patch(Rectangle(corner, _BOX_WIDTH, _BOX_HEIGHT, facecolor="white", edgecolor="black", linewidth=0.8))
        if child in places:
            arrow = {"arrowstyle": "-|>", "color": COLOURS[0], "shrinkA": 0, "shrinkB": 6}
            below = y - 0.7 * _BOX_HEIGHT  # the arrow turns only here, so that it crosses no label
            axes.plot([x, x], [y, below], ".-", markevery=[0], color=COLOURS[0], linewidth=1)
            axes.annotate("", places[child], (x, below), arrowprops=arrow)
        else:
            axes.text(x, y, _label(diagram, child, letter, points), ha="center", va="center")
    axes.text(0, bottom, f"Size {diagram.size}. {_KEY}", ha="center", va="bottom", color=MUTED, size="small")
    return figure


def _boxes(diagram: Diagram, places: dict[int, tuple[float, float]], node: int) -> list[tuple[int, float, float]]:
    """What each box of a decision holds, and its centre. Primes and subs alternate."""
    (x, y), elements = places[node], sorted(diagram.decisions[node])
    return [
        (child, x + (place - (len(elements) - 1) / 2) * _ELEMENT_STEP + side * _BOX_WIDTH, y - _DROP - _BOX_HEIGHT / 2)
        for place, element in enumerate(elements)
        for child, side in zip(element, (-0.5, 0.5), strict=True)
    ]


def _sources(diagram: Diagram, places: dict[int, tuple[float, float]], node: int) -> list[tuple[float, float]]:
    return [(x, y) for parent in places for child, x, y in _boxes(diagram, places, parent) if child == node]


def _label(diagram: Diagram, node: int, letter: str, points: Sequence[str]) -> str:
    if literal := diagram.literal(node):
        slot, cluster, positive = literal
        return f"{'' if positive else '¬'}${letter}_{{{points[slot]}{cluster + 1}}}$"
    return r"$\top$" if node == TRUE_NODE else r"$\bot$"

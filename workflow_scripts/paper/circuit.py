"""The SDD that the library compiles for one constraint (Figures A.2 to A.4)."""

from matplotlib.figure import Figure

from knowclust import constraints
from knowclust.experiments.paper.circuits import draw_diagram
from knowclust.experiments.paper.item import Item
from knowclust.logic import compile_formula


def draw(item: Item) -> Figure:
    points, formulation = item.options["points"], item.options["formulation"]
    formula = getattr(constraints, item.options["constraint"])(*range(len(points)))
    return draw_diagram(compile_formula(formula, item.options["n_clusters"], formulation), formulation, points)

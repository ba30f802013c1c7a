"""What a constraint is, whether labels satisfy it, and its solver-neutral linear rows."""

from knowclust.constraints.all_apart import AllApart
from knowclust.constraints.balance import Balance
from knowclust.constraints.base import Constraint, Knowledge
from knowclust.constraints.checking import CheckReport, check
from knowclust.constraints.common import Common
from knowclust.constraints.connected import Connected
from knowclust.constraints.constraint_set import ConstraintSet
from knowclust.constraints.distinct import Distinct
from knowclust.constraints.formula import Apart, Formula, In, Together, Triplet
from knowclust.constraints.known_labels import from_labels
from knowclust.constraints.max_diameter import MaxDiameter
from knowclust.constraints.mean import Mean
from knowclust.constraints.min_split import MinSplit
from knowclust.constraints.moves import Moves
from knowclust.constraints.neighbors import Neighbors
from knowclust.constraints.overlap import Overlap
from knowclust.constraints.share import Share
from knowclust.constraints.size import Size
from knowclust.constraints.size_by import SizeBy
from knowclust.constraints.soft import Soft
from knowclust.constraints.span import Span

__all__ = [
    "AllApart",
    "Apart",
    "Balance",
    "CheckReport",
    "Common",
    "Connected",
    "Constraint",
    "ConstraintSet",
    "Distinct",
    "Formula",
    "In",
    "Knowledge",
    "MaxDiameter",
    "Mean",
    "MinSplit",
    "Moves",
    "Neighbors",
    "Overlap",
    "Share",
    "Size",
    "SizeBy",
    "Soft",
    "Span",
    "Together",
    "Triplet",
    "check",
    "from_labels",
]

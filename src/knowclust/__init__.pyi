# The public names. `name as name` marks each as exported.

from . import metrics as metrics
from . import scores as scores
from .auto import AutoClusterer as AutoClusterer
from .cardinality import count_posterior as count_posterior
from .cardinality import crispness_posterior as crispness_posterior
from .constraints import Apart as Apart
from .constraints import Balance as Balance
from .constraints import CheckReport as CheckReport
from .constraints import Constraint as Constraint
from .constraints import ConstraintSet as ConstraintSet
from .constraints import Formula as Formula
from .constraints import In as In
from .constraints import MaxDiameter as MaxDiameter
from .constraints import Mean as Mean
from .constraints import MinSplit as MinSplit
from .constraints import Neighbors as Neighbors
from .constraints import Overlap as Overlap
from .constraints import Share as Share
from .constraints import Size as Size
from .constraints import Soft as Soft
from .constraints import Span as Span
from .constraints import Together as Together
from .constraints import Triplet as Triplet
from .constraints import check as check
from .constraints import from_labels as from_labels
from .description import describe as describe
from .encoding import TableEncoder as TableEncoder
from .files import read_constraints as read_constraints
from .files import read_table as read_table
from .logic import SemanticLoss as SemanticLoss
from .methods.constrained_kmeans import ConstrainedKMeans as ConstrainedKMeans
from .methods.cop_kmeans import COPKMeans as COPKMeans
from .methods.cop_kmeans import DeadEndError as DeadEndError
from .methods.dcc import DCC as DCC
from .methods.dccc import DCCC as DCCC
from .methods.graph_lk import GraphLK as GraphLK
from .methods.idec import IDEC as IDEC
from .methods.idec_lk import IDECLK as IDECLK
from .methods.mmc import MMC as MMC
from .methods.mpck_means import MPCKMeans as MPCKMeans
from .methods.pair_ensemble import PairEnsemble as PairEnsemble
from .methods.pck_means import PCKMeans as PCKMeans
from .methods.rim import RIM as RIM
from .methods.scan_lk import SCANLK as SCANLK
from .methods.sdae import SDAEKMeans as SDAEKMeans
from .methods.suggest import suggest_pairs as suggest_pairs
from .postprocess import InfeasibleError as InfeasibleError
from .postprocess import RefineResult as RefineResult
from .postprocess import refine as refine
from .storage import load as load
from .storage import save as save

__version__: str
__all__: list[str]

"""IDEC with logical knowledge: the semantic loss of the thesis's chapter 5."""

import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from knowclust.arguments import number, one_of, whole_number
from knowclust.constraints import Constraint, ConstraintSet
from knowclust.methods.deep.clustering import ClusteringPhase
from knowclust.methods.deep.count_gradient import CountGradient
from knowclust.methods.deep.knowledge import ConstraintSelector, GuidedSteps, JointSteps, SeparateSteps
from knowclust.methods.deep.loop import Phase
from knowclust.methods.deep.model import Model
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.enforce import EnforceMixin
from knowclust.methods.idec import IDEC

SCHEDULES = {"guided": GuidedSteps, "joint": JointSteps, "separate": SeparateSteps}


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class IDECLK(EnforceMixin, IDEC):
    """IDEC that also learns from formulas, hard or Soft, and from Size and Share.

    It also takes the parameters of `IDEC` and `DeepClusterer`, and `enforce` from `EnforceMixin`.

    Parameters
    ----------
    formulation : {"A", "B"}
        How a constraint is scored; see `SemanticLoss`.
    constraint_weight : float
        Each constraint of a batch adds this times minus the log of its score (thesis eq. 5.7 or 5.8).
    constraint_batch_size : int
        The constraints in a batch.
    close_pairs : bool
        Add the pairs that hard Together and Apart entail. Skipped, with a warning, if they clash or would add over a
        million.
    schedule : {"guided", "joint", "separate"}
        "separate" is the thesis's: steps on the constraints, then IDEC's pass. "joint" takes both in each step.
        "guided" also spreads each constraint to its rows' neighbours; see the notes.
    drop_share : float
        Each epoch leaves out this share of the formulas, those that score lowest, as noise.
    epsilon : float
        A formula's score counts only assignments at least this likely (eq. 5.32, 5.33).

    Attributes
    ----------
    dropped_ : list of Constraint
        The single formulas that `drop_share` leaves out under the final model. They are not enforced.

    Notes
    -----
    Below, S is the soft assignment that `predict_proba` gives, and λe is `constraint_weight`. Batches mix the kinds of
    formula, even with ``shuffle=False``. In the "joint" schedule, few constraint batches repeat, and many share a step
    and its weight.

    **The "guided" schedule** is not in the thesis. It takes joint steps, with these changes:

    - In the first 70% of the epochs, each constrained row is replaced by a random one of its 10 nearest among the
      starting codes (fewer if the mean cluster has under 40 rows), so that the network must move the row's surroundings
      and cannot learn it by heart.
    - Until then too, an implication teaches its conclusion while the labels meet its premise, and otherwise nothing,
      since merging clusters breaks premises and ruins the clustering. A constraint weighs at most 0.4 λe an epoch,
      however often its batch repeats, or a few would outweigh the data.
    - Six times in the first half, given 3 x `n_clusters` squared constraints, a centre may move to split another
      cluster, if that lowers the expected violations by two standard errors. Gradients do not undo a merger made by
      k-means.
    - In the last 30%, the constraints not yet clearly met are learned as given, on their own rows, at full weight.
      While they fill more than a batch, all constraints are learned so, once an epoch, since many broken ones alone
      would wreck the clusters.
    - While they fit in a batch, `clustering_weight` rises by 4 λe for each of them, to at most 0.1 λe x the number of
      rows, with Soft weights scaling both. Otherwise as few as five constraints drag whole clusters after their rows.

    **Sizes and shares.** At the start of each epoch, the count loss is differentiated on all rows, which gives what
    each probability gains from knowing that the counts are met. Every IDEC step then adds, as a mean over its rows, 3
    λe x that gain x -log S. Counts that are safely met change nothing. What is counted is S to the fourth power,
    normalised, in formulation B, because the column sums of S are far from the labels' sizes. The pull is fixed within
    an epoch, so at ten times the default λe the sizes can overshoot and swing. After k-means, the centres are
    renumbered to suit bounds for each cluster, but a fitted IDEC as `init` keeps its numbers. Bounds that arithmetic
    rules out are an `InfeasibleError` before any training. `schedule`, `formulation`, `drop_share` and `epsilon`
    concern formulas only.

    **Wrong knowledge.** Contradictory constraints are no error for learning, but hard ones are with `enforce`.
    `drop_share` leaves out the lowest-scoring formulas at the start of each epoch, before pairs are closed, and one
    that the model comes to agree with returns. That many are dropped even if none is wrong, so keep the share near the
    error rate.

    **Epsilon** reads S at the start of each epoch, and a row always keeps its likeliest cluster. If it would make a
    constraint impossible, that constraint's rows are unrestricted for the epoch. It does not shrink the circuits.

    Examples
    --------
    >>> from knowclust import Apart
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> model = IDECLK(2, pretrain_epochs=5, max_epochs=3, enforce=True, random_state=0)
    >>> labels = model.fit_predict(X, constraints=Apart(0, 1))
    >>> bool(labels[0] != labels[1])
    True
    """

    tol: float | None = None
    formulation: str = "B"
    constraint_weight: float = 0.1
    constraint_batch_size: int = 128
    close_pairs: bool = False
    schedule: str = "guided"
    drop_share: float = 0.0
    epsilon: float = 0.0
    enforce: bool = False

    def _last_phase(self, model: Model, constraints: list[Constraint]) -> Phase:
        constraints, n_points = ConstraintSet(constraints), len(model.inputs)
        settings = self._clustering_settings(n_points)
        formulation = one_of("formulation", self.formulation, ("A", "B"))
        weight = number("constraint_weight", self.constraint_weight)
        batch_size = whole_number("constraint_batch_size", self.constraint_batch_size, 1)
        schedule = SCHEDULES[one_of("schedule", self.schedule, SCHEDULES)]
        drop_share, epsilon = number("drop_share", self.drop_share, 0, 0.99), number("epsilon", self.epsilon, 0, 1)
        if counts := self._learned(constraints, n_points).counts:
            settings = replace(settings, counts=CountGradient(counts, n_points, self.n_clusters, weight))
        if not constraints.formulas:
            return ClusteringPhase(model, settings)
        began = time.perf_counter()
        selector = ConstraintSelector(
            constraints, n_points, self.n_clusters, formulation, self.close_pairs, drop_share, epsilon
        )
        self.compile_seconds_ = time.perf_counter() - began
        return schedule(model, settings, selector, weight, batch_size)

    def _trusted(self, constraints: list[Constraint], log_proba: np.ndarray, phase: Phase) -> list[Constraint]:
        self.dropped_: list[Constraint] = []
        if isinstance(phase, SeparateSteps):
            constraints, self.dropped_ = phase.selector.split(torch.from_numpy(log_proba))
        return constraints

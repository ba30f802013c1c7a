"""k-means whose assignment step is `refine`. With sizes alone it is the thesis's MSE-Kmeans."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms
from tqdm.auto import tqdm

from knowclust.arguments import number, one_of, whole_number
from knowclust.constraints import Constraint, ConstraintSet, Knowledge, Mean, Share, Size
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.kmeans.centres import CentreClusterer, assignment_costs, moved_centres
from knowclust.methods.kmeans.descent import Descent, Iterate, NoLabelsExist, SizeStep, pinned, relocated, seed_centres
from knowclust.methods.kmeans.hints import Hints
from knowclust.methods.kmeans.regions import has_regions, search_regions
from knowclust.methods.kmeans.restarts import finished, restarted
from knowclust.methods.kmeans.small_groups import first_groups, has_small_groups, search_groups
from knowclust.postprocess.conflicts import precheck
from knowclust.postprocess.costs import no_costs
from knowclust.postprocess.deadline import INTERRUPTION, Deadline
from knowclust.postprocess.driver import STEP, Driver
from knowclust.postprocess.problem import Problem, SolverResult
from knowclust.postprocess.solving import verified
from knowclust.postprocess.transport import size_bounds
from knowclust.scores import fit_student_t, student_t
from knowclust.scores.inputs import dense, finite_table

_N_DRAWS = 10  # of k-means++, shared among the starts
# n_init="auto" makes as many starts as fit in this many points x clusters.
_ENTRIES_WITH_SIZES_ALONE, _ENTRIES = 300_000, 30_000
_RELOCATED_ENTRIES = 2_000_000  # likewise for the moves of a centre
_SEEDING_SHARE_OF_TIME = 0.25
_ROWS_FOR_SPREAD, _ENTRIES_FOR_SPREAD = 2000, 1_000_000


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class ConstrainedKMeans(CentreClusterer):
    """k-means under any constraints, hard or soft.

    It minimises the squared distances to the centres plus the weights of broken Soft constraints. Every assignment
    satisfies all hard constraints, so there are no dead ends. `fit` raises InfeasibleError if no labels can satisfy
    them. Where an assignment is hard to solve exactly, a local search with a fixed amount of work takes its place, so
    the fit ends by itself.

    Parameters
    ----------
    n_init : int or "auto"
        The number of starts; the lowest objective wins. "auto" is 30,000 / (rows x clusters), kept between 1 and 10;
        with plain size bounds or no constraints, 300,000 / (rows x clusters). Under pairs or other formulas, "auto"
        then tries to move the least needed centres into the widest clusters.
    tol : float
        A start ends when the centres' squared movement is at most `tol` times the mean column variance, or when an
        assignment is no cheaper than the last.
    init : "k-means++" or array of shape (n_clusters, n_features)
        The starting centres. An array makes one start, whatever `n_init` is.
    fixed_centers : array of shape (n_clusters, n_features), optional
        Where the centres must be, such as the places of depots. NaN leaves a coordinate free to move.
    time_limit : float or None
        Seconds for the search. It leaves the best valid labels so far, or raises TimeoutError if there are none.
        Under plain size bounds there always are some. Unless `n_init` or `init` sets the starts, all of the time is
        used for more of them.
    gap : float
        `refine`'s gap for each assignment that is solved exactly. Plain size bounds are always solved exactly.
    verbose : bool
        Show the start, the iterations and the objective.

    Attributes
    ----------
    memberships_ : boolean ndarray of shape (n_samples, n_clusters)
        The clusters of each training row. Under Overlap this is the result, and `labels_` has each row's nearest.
    soft_cost_ : float
        The weights of the broken Soft constraints.
    dof_, scale_ : float
        The Student's t of `predict_proba`, fitted to the training distances.

    Notes
    -----
    `X` is not rescaled, so soft weights are in its squared units. The thesis's MSE-Kmeans is ``ConstrainedKMeans(k,
    init=kmeans_centres, tol=0)`` with a `Size`.

    A step is solved exactly while that takes no branching. Otherwise the local search takes over, and the best start
    ends with three longer steps. If the search finds no valid labels at all, the exact solver gets 20 seconds, or the
    `time_limit`, to find some or to prove that there are none. After that, a TimeoutError names what stayed broken.

    The starts share ten k-means++ draws, and each goes on from its best. A draw runs up to 20 iterations on a sample of
    3,000 rows (30 a cluster, if that is more), in which must-linked rows stand at their group's mean and `In` and size
    bounds hold. Its centres are first numbered to suit those.

    From 128 clusters on, if they have up to 32 rows each or rows x clusters is over 20 million, there is one start and
    no iteration. The rows are cut into groups of valid sizes, and the local search swaps them among the clusters of
    their 12 nearest neighbours. Time and memory then follow the rows alone, except under Overlap.

    Under `Connected` there is also one start, unless centres are fixed. Ward's method merges neighbours, and the search
    moves rows across the borders.

    Pairs trap k-means in local optima, where one centre serves two clusters and another is hardly needed. So under
    formulas, the best start tries moving such a centre into such a cluster, until six moves in a row bring no gain or
    its work is spent. A cluster that falls empty moves to the row or must-linked group that gains most from it. One
    that stays empty gets a warning; ``Size(min=1)`` rules that out.

    Examples
    --------
    >>> from knowclust import Apart
    >>> labels = ConstrainedKMeans(2, random_state=0).fit_predict([[0], [10], [5]], constraints=Apart(2, [0, 1]))
    >>> bool(labels[0] == labels[1] != labels[2])
    True
    """

    n_init: int | str = "auto"
    max_iter: int = 100
    tol: float = 1e-4
    init: str | ArrayLike = "k-means++"
    fixed_centers: ArrayLike | None = None
    time_limit: float | None = None
    gap: float = 1e-3
    verbose: bool = False

    _found = None  # type: Assignment | None

    @names_ids_and_lines
    def fit(self, X: Any, y: Any = None, constraints: Knowledge = None) -> Self:
        self._given_centres, self._fixed = self._centred_init(X), self._centred_fixed(X)
        if self._fixed is None:
            return super().fit(X, y, constraints)
        is_free = np.isnan(self._fixed)
        if self._given_centres is None and not is_free.all(axis=1).any():
            self._given_centres = np.nan_to_num(self._fixed)
        super().fit(X, y, constraints)
        fixed = np.asarray(self.fixed_centers, float)
        self.cluster_centers_ = pinned(self.cluster_centers_, fixed)
        if not is_free.any():  # no centre comes from the rows, so none can give one away
            self._pooled_centres, self._unsavable = None, ""
        elif self._pooled_centres is not None:
            self._pooled_centres = pinned(self._pooled_centres, fixed)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give Student's t around the centres, rows x clusters, with the spread seen in `fit`.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Rows with the columns seen in `fit`.
        """
        return student_t(self._new_rows(X), self.cluster_centers_, self.dof_, scale=self.scale_)

    def _start_from(self, X: Any, labels: np.ndarray) -> None:
        X = check_array(X, accept_sparse="csr", dtype=np.float64)
        middle = np.asarray(X.mean(axis=0)).ravel()
        self.init = moved_centres(X, labels, np.tile(middle, (self.n_clusters, 1)))

    def _fit_to(self, X: Any, assignment: Assignment, constraints: Knowledge) -> Self:
        """Take labels that were found in another way."""
        self._found = assignment
        try:
            return self.fit(X, constraints=constraints)
        finally:
            del self._found

    def _can_use(self, constraint: Constraint) -> bool:
        return True

    def _cluster(
        self, X: Any, constraints: list[Constraint], generator: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, int]:
        deadline = Deadline(None if self.time_limit is None else number("time_limit", self.time_limit))
        max_iter, tol = whole_number("max_iter", self.max_iter, 1), number("tol", self.tol)
        gap = number("gap", self.gap, 0, 1)
        if not math.isfinite(4 * float(row_norms(X, squared=True).sum())):
            raise ValueError("X is too large for its squared distances to fit in float64; scale it down")
        constraints, (n_rows, n_clusters) = ConstraintSet(constraints), (X.shape[0], int(self.n_clusters))
        is_mapped = has_regions(X, constraints)
        is_searched = self._fixed is None and (is_mapped or has_small_groups(X, n_clusters, constraints))
        cost = no_costs(n_rows, n_clusters) if is_searched or self._found else np.zeros((n_rows, n_clusters))
        precheck(constraints, cost, patterns=False)
        problem, best = Problem.of(cost, constraints), None
        with INTERRUPTION.listening():
            if self._found:
                result = SolverResult(self._found)
            elif is_searched:
                seed = int(generator.integers(2**32))
                start = None if is_mapped and self._may_leave_start else self._given_centres
                search = search_regions if is_mapped else search_groups
                result = search(X, problem, start, deadline, seed, self._may_restart)
            else:
                best, result = self._iterate(X, problem, generator, deadline, max_iter, tol, gap)
        if best and best.assignment.overlapping:  # a row's label is then its nearest cluster
            problem = problem.with_cost(assignment_costs(X, best.centres))
        answer = verified(problem, result, deadline)
        self._keep_memberships(answer.assignment)
        self.soft_cost_ = answer.soft_cost
        if best:
            centres = best.centres
        else:
            centres = moved_centres(X, answer.labels, np.tile(np.asarray(X.mean(axis=0)).ravel(), (n_clusters, 1)))
            centres = pinned(centres, self._fixed)
        n_drawn = min(n_rows, _ROWS_FOR_SPREAD, _ENTRIES_FOR_SPREAD // n_clusters + 100)
        self.dof_, self.scale_ = fit_student_t(X[generator.choice(n_rows, n_drawn, replace=False)], centres)
        return answer.labels, centres, best.n_iter if best else 1

    def _iterate(
        self,
        X: Any,
        problem: Problem,
        generator: np.random.Generator,
        deadline: Deadline,
        max_iter: int,
        tol: float,
        gap: float,
    ) -> tuple[Iterate | None, SolverResult]:
        """Lloyd's iteration from several starts: the best, if any had labels in time, and the labels."""
        constraints, n_entries = problem.constraints, problem.cost.size
        hints, sizes_alone = Hints.of(problem), size_bounds(problem) is not None
        driver = None if sizes_alone else Driver(problem, STEP, int(generator.spawn(1)[0].integers(2**32)), gap)
        descent = Descent(
            X, hints, driver.step if driver else SizeStep(hints), constraints.soft, max_iter, tol, self._fixed
        )
        n_starts = self._n_starts((_ENTRIES_WITH_SIZES_ALONE if sizes_alone else _ENTRIES) // n_entries)
        try:
            best = self._best_start(descent, n_starts, generator, deadline)
            if best and constraints.formulas and self._may_relocate and not best.assignment.overlapping:
                n_trials = int(np.clip(_RELOCATED_ENTRIES // n_entries, 0, 3 * self.n_clusters))
                has_totals = any(isinstance(each, Size | Share | Mean) for each in constraints)
                is_slow = has_totals and driver and (driver.search or driver.is_large_and_loose)
                best = relocated(descent, best, n_trials // 10 if is_slow else n_trials, deadline)
            if best and deadline.is_timed and self._may_restart:
                best = restarted(descent, driver, best, generator, deadline)
            elif best:
                best = finished(descent, driver, best, deadline)
        except NoLabelsExist:
            return None, SolverResult(None, infeasible=True)
        if best is None and driver is None:
            return None, SolverResult(first_groups(X, problem, int(generator.integers(2**32))))
        return best, SolverResult(best.assignment if best else None, nearest=driver.nearest if driver else None)

    def _best_start(
        self, descent: Descent, n_starts: int, generator: np.random.Generator, deadline: Deadline
    ) -> Iterate | None:
        best = None
        with tqdm(desc=type(self).__name__, unit=" iterations", disable=not self.verbose) as progress:

            def report(clustering: Iterate) -> None:
                progress.set_postfix_str(f"objective {clustering.objective:.6g}", refresh=False)
                progress.update()

            for start in range(n_starts):
                progress.set_description(f"{type(self).__name__}, start {start + 1} of {n_starts}")
                centres = self._given_centres
                if centres is None:
                    soon = deadline if best else deadline.within(_SEEDING_SHARE_OF_TIME * deadline.remaining)
                    centres = seed_centres(descent.X, descent.hints, math.ceil(_N_DRAWS / n_starts), generator, soon)
                found = descent.run(centres, deadline, report)
                if found and (best is None or found.objective < best.objective):
                    best = found
                if deadline.expired or best is None:
                    break
        return best

    @property
    def _may_relocate(self) -> bool:
        return self.n_clusters > 2 and self.n_init == "auto" and self._given_centres is None

    @property
    def _may_restart(self) -> bool:
        is_free = self._given_centres is None or self._may_leave_start
        return self._may_use_all_time and self.n_init == "auto" and is_free

    def _n_starts(self, affordable: int) -> int:
        if isinstance(self.n_init, str):
            one_of("n_init, if not a number,", self.n_init, ["auto"])
            wanted = min(max(affordable, 1), _N_DRAWS)
        else:
            wanted = whole_number("n_init", self.n_init, 1)
        return wanted if self._given_centres is None else 1

    def _centred_fixed(self, X: Any) -> np.ndarray | None:
        if self.fixed_centers is None:
            return None
        X, fixed = check_array(X, accept_sparse=True, dtype=np.float64), np.asarray(self.fixed_centers, float)
        shape = whole_number("n_clusters", self.n_clusters, 1), X.shape[1]
        if fixed.shape != shape or np.isinf(fixed).any():
            raise ValueError(f"fixed_centers must have a finite number or NaN in each place of the shape {shape}")
        return fixed if sparse.issparse(X) else fixed - X.mean(axis=0)

    def _centred_init(self, X: Any) -> np.ndarray | None:
        """The centres in `init`, moved as `fit` moves the data."""
        if isinstance(self.init, str):
            one_of("init, if not an array of centres,", self.init, ["k-means++"])
            return None
        X, centres = check_array(X, accept_sparse=True, dtype=np.float64), dense(finite_table("init", self.init))
        if centres.shape != (shape := (whole_number("n_clusters", self.n_clusters, 1), X.shape[1])):
            raise ValueError(f"init has shape {centres.shape}; give a centre for each cluster, in shape {shape}")
        return centres if sparse.issparse(X) else centres - X.mean(axis=0)

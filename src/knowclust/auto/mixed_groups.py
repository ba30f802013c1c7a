"""The estimator behind `knowclust fit --mix`."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from knowclust.arguments import number, whole_number
from knowclust.auto.base import Progress, TableClusterer, no_progress
from knowclust.auto.count_by_rules import fewest_clusters, wants_fewest
from knowclust.constraints import Balance, ConstraintSet, Distinct, Formula, Knowledge, Size, SizeBy, Soft
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.naming import names_ids_and_lines
from knowclust.constraints.partitions import linked_groups
from knowclust.methods.base import checked_n_clusters
from knowclust.postprocess.costs import no_costs
from knowclust.postprocess.deadline import Deadline
from knowclust.postprocess.moving import with_fewest_moves
from knowclust.tables import Kind, KnowledgeFiles, Table
from knowclust.tables.features import TableEncoder
from knowclust.tables.features.categories import ListEncoder
from knowclust.wording import option

_UNEVEN_ROW = 0.5  # the cost of a row by which a size is uneven, where other rules bound the sizes
_MISSING_ITEM = 0.5  # the cost of a group that has no row with a rare item of a list


@dataclass(eq=False, repr=False)
class MixedGroups(TableClusterer):
    """Make groups that are alike (anticlustering), such as classes, teams, lab batches and data splits.

    Each group gets the means and spreads of the whole table, and its mix of each category, as far as the constraints
    allow. A column of whole numbers with few values, such as class labels, is also balanced value by value.

    Every group gets each item of a list column where it can, however rare the item is.

    Sizes differ by at most one, or else are as even as the hard constraints allow.
    A soft weight of 1 counts as much as one group that is as unlike the whole as a random group is.

    The rows are dealt out in rounds, the most unusual first, and a local search then swaps them. `predict` spreads
    other rows over the groups in the same way; to add rows to the groups, fit on all with `from_labels`.

    Parameters
    ----------
    n_clusters : int or "fewest", default=2
        The number of groups, or the least that the hard constraints allow.
    group_size : int, optional
        In place of `n_clusters`: make as many groups as gives about so many rows each.
    names : list of str, optional
        In place of `n_clusters`: a name for each cluster.
    cluster_table : DataFrame, Table or path, optional
        In place of both: a row for each cluster, as in `read_constraints`. By default, that of the rules.
    encoder : transformer, optional
        Turns `X` into features; a copy of it is fitted. By default a DataFrame or Table goes through
        ``TableEncoder()``. Every column then counts the same, whatever its unit, unless it has a weight.
    time_limit : float, optional
        Seconds for the search, which uses them all unless the groups come out identical. Without a limit it ends by
        itself, and a limit longer than that takes never gives worse groups.
    random_state : int or RandomState, optional
        Without `time_limit`, the same seed gives the same labels.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's group. They satisfy every hard constraint; under Overlap, `memberships_` do.
    memberships_ : ndarray of bool, shape (n_rows, n_clusters)
        The groups that each row is in.
    encoder_ : transformer or None
        The fitted encoder.
    n_clusters_, count_reason_, fewest_possible_
        As for `AutoClusterer`.
    method_, reason_, rules_, cluster_names_, cluster_table_, fewest_moves_, cut_short_
        As for `AutoClusterer`.

    Notes
    -----
    From 128 groups on, memory follows the rows alone, except under Overlap. Where rows x groups is over two million and
    the dealt labels satisfy the constraints, the local search is brief, or over 20,000 rows skipped, unless there is
    a `time_limit`.

    Examples
    --------
    >>> import pandas as pd
    >>> pupils = pd.DataFrame({"mark": [50, 60, 70, 80, 50, 60, 70, 80], "sex": list("FFFFMMMM")})
    >>> labels = MixedGroups(2, random_state=0).fit_predict(pupils)
    >>> pupils.groupby(labels).mark.mean().tolist(), pd.crosstab(labels, pupils.sex).values.tolist()
    ([65.0, 65.0], [[2, 2], [2, 2]])
    """

    n_clusters: Any = 2
    _: KW_ONLY
    group_size: int | None = None
    names: Sequence[str] | None = None
    cluster_table: Any = None
    encoder: Any = None
    time_limit: float | None = None
    random_state: int | np.random.RandomState | None = None

    @names_ids_and_lines
    def fit(self, X: Any, y: Any = None, constraints: Knowledge = None, *, progress: Progress | None = None) -> Self:
        """Divide the rows of `X` into groups.

        Parameters
        ----------
        X, y, constraints, progress
            As for `AutoClusterer.fit`.

        Raises
        ------
        InfeasibleError
            If no labels can satisfy the constraints.
        TimeoutError
            If the search found no valid labels.
        """
        seconds = None if self.time_limit is None else number("time_limit", self.time_limit)
        features, deadline = self._encoded_for_fit(X, constraints), Deadline(seconds)
        validate_data(self, features if self.encoder_ is None else X, skip_check_array=True)
        wanted = self.n_clusters if self.group_size is None else group_count(features.shape[0], self.group_size)
        if clusters := self._named_clusters(constraints):
            wanted = len(clusters)
        knowledge, self.seed_ = self._given_constraints(constraints, y).in_order_of(X), self._draw_seed()
        ruled = None
        if wants_fewest(wanted):
            with (progress or no_progress)("Looking for the fewest groups", True):
                soon = deadline.branch().within(deadline.remaining / 2)
                ruled = fewest_clusters(features.shape[0], knowledge, soon, self.seed_)
            wanted, seconds = ruled.assignment.n_clusters, seconds and max(deadline.remaining, 1e-6)
        self.n_clusters_ = checked_n_clusters(wanted, features.shape[0])
        knowledge.validated(features.shape[0], self.n_clusters_)
        with (progress or no_progress)("Mixing the groups", True):
            assignment, self.fewest_moves_ = self._mixed(
                features, knowledge, seconds, ruled.assignment if ruled else None
            )
        self.labels_ = assignment.first_clusters
        self._keep_count(ruled)
        self._keep_memberships(assignment)
        self.method_, self.reason_ = "MixedGroups", "each group is to be like the whole"
        if not bounds_sizes(knowledge) and np.ptp(assignment.totals()) > 1:
            self.reason_ += ", and even sizes gave way to the rules"
        self.cut_short_ = deadline.expired
        self._keep_rules(X, features, constraints, knowledge)
        self._keep_names(clusters)
        return self

    def _only_for_rules(self, table: Table, knowledge: KnowledgeFiles) -> list[str]:
        """A category cannot be spread over the groups if the rows of each value must stay together."""
        links = [each.points for each in knowledge if isinstance(each, Formula) and each.tree == ("together",)]
        groups = linked_groups(np.concatenate([np.empty((0, 2), int), *links]), len(table))
        found = []
        for name in dict.fromkeys(knowledge.grouping_columns):
            if name in self.encoder_.columns_ and table.kind(name) == Kind.CATEGORY:
                cells = pd.Series(table.values(name).cells())
                if (pd.Series(groups)[cells != ""].groupby(cells).nunique() == 1).all():
                    found.append(name)
        return found

    def _placed(
        self, features: Any, knowledge: ConstraintSet, time_limit: float | None
    ) -> tuple[np.ndarray, Assignment]:
        assignment, _ = self._mixed(features, knowledge, time_limit)
        return assignment.first_clusters, assignment

    def _mixed(
        self, features: Any, knowledge: ConstraintSet, time_limit: float | None, valid: Assignment | None = None
    ) -> tuple[Assignment, int | None]:
        from knowclust.postprocess.evenness import with_fewest_moves_evenly
        from knowclust.postprocess.mixing import mix  # the search takes a while to load

        if self.encoder_ is None:
            validate_data(self, features, reset=False, accept_sparse="csr")
        X = check_array(features, accept_sparse="csr", dtype=np.float64)
        X, n_groups = X.toarray() if sparse.issparse(X) else X, self.n_clusters_
        moments = _moments(X, self.encoder_)
        moments *= np.sqrt(n_groups / (np.square(moments).sum() or 1))  # a random group then costs about 1
        sizes = _nearest_to_even(len(X), n_groups, knowledge)
        if valid:  # the fewest groups may have to be uneven
            knowledge = ConstraintSet([knowledge, Size(max=len(X))])
        wishes = [*_evenness(len(X), n_groups, knowledge), *_rare_items(X, self.encoder_, sizes)]
        knowledge, deadline = ConstraintSet([*knowledge, *wishes]), Deadline(time_limit)
        settle = with_fewest_moves if bounds_sizes(knowledge) else with_fewest_moves_evenly
        knowledge, fewest = settle(knowledge, no_costs(len(X), n_groups), deadline, self.seed_)
        seconds = time_limit if fewest is None or time_limit is None else max(deadline.remaining, 1e-6)
        return mix(moments, sizes, knowledge, self.seed_, seconds, valid, even=not bounds_sizes(knowledge)), fewest


def group_count(n_rows: int, group_size: int) -> int:
    """The nearest to this size, but nobody is left alone."""
    if (size := whole_number("group_size", group_size, 1)) > n_rows:
        raise ValueError(f"{option('group_size', size)} is more than the {n_rows:,} rows")
    return n_rows if size == 1 else min(int(n_rows / size + 0.5), n_rows // 2)


def even_sizes(n_rows: int, n_clusters: int, setting: str) -> Size:
    return Size.even(n_rows, n_clusters, f"{setting}, as no rule bounds the size")


def bounds_sizes(knowledge: Knowledge) -> bool:
    """Whether the constraints have a say in how many rows a cluster holds."""
    constraints = ConstraintSet(knowledge)
    plain = [each.plain for each in constraints]
    sizes = (isinstance(each, Balance) or (isinstance(each, Size | SizeBy) and each.weights is None) for each in plain)
    return bool(constraints.overlap) or any(sizes)


def _evenness(n_rows: int, n_groups: int, knowledge: ConstraintSet) -> list[Soft]:
    """Within the room that the user's own bounds on the sizes leave."""
    if not bounds_sizes(knowledge):
        return []
    even = Size.even(int(knowledge.fewest_joins(n_rows).sum()), n_groups)
    low, high = _size_limits(n_groups, knowledge)
    is_settled = (high - low <= 1).all() or knowledge.expects_empty_clusters
    return [] if is_settled else [Soft(even, _UNEVEN_ROW)]


def _rare_items(X: np.ndarray, encoder: Any, sizes: np.ndarray) -> list[Soft]:
    """Every group should have each item of a list that can go round, even where its fair share is nearer to none."""
    if not isinstance(encoder, TableEncoder) or not encoder.columns_ or not sizes.all():
        return []
    widths = [len(each.get_feature_names_out()) for each in encoder.encoders_]
    marks = X[:, np.repeat([isinstance(each, ListEncoder) for each in encoder.encoders_], widths)] > 0
    counts = marks.sum(axis=0)
    is_rare = (counts >= len(sizes)) & (counts * sizes.min() < 2 * len(X))
    return [Soft(Distinct(marks[:, is_rare], min=is_rare.sum()), _MISSING_ITEM)] if is_rare.any() else []


def _size_limits(n_groups: int, knowledge: ConstraintSet) -> tuple[np.ndarray, np.ndarray]:
    limits = [each.limits(n_groups) for each in knowledge if isinstance(each, Size) and each.weights is None]
    lows, highs = zip((np.zeros(n_groups), np.full(n_groups, np.inf)), *limits, strict=True)
    return np.max(lows, axis=0), np.min(highs, axis=0)


def _nearest_to_even(n_rows: int, n_groups: int, knowledge: ConstraintSet) -> np.ndarray:
    """The sizes to start from. Bounds that cannot hold are left to the search, which explains them."""
    low, high = _size_limits(n_groups, knowledge)
    if (low > high).any() or not low.sum() <= n_rows <= high.sum():
        low, high = _size_limits(n_groups, ConstraintSet())
    level = bisect_right(range(n_rows + 1), n_rows, key=lambda level: np.clip(level, low, high).sum()) - 1
    sizes = np.clip(level, low, high).astype(int)
    sizes[np.flatnonzero(np.clip(level + 1, low, high) > sizes)[: n_rows - sizes.sum()]] += 1
    return sizes


def _moments(X: np.ndarray, encoder: Any) -> np.ndarray:
    """Centred features whose means in a group say how its means, spreads and categories differ from the whole's."""
    kinds, weights, is_stepped = np.full(X.shape[1], "number"), np.ones(X.shape[1]), np.zeros(X.shape[1], bool)
    sources = np.zeros(X.shape[1], int)
    if isinstance(encoder, TableEncoder) and encoder.columns_:
        kinds, weights = encoder.kinds(), encoder.feature_weights()
        widths = [len(each.get_feature_names_out()) for each in encoder.encoders_]
        sources = np.repeat(np.arange(len(widths)), widths)
        stepped = [name for each in encoder.encoders_ for name in getattr(each, "stepped", ())]
        is_stepped = pd.Index(encoder.get_feature_names_out()).isin(stepped)
    varies = X.std(axis=0) > 1e-12 * np.abs(X).max(axis=0)
    centred, is_number = X - X.mean(axis=0), varies & (kinds == "number")
    numbers, roots = centred[:, is_number] / centred[:, is_number].std(axis=0), np.sqrt(weights[is_number])
    # The spread of a column with two values follows from its mean. A deviation moves half as far as a variance.
    has_spread = ~((numbers == numbers.min(axis=0)) | (numbers == numbers.max(axis=0))).all(axis=0)
    spreads = (np.square(numbers[:, has_spread]) - 1) / 2 * roots[has_spread]
    # The features of a category then weigh as much as one standardised column. Those of a text or a place already do.
    is_mark = varies & (kinds == "category")
    centred[:, is_mark] *= np.sqrt(weights[is_mark] / np.bincount(sources, X.var(axis=0))[sources[is_mark]])
    blocks = [numbers * roots, spreads, centred[:, varies & (kinds != "number")]]
    for column in np.flatnonzero(is_stepped & is_number):
        marks = X[:, column, None] == np.unique(X[:, column])
        blocks.append((marks - marks.mean(axis=0)) * np.sqrt(weights[column]))
    return np.hstack(blocks)

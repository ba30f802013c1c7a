"""The nearest bounds, and the nearest number of clusters, with which impossible knowledge could hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from knowclust.constraints import Constraint, ConstraintSet, Soft, check
from knowclust.constraints.bounds import Bound
from knowclust.postprocess.conflicts.asking import can_hold
from knowclust.postprocess.conflicts.errors import Remedy
from knowclust.postprocess.conflicts.index import ConstraintIndex
from knowclust.postprocess.conflicts.patterns import find_clash
from knowclust.postprocess.costs import is_blank, no_costs
from knowclust.postprocess.deadline import Deadline

_MOST_RULES, _FARTHEST_COUNT = 4, 1000
_MOST_SOLVED = 2e6  # rows times clusters; a larger model takes longer to build than all the time that there is


@dataclass(frozen=True, eq=False)
class Case:
    """All the knowledge, and those of its constraints that have a part in the conflict."""

    constraints: Sequence[Constraint]
    culprits: Sequence[Constraint]
    cost: np.ndarray
    noise: bool = False
    with_any_count: bool = False  # whether the conflict is known to stay with any number of clusters

    def remedies(self, seconds: float, may_recount: bool) -> list[Remedy]:
        deadline, shape = Deadline(seconds), (len(self.cost), self.cost.shape[1] - self.noise)
        hard = [each for each in self.constraints if not isinstance(each, Soft)]
        bounded = list(islice((each for each in self.culprits if _binding(each, shape)), _MOST_RULES))
        may_recount = may_recount and not self.with_any_count and not self.noise
        may_recount = may_recount and (is_blank(self.cost) or bool(np.isfinite(self.cost).all()))
        found = []
        for number, rule in enumerate(bounded):
            share = deadline.within(deadline.remaining / (len(bounded) - number + may_recount / 2))
            found += self._loosenings(rule, hard, shape, share) or self._loosenings(rule, self.culprits, shape, share)
        return found + (self._recount(hard, deadline) if may_recount else [])

    def _loosenings(
        self, rule: Constraint, among: Sequence[Constraint], shape: tuple[int, int], deadline: Deadline
    ) -> list[Remedy]:
        """Each of its bounds alone or, if neither will do, both by as many steps."""
        others, bounds = [each for each in among if each is not rule], _binding(rule, shape)
        is_partial = among is self.culprits and len(among) < sum(not isinstance(c, Soft) for c in self.constraints)

        def nearest(moved: Sequence[Bound]) -> list[Remedy]:
            def loosened(steps: int) -> Constraint:
                return rule.with_bounds(**{bound.field: bound.loosened(steps) for bound in moved})

            def holds(steps: int) -> bool | None:
                soon = deadline.within(deadline.remaining / 3)
                return _holds([*others, loosened(steps)], self.cost, self.noise, soon)

            steps, is_proven = _fewest_steps(holds, max(bound.n_steps for bound in moved), deadline)
            if not steps:
                return []
            manner = [] if all(bound.is_whole for bound in moved) else [f"in steps of {moved[0].step:g}"]
            if len(moved) > 1 or np.ndim(moved[0].value):
                manner.append("if its numbers all move alike")
            if len({bound.step for bound in moved}) > 1:
                is_proven = False
            return [Remedy(rule, loosened(steps), shape[1], is_proven, ", ".join(manner), is_partial)]

        alone = [remedy for bound in bounds for remedy in nearest([bound])]
        return alone or (nearest(bounds) if len(bounds) > 1 else [])

    def _recount(self, hard: Sequence[Constraint], deadline: Deadline) -> list[Remedy]:
        """Bounds on sizes can rule out more clusters as well as fewer, so each number is asked about in turn."""
        n_points, given = self.cost.shape
        is_proven = True
        for count in _outward(given, n_points):
            if deadline.expired:
                break
            rules = ConstraintSet(each.for_clusters(n_points, count) for each in hard)
            try:
                rules.validated(n_points, count)
            except ValueError:  # a rule speaks of other clusters
                continue
            cost = no_costs(n_points, count)
            holds = _holds(rules, cost, False, deadline.within(deadline.remaining / 2))
            if holds:
                return [Remedy(None, None, count, is_proven)]
            is_proven &= holds is not None
        return []


def _binding(rule: Constraint, shape: tuple[int, int]) -> list[Bound]:
    return [bound for bound in rule.bounds(*shape) if bound.binds]


def _outward(given: int, most: int) -> Iterator[int]:
    """One cluster is no clustering, so it is not offered."""
    for distance in range(1, _FARTHEST_COUNT):
        yield from (count for count in (given + distance, given - distance) if 2 <= count <= most)


def _fewest_steps(holds: Callable[[int], bool | None], most: int, deadline: Deadline) -> tuple[int, bool]:
    """The fewest that are found to hold, or 0; and whether one fewer is proven not to, as is known of none."""
    if deadline.expired or holds(most) is False:
        return 0, False
    low, high, refuted = 0, most + 1, 0
    while high - low > 1 and not deadline.expired:
        # Doubling first keeps the questions few where the answer is near, as it mostly is.
        steps = min(2 * low + 1, (low + high) // 2)
        if answer := holds(steps):
            high = steps
        else:
            low, refuted = steps, refuted if answer is None else steps
    return high if high <= most else 0, refuted == high - 1


def _holds(rules: Sequence[Constraint], cost: np.ndarray, noise: bool, deadline: Deadline) -> bool | None:
    """The cheap ways come first: arithmetic, rows dealt out in turn, and known patterns."""
    knowledge, (n_points, n_clusters) = ConstraintSet(rules), (len(cost), cost.shape[1] - noise)
    try:
        knowledge.validated(n_points, n_clusters)
    except ValueError:  # a looser Overlap can leave a formula without a meaning
        return None
    fewest, most = knowledge.joins(n_clusters)
    if most < fewest:
        return False
    if not noise:
        if any(each.why_infeasible(n_points, n_clusters, joins=most) for each in knowledge):
            return False
        rows = np.arange(n_points)
        if np.isfinite(cost[rows, rows % n_clusters]).all() and check(knowledge, rows % n_clusters, n_clusters).ok:
            return True
        if find_clash(ConstraintIndex(knowledge), n_points, n_clusters, overlapping=most > 1):
            return False
    return can_hold(knowledge, cost, noise, deadline) if cost.size <= _MOST_SOLVED else None

"""Which clusters each point is in: the questions that constraints ask of labels or memberships."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knowclust.constraints.rounding import group_sums


@dataclass(frozen=True, eq=False)
class Assignment:
    """`chosen` holds a label for each point or, where clusters overlap, a boolean row. The label -1 is noise."""

    chosen: np.ndarray
    n_clusters: int

    @classmethod
    def of_memberships(cls, members: np.ndarray) -> "Assignment":
        """With labels, unless some point joins several clusters."""
        joined = members.sum(axis=1)
        return cls(members if (joined > 1).any() else np.where(joined, members.argmax(axis=1), -1), members.shape[1])

    @property
    def overlapping(self) -> bool:
        return self.chosen.ndim == 2

    @cached_property
    def has_noise(self) -> bool:
        """Whether some point is in no cluster. It is then together with no other, and counts in no total."""
        return not self.overlapping and bool(self.chosen.min(initial=0) < 0)

    @cached_property
    def members(self) -> np.ndarray:
        """Boolean, points x clusters."""
        return self.chosen if self.overlapping else self.chosen[:, None] == np.arange(self.n_clusters)

    @property
    def first_clusters(self) -> np.ndarray:
        """The labels or, where clusters overlap, the first of each point's clusters."""
        return self.chosen.argmax(axis=1) if self.overlapping else self.chosen

    def clusters(self) -> list[np.ndarray]:
        """The points of each cluster, in order."""
        if self.overlapping:
            return list(map(np.flatnonzero, self.chosen.T))
        order = np.argsort(self.chosen, kind="stable")
        return np.split(order, np.searchsorted(self.chosen[order], np.arange(self.n_clusters)))[1:]

    def together(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        same = self.chosen[a] == self.chosen[b]
        if self.has_noise:
            return same & (self.chosen[a] >= 0)
        return same.all(axis=1) if self.overlapping else same

    def apart(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return ~(self.chosen[a] & self.chosen[b]).any(axis=1) if self.overlapping else ~self.together(a, b)

    def triplet(self, anchor: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        if self.overlapping:
            return ~(self.chosen[anchor] & self.chosen[negative] & ~self.chosen[positive]).any(axis=1)
        return self.apart(anchor, negative) | self.together(anchor, positive)

    def within(self, points: np.ndarray, clusters: tuple[int, ...]) -> np.ndarray:
        if self.overlapping:
            return self.chosen[points][:, list(clusters)].any(axis=1)
        # Noise stands for the cluster after the last, which only a negated In lists.
        return np.isin(self.chosen[points], [*clusters, -1] if self.n_clusters in clusters else clusters)

    def touched(self, points: np.ndarray) -> np.ndarray:
        """The clusters that hold any of the points."""
        chosen = self.chosen[points]
        return np.flatnonzero(chosen.any(axis=0) if self.overlapping else np.bincount(chosen[chosen >= 0]))

    def totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The size of each cluster, or the sum of its members' weights."""
        points, clusters = np.nonzero(self.chosen) if self.overlapping else (slice(None), self.chosen)
        noise = int(self.has_noise)  # it is counted first, and left out
        clusters, count = clusters + 1 if noise else clusters, self.n_clusters + noise
        if weights is None:
            return np.bincount(clusters, minlength=count)[noise:]
        return group_sums(clusters, weights[points], count)[noise:]

"""The constraints that are evidence about classes: pairs, and rows in named clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from knowclust.constraints import Constraint, Formula

FEWEST_ANSWERS = 10  # with fewer, none is held out


def atom_of(constraint: Constraint) -> Formula | None:
    """The plain Together, Apart or In, if the constraint is one, hard or soft."""
    formula = constraint.plain
    return formula if isinstance(formula, Formula) and formula.tree[0] in ("together", "apart", "in") else None


@dataclass(frozen=True, eq=False)
class Answers:
    pairs: np.ndarray  # answers x 2
    together: np.ndarray  # for each pair
    barred: np.ndarray  # rows x clusters: where an In says that a row is not

    @classmethod
    def of(cls, constraints: list[Constraint], n_rows: int, n_clusters: int) -> Self:
        """Each pair counts once for each relation, however often it is given."""
        given, barred = [np.empty((0, 3), int)], np.zeros((n_rows, n_clusters), bool)
        for atom in (found for each in constraints if (found := atom_of(each)) is not None):
            if atom.tree[0] == "in":
                barred[atom.points[:, 0]] |= ~np.isin(np.arange(n_clusters), atom.tree[1])
            else:
                given.append(np.column_stack([np.sort(atom.points), np.full(len(atom), atom.tree[0] == "together")]))
        distinct = np.unique(np.concatenate(given), axis=0)
        distinct = distinct[distinct[:, 0] != distinct[:, 1]]
        return cls(distinct[:, :2], distinct[:, 2] == 1, barred)

    def __len__(self) -> int:
        return len(self.pairs) + int(self.barred.any(axis=1).sum())

    @cached_property
    def is_named(self) -> np.ndarray:
        """Whether any answer speaks of each row."""
        return self.barred.any(axis=1) | (np.bincount(self.pairs.ravel(), minlength=len(self.barred)) > 0)

    def without(self, rows: np.ndarray) -> "Answers":
        """Those that name no row of this mask, so that no chain of pairs reaches such a row either."""
        kept = ~rows[self.pairs].any(axis=1)
        return Answers(self.pairs[kept], self.together[kept], self.barred & ~rows[:, None])

    def among(self, rows: np.ndarray) -> "Answers":
        """Those within these rows, which are numbered anew."""
        place = np.full(len(self.barred), -1)
        place[rows] = np.arange(len(rows))
        kept = (place[self.pairs] >= 0).all(axis=1)
        return Answers(place[self.pairs[kept]], self.together[kept], self.barred[rows])

    def sample(self, most: int, generator: np.random.Generator) -> np.ndarray:
        """At most `most` named rows, and as many others. Rows come with their partners, so that pairs stay whole."""
        named, n_rows = generator.permutation(np.flatnonzero(self.is_named)), len(self.barred)
        if len(named) > most:
            links = sparse.csr_array((np.ones(len(self.pairs)), tuple(self.pairs.T)), shape=(n_rows, n_rows))
            links, found = links + links.T, dict[int, None]()
            for first in named.tolist():
                if len(found) >= most:
                    break
                if first not in found:
                    found |= dict.fromkeys(breadth_first_order(links, first, return_predecessors=False).tolist())
            named = np.array(list(found)[:most])
        return np.union1d(named, generator.permutation(np.flatnonzero(~self.is_named))[:most])

"""The constraints that are evidence about classes, pairs and rows in named clusters, and how well scores explain them.

Belief propagation turns scores for single rows and the answers into each row's probabilities and their likelihood.
`stack` finds the blend of several classifiers' scores with the highest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import breadth_first_order
from scipy.special import expit
from scipy.stats import binom

from knowclust.compiled import njit
from knowclust.constraints import Apart, Constraint, Formula, In, Together

FEWEST_ANSWERS = 10  # with fewer, none is held out

LEAST_NOISE, _MOST_NOISE = 0.003, 0.3
_DOUBTED_ANSWERS = 20  # the estimate of the noise begins as if so many answers had shown the least

_SWEEPS = 6
_WEIGHT_SPREAD, _OFFSET_SPREAD, _MOST_WEIGHT = 1.5, 0.5, 12.0
_WEIGHT_PRICE = 0.7  # so that a member which adds little gets no weight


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

    def formulas(self, most_pairs: int, generator: np.random.Generator) -> list[Formula]:
        """The answers as constraints, with a sample of the pairs if there are more."""
        kept = generator.permutation(len(self.pairs)) < most_pairs
        kinds = (Together, kept & self.together), (Apart, kept & ~self.together)
        found: list[Formula] = [kind(*self.pairs[chosen].T) for kind, chosen in kinds if chosen.any()]
        for barred in np.unique(self.barred, axis=0):
            if barred.any() and not barred.all():
                found.append(In(np.flatnonzero((self.barred == barred).all(axis=1)), np.flatnonzero(~barred).tolist()))
        return found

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


class Propagation:
    """Keeps its messages between calls, so that each goes on from the last. An answer is wrong with chance `noise`."""

    def __init__(self, answers: Answers, noise: float) -> None:
        self.answers, self.noise = answers, noise
        # Message 2e goes to the first row of pair e, and 2e + 1 to the second.
        ends = answers.pairs.ravel()
        self._incoming = np.argsort(ends, kind="stable")
        self._starts = np.searchsorted(ends[self._incoming], np.arange(len(answers.barred) + 1))
        self._cavities = np.empty((len(ends), answers.barred.shape[1]))
        self.restart()

    def restart(self, proba: np.ndarray | None = None) -> None:
        """Forget the messages, or start them from these probabilities."""
        pairs = self.answers.pairs
        self._cavities[:] = 1 / self._cavities.shape[1] if proba is None else proba[pairs[:, ::-1].ravel()]

    def run(self, scores: np.ndarray, sweeps: int) -> np.ndarray:
        """Each row's probabilities, given the answers. `scores` are log probabilities, up to a constant in each row."""
        answers = self.answers
        self.prior, self.proba = np.empty(scores.shape), np.empty(scores.shape)
        graph = self._starts, self._incoming, answers.together, answers.barred
        self._log_rows = _propagate(
            np.ascontiguousarray(scores), *graph, self.noise, sweeps, self._cavities, self.prior, self.proba
        )
        return self.proba

    def log_likelihood(self) -> float:
        """Bethe's estimate of the log chance that labels drawn from the last scores give these answers."""
        return self._log_rows - float(np.log(self._chances()[1]).sum())

    def fit_noise(self, scores: np.ndarray) -> float:
        """Set `noise` to the share of wrong pairs that is likeliest under these scores."""
        for _ in range(10):
            self.run(scores, 3)
            wrong = self.chances_of_error().sum() + LEAST_NOISE * _DOUBTED_ANSWERS
            self.noise = float(np.clip(wrong / (len(self.answers.pairs) + _DOUBTED_ANSWERS), LEAST_NOISE, _MOST_NOISE))
        self.run(scores, 3)
        return self.noise

    def chances_of_error(self) -> np.ndarray:
        """For each pair, the chance that it is wrong, given the last scores and all the other answers."""
        agreement, chance = self._chances()
        return self.noise * (1 - agreement) / chance

    def _chances(self) -> tuple[np.ndarray, np.ndarray]:
        same = np.einsum("ij,ij->i", self._cavities[::2], self._cavities[1::2])
        agreement = np.where(self.answers.together, same, 1 - same)
        return agreement, self.noise + (1 - 2 * self.noise) * agreement


@njit(nogil=True, error_model="numpy")
def _propagate(
    scores: np.ndarray,
    starts: np.ndarray,
    incoming: np.ndarray,
    together: np.ndarray,
    barred: np.ndarray,
    noise: float,
    sweeps: int,
    cavities: np.ndarray,
    prior: np.ndarray,
    proba: np.ndarray,
) -> float:
    """Fills `prior` and `proba`, and returns the rows' terms of the log likelihood.

    A cavity holds the probabilities of a message's sender, without the answer that the message passes along.
    """
    n_rows, n_clusters = scores.shape
    for row in range(n_rows):
        top, total = -np.inf, 0.0
        for cluster in range(n_clusters):
            top = max(top, scores[row, cluster])
        for cluster in range(n_clusters):
            prior[row, cluster] = np.exp(max(scores[row, cluster] - top, -200.0))
            total += prior[row, cluster]
        for cluster in range(n_clusters):
            prior[row, cluster] /= total
    log_rows = 0.0
    for sweep in range(sweeps):
        is_last = sweep == sweeps - 1
        for row in range(n_rows):
            if not is_last and starts[row] == starts[row + 1]:
                continue
            total = 0.0
            for cluster in range(n_clusters):
                proba[row, cluster] = prior[row, cluster] * (noise if barred[row, cluster] else 1.0)
                total += proba[row, cluster]
            for entry in range(starts[row], starts[row + 1]):
                message, unit = incoming[entry], 1.0
                if total < 1e-50:
                    log_rows, unit = log_rows + is_last * np.log(total), 1 / total
                low, slope = (noise, 1 - 2 * noise) if together[message // 2] else (1 - noise, 2 * noise - 1)
                total = 0.0
                for cluster in range(n_clusters):
                    proba[row, cluster] *= unit * (low + slope * cavities[message, cluster])
                    total += proba[row, cluster]
            if is_last:
                log_rows += np.log(total)
            for cluster in range(n_clusters):
                proba[row, cluster] /= total
            for entry in range(starts[row], starts[row + 1]):
                message, total = incoming[entry], 0.0
                low, slope = (noise, 1 - 2 * noise) if together[message // 2] else (1 - noise, 2 * noise - 1)
                for cluster in range(n_clusters):
                    cavities[message ^ 1, cluster] = proba[row, cluster] / (low + slope * cavities[message, cluster])
                    total += cavities[message ^ 1, cluster]
                for cluster in range(n_clusters):
                    cavities[message ^ 1, cluster] /= total
    return log_rows


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray  # one for each classifier
    offsets: np.ndarray  # one for each cluster
    evidence: float  # less the cost of the weights

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, scores, 1) + self.offsets


def evidence(propagation: Propagation) -> tuple[float, np.ndarray]:
    """The log likelihood of the answers above that of guessing, and its gradient in the clusters' shares.

    People often give mostly must-links, or as many of each kind, so the kinds' counts say little about the shares:
    they count as those of random pairs, or as chosen freely, with even odds.
    """
    answers, noise = propagation.answers, propagation.noise
    shares = propagation.proba[answers.is_named].sum(axis=0) / max(answers.is_named.sum(), 1)
    n_pairs, n_together = len(answers.pairs), int(answers.together.sum())
    chance = noise + (1 - 2 * noise) * shares @ shares
    given_kinds = (
        propagation.log_likelihood() - n_together * np.log(chance) - (n_pairs - n_together) * np.log1p(-chance)
    )
    odds = binom.logpmf(n_together, n_pairs, chance) + np.log(n_pairs + 1)
    slope = -expit(-odds) * (n_together / chance - (n_pairs - n_together) / (1 - chance))
    guessed = np.log(np.where(answers.barred, noise, 1.0).mean(axis=1)).sum()
    return float(given_kinds + np.logaddexp(odds, 0) - np.log(2) - guessed), slope * (1 - 2 * noise) * 2 * shares


def stack(scores: np.ndarray, propagation: Propagation, start: np.ndarray, default: np.ndarray) -> Blend:
    """The best blend of `scores`, classifiers x rows x clusters, with weights that are drawn towards `default`."""
    n_weights, n_clusters, named = len(scores), scores.shape[2], propagation.answers.is_named
    counted = named[:, None] / max(named.sum(), 1)
    centre = np.append(default, np.zeros(n_clusters))
    spreads = np.append(np.full(n_weights, _WEIGHT_SPREAD), np.full(n_clusters, _OFFSET_SPREAD))
    price = np.append(np.where(default > 0, 0, _WEIGHT_PRICE), np.zeros(n_clusters))
    propagation.restart()
    propagation.run(np.tensordot(start, scores, 1), 3 * _SWEEPS)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        proba = propagation.run(Blend(values[:n_weights], values[n_weights:], 0)(scores), _SWEEPS)
        value, by_share = evidence(propagation)
        by_score = proba - propagation.prior + counted * proba * (by_share - (proba @ by_share)[:, None])
        gradient = np.append(np.tensordot(scores, by_score, 2), by_score.sum(axis=0))
        distance = (values - centre) / spreads
        return distance @ distance / 2 + price @ values - value, distance / spreads + price - gradient

    bounds = [(0.0, _MOST_WEIGHT)] * n_weights + [(-_MOST_WEIGHT, _MOST_WEIGHT)] * n_clusters
    first = np.append(start, np.zeros(n_clusters))
    best = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 25, "ftol": 1e-4}).x
    return Blend(best[:n_weights], best[n_weights:], -loss(best)[0])

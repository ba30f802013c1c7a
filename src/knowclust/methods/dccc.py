"""Discriminative clustering with cardinality constraints (Pham, Raich and Fern 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from knowclust.arguments import number, one_of, whole_number, whole_numbers
from knowclust.cardinality.bags import BAG_METHODS, Bags, BagStep, held_out
from knowclust.cardinality.crispness import crispness_step
from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.linear import Objective, SoftmaxClusterer, probabilities


@inherit_docs
@dataclass(eq=False, repr=False, kw_only=True)
class DCCC(SoftmaxClusterer):
    """A linear softmax model that makes the given counts likely, and its own labels crisp.

    Give `fit` a `Size(exact=counts)` for all rows, or one for each bag; a generator of them saves memory. Without any,
    the clusters are taken to be equally large. It also takes the parameters of `SoftmaxClusterer`.

    Parameters
    ----------
    e_step : {"auto", "exact", "gaussian", "saddle"}
        How the posterior given the counts is computed. "auto" is exact for small bags; see the notes.
    s : int or list of int
        Each row draws so many further labels, which should agree; 1 asks for no crispness.
    m : int or list of int
        The most rows whose further labels may disagree. With lists, each `s` and `m` is tried on a validation split.
    validation_fraction : float
        The share of the rows or bags that is then held out; at most 0.5.

    Attributes
    ----------
    e_step_ : str
        What `e_step` came to.
    s_, m_ : int
        The values that were used.
    validation_scores_ : ndarray of shape (n_candidates, 3)
        Only after a validation: each s, m and held-out log-likelihood.

    Notes
    -----
    The method is Pham, Raich and Fern's (2018). Each row draws its label from the model, and `s` more. L-BFGS maximises
    log p(the counts) + log p(at most `m` rows see their further labels disagree), for each row, less the penalty. With
    several bags, the first start is the fit to the counts alone, as crispness can fix wrong cluster numbers.

    Cluster c is the one with the c-th count. The bags' masks must not overlap, and rows in no mask count towards
    crispness alone. A Size holds 8 bytes for every row of the data, while `fit` keeps only a bag's row numbers. Bounds,
    weights other than a mask, and other kinds are refused.

    - "exact" is dynamic programming over count vectors, and costs the product of each count + 1, at most 100 million.
      "auto" takes it for a table of at most 128 entries a row.
    - "gaussian" takes the other rows' counts as normal, in linear time. "auto" takes it for one larger bag.
    - "saddle" scales each cluster's probabilities until the expected counts are met, for all bags in one batch. "auto"
      takes it for the larger ones among several bags. It keeps only the leading term of the likelihood, so its
      `objective_` cannot be compared with the others'.

    Validation holds out whole bags if the fraction comes to one bag or more. Otherwise it holds out random rows, and
    takes their counts to be in proportion. That is weak evidence: prefer fixed `s` and `m`.

    Examples
    --------
    >>> from knowclust import Size
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1]]
    >>> DCCC(2, random_state=0).fit_predict(X, constraints=Size(exact=[2, 3])).tolist()
    [1, 1, 1, 0, 0]
    """

    e_step: str = "auto"
    s: int | Sequence[int] = 2
    m: int | Sequence[int] = 0
    validation_fraction: float = 0.2

    def _fit_weights(self, features: np.ndarray, bags: Bags, generator: np.random.Generator) -> np.ndarray:
        step = BagStep(bags, one_of("e_step", self.e_step, BAG_METHODS))
        candidates = self._candidates()
        self.e_step_ = step.method
        self.s_, self.m_ = self._validated(candidates, features, bags, generator) if candidates[1:] else candidates[0]
        starts = list(self._starts(features, bags, generator))
        starts[0] = self._first_start(starts[0], features, bags)
        return self._best_weights(_likelihood(step, self.s_, self.m_), features, starts)

    def _first_start(self, default: np.ndarray, features: np.ndarray, bags: Bags) -> np.ndarray:
        """Several bags tell which cluster is which. They are fitted first, before crispness can fix wrong numbers."""
        if len(bags) == 1:
            return default
        return self._ascend(
            _likelihood(BagStep(bags, self.e_step), s=1, m=0), features, np.zeros(default.shape)
        ).weights

    def _candidates(self) -> list[tuple[int, int]]:
        draws = [whole_number("s", s, 1) for s in whole_numbers("s", self.s).tolist()]
        if not (candidates := list(product(draws, whole_numbers("m", self.m).tolist()))):
            raise ValueError(f"s={self.s!r} and m={self.m!r} leave nothing to choose from; give each a number or more")
        return candidates

    def _validated(
        self, candidates: list[tuple[int, int]], features: np.ndarray, bags: Bags, generator: np.random.Generator
    ) -> tuple[int, int]:
        """The s and m whose fit, from one shared start, makes held-out counts likeliest."""
        kept, held = held_out(bags, number("validation_fraction", self.validation_fraction, 0, 0.5), generator)
        fitted, kept = features[kept.rows], Bags(np.arange(len(kept.rows)), kept.counts)
        start = self._first_start(next(self._starts(fitted, kept, generator)), fitted, kept)
        scores = []
        for s, m in candidates:
            objective = _likelihood(BagStep(kept, self.e_step), s, round(m * len(fitted) / len(features)))
            log_proba = probabilities(features @ self._ascend(objective, fitted, start).weights)[0]
            scores.append(BagStep(held, self.e_step)(log_proba).log_likelihood)
        self.validation_scores_ = np.column_stack([candidates, scores])
        return candidates[int(np.argmax(scores))]


def _likelihood(step: BagStep, s: int, m: int) -> Objective:
    """log p(counts) + log p(crisp). Its gradient is that of EM's auxiliary function, which the E-steps give."""

    def objective(log_proba: np.ndarray, proba: np.ndarray) -> tuple[float, np.ndarray]:
        counted = step(log_proba)
        if s == 1:
            return counted.log_likelihood, counted.proba - proba
        crisp = crispness_step(log_proba, s, m)
        return counted.log_likelihood + crisp.log_likelihood, counted.proba + s * crisp.proba - (1 + s) * proba

    return objective

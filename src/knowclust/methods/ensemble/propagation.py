"""Belief propagation: from scores for single rows and the answers to each row's probabilities, and their likelihood."""

import numpy as np

from knowclust.compiled import njit
from knowclust.methods.ensemble.answers import Answers

LEAST_NOISE, _MOST_NOISE = 0.003, 0.3
_DOUBTED_ANSWERS = 20  # the estimate of the noise begins as if so many answers had shown the least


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

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import entropy

from knowclust.metrics import accuracy, ari, best_matching, nmi


def test_against_enumeration_and_entropies():
    rng = np.random.default_rng(0)
    for _ in range(100):
        n_points = rng.integers(1, 25)
        truth, labels = (rng.integers(rng.integers(1, 5), size=n_points) for _ in range(2))
        best = max(np.mean(np.array(order)[labels] == truth) for order in permutations(range(4)))
        matching = best_matching(truth, labels)
        assert accuracy(truth, labels) == best
        assert len(set(matching.values())) == len(matching)
        assert np.mean([matching.get(label) == true for label, true in zip(labels, truth, strict=True)]) == best
        one, other, joint = (entropy(np.bincount(values)) for values in (truth, labels, 4 * truth + labels))
        assert nmi(truth, labels) == pytest.approx(2 - 2 * joint / (one + other) if joint else 1, abs=1e-12)


@pytest.mark.filterwarnings("error")
def test_any_hashable_labels():
    truth, labels = [1, "1", None, (0, 1), 1], ["a", -1, 2.5, "b", "a"]
    assert (accuracy(truth, labels), nmi(truth, labels)) == (1, 1)
    assert nmi(range(50), map(str, range(50))) == pytest.approx(1)
    assert best_matching(truth, labels) == {"a": 1, -1: "1", 2.5: None, "b": (0, 1)}


@pytest.mark.parametrize("metric", [accuracy, nmi, ari, best_matching])
@pytest.mark.parametrize(
    ("truth", "error", "words"),
    [
        ([0, 1, 2], ValueError, "3 entries and labels has 2"),
        ([], ValueError, "truth is empty"),
        (np.eye(2), ValueError, "truth.*shape"),
        ([0, np.nan], ValueError, "truth has NaN in row 1"),
        ([[0], [1]], TypeError, "truth must be a flat list"),
    ],
)
def test_bad_arguments(metric, truth, error, words):
    with pytest.raises(error, match=words):
        metric(truth, [0, 1])

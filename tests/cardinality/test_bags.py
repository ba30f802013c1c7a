import itertools

import numpy as np
import pytest
from scipy.special import log_softmax

from knowclust.cardinality.bags import Bags, BagStep, held_out

BAGS = Bags.of([np.array([7, 0, 3, 5]), np.array([1]), np.array([2, 8, 6])], [[2, 1, 1], [0, 1, 0], [1, 2, 0]])
LOGITS = np.random.default_rng(0).normal(size=(9, 3))


@pytest.mark.parametrize("method", ["exact", "auto"])
@pytest.mark.parametrize("confidence", [1, 200])
def test_small_bags_match_enumeration(method, confidence):
    logs = log_softmax(LOGITS * confidence, axis=1)
    labellings = np.array(list(itertools.product(range(3), repeat=9)))
    chosen = np.eye(3)[labellings]
    allowed = np.all([(chosen[:, rows].sum(axis=1) == counts).all(axis=1) for rows, counts in BAGS], axis=0)
    scores = (chosen[allowed] * logs).sum(axis=(1, 2))
    found = BagStep(BAGS, method)(logs)
    assert found.log_likelihood == pytest.approx(np.logaddexp.reduce(scores))
    assert found.proba == pytest.approx(np.tensordot(np.exp(log_softmax(scores)), chosen[allowed], 1), abs=1e-9)


def test_the_saddle_rows_are_the_gradient_of_its_likelihood():
    def step(logits):
        return BagStep(BAGS, "saddle")(log_softmax(logits, axis=1))

    direction = np.random.default_rng(1).normal(size=LOGITS.shape)
    slope = (step(LOGITS + 0.02 * direction).log_likelihood - step(LOGITS - 0.02 * direction).log_likelihood) / 0.04
    gradient = step(LOGITS).proba - np.exp(log_softmax(LOGITS, axis=1))
    assert (gradient * direction).sum() == pytest.approx(slope, abs=0.03)


@pytest.mark.parametrize("confidence", [1, 30, 3000])
def test_large_tables_are_tilted_to_their_counts(confidence):
    generator = np.random.default_rng(0)
    bags = Bags(generator.permutation(640), generator.multinomial(32, np.full(10, 0.1), size=20))
    step = BagStep(bags)
    proba = step(log_softmax(confidence * generator.normal(size=(640, 10)), axis=1)).proba
    assert step.method == "saddle"
    assert proba[bags.rows].reshape(20, 32, 10).sum(axis=1) == pytest.approx(bags.counts, abs=0.02)


@pytest.mark.parametrize(("n_bags", "n_held"), [(1, 1), (10, 2)])
def test_held_out_rows_are_apart_and_counted(n_bags, n_held):
    bags = Bags(np.arange(100), np.tile([30 // n_bags, 70 // n_bags], (n_bags, 1)))
    kept, held = held_out(bags, 0.2, np.random.default_rng(0))
    assert sorted([*kept.rows, *held.rows]) == list(range(100))
    assert (len(held), held.counts.sum(axis=0).tolist(), kept.counts.sum(axis=0).tolist()) == (
        n_held,
        [6, 14],
        [24, 56],
    )

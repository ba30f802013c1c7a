"""SemanticLoss in a user's own loop: rows=, reduction= and DataLoader, against enumeration and closed forms."""

import itertools
import warnings

import numpy as np
import pytest
import torch
from scipy.stats import binom
from torch.utils.data import DataLoader, TensorDataset

from knowclust import Apart, In, SemanticLoss, Share, Size, Soft, Together, Triplet

# A constraint, its rows, its weight, and whether labels of those rows satisfy it.
CASES = [
    (Triplet(1, 2, 8), [1, 2, 8], 1, lambda a, p, n: a != n or a == p),
    (Soft(Together(0, 3), weight=3), [0, 3], 3, lambda a, b: a == b),
    (Together(0, 1).implies(~In(6, [1])), [0, 1, 6], 1, lambda a, b, c: a != b or c != 1),
    (In(9, [0, 2]), [9], 1, lambda a: a != 1),
    (Apart(7, 0), [7, 0], 1, lambda a, b: a != b),
    (Soft(Triplet(6, 3, 3), weight=0.5), [6, 3], 0.5, lambda a, b: True),
    (Apart(2, 3) | Apart(3, 9), [2, 3, 9], 1, lambda a, b, c: a != b or b != c),
]
KNOWLEDGE = [case[0] for case in CASES]
P = torch.randn(12, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0)).softmax(1)
DATA = TensorDataset(P, torch.arange(12))


def enumerated(table, batch):
    """The positions and losses of the constraints inside a batch."""
    losses = {}
    for position, (_, rows, weight, holds) in enumerate(CASES):
        if set(rows) <= set(batch):
            met = [labels for labels in itertools.product(range(3), repeat=len(rows)) if holds(*labels)]
            losses[position] = -weight * sum(table[rows, list(labels)].prod() for labels in met).log()
    return list(losses), torch.stack(list(losses.values())) if losses else table[:0, 0]


@pytest.mark.parametrize("formulation", ["A", "B"])
@pytest.mark.parametrize("reduction", ["sum", "mean", "none"])
def test_any_batch_matches_enumeration(reduction, formulation):
    loss, rng = SemanticLoss(KNOWLEDGE, 3, formulation, reduction=reduction), np.random.default_rng(0)
    repeated = [rng.integers(12, size=size).tolist() for size in range(1, 24, 2)]
    for batch in [], [4, 11], [3, 0], rng.permutation(12).tolist(), *repeated:
        table = P.clone().requires_grad_()
        weights = table if formulation == "B" else table * (1 - table).prod(1, keepdim=True) / (1 - table)
        positions, each = enumerated(weights, batch)
        expected = {"sum": each.sum(), "mean": each.sum() / max(len(each), 1), "none": each}[reduction]
        found = loss(table[batch], rows=torch.tensor(batch))
        assert loss.positions(batch).tolist() == positions
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(*(torch.autograd.grad(value.sum(), table) for value in (found, expected)))


def test_logs_and_masks_follow_the_batch():
    batch, allowed = [9, 3, 7, 0], P > 0.1
    found = SemanticLoss(KNOWLEDGE, 3).log_scores(P[batch].log(), rows=batch, log=True, allowed=allowed[batch])
    torch.testing.assert_close(found, -enumerated(P * allowed, batch)[1] / P.new_tensor([3, 1, 1]))


def test_a_repeated_row_is_read_where_it_first_appears():
    found = SemanticLoss(Together(5, 7), 3)(P[:3], rows=[7, 5, 7])
    torch.testing.assert_close(found, -(P[0] @ P[1]).log())


def test_subsets_keep_the_reduction():
    loss, each = SemanticLoss(KNOWLEDGE, 3, reduction="mean"), enumerated(P, range(12))[1]
    torch.testing.assert_close(loss(P), each.mean())
    torch.testing.assert_close(loss.take([4, 1, 1, 0])(P[[7, 3, 0]], rows=[7, 3, 0]), each[[4, 1, 1]].mean())
    rows, part = next(loss.batches(3))
    torch.testing.assert_close(part(P[rows]), each[:3].mean())


def test_no_constraints_cost_nothing():
    assert SemanticLoss(None, 3, reduction="mean")(P[:2], rows=[5, 1]) == 0


def test_a_count_is_scored_where_the_batch_holds_all_its_rows():
    bags = [Size(exact=[60, 40], weights=np.arange(300) // 100 == bag) for bag in range(3)]
    knowledge = [bags[0], In(150, [0]), *bags[1:], Size(max=1, weights=np.zeros(300))]
    first = np.repeat([0.3, 0.5, 0.7], 100)
    table, batch = np.c_[first, 1 - first], np.random.default_rng(0).permutation(np.arange(120, 300))
    expected = [np.log(0.5), binom.logpmf(60, 100, 0.7), 0]
    with pytest.warns(UserWarning, match="Size or Share is left out"):
        warned = SemanticLoss(knowledge, 2, partial_counts="warn").log_scores(table[batch], rows=batch)
    with warnings.catch_warnings(action="error"):
        silent = SemanticLoss(knowledge, 2, partial_counts="skip").log_scores(table[batch], rows=batch)
        assert SemanticLoss(knowledge, 2).positions(range(200, 300)).tolist() == [3, 4]
    assert warned.tolist() == silent.tolist() == pytest.approx(expected, abs=0.01)


def test_a_count_that_no_batch_would_score_is_refused():
    loss, table = SemanticLoss([Together(0, 1), Size(max=8)], 3, n_points=12), P[:2]
    with pytest.raises(ValueError, match="never be scored"):
        loss(table, rows=[0, 1])
    with warnings.catch_warnings(action="error"):
        assert [loss.positions(rows).tolist() for rows in loss.batches(1).sampler] == [[0], [0, 1]]
    with pytest.raises(ValueError, match="never be scored"):
        [loss.positions(rows) for rows in loss.batches(1, sample=5).sampler]


@pytest.mark.parametrize("count", [Size(exact=[1000, 5000]), Share(np.arange(6000) % 2, 0.45, 0.55)], ids=repr)
def test_a_random_batch_can_stand_for_a_count(count):
    loss, rng = SemanticLoss(count, 2, partial_counts="sample"), np.random.default_rng(0)
    right, wrong = ((10 * torch.eye(2)[y * 1]).softmax(1) for y in (np.arange(6000) >= 1000, np.arange(6000) % 2))
    for _ in range(5):
        batch = rng.choice(6000, 256, replace=False)
        assert loss(right[batch], rows=batch) < 0.1 and loss(wrong[batch], rows=batch) > 100
    for batch in [4], [4, 4, 5001]:  # an epoch's last batch can be very short
        assert loss(right[batch], rows=batch).isfinite()


@pytest.mark.parametrize("workers", [0, 1])
def test_batches_are_a_batch_sampler_that_reshuffles(workers):
    loss = SemanticLoss(KNOWLEDGE, 3)
    loader = DataLoader(DATA, batch_sampler=loss.batches(2, generator=np.random.default_rng(0)), num_workers=workers)
    epochs = [list(loader) for _ in range(2)]
    for epoch in epochs:
        assert len(epoch) == len(loader) == 4
        assert {position for _, rows in epoch for position in loss.positions(rows)} == set(range(7))
        for table, rows in epoch:
            torch.testing.assert_close(loss(table, rows=rows), enumerated(P, rows.tolist())[1].sum())
    assert [rows.tolist() for _, rows in epochs[0]] != [rows.tolist() for _, rows in epochs[1]]


def test_batches_serve_many_loops_and_next():
    batches = SemanticLoss(Together([0, 2, 4], [1, 3, 5]), 3).batches(1)
    expected = [[0, 1], [2, 3], [4, 5]]
    assert next(iter(batches))[0].tolist() == next(batches)[0].tolist() == [0, 1]
    assert [rows.tolist() for rows, _ in batches] == expected[1:]
    assert [rows.tolist() for rows, _ in batches] == list(batches.sampler) == expected
    assert len(batches) == len(batches.sampler) == 3
    assert [next(batches, None) is None for _ in range(5)] == [False, False, False, True, True]


def test_the_first_order_is_drawn_when_batches_is_called():
    rng = np.random.default_rng(0)
    batches = SemanticLoss(In(range(9), [0]), 3).batches(1, generator=rng)
    rng.random()
    assert [rows.item() for rows, _ in batches] == np.random.default_rng(0).permutation(9).tolist()


def test_batches_without_their_rows_are_refused():
    loss = SemanticLoss(Together(0, 1), 3)
    with warnings.catch_warnings(action="error"):
        loss(P), loss(P[:5], rows=range(5)), loss(P)
    loss = SemanticLoss(Together(0, 1), 3)
    with pytest.raises(ValueError, match=r"2 rows, and had 5.*rows=indices"):
        for table, _ in DataLoader(DATA, batch_size=5, shuffle=True):
            loss(table)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda loss: loss(P[:10]), ValueError, "n_points is 12.*rows=indices"),
        (lambda loss: loss(P[:3]), ValueError, "name row 9.*rows=indices"),
        (lambda loss: loss(P, rows=[0, 3]), ValueError, "12 rows, but this batch names 2"),
        (lambda loss: loss(P[:2], rows=[0, 12]), ValueError, "rows has 12, but n_points is 12"),
        (lambda loss: loss(P[:2], rows=[0, -1]), ValueError, "rows must hold whole numbers"),
        (lambda loss: loss(P[:2], rows=P[:2, 0]), ValueError, "rows must hold whole numbers"),
        (lambda loss: loss(P[:2], rows=[[0], [1]]), ValueError, "rows must be.*flat"),
        (lambda loss: loss(P, rows=P[:, 0] > 0), TypeError, "flatnonzero"),
        (lambda loss: next(loss.batches(1))[1](P[:3], rows=[1, 2, 8]), ValueError, "leave out rows="),
        (lambda _: SemanticLoss(Size(min=1), 3)(P[:3], rows=[1, 2, 8]), ValueError, "n_points"),
        (lambda _: SemanticLoss(None, 3, reduction="max"), ValueError, "reduction"),
        (lambda _: SemanticLoss(None, 3, partial_counts=True), ValueError, "partial_counts"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(SemanticLoss(KNOWLEDGE, 3, n_points=12))

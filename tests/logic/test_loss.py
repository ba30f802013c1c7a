"""SemanticLoss as a module: weights, subsets, batches, copies and bad input."""

import copy
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from knowclust import Apart, In, SemanticLoss, Soft, Together, Triplet
from knowclust.constraints import Constraint
from knowclust.logic import assembly, weights

KNOWLEDGE = [
    Triplet([1, 4, 4], [2, 9, 4], [8, 3, 7]),
    Soft(Together([0, 5], [3, 9]), weight=[3.0, 0.0]),
    (Together([0, 2], 1) & Apart(1, 6)).implies(Together(3, 4) | ~In(6, [1])),
    In([4, 15], [0, 2]),
    Apart(0, 7),
]
P = torch.randn(20, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0)).softmax(1)


@pytest.fixture(params=["A", "B"])
def loss(request):
    return SemanticLoss(KNOWLEDGE, 3, request.param)


def test_scores_come_in_the_order_given_and_the_loss_weighs_them(loss):
    alone = [SemanticLoss(single, 3, loss.formulation).log_scores(P) for entry in KNOWLEDGE for single in entry]
    assert len(loss) == len(alone) == 10
    torch.testing.assert_close(loss.log_scores(P), torch.cat(alone))
    torch.testing.assert_close(loss(P), -torch.cat(alone) @ P.new_tensor([1, 1, 1, 3, 0, 1, 1, 1, 1, 1]))


@pytest.mark.parametrize("positions", [[9, 0, 5, 0, 3], [6], [], torch.tensor([4, 2]), np.arange(10) % 3 == 0])
def test_take(loss, positions):
    torch.testing.assert_close(loss.take(positions).log_scores(P), loss.log_scores(P)[positions])


@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize("shuffle", [False, True])
def test_batches_sum_to_the_whole_without_compiling(loss, size, shuffle, monkeypatch):
    monkeypatch.delattr(assembly, "_circuit")
    table = P.clone().requires_grad_()
    batches = list(loss.batches(size, shuffle))
    assert [len(part) for _, part in batches] == [min(size, 10 - start) for start in range(0, 10, size)]
    total = sum(part(table[rows]) for rows, part in batches)
    torch.testing.assert_close(total, loss(table))
    torch.testing.assert_close(torch.autograd.grad(total, table), torch.autograd.grad(loss(table), table))


def test_a_batch_names_only_its_rows_and_refuses_others(loss):
    rows, part = next(loss.batches(2))
    assert rows.tolist() == [1, 2, 3, 4, 8, 9]
    torch.testing.assert_close(part.take([1])(P.numpy()[rows]), loss.take([1])(P))
    with pytest.raises(ValueError, match=r"P\[rows\]"):
        part(P)


@pytest.mark.parametrize("seeded", [np.random.default_rng, lambda seed: torch.Generator().manual_seed(seed)])
def test_a_generator_decides_the_order(loss, seeded):
    first, again, other = ([rows.tolist() for rows, _ in loss.batches(2, generator=seeded(s))] for s in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("nothing", [None, [], Together([], [])])
def test_no_constraints(nothing):
    loss, table = SemanticLoss(nothing, 3), P.clone().requires_grad_()
    assert (len(loss), loss.log_scores(table).shape, loss(table).item(), list(loss.batches(8))) == (0, (0,), 0, [])
    assert not torch.autograd.grad(loss(table), table)[0].any()


def test_copies_agree(loss):
    value = loss(P)
    assert pickle.loads(pickle.dumps(loss))(P) == copy.deepcopy(loss)(P) == value


def test_any_table_will_do(loss):
    for table in pd.DataFrame(P.numpy()), P.tolist(), P.flip(0).numpy()[::-1], P.T.contiguous().T:
        torch.testing.assert_close(loss(table), loss(P))


def test_training_can_follow_inference(loss):
    weights._off_diagonal.cache_clear()
    with torch.inference_mode():
        value = loss(P)
    table = P.clone().requires_grad_()
    assert loss(table) == value and torch.autograd.grad(loss(table), table)[0].any()


def test_reduced_precision_does_not_reach_the_scores(loss):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        value = loss(P.bfloat16())
    assert value == loss(P.bfloat16().float())


@pytest.mark.parametrize(
    ("knowledge", "k", "message"),
    [
        ([Apart(0, 1), Together(3, [4, 5]) & Apart(3, [6, 5])], 3, r"Together\(3, 5\) & Apart\(3, 5\) can never hold"),
        (Soft(Apart(0, 1)), 1, "can never hold"),
        (Apart(0, 1) & Apart(1, 2) & Apart(0, 2), 2, "can never hold"),
        (~In(0, [0, 1]), 2, "can never hold"),
        (In(0, [3]), 3, "names cluster 3"),
        (None, 0, "n_clusters"),
    ],
)
@pytest.mark.parametrize("formulation", ["A", "B"])
def test_impossible_knowledge(knowledge, k, message, formulation):
    with pytest.raises(ValueError, match=message):
        SemanticLoss(knowledge, k, formulation)


def test_other_kinds_of_constraint_are_sent_to_refine():
    other = type("Other", (Constraint,), dict.fromkeys(Constraint.__abstractmethods__))
    with pytest.raises(ValueError, match=r"Other.*refine"):
        SemanticLoss([Together(0, 1), other()], 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda loss: loss(P[:, :2]), ValueError, r"3 columns, not shape \(20, 2\)"),
        (lambda loss: loss(P[:15]), ValueError, "row 15, but P has 15 rows"),
        (lambda loss: loss(P.index_fill(0, torch.tensor(17), np.nan)), ValueError, "NaN in row 17"),
        (lambda loss: loss(P.log()), ValueError, "log=True"),
        (lambda loss: loss(P + 1), ValueError, "probabilities"),
        (lambda loss: loss(P, log=True), ValueError, "log-probabilities"),
        (lambda loss: loss("P"), TypeError, "P must hold numbers"),
        (lambda loss: loss(P + 0j), TypeError, "real numbers"),
        (lambda loss: loss(P.to_sparse()), TypeError, "dense"),
        (lambda loss: loss(P, allowed=P), TypeError, "booleans"),
        (lambda loss: loss(P, allowed=P[0] > 0), ValueError, "shape of P"),
        (lambda loss: loss.take([10]), ValueError, "positions has 10"),
        (lambda loss: loss.take([True]), ValueError, "mask"),
        (lambda loss: loss.batches(0), ValueError, "size"),
        (lambda loss: loss.batches(1, generator=3), TypeError, "generator"),
        (lambda loss: SemanticLoss(None, 3, "C"), ValueError, "formulation"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(SemanticLoss(KNOWLEDGE, 3))


def test_the_documented_network_learns_its_constraints():
    page = (Path(__file__).parents[2] / "docs" / "guides" / "networks.md").read_text()
    names = {}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["report"].ok

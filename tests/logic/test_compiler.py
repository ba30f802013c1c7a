"""The public diagram, the variable orders and the limits."""

import itertools
import math
import threading
from functools import reduce
from operator import and_

import numpy as np
import pytest
import torch

from knowclust import Apart, In, SemanticLoss, Together, Triplet
from knowclust.logic import compile_formula, compiler
from knowclust.logic.diagram import TRUE_NODE


def accepts(diagram, node, table):
    if node in diagram.decisions:
        return any(accepts(diagram, p, table) and accepts(diagram, s, table) for p, s in diagram.decisions[node])
    if literal := diagram.literal(node):
        return table[literal[:2]] == literal[2]
    return node == TRUE_NODE


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("formulation", ["A", "B"])
def test_the_nodes_spell_out_the_formula(formulation, minimize):
    diagram = compile_formula(Together(7, 2).implies(Together(7, 4) | In(2, [1])), 3, formulation, minimize=minimize)
    for bits in itertools.product([False, True], repeat=9):
        table = np.reshape(bits, (3, 3))
        a, b, c = (table | [False, False, True]).argmax(1)
        expected = (a != b or a == c or b == 1) and (formulation == "B" or (table.sum(1) == 1).all())
        assert accepts(diagram, diagram.root, table) == expected


def test_minimising_shrinks_and_caching_is_optional():
    triplet = Triplet(0, 1, 2)
    horn = (Together(0, 1) & Apart(1, 2)).implies(Together(2, 3))
    assert compile_formula(horn, 10, "A", minimize=True).size < compile_formula(horn, 10, "A").size
    assert compile_formula(triplet, 10, cache=True) is compile_formula(Triplet(5, 3, 9), 10, cache=True)
    assert compile_formula(triplet, 10) is not compile_formula(triplet, 10)
    assert threading.stack_size() == 0


@pytest.mark.parametrize("formulation", ["A", "B"])
def test_a_long_chain_written_in_any_order_compiles(formulation):
    n, k = 120, 5
    chain = reduce(and_, [Apart(i, i + 1) for i in np.random.default_rng(0).permutation(n - 1)])
    weight = 1 / k if formulation == "B" else (1 - 1 / k) ** (k - 1) / k
    expected = math.log(k) + (n - 1) * math.log(k - 1) + n * math.log(weight)
    assert SemanticLoss(chain, k, formulation)(torch.full((n, k), 1 / k)).item() == pytest.approx(-expected, rel=1e-5)


def test_a_formula_beyond_the_real_limits_is_refused():
    colouring = reduce(and_, [Apart(a, b) for a, b in itertools.combinations(range(24), 2) if (a * b + a + b) % 3])
    with pytest.raises(ValueError, match=r"too large to compile .*10 clusters.*refine"):
        SemanticLoss([Together(0, 1), colouring], 10)
    with pytest.raises(ValueError, match=r"Triplet\(0, 1, 2\) is too large"):
        compile_formula(Triplet(0, 1, 2), 10**6)


@pytest.mark.parametrize("limit", ["MAX_DECISIONS", "MAX_STEP", "MAX_WORK"])
def test_each_limit_refuses_alone(limit, monkeypatch):
    monkeypatch.setattr(compiler, limit, 20)
    with pytest.raises(ValueError, match="too large"):
        compile_formula(Triplet(0, 1, 2), 10)


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        (Together(0, [1, 2]), ValueError, "2 constraints"),
        (In(0, [3]), ValueError, "cluster 3"),
        ("a", TypeError, "'a'"),
    ],
)
def test_bad_formulas(formula, error, message):
    with pytest.raises(error, match=message):
        compile_formula(formula, 3)

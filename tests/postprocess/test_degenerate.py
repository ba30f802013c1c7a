"""Degenerate problems with known answers, large enough that "auto" looks for structure."""

import numpy as np
import pytest

import knowclust as kc
from knowclust.postprocess.exact import SMALL

N = SMALL + 2
ROWS = np.arange(N)
EVEN, ODD = ROWS[::2], ROWS[1::2]
CHAIN = kc.Together(ROWS[:-1], ROWS[1:])
FIRST_IS_FREE = np.tile([0.0, 1.0], (N, 1))


@pytest.mark.parametrize("unit", [1e-15, 1, 1e15])
@pytest.mark.parametrize(
    ("knowledge", "moves"),
    [
        ([kc.Apart(EVEN, ODD), kc.Apart(ODD, EVEN), kc.Apart(EVEN, ODD)], N // 2),
        ([kc.Soft(kc.Apart(EVEN, ODD), 0), kc.Size(min=3)], 3),
        ([CHAIN, kc.In(7, [1])], N),
        ([CHAIN, kc.Size(min=[0, 1])], N),
        ([kc.Triplet(EVEN, EVEN, ODD), kc.Size(max=0, weights=np.zeros(N)), kc.Balance(1)], N // 2),
        (~kc.Together(EVEN, EVEN) | kc.In(EVEN, [1]), N // 2),
        ([kc.Overlap(max=2), kc.Apart(EVEN, ODD)], N // 2),
    ],
    ids=["duplicates", "free to break", "one node", "one node, sizes", "idle parts", "repeated point", "overlap"],
)
def test_the_fewest_moves_are_found_in_any_unit(knowledge, moves, unit):
    result = kc.refine(knowledge, cost=FIRST_IS_FREE * unit, gap=0)
    assert result.status == "optimal"
    assert (result.cost / unit, result.bound / unit) == pytest.approx((moves, moves))


def test_one_cluster_pays_for_every_soft_apart():
    knowledge = [kc.Soft(kc.Apart(EVEN, ODD), 2), kc.Balance(1), kc.Size(min=1), CHAIN]
    assert kc.refine(knowledge, cost=np.ones((N, 1))).cost == 2 * N


def test_equal_costs_leave_only_the_constraints_to_meet():
    knowledge = [kc.Apart(EVEN, ODD), kc.Size(exact=N // 3)]
    result = kc.refine(knowledge, cost=np.ones((N, 3)), gap=0)
    assert (result.cost, result.bound, result.status) == (N, N, "optimal")


def test_one_node_cannot_be_balanced():
    with pytest.raises(kc.InfeasibleError) as caught:
        kc.refine([kc.Span(ROWS, max=1), kc.Balance(0.5)], cost=FIRST_IS_FREE)
    assert len(caught.value.conflict) == 2


def test_a_formula_that_never_holds_is_impossible_unless_soft():
    never = ~kc.Together(3, 3)
    assert kc.refine(kc.Soft(never, 2.5), cost=FIRST_IS_FREE).bound == 2.5
    with pytest.raises(kc.InfeasibleError) as caught:
        kc.refine([kc.Apart(0, 1), never], cost=FIRST_IS_FREE)
    assert caught.value.conflict == [never]

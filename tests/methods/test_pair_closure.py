from itertools import combinations, product

import numpy as np
import pytest

import knowclust as kc
from knowclust.methods.kmeans.pair_closure import ClosureError, close_pairs, hard_pairs

# Six clusters for six points allow every partition, so no pair is forced by a shortage of clusters.
LABELLINGS = np.array(list(product(range(6), repeat=6)))


@pytest.mark.parametrize("seed", range(20))
def test_closure_is_what_every_valid_labelling_agrees_on(seed):
    rng = np.random.default_rng(seed)
    together, apart = (np.array([rng.choice(6, 2, replace=False) for _ in range(count)]).T for count in (3, 2))
    given = [kc.Together(*together), kc.Apart(*apart)]
    valid = LABELLINGS[(LABELLINGS[:, together[0]] == LABELLINGS[:, together[1]]).all(axis=1)]
    valid = valid[(valid[:, apart[0]] != valid[:, apart[1]]).all(axis=1)]
    if not len(valid):
        with pytest.raises(ClosureError, match="contradicts"):
            close_pairs(given, 6)
        return
    for kind, relation in [(kc.Together, np.equal), (kc.Apart, np.not_equal)]:
        expected = [[a, b] for a, b in combinations(range(6), 2) if relation(valid[:, a], valid[:, b]).all()]
        assert sorted(np.sort(hard_pairs(close_pairs(given, 6), kind)).tolist()) == expected


def test_other_constraints_pass_unchanged():
    others = [kc.Soft(kc.Together(1, 2)), kc.Triplet(0, 1, 2)]
    assert close_pairs(others, 3) == others
    assert close_pairs([*others, kc.Together(0, 1)], 3) == [kc.Together(0, 1), *others]


def test_a_long_chain_is_refused_before_it_is_listed():
    with pytest.raises(ClosureError, match="99,999 pairs entail 4,999,950,000"):
        close_pairs([kc.Together(np.arange(99_999), np.arange(1, 100_000))], 100_000)

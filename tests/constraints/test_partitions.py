from itertools import permutations

import numpy as np
import pytest

from knowclust.constraints.partitions import linked_groups, match_clusters


@pytest.mark.parametrize("n_pairs", [0, 3, 8])
def test_groups_are_the_points_that_chains_of_pairs_reach(n_pairs):
    pairs = np.random.default_rng(n_pairs).integers(10, size=(n_pairs, 2))
    steps = np.eye(10)
    steps[pairs[:, 0], pairs[:, 1]] = steps[pairs[:, 1], pairs[:, 0]] = 1
    first_reached = (np.linalg.matrix_power(steps, 10) > 0).argmax(axis=1)
    assert linked_groups(pairs, 10).tolist() == np.unique(first_reached, return_inverse=True)[1].tolist()


@pytest.mark.parametrize("n_clusters", [(4, 4), (3, 5), (5, 2)])
def test_no_other_matching_shares_more_rows(n_clusters):
    generator = np.random.default_rng(0)
    first, second = (generator.integers(count, size=40) for count in n_clusters)
    most = max((np.array(order)[first] == second).sum() for order in permutations(range(5)))
    by_labels = match_clusters(first, second, n_clusters)
    by_tables = match_clusters(np.eye(n_clusters[0])[first], np.eye(n_clusters[1])[second])
    for own, partners, shared in by_labels, by_tables:
        assert shared == most == sum(((first == a) & (second == b)).sum() for a, b in zip(own, partners, strict=True))

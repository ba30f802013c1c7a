import numpy as np
import pytest
from scipy import sparse

from knowclust.methods.scaling import WIDE, automatic_scaling, principal_axes


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("n_columns", [30, WIDE + 1])
def test_principal_axes_agree_with_a_full_svd(form, n_columns):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(60, 5)) * [9, 7, 5, 0.1, 0.1] @ generator.normal(size=(5, n_columns)) + 3
    mean, factor = automatic_scaling(X)
    left, singular, _ = np.linalg.svd((X - mean) * factor, full_matrices=False)
    variances, axes = principal_axes(form(X), mean, factor, 3, seed=0)
    assert variances == pytest.approx(singular[:3] ** 2 / 60, rel=1e-4)
    assert abs((X - mean) @ axes) == pytest.approx(abs(left[:, :3] * singular[:3]), abs=0.01)


@pytest.mark.parametrize(("rank", "n_axes"), [(0, 1), (2, 2)])
def test_directions_without_variance_are_left_out(rank, n_axes):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(20, rank)) @ generator.normal(size=(rank, 6))
    assert principal_axes(X, *automatic_scaling(X), 5, seed=0)[1].shape == (6, n_axes)

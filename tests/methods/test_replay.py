"""What a CUDA graph relies on, as far as a CPU can show it. test_cuda.py has the rest."""

import numpy as np
import pytest
import torch

import knowclust as kc
from knowclust.logic.gpu import HostData, random_order
from knowclust.methods.deep import estimator
from knowclust.methods.deep.cuda.graphs import EpochGraph
from knowclust.methods.deep.engine import Engine

MORE = [kc.Triplet([0, 3], [1, 4], [2, 5]), kc.Together([0, 1], [2, 3]).implies(kc.Apart([4, 5], [6, 7]))]


@pytest.mark.parametrize("formulation", ["A", "B"])
def test_a_recorded_epoch_trains_alike_and_its_copies_serve_all_later_ones(
    tiny, blobs, pairs, monkeypatch, formulation
):
    settings = dict(schedule="separate", shuffle=False, formulation=formulation, constraint_batch_size=8)
    start = tiny("SDAEKMeans").fit(blobs[0])
    usual = tiny("IDECLK", init=start, **settings).fit(blobs[0], constraints=[*pairs, *MORE])
    data, n_copies = HostData(), []

    def begin(graph, key, train):
        with data.recording():
            result = train()
        n_copies.append(len(data._constants))
        return lambda: result

    monkeypatch.setattr(EpochGraph, "begin", begin)
    monkeypatch.setattr(estimator, "choose_engine", lambda _, device, *__: Engine(device, replays=True))
    recorded = tiny("IDECLK", init=start, **settings).fit(blobs[0], constraints=[*pairs, *MORE])
    assert n_copies[0] > 0 and n_copies == n_copies[:1] * 3
    np.testing.assert_allclose(recorded.loss_curves_["clustering"], usual.loss_curves_["clustering"], rtol=1e-4)


def test_reshuffling_draws_the_orders_that_the_work_would():
    data, cpu = HostData(), torch.device("cpu")
    with data.recording():
        kept = [random_order(length, cpu) for length in (50, 20)]
    torch.manual_seed(1)
    data.reshuffle()
    torch.manual_seed(1)
    assert all(torch.equal(order, random_order(len(order), cpu)) for order in kept)

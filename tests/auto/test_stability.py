"""Each cluster's stability under resampling, and numbers of clusters that score about the same."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import silhouette_score

import knowclust as kc

BLOBS, GROUPS = make_blobs(240, centers=[[0, 0], [30, 0], [0, 30]], random_state=0)


def test_a_real_group_is_stable_and_an_arbitrary_cut_is_not():
    ball = np.random.default_rng(0).normal(size=(300, 8))
    X = np.vstack([ball, ball[:100] / 4 + 30])
    summary = kc.summarize(X, [*(ball[:, 0] > 0).astype(int), *[2] * 100], names=["Oak", "Ash", "Elm"])
    facts = summary.to_dict()
    assert max(facts["stability"][:2]) < 0.6 and facts["stability"][2] == 1
    assert [entry["stability"] for entry in facts["description"]] == facts["stability"]
    assert "Elm: 1.00 (how much of each cluster k-means" in str(summary) and "Stability: 1.00" in summary.to_html()


def test_clusters_that_are_not_compact_are_judged_by_placing_rows():
    X, sides = make_moons(200, noise=0.05, random_state=0)
    facts = kc.summarize(X, sides).to_dict()
    assert facts["stability_basis"] == "placing" and min(facts["stability"]) > 0.95
    assert max(kc.summarize(X, np.random.default_rng(0).permutation(sides)).to_dict()["stability"]) < 0.45


def test_noise_and_clusters_of_under_two_rows_have_none():
    facts = kc.summarize(np.vstack([BLOBS, [[15, 15], [90, 90]]]), [*GROUPS, -1, 4]).to_dict()
    assert [score is None for score in facts["stability"]] == [False, False, False, True, True]


def test_close_numbers_are_listed_only_where_the_data_favours_none():
    assert "favours no" not in str(kc.summarize(BLOBS, kc.AutoClusterer(range(2, 6)).fit(BLOBS)))
    X = np.random.default_rng(0).random((300, 6))
    models = [kc.AutoClusterer(range(2, 7), random_state=seed).fit(X) for seed in range(3)]
    assert len({model.n_clusters_ for model in models}) == 1
    summary = kc.summarize(X, models[0])
    assert "favours no one number" in str(summary) and len(summary.to_dict()["close_counts"]) > 1


@pytest.mark.parametrize("n_sampled", [2000, 120])
def test_the_winning_score_is_that_of_the_labels_delivered(n_sampled, monkeypatch):
    monkeypatch.setattr("knowclust.auto.cluster_count._ROWS_FOR_K_MEANS", n_sampled)
    fair = kc.Share(GROUPS == 0, min=0.25, max=0.4)  # which the plain clusters, of silhouette 0.9, break
    model = kc.AutoClusterer(range(2, 4), random_state=3).fit(BLOBS, constraints=fair)
    score = model.candidates_.query("method == 'any'")["score"].max()
    assert score / 20 == pytest.approx(silhouette_score(BLOBS, model.labels_), abs=0.05)
    assert score / 20 < 0.6


def test_a_short_range_does_not_favour_its_end():
    X = make_blobs(2600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)[0][:200]
    assert kc.AutoClusterer(range(2, 5), random_state=1).fit(X).n_clusters_ == 3

"""Row numbers under scikit-learn's cross-validation, whose folds hold other rows at those positions."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knowclust as kc

X = np.random.default_rng(0).normal(size=(30, 2))
ROWS = np.arange(30)


def score(model, X, y=None):
    return 1.0


@pytest.mark.parametrize("constraint", [kc.Apart(0, 1), kc.Soft(kc.Together(0, 1)), kc.Span([0, 1, 2], max=1)], ids=str)
def test_row_numbers_are_refused_in_a_fold(constraint):
    model, given = kc.ConstrainedKMeans(2), {"constraints": [[constraint], kc.Size(min=2)]}
    pipeline = make_pipeline(StandardScaler(), model)
    for call in (
        lambda: GridSearchCV(model, {"n_clusters": [2, 3]}, scoring=score).fit(X, **given),
        lambda: cross_val_score(model, X, scoring=score, params=given, cv=[(ROWS[::-1], ROWS)]),
        lambda: cross_val_score(kc.AutoClusterer(2), X, scoring=score, params=given),
        lambda: cross_val_predict(pipeline, X, params={"constrainedkmeans__constraints": constraint}),
    ):
        with pytest.raises(ValueError, match="cross-validation fits on a fold"):
            call()


def test_a_search_on_all_rows_keeps_the_constraints():
    def kept(model, X):
        return float(model.labels_[0] == model.labels_[1])

    search = GridSearchCV(kc.COPKMeans(), {"n_clusters": [5, 9]}, scoring=kept, cv=[(ROWS, ROWS)])
    assert search.fit(X, constraints=kc.Together(0, 1)).cv_results_["mean_test_score"].tolist() == [1, 1]


@pytest.mark.parametrize("form", [lambda pairs: pairs, lambda pairs: kc.Soft(pairs, 100)], ids=["hard", "soft"])
def test_as_many_pairs_as_rows_are_passed_on_whole(form):
    pairs = kc.Together(ROWS, (ROWS + 3) % 30)

    def kept(model, X):
        return kc.check(pairs, model.labels_).satisfied.mean()

    search = GridSearchCV(kc.ConstrainedKMeans(), {"n_clusters": [2, 3]}, scoring=kept, cv=[(ROWS, ROWS)])
    assert search.fit(X, constraints=form(pairs)).cv_results_["mean_test_score"].tolist() == [1, 1]


class FromFold(BaseEstimator):
    def fit(self, X, y=None, constraints=None):
        kc.ConstrainedKMeans(2).fit(X, constraints=[kc.Apart(0, len(X) - 1), constraints])
        return self


def test_sizes_and_constraints_made_for_the_fold_pass():
    given = {"constraints": kc.Size(min=2)}
    assert cross_val_score(FromFold(), X, scoring=score, params=given, cv=2, error_score="raise").tolist() == [1, 1]

"""The estimators that take a table, in scikit-learn's pipelines."""

import numpy as np
import pandas as pd
import pytest
from estimators import NAMES, quick
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import knowclust as kc

pytestmark = pytest.mark.filterwarnings("ignore:.*clusters empty")
PEOPLE = pd.DataFrame({"age": [20, 21, 22, 23, 60, 61, 62, 63], "sex": list("FFFFMMMM")}, index=list("abcdefgh"))
IS_OLD = PEOPLE.age > 40


@pytest.mark.parametrize(("method", "prefix"), [("auto", "constrainedkmeans"), ("RIM", "rim")])
def test_it_is_an_earlier_step_of_a_pipeline(method, prefix):
    pipeline = make_pipeline(kc.AutoClusterer(2, method=method, random_state=0), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(PEOPLE, IS_OLD, autoclusterer__constraints=kc.Apart(0, 7))
    assert pipeline.predict(PEOPLE).tolist() == IS_OLD.tolist()
    costs = pipeline[0].transform(PEOPLE)
    assert list(costs) == pipeline[:-1].get_feature_names_out().tolist() == [f"{prefix}0", f"{prefix}1"]
    assert costs.index.equals(PEOPLE.index) and np.array_equal(costs.to_numpy().argmin(axis=1), pipeline[0].labels_)


def test_after_a_separate_encoder_a_rule_is_said_to_lack_its_column(tmp_path):
    (tmp_path / "k.rules").write_text("count(sex == F) >= 1\nsize >= 25%")
    rules = kc.read_constraints(tmp_path / "k.rules", PEOPLE)
    pipeline = make_pipeline(kc.TableEncoder(), kc.AutoClusterer(2, random_state=0))
    pipeline.fit(PEOPLE, autoclusterer__constraints=rules)
    with pytest.warns(UserWarning, match=r"against 1 rule .* >= 1` \(the rows are an array, with no named columns\)"):
        pipeline.predict(PEOPLE)


@pytest.mark.parametrize("method", NAMES)
def test_constraints_bind_new_rows_under_pandas_output(method):
    with config_context(transform_output="pandas"):
        model = kc.AutoClusterer(2, method=quick(method), random_state=0).fit(PEOPLE, constraints=kc.Apart(0, 1))
        labels = model.predict(PEOPLE, constraints=kc.Apart(2, 3))
    assert model.labels_[0] != model.labels_[1] and labels[2] != labels[3]


@pytest.mark.parametrize("kind", [kc.AutoClusterer, kc.MixedGroups, kc.ConstrainedKMeans])
def test_constraints_are_routed_to_fit_predict(kind):
    knowledge = [kc.Apart(0, 1), kc.Together(0, [2, 3, 7])]
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(kc.TableEncoder(), kind(2, random_state=0).set_fit_request(constraints=True))
        assert kc.check(knowledge, pipeline.fit_predict(PEOPLE, constraints=knowledge)).ok

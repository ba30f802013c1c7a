from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

pytestmark = pytest.mark.filterwarnings("error")
PEOPLE = pd.DataFrame(
    {"age": [20, 21, 22, 23, 60, 61, 62, 63], "sex": list("FFFFMMMM"), "kg": [9, 9, 9, 9, 1, 1, 1, 1]}
)
WOMEN = PEOPLE.sex == "F"
OTHERS = PEOPLE.iloc[[7, 0, 1, 6]].assign(age=[70, 10, 11, 71])


def fitted(knowledge, data=PEOPLE):
    encoder = kc.TableEncoder(columns="age") if data is PEOPLE else None
    return kc.AutoClusterer(2, encoder=encoder, random_state=0).fit(data, constraints=knowledge)


@pytest.mark.parametrize(
    ("constraint", "line"),
    [
        (kc.Share(WOMEN, min=0.25), 'share("sex" == "F") between 0.25 and 1'),
        (kc.Size(min=1, weights=WOMEN), 'count("sex" == "F") >= 1'),
        (kc.Size(min=10, weights=PEOPLE.kg), 'sum("kg") >= 10'),
        (kc.Mean(PEOPLE.kg, max=7), 'mean("kg") <= 7'),
        (kc.Size(min=[5, 0], max=[8, 3]), "size between [5, 0] and [8, 3]"),
        (kc.Size(min=5, or_zero=True), "size == 0 or >= 5"),
    ],
)
def test_a_bound_is_kept_as_text_and_tested_on_other_rows(tmp_path, constraint, line):
    kc.save(fitted(constraint), tmp_path / "model")
    model = kc.load(tmp_path / "model")
    assert model.rules_ == [line]
    assert kc.parse_rules(line, PEOPLE) == [constraint]
    with pytest.warns(UserWarning, match="these labels break 1 rule that the model was fitted under: `"):
        model.predict(OTHERS)


def test_labels_that_keep_the_rules_get_no_warning():
    model = fitted([kc.Share(WOMEN, min=0.25), kc.Balance(0.3), kc.Apart(0, 1)])
    rule = [kc.Share(OTHERS.sex == "F", min=0.25), kc.Balance(1)]
    assert kc.check(rule, model.predict(OTHERS, constraints=rule)).ok


def test_constraints_move_the_rows_that_cost_least():
    model = fitted(None)
    labels = model.predict(OTHERS, constraints=kc.Apart(1, 2))
    assert (labels != model.predict(OTHERS)).tolist() == [False, False, True, False]
    with pytest.raises(kc.InfeasibleError):
        model.predict(OTHERS, constraints=kc.Size(max=1))
    with pytest.raises(ValueError, match="7"):
        model.predict(OTHERS, constraints=kc.Apart(0, 7))


def test_a_missing_column_is_named(tmp_path):
    (rules := Path(tmp_path, "fair.rules")).write_text("share of each sex within 0.3\nsoft 1: size <= 1\napart(0, 1)")
    model = fitted(kc.read_constraints(rules, PEOPLE))
    assert model.rules_ == ["share of each sex within 0.3"]
    with pytest.warns(UserWarning, match="cannot be tested against 1 rule .* has no column 'sex'"):
        model.predict(OTHERS[["age"]])


def test_a_mask_that_is_no_column_is_tested_on_the_fitted_rows_only():
    ages = PEOPLE[["age"]].to_numpy(float)
    model = fitted(kc.Share(WOMEN, min=0.25), ages)
    with pytest.warns(UserWarning, match="these labels break 1 rule"):
        model.predict(ages)
    with pytest.warns(UserWarning, match="cannot be tested"):
        model.predict(ages[:3])
    fitted(kc.Share(np.arange(8) % 2, min=0.25), ages).predict(ages)


def test_a_bound_goes_by_its_own_column_and_not_by_an_equal_one():
    people = PEOPLE.assign(tonnes=PEOPLE.kg)
    bounds = [kc.Mean(people.tonnes, max=7), kc.Size(min=1, weights=people.kg == 9), kc.Mean(people.kg * 2, max=15)]
    model = fitted([*bounds, kc.Share(people.age > 21, min=0.1)], people)
    assert model.rules_ == ['mean("tonnes") <= 7', 'count("kg" == "9") >= 1']
    assert len(model.unwritten_rules_) == 2


@pytest.mark.filterwarnings("default")
def test_a_cluster_that_no_known_label_names_is_still_found():
    rng = np.random.default_rng(0)
    truth = np.arange(150) % 3
    known = np.where((np.arange(150) < 45) & (truth < 2), np.array(["cat", "dog", ""])[truth], "")
    X = rng.normal(size=(150, 2)) + 7 * np.eye(3, 2)[truth]
    model = kc.AutoClusterer(3, random_state=0).fit(X, constraints=kc.from_labels(known))
    assert model.cluster_names_ == ["cat", "dog", "2"]
    assert (model.labels_ == truth).mean() > 0.97

"""Features, rules and descriptions read one decision on each column, and compare values in one way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import knowclust as kc
from knowclust.tables import Table, parse_rules
from knowclust.tables.features.categories import CategoryEncoder

CASES = Path(__file__).parents[2] / "cases" / "columns"
pytestmark = pytest.mark.filterwarnings("ignore:.*(left out|filled with)")


def features(frame, **settings):
    return kc.TableEncoder(**settings).fit(frame).get_feature_names_out().tolist()


def rows_where(condition, frame):
    return np.flatnonzero(parse_rules(f"count({condition}) <= 1", frame)[0].weights).tolist()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pd.Categorical([10, 20, 90, 10]), "category"),
        (pd.cut([1, 2, 8, 9], 2), "category"),
        (["01", "02", "01", "02"], "category"),
        (["10", "20", "10", None], "category"),
        (["10", "20", "?", "10"], "number"),
        ([10, 20, 90, 10], "number"),
        ([True, False, True, True], "category"),
        (pd.to_timedelta([1, 2, None, 9], "h"), "number"),
        (pd.to_datetime(["2024-01-02", None, "2024-02-01", "2025-01-01"]), "date"),
        (pd.date_range("2024-01-02", periods=4, freq="7h", tz="Europe/Oslo"), "date"),
        (pd.period_range("2024-01", periods=4, freq="M"), "date"),
        ([["a", "b"], ["b"], [], None], "list"),
    ],
)
def test_dtypes_are_believed(tmp_path, cells, kind):
    frame = pd.DataFrame({"c": cells})
    assert Table.from_frame(frame).kind("c") == kind
    X = (encoder := kc.TableEncoder()).fit_transform(frame)
    assert np.isfinite(X).all() and X.std(axis=0).all()
    kc.save(encoder, tmp_path / "m")
    assert np.array_equal(kc.load(tmp_path / "m").transform(frame.tail(2)), X[2:])


def test_a_frame_of_codes_is_read_as_its_file_is():
    frame = pd.read_csv(CASES / "codes.csv")
    assert kc.TableEncoder().fit(frame).summary() == "mark standardised; zip as categories"


def test_codes_with_many_values_never_become_measurements():
    frame = pd.DataFrame({"x": np.arange(30) % 7 / 2, "postcode": 1000 + np.arange(30) % 20 * 37})
    assert features(frame) == ["x"]
    assert kc.TableEncoder(columns="postcode").fit(frame).summary() == "postcode as categories"


SIX_DIGITS = [104729, 350377, 611953, 224737, 882377, 479909, 746773]


@pytest.mark.parametrize("heading", ["cell count", "Mobile revenue", "earnings", "mileage", "net worth", "GDP"])
def test_an_amount_needs_no_flag(tmp_path, heading):
    pd.DataFrame({heading: SIX_DIGITS, "x": 0.5 * np.arange(7)}).to_csv(tmp_path / "t.csv", index=False)
    assert features(kc.read_table(tmp_path / "t.csv")) == [heading, "x"]


def test_a_phone_or_an_account_is_no_amount(tmp_path):
    pd.DataFrame({"Sales phone": SIX_DIGITS, "Bank account": SIX_DIGITS}).to_csv(tmp_path / "t.csv", index=False)
    table = kc.read_table(tmp_path / "t.csv")
    assert table.kind("Sales phone") == "id"
    with pytest.raises(ValueError, match="'Bank account' may hold amounts or codes"):
        features(table)


def test_places_in_a_race_are_no_row_numbers():
    assert features(pd.DataFrame({"place": range(1, 21), "age": np.arange(20) % 7})) == ["place", "age"]


def test_a_method_does_not_scale_a_weight_away():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcd"))
    model = kc.AutoClusterer(2, encoder=kc.TableEncoder(weights={"a": 400}), random_state=0)
    assert "weights" in model.fit(frame).reason_
    assert model.set_params(method="RIM").fit(frame).estimator_.scale == "none"


def test_a_few_remarks_are_no_categories():
    frame = pd.DataFrame({"notes": ["new in March", "glasses", "twin", *[None] * 9], "SEN": ["K", "K", *[None] * 10]})
    assert features(frame) == ["SEN=", "SEN=k"]


def test_one_value_everywhere():
    table = kc.read_table(CASES / "spellings.csv", "name")
    assert features(table, columns="town") == ["town=café", "town=new york"]
    assert len(parse_rules("share of each town within 0.1", table)) == 2
    assert kc.describe(table, [0, 1] * 4, mixed=True).query("column == 'town'")["overall"].tolist() == [5 / 8, 3 / 8]
    frame = pd.DataFrame({"c": ["N/A", "?", "-", None, "x", "X", "2", "2.0"]})
    assert features(frame) == ["c=", "c=2", "c=x"]
    assert (rows_where('c == ""', frame), rows_where("c == 2", frame)) == ([0, 1, 2, 3], [6, 7])


@pytest.mark.parametrize("values", [("+", "-"), ("EU", "NA")])
def test_a_word_that_is_plainly_a_value_is_no_blank(values):
    frame = pd.DataFrame({"c": [*values, *values, None, None]})
    assert list(parse_rules("together by c", frame)) == [kc.Together([0, 1], [2, 3])]
    assert kc.TableEncoder().fit_transform(frame).sum(axis=0).tolist() == [2, 2, 2]


def test_a_saved_model_that_parts_two_spellings_still_does():
    encoder = CategoryEncoder("c")
    encoder.values_ = ["", "n/a", "new  york", "new york"]
    table = Table.from_frame(pd.DataFrame({"c": ["", "N/A", "New  York", "New York"]}))
    assert np.array_equal(encoder.transform(table), np.eye(4))


def test_lists_are_sets_of_items():
    frame = pd.DataFrame({"tags": ["cat; dog", "Dog;cat", "dog", "owl;cat", "", "owl"]})
    assert features(frame) == ["tags=cat", "tags=dog", "tags=owl"]
    assert list(parse_rules("together by tags", frame)) == [kc.Together(0, 1)]
    shares = parse_rules("share of each tags within 0.2", frame)
    assert {each.subject: each.mask.sum() for each in shares} == {
        "tags has cat": 3,
        "tags has dog": 3,
        "tags has owl": 2,
    }


@pytest.mark.parametrize(
    "cells",
    [
        ["2010-08-31", "2010-09-01 14:30", "2011-01-13", ""],
        ["31/08/2010", "1/9/2010", "13/01/11", "N/A"],
        ["8/31/2010", "9/1/2010 2:30 PM", "1/13/2011", ""],
        ["31 Aug 2010", "September 1, 2010", "13.01.2011", ""],
        pd.to_datetime(["2010-08-31 00:00", "2010-09-01 14:30", "2011-01-13 00:00", None]),
    ],
)
def test_rules_compare_dates(cells):
    frame = pd.DataFrame({"born": cells})
    assert rows_where("born >= 2010-09-01", frame) == [1, 2]
    assert rows_where("born <= 2010-09-01", frame) == [0, 1]
    assert rows_where("born == 2010-09-01", frame) == [1]
    with pytest.raises(ValueError, match="as a date like"):
        rows_where("born > 2010", frame)


def test_a_faulty_date_is_named():
    with pytest.raises(ValueError, match="row 2, column 'd': '2010-02-30' is not a date"):
        features(pd.DataFrame({"d": ["2010-01-01", "2010-02-01", "2010-02-30", "2010-04-01"]}))
    with pytest.raises(ValueError, match=r"cannot be told apart.*to_datetime"):
        features(pd.DataFrame({"d": ["01/02/2010", "03/04/2010"]}))


def test_a_weight_counts_a_column_so_many_times():
    frame = pd.DataFrame({"a": [1.0, 5, 2, 9], "b": [3.0, 1, 4, 1], "c": list("xxyy")})
    repeated = kc.TableEncoder().fit_transform(frame.assign(d=frame.a, e=frame.a, f=frame.c))
    assert pdist(kc.TableEncoder(weights={"A": 3, "c": 2}).fit_transform(frame)) == pytest.approx(pdist(repeated))
    for weights in {"a": 0}, {"a": "3"}, {"a": np.inf}, ["a"], {"z": 1}:
        with pytest.raises((ValueError, TypeError), match=r"weight|no column 'z'"):
            features(frame, weights=weights)


def test_a_weight_makes_mixed_groups_more_alike_in_its_column():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 12)), columns=list("abcdefghijkl"))
    models = [kc.MixedGroups(6, encoder=kc.TableEncoder(weights=w), random_state=0) for w in (None, {"a": 50})]
    plain, weighted = (frame.a.groupby(model.fit_predict(frame)).mean().std() for model in models)
    assert weighted < plain / 2


@pytest.mark.parametrize("n_classes", [6, 25])
def test_whole_numbers_with_few_values_are_mixed_value_by_value(n_classes):
    frame = pd.DataFrame({"label": np.random.default_rng(0).permutation(np.arange(n_classes * 8) % n_classes)})
    frame["x"] = np.random.default_rng(1).normal(size=len(frame))
    labels = kc.MixedGroups(4, random_state=0).fit_predict(frame)
    assert (pd.crosstab(labels, frame.label) == 2).all(axis=None)


def test_equal_means_do_not_hide_unequal_classes():
    frame = pd.DataFrame({"label": [0, 3, 3, 1, 1, 4] * 10})  # both halves have the mean 2
    assert kc.describe(frame, [0, 0, 0, 1, 1, 1] * 10, mixed=True).attrs["share_of_random"] > 1


@pytest.mark.parametrize(
    ("rows", "skipped"),
    [
        ("Mean,2.3,20", "5"),
        ("Class average:,2,20", "5"),
        ("Total,7,\nMedian,2,20\nMax,4,30\nMin,1,10", "5,6,7,8"),
        ("Subtotal,7,60\nd,5,1\ne,6,2\nSubtotal,11,3", "5,8"),
        (",7,60", "5"),
    ],
)
def test_rows_of_statistics_are_refused(tmp_path, rows, skipped):
    (tmp_path / "t.csv").write_text(f"name,x,y\na,1,10\nb,2,20\nc,4,30\n{rows}\n")
    with pytest.raises(ValueError, match=f"--skip-rows {skipped} "):
        kc.read_table(tmp_path / "t.csv")
    with pytest.raises(ValueError, match="drop such rows"):
        features(pd.read_csv(tmp_path / "t.csv"))


@pytest.mark.parametrize("row", ["Max,4,30", "Average Joe,9,1", "Total,3,3"])
def test_a_name_alone_makes_no_such_row(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"name,x,y\na,1,10\nb,2,20\nc,4,30\n{row}\n")
    assert len(kc.read_table(tmp_path / "t.csv")) == 4


@pytest.mark.parametrize("index", [[3, 1, 0, 2], pd.Index([3, 1, 0, 2], name="pupil")])
def test_the_index_gives_the_ids(tmp_path, index):
    frame = pd.DataFrame({"x": [1, 2, 8, 9]}, index=index)
    (tmp_path / "p.csv").write_text("a,b,relation\n3,1,apart\n")
    for rules in parse_rules("apart(3, 1)", frame), kc.read_constraints(tmp_path / "p.csv", frame):
        assert (list(rules), rules.name(0)) == ([kc.Apart(0, 1)], "3")
    assert features(frame) == ["x"]


def test_a_label_that_the_index_repeats_names_no_row():
    frame = pd.DataFrame({"x": [1, 2, 8, 9]}, index=pd.Index(list("aabc"), name="family"))
    assert list(parse_rules("apart(b, c)\ntogether by family", frame)) == [kc.Apart(2, 3), kc.Together(0, 1)]
    with pytest.raises(ValueError, match="several rows have the id 'a'"):
        parse_rules("apart(a, b)", frame)


@pytest.mark.parametrize("heading", ["cluster", "Cluster", "previous cluster 2"])
def test_earlier_labels_are_a_feature_only_if_named(heading):
    frame = pd.DataFrame({"mark": [1.5, 2.5, 8.5, 9.5], heading: ["Oak", "Ash", "Oak", "Ash"]})
    with pytest.warns(UserWarning, match="holds earlier labels"):
        assert kc.TableEncoder().fit(frame).get_feature_names_out().tolist() == ["mark"]
    assert f"{heading}=oak" in kc.TableEncoder(columns=["mark", heading]).fit(frame).get_feature_names_out()

"""Python says what the command says, in the same ids and lines."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder

import knowclust as kc
from knowclust import postprocess
from knowclust.cli import with_flags
from knowclust.wording import brief, option

HALVES = [0, 0, 0, 1, 1, 1]
CLASH = "size <= 4\ntogether(Ann, Bo)\napart(Ann, Bo)\n"


@pytest.fixture
def people(shell):
    return pd.read_csv("people.csv", index_col="name")


@pytest.mark.parametrize(("flag", "estimator"), [("", kc.AutoClusterer), ("--mix", kc.MixedGroups)])
def test_a_summary_of_a_model_is_what_fit_prints_and_writes(shell, people, flag, estimator):
    shell.write("k.rules", "size <= 3\napart(Ann, Bo)\nsoft 0.001: together(Cy, Bo, Ann)\n")
    line = f"fit people.csv --id name -k 2 {flag} --constraints k.rules -o out.csv --report out.html"
    printed, facts = shell.run(line), shell.json(line)
    rules = kc.parse_rules(Path("k.rules").read_text(), people, source="k.rules")
    summary = kc.summarize(people, estimator(2, random_state=0).fit(people, constraints=rules), constraints=rules)
    assert printed == f"{summary}\nWrote out.csv and out.html\n" and "k.rules:3 `soft" in printed
    own = {"exit_code": 0, "warnings": [], "written": ["out.csv", "out.html"]}
    assert facts == json.loads(json.dumps(summary.to_dict(), allow_nan=False)) | own
    summary.to_html("mine.html", title="people.csv"), summary.write_labels("mine.csv")
    assert Path("mine.csv").read_text() == Path("out.csv").read_text()
    assert Path("mine.html").read_text() == Path("out.html").read_text()
    assert "k.rules:2 apart(Ann, Bo)" in summary.to_html() and "`" not in summary.to_html()


def test_a_summary_of_an_assignment_is_what_assign_prints(shell):
    shell.write("r.csv", "name,Kiln,Loom\nAnn,9,\nBo,8,\nCy,7,6\n")
    shell.write("k.rules", "apart(Ann, Bo)\n")
    printed = shell.run("assign r.csv --id name --best high --constraints k.rules -o out.csv")
    ratings = pd.read_csv("r.csv", index_col="name")
    rules = kc.read_constraints("k.rules", ratings)
    summary = kc.summarize(ratings, kc.assign(ratings, rules, best="high"), rules)
    assert printed == f"{summary}\nWrote out.csv\n" and "left blank (Bo)" in printed
    assert summary.to_frame()["cluster"].to_dict() == {"Ann": "Kiln", "Bo": "Loom", "Cy": "Kiln"}


def test_labels_come_in_any_form(shell, people):
    shell.write("labels.csv", "id,cluster\nFlo,1\nEd,1\nDi,1\nCy,0\nBo,0\nAnn,0\n")
    forms = [np.array(HALVES, float), pd.Series(HALVES, people.index), np.eye(2)[HALVES], "labels.csv"]
    expected = kc.summarize(people, HALVES)
    assert {str(kc.summarize(people, labels)) for labels in forms} == {str(expected)}
    assert str(kc.summarize(people.assign(group=HALVES), "group")) == str(expected)
    pd.testing.assert_frame_equal(expected.to_frame(), people.assign(cluster=HALVES))
    assert "cluster" not in people
    from_file = kc.summarize(kc.read_table("people.csv", "name"), HALVES).to_frame()
    pd.testing.assert_frame_equal(from_file, expected.to_frame(), check_dtype=False)
    named = kc.summarize(people, ["b", "b", None, "a", "a", "a"])
    assert "Sizes: a 3 and b 2 (5 rows in 2 clusters, and 1 left as noise)" in str(named)
    assert named.to_frame()["cluster"].isna().tolist() == [False, False, True, False, False, False]


def test_rules_keep_their_order_of_named_clusters(people):
    rules = kc.parse_rules("size == [2, 4]", people, cluster_names=["Oak", "Ash"])
    assert kc.summarize(people, ["Oak"] * 2 + ["Ash"] * 4, rules).ok
    assert kc.summarize(people, [0, 0, 1, 1, 1, 1], iter(rules)).to_dict()["constraints"] == 1


def test_earlier_labels_show_who_moved(people):
    summary = kc.summarize(people, HALVES, before=[0, 1, -1, 1, 1, 0])
    assert summary.to_dict()["moved"] == ["Bo", "Flo"] and "Moved: 2 of 6 rows, from their earlier" in str(summary)
    assert "2 of 6 rows had another cluster before" in summary.to_html()


def test_a_notebook_gets_the_page_in_a_frame(people):
    shown = kc.summarize(people.rename({"Ann": '"><b>'}), HALVES)._repr_html_()
    assert re.fullmatch(r'<iframe [^<>]*srcdoc="[^<>"]*Members[^<>"]*"></iframe>', shown)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"labels": HALVES[:5]}, "one for each of the 6 rows"),
        ({"labels": [0.5] * 6}, "whole cluster number"),
        ({"labels": np.full((6, 2), 0.5)}, "memberships"),
        ({"labels": "rol"}, "did you mean 'role'"),
        ({"labels": "short.csv"}, "one for each of the 6 rows"),
        ({"labels": kc.AutoClusterer()}, "not fitted"),
        ({"labels": pd.Series(HALVES, ["Bo", "Ann", "Cy", "Di", "Ed", "Flo"])}, "index of labels"),
        ({"labels": [1, 1, 1, 2, 2, 2], "constraints": kc.Size(min=1)}, r"names=\['1', '2'\].*n_clusters=3"),
        ({"before": [0]}, "before"),
        ({"before": [2] * 6}, "before"),
        ({"n_clusters": 1}, "from 0 to 0"),
        ({"names": ["Art"]}, "from 0 to 0"),
        ({"names": ["Art", "Art"]}, "names"),
    ],
)
def test_arguments_that_disagree_are_named(shell, people, wrong, message):
    shell.write("short.csv", "cluster\n0\n1\n")
    with pytest.raises(ValueError, match=message):
        kc.summarize(people, **{"labels": HALVES} | wrong)


@pytest.mark.parametrize(
    "job",
    [
        lambda rows, rules: kc.refine(rules, labels=HALVES),
        lambda rows, rules: kc.refine([kc.Size(min=1), rules], labels=HALVES),
        lambda rows, rules: kc.refine([kc.Size(min=1)] + rules + [kc.Apart(4, 5)], labels=HALVES),  # noqa: RUF005
        lambda rows, rules: kc.AutoClusterer(2).fit_predict(rows, constraints=rules),
        lambda rows, rules: kc.AutoClusterer(2).fit(rows).predict(rows, rules),
        lambda rows, rules: kc.MixedGroups(2).fit(rows, constraints=rules),
        lambda rows, rules: kc.ConstrainedKMeans(2).fit(rows[["age"]], constraints=rules),
        lambda rows, rules: kc.assign(np.eye(2)[HALVES] + 1, rules, best="high"),
    ],
)
def test_a_conflict_names_ids_and_lines(people, job):
    with pytest.raises(kc.InfeasibleError) as caught:
        job(people, kc.parse_rules(CLASH, people))
    assert "rules:3 `apart(Ann, Bo)`: rows Ann and Bo must be apart" in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_slip_in_a_rule_names_its_line(people):
    with pytest.raises(ValueError, match=r"rules:2: .*did you mean 'nurse'"):
        kc.parse_rules("size <= 4\ncount(role == nurze) <= 1", people)
    with pytest.raises(ValueError, match=r"rules:1 `size == \[2, 2, 2\]`: this rule"):
        kc.refine(kc.parse_rules("size == [2, 2, 2]"), cost=np.zeros((6, 2)))


@pytest.mark.parametrize(("scale", "holds"), [("auto", True), ("none", False)])
def test_a_distance_means_the_same_in_check_and_in_python(shell, people, scale, holds):
    shell.write("k.rules", "diameter <= 1\nsplit >= 1\n")
    kc.summarize(people, HALVES).write_labels("labels.csv")
    line = "check labels.csv --data people.csv --id name --constraints k.rules"
    summary = kc.summarize(people, HALVES, kc.read_constraints("k.rules", people, scale=scale))
    assert summary.ok == holds
    assert shell.json(f"{line} --scale {scale}", int(not holds))["violated"] == summary.to_dict()["violated"]
    assert not kc.summarize(people, HALVES, kc.read_constraints("k.rules", people)).ok
    assert "--scale none" in shell.json(line, 2)["error"]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (f"give {option('exclude', 'a, b', 'c')}.", "give --exclude 'a, b' --exclude c."),
        (f"add {option('blank', '-1')} for", "add --blank=-1 for"),
        ("add " + option("numbers", "Ann's"), "add --numbers 'Ann'\"'\"'s'"),
        (f"as in {option('location', [('y', 'x')])}, not", "as in --location y,x, not"),
        (f"or {option('n_clusters', 3)} if", "or --clusters 3 if"),
        ("k:1 `in [0] where text='a'` has 'text=' and Size(max=1, weights=[0, 1])\n  text='a'", None),
    ],
)
def test_settings_become_flags_and_the_users_words_stay(message, typed):
    assert with_flags(message) == (typed or message)


def test_every_setting_that_a_message_names_has_a_flag():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(kc.__file__).parent.rglob("*.py"))
    names = set(re.findall(r"""\boption\(["'](\w+)""", source))
    assert "scale" in names and [name for name in names if not with_flags(option(name)).startswith("--")] == []


@pytest.mark.parametrize("fault", [lambda: np.ones(2) + np.ones(3), lambda: np.stack([]), lambda: int("x")])
def test_another_librarys_value_error_is_an_internal_error(shell, monkeypatch, fault):
    monkeypatch.setattr(kc.AutoClusterer, "fit", lambda *_, **__: fault())
    assert shell.json("fit people.csv --id name -k 2 -o out.csv", 4)["status"] == "internal_error"


def test_numpys_error_in_our_own_line_is_an_internal_error(shell, monkeypatch):
    monkeypatch.setattr(kc.AutoClusterer, "fit", lambda *_, **__: brief([[1], []]))  # numpy refuses a ragged list
    assert "ValueError" in shell.json("fit people.csv --id name -k 2 -o out.csv", 4)["error"]


def test_refine_passes_its_seed_to_the_search(shell, monkeypatch):
    seeds, refine = [], postprocess.refine
    monkeypatch.setattr(postprocess, "refine", lambda *a, **k: seeds.append(k["random_state"]) or refine(*a, **k))
    shell.write("k.rules", "apart(Ann, Bo)\n")
    shell.run("refine people.csv --id name --labels role --constraints k.rules -o out.csv --seed 7")
    assert seeds == [7]


@pytest.mark.parametrize(("flag", "estimator"), [("", kc.AutoClusterer), ("--mix", kc.MixedGroups)])
def test_group_size_gives_the_commands_groups(shell, people, flag, estimator):
    shell.run(f"fit people.csv --id name --group-size 2 {flag} -o out.csv")
    model = estimator(group_size=2, random_state=0).fit(people)
    assert model.labels_.tolist() == list(shell.labels().values()) and np.bincount(model.labels_).tolist() == [2, 2, 2]
    assert model.rules_ == []  # the even sizes do not bind later rows
    with pytest.raises(ValueError, match="group_size=7 is more than the 6 rows"):
        estimator(group_size=7).fit(people)


def test_a_model_with_sparse_features_has_a_map(people):
    rules = kc.parse_rules("apart(Ann, Bo)", people)
    model = kc.AutoClusterer(2, encoder=OneHotEncoder(), random_state=0).fit(people, constraints=rules)
    page = kc.summarize(people, model, rules).to_html()
    assert 'id="map"' in page and 'id="moves"' in page

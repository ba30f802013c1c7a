"""What a group shares: `distinct`, `common`, `contains`, parts of a sum, rare tags, and sizes that yield."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases"
TEAM = """name,project,free,hours,x
Ann,Maps,"Mon 9, Tue 9",10,1
Bo,maps,tue 9,20,9
Cy,Robots,"Wed 9, Mon 9",30,2
Di,Robots,Wed 9,10,8
Ed,,"Wed 9, Thu 9",20,3
Flo,Maps,"Tue 9, Fri 9",30,7
"""


def groups(shell):
    labels = shell.labels()
    return sorted(" ".join(name for name in labels if labels[name] == cluster) for cluster in set(labels.values()))


def test_folds_keep_each_patient_whole(shell):
    shell.write("job.rules", "together by patient")
    facts = shell.json(f"fit {CASES}/scans.csv --id scan -k 5 --mix --constraints job.rules -o out.csv")
    scans = pd.read_csv(CASES / "scans.csv").assign(fold=list(shell.labels().values()))
    assert sorted(facts["sizes"]) == [16, 16, 20, 20, 20] and "gave way to the rules" in facts["reason"]
    assert scans.groupby("patient").fold.nunique().max() == 1
    assert set(scans[scans.label == "ill"].fold.value_counts()) == {8, 12}


def test_no_mixed_group_is_left_empty(shell):
    shell.write("job.rules", "together(Ann, Bo, Cy, Di, Ed, Flo)")
    assert "mixed groups: " in shell.run("fit people.csv --id name -k 2 --mix --constraints job.rules -o out.csv", 1)


def test_a_split_has_each_rare_tag_on_both_sides(shell):
    shell.write("job.rules", "size == [80%, 20%]")
    facts = shell.json(f"fit {CASES}/tags.csv --id image -k 2 --mix --constraints job.rules -o out.csv")
    counts = (
        pd.read_csv(CASES / "tags.csv").tags.str.get_dummies(";").groupby(np.array([*shell.labels().values()])).sum()
    )
    assert facts["sizes"] == [32, 8] and counts.shape == (2, 10) and counts.to_numpy().min() == 1


def test_words_seed_topics(shell):
    words = enumerate(["Invoice", "parcel", "password"])
    shell.write("job.rules", "\n".join(f'in [{topic}] where text contains "{word}"' for topic, word in words))
    shell.run(f"fit {CASES}/tickets.csv --id id -k 3 --text text --constraints job.rules -o out.csv")
    assert list(shell.labels().values()) == [0, 1, 2] * 20


@pytest.mark.parametrize("flags", ["", "--mix"])
@pytest.mark.parametrize(
    "rules", ["distinct(project) <= 1\nsize == 3", "common(free) >= 1", "soft 99: common(free) >= 1"]
)
def test_fit_meets_the_rules(shell, rules, flags):
    shell.write("team.csv", TEAM)
    shell.write("job.rules", rules)
    shell.run(f"fit team.csv --id name -k 2 --columns x {flags} --constraints job.rules -o out.csv --report out.html")
    assert groups(shell) == ["Ann Bo Flo", "Cy Di Ed"]
    assert rules.split(" ")[0].partition("(")[0] in Path("out.html").read_text(encoding="utf-8")


def test_a_saved_model_keeps_the_rules(shell):
    shell.write("team.csv", TEAM)
    shell.write("job.rules", "distinct(project) <= 1\ncommon(free) >= 1")
    shell.run("fit team.csv --id name -k 2 --columns x --constraints job.rules -o out.csv --save model")
    shell.write("new.csv", "name,project,free,x\nGil,Maps,Mon 9,1\nHal,Kites,Sun 9,1\n")
    shell.run("predict model new.csv --id name -o new-out.csv")
    assert "holds 2 ('Maps' and 'Kites')" in shell.err and "`common(free) >= 1`, as cluster" in shell.err

    frame = pd.read_csv("team.csv", index_col="name").assign(project=list("aabbba"))
    rules = [kc.Distinct(frame.project, max=1), kc.Common(frame.free.str.lower().str.split(", "))]
    kc.save(kc.AutoClusterer(2, encoder=kc.TableEncoder(columns=["x"])).fit(frame, constraints=rules), "model")
    model = kc.load("model")
    assert 'distinct("project") between 0 and 1' in model.rules_ and len(model.rules_ + model.unwritten_rules_) == 2


def test_assign_gives_each_choice_one_project(shell):
    shell.write("form.csv", "name,project,A,B\nAnn,x,9,1\nBo,y,8,5\nCy,x,1,2\n")
    shell.write("job.rules", "distinct(project) <= 1")
    shell.run("assign form.csv --id name --best high --exclude project --constraints job.rules -o out.csv")
    assert [row[1] for row in shell.rows()[1:]] == ["A", "B", "A"]


FRAME = pd.DataFrame(
    {
        "tags": ["cat;dog", "catfish;dog", "Cat", "dog;catfish"],
        "note": ["Two  INVOICES", "a.b", None, "ab"],
        "hours": [10, 20, 30, 41],
        "kg": [0.5, 1.0, 1.5, 2.0],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("tags contains cat", [0, 2]),
        ('note contains "two invoice"', [0]),
        ("note contains .", [1]),
        ("note not contains a and not tags contains dog", [2]),
    ],
)
def test_contains_finds_text_or_a_whole_item(condition, rows):
    assert np.flatnonzero(kc.parse_rules(f"count({condition}) <= 1", FRAME)[0].weights).tolist() == rows


@pytest.mark.parametrize(
    ("rule", "low", "high"),
    [
        ("sum(hours) between 30% and 36%", 31, 36),
        ("sum(hours) == [80%, 20%]", [80, 20], [81, 21]),
        ("sum(kg) between 30 % and 36%", 1.5, 1.8),
    ],
)
def test_a_percentage_of_a_sum_is_of_its_column(rule, low, high):
    size = kc.parse_rules(rule, FRAME)[0]
    assert (size.min.tolist(), size.max.tolist()) == (low, high)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "together where tags contains catfsh",
            "no cell of the column 'tags' contains 'catfsh'; did you mean 'catfish'",
        ),
        ('together where note contains ""', "contains needs some text"),
        ("common(tags) <= 1", "takes only >="),
        ("distinct(tags) <= 1.5", "must be a whole number"),
        ("sum(hours) between 30.1% and 30.2%", "no whole number lies between"),
        ("sum(hours) <= 120%", "not between 0% and 100%"),
    ],
)
def test_a_wrong_rule_is_refused(rule, message):
    with pytest.raises(ValueError, match=message):
        kc.parse_rules(rule, FRAME)

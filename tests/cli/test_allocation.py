"""The allocation jobs of tests/cases, by the command and from Python."""

import shutil
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases"
RULES = "--constraints job.rules -o out.csv"
CHOICES = f"assign choices.csv --id student --choices first,second,third --cluster-table choices-projects.csv {RULES}"
TIMES = "pupil,school,minutes,sen\nAnn,Oak,5,y\nBo,oak,6,y\nAnn,Ash,9,y\nBo,Ash,20,y\nCy,Ash,4,n\nDi,Oak,3,n\n"
LONG = "assign times.csv --id pupil --long school,minutes --best low"


@pytest.fixture(autouse=True)
def cases(shell):
    shutil.copytree(CASES / "preferences", ".", dirs_exist_ok=True)
    shell.write("job.rules", "size <= places\nsize by supervisor <= limit")


def test_places_and_a_limit_for_each_supervisor(shell):
    assert shell.json(f"{CHOICES} --report r.html")["total"] == 12
    form = pd.read_csv("choices.csv", index_col=0)
    rules = kc.read_constraints("job.rules", form, cluster_table="choices-projects.csv")
    assert kc.assign(form, rules, choices="first,second,third").total == 12
    shell.write("job.rules", "size <= places")
    assert shell.json(CHOICES)["total"] == 8
    shell.write("job.rules", "size by supervisor <= limit")
    told = shell.run("check out.csv --cluster-table choices-projects.csv --constraints job.rules", 1)
    assert "at most 3 points for Ng and at most 4 points for Oz, but those of Ng hold 5 and not at most 3" in told


@pytest.mark.parametrize(
    ("limits", "rule", "status", "words"),
    [
        ("3,,,,4", "size by supervisor <= limit", 0, "Constraints: 1 of 1 hold"),
        ("3,3,3,4,4", "soft 5: count(first == Bees) by supervisor <= 1", 0, "1 soft one broken, at a cost of 5"),
        ("3,4,3,4,4", "size by supervisor <= limit", 2, "the clusters with supervisor Ng have the bounds 3 and 4"),
        ("3,3,3,,", "size by supervisor <= limit", 2, "(id 'Eels'), column 'limit': the cell is blank"),
        ("3,3,3,3,3", "size by supervisor <= limit", 1, "leave room for 6, not for 7 points"),
    ],
)
def test_limits_as_people_fill_them_in(shell, limits, rule, status, words):
    pd.read_csv("choices-projects.csv").assign(limit=limits.split(",")).to_csv("choices-projects.csv", index=False)
    shell.write("job.rules", rule)
    assert words in shell.run(CHOICES, status)


def test_a_form_and_its_projects_in_one_workbook(shell):
    shell.write("job.rules", 'size <= Capacity\nsize by Supervisor <= "Supervisor limit"')
    line = f"assign project-form.xlsx --id Student --choices *choice --cluster-table project-form.xlsx:Projects {RULES}"
    facts = shell.json(line)
    assert (facts["total"], facts["status"], facts["clusters"], facts["warnings"]) == (118, "optimal", 25, [])
    form, projects = pd.read_excel("project-form.xlsx", None, index_col=0).values()
    got = [row[1] for row in shell.rows()[1:]]
    taken = projects.assign(taken=pd.Series(Counter(got))).fillna({"taken": 0})
    assert (taken["taken"] <= taken["Capacity"]).all()
    assert (taken.groupby("Supervisor")["taken"].transform("sum") <= taken["Supervisor limit"]).all()
    unlucky = [row[0] for row, project in zip(form.to_numpy(), got, strict=True) if project not in row[2:]]
    assert facts["unrated_ids"] == unlucky


def test_each_paper_gets_the_reviewers_that_it_needs(shell):
    shell.write("job.rules", "overlap == need\nsize <= [2, 4, 3, 3]")
    assert shell.json(f"assign reviewers.csv --id paper --best high {RULES} --report r.html")["total"] == 65
    out, papers = pd.read_csv("out.csv", index_col=0), pd.read_csv("reviewers.csv", index_col="paper")
    assert list(out) == ["cluster", "in_Ines", "in_Jon", "in_Kai", "in_Lou"]
    assert out.iloc[:, 1:].sum(axis=1).tolist() == papers["need"].tolist()
    assert kc.assign(papers, kc.read_constraints("job.rules", papers), best="high").total == 65
    assert kc.assign(papers, [kc.Overlap(papers.need, papers.need), kc.Size(max=[2, 4, 3, 3])], best="high").total == 65

    check = "check out.csv --data reviewers.csv --id paper --constraints job.rules"
    shell.write("job.rules", "overlap == need")
    assert shell.json(check)["names"] == ["Ines", "Jon", "Kai", "Lou"]
    assert shell.json(f"{check} --names Lou,Kai,Jon,Ines")["sizes"] == out.iloc[:, :0:-1].sum().tolist()
    out.assign(in_Ines=1).to_csv("out.csv")
    assert "row p0 joins 2 and not exactly 1" in shell.run(check, 1)
    shell.write("job.rules", "overlap == need\nsize <= 2")
    told = shell.run(f"assign reviewers.csv --id paper --best high {RULES}", 1)
    assert "`overlap == need`" in told and "at most 3" in told


def test_memberships_by_number_are_still_read(shell):
    shell.write("old.csv", "id,cluster,in_0,in_1\na,Oak,1,1\nb,Ash,0,1\n")
    shell.write("job.rules", "overlap <= 2")
    assert shell.json("check old.csv --names Oak,Ash --constraints job.rules")["sizes"] == [1, 2]


def test_ties_and_people_without_a_vote_are_spread(shell):
    shell.write("job.rules", "size <= 12")
    facts = shell.json(f"assign tied-ratings.csv --id student --best high {RULES}")
    assert (facts["total"], facts["sizes"]) == (50, [5, 5, 5])


@pytest.mark.parametrize("kind", ["none", "sizes", "others"])
def test_of_equally_good_assignments_the_most_even_is_taken(kind):
    labellings = np.array(list(product(range(4), repeat=6)))
    sizes = (labellings[:, :, None] == np.arange(4)).sum(axis=1)
    for seed in range(25):
        rng = np.random.default_rng(seed)
        ratings = rng.choice([0.1, 0.2, 0.3, np.nan], (6, 4), p=[0.4, 0.3, 0.1, 0.2]) + np.array([0, 0, 0.1, 0.1])
        low, high = rng.integers(0, 2, 4), rng.integers(2, 6, 4)
        own, is_valid = ratings[range(6), labellings], np.ones(len(sizes), bool)
        knowledge, paid = [], np.nansum(own, axis=1)
        if kind != "none":
            knowledge, is_valid = [kc.Size(low, high)], ((sizes >= low) & (sizes <= high)).all(axis=1)
        if kind == "others":
            knowledge += [kc.Together(0, 1), kc.SizeBy([0, 0, None, None], max=4), kc.Soft(kc.Apart(2, 3), 0.1)]
            is_valid &= (labellings[:, 0] == labellings[:, 1]) & (sizes[:, :2].sum(axis=1) <= 4)
            paid += 0.1 * (labellings[:, 2] == labellings[:, 3])
        scores = list(zip(~is_valid, np.isnan(own).sum(axis=1), paid.round(6), (sizes**2).sum(axis=1), strict=True))
        labels = kc.assign(ratings, knowledge, best="low").labels
        assert scores[np.ravel_multi_index(labels, [4] * 6)] == min(scores), seed


def test_a_row_for_each_person_and_choice(shell):
    shell.write("times.csv", TIMES)
    shell.write("job.rules", "count(sen == y) <= 1")
    assert shell.json(f"{LONG} {RULES} --report r.html")["total"] == 9 + 6 + 4 + 3
    assert shell.rows()[1:] == [["Ann", "Ash"], ["Bo", "Oak"], ["Cy", "Ash"], ["Di", "Oak"]]
    shell.write("schools.csv", "school,places\nOak,1\nElm,1\nAsh,2\n")
    shell.write("job.rules", "size <= places")
    facts = shell.json(f"{LONG} --cluster-table schools.csv {RULES}")
    assert (facts["total"], facts["unrated_ids"]) == (9 + 4 + 3, ["Bo"])

    rules, times = kc.read_constraints("job.rules", cluster_table="schools.csv"), pd.read_csv("times.csv")
    for frame, long in (times, "pupil,school,minutes"), (times.set_index("pupil"), ("school", "minutes")):
        result = kc.assign(frame, rules, long=long, best="low")
        found = kc.summarize(result.people, result, rules)
        assert result.people.ids == ["Ann", "Bo", "Cy", "Di"] and found.to_dict()["unrated_ids"] == ["Bo"]
        assert found.to_frame()["cluster"].tolist() == ["Ash", "Elm", "Ash", "Oak"]


@pytest.mark.parametrize(
    ("row", "flags", "words"),
    [
        ("Ann,Oak,7,y", "", "line 2 rates 'Oak' 5 for 'Ann', and a later row rates it 7"),
        ("ann,Oak,7,y", "", "is 'ann' the same as 'Ann'?"),
        (",Oak,7,y", "", "line 8 names no person"),
        ("Ed,,7,y", "", "line 8 has a rating, but no choice"),
        ("Ed,Oak,far,y", "", "'far' is no rating"),
        ("Ed,Oaks,7,y", "--names Oak,Ash", "'Oaks' is not one of --names; did you mean 'Oak'?"),
        ("Ed,Oak,7,y", "--choices school", "leave out --choices"),
    ],
)
def test_faults_in_a_long_table(shell, row, flags, words):
    shell.write("times.csv", f"{TIMES}{row}\n")
    assert words in shell.run(f"{LONG} -o out.csv {flags}", 2)

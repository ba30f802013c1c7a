"""`assign` on sheets as people make them: it reads them rightly, or asks with a flag that works."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knowclust as kc

CASES = Path(__file__).parents[1] / "cases" / "preferences"
PROJECTS, N = ["Kiln", "Loom", "Radio", "Weir"], 12
GENERATOR = np.random.default_rng(0)
RANKS = pd.DataFrame([GENERATOR.permutation(4) + 1 for _ in range(N)], columns=PROJECTS)
SCORES = pd.DataFrame(GENERATOR.integers(1, 6, (N, 4)), columns=PROJECTS)
LISTS = pd.DataFrame(np.array(PROJECTS)[RANKS.to_numpy().argsort(axis=1)[:, :3]])
SMALL = GENERATOR.integers(1, 4, N)
STAMPS = [f"2026/10/{day + 13} 9:05:00" for day in range(N)]


def beside(left, ratings, right=None):
    return pd.concat([pd.DataFrame(left), ratings, pd.DataFrame(right, ratings.index)], axis=1)


@pytest.fixture
def assign(shell):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)

    def run(sheet, flags, status=0, rules="size <= 3"):
        if isinstance(sheet, pd.DataFrame):
            sheet.set_axis([f"p{row}" for row in range(len(sheet))]).to_csv("t.csv", index_label="student")
            sheet = "t.csv --id student"
        shell.write("t.rules", rules)
        return shell.json(f"assign {sheet} {flags} --constraints t.rules -o out.csv", status)

    return run


def flag_in(facts, name):
    return re.search(rf"--{name}[ =]('[^']*'|[^\s]*[^\s,.])", facts["error"])[0]


@pytest.mark.parametrize(
    ("sheet", "best"),
    [
        (RANKS, "low"),
        (RANKS.where(RANKS < 3), "low"),
        (RANKS.clip(upper=2), "low"),
        (SCORES, "low"),
        (SCORES - 1, "high"),
        (SCORES - 3, "high"),
        (SCORES * 17.5, "low"),
        (SCORES.assign(Kiln=5, Weir=1), "high"),
        (beside({"Timestamp": STAMPS, "Email": [f"p{i}@x.org" for i in range(N)]}, RANKS, {"Comments": ""}), "low"),
        (beside({"Student number": 2024001 + 7 * np.arange(N), "Name": [""] * N}, SCORES), "high"),
        (beside({"Start time": STAMPS[:3], "ID": [1, 2, 3]}, RANKS[:3]), "low"),
        (beside({"Form": ["7A", "7B"] * 6}, SCORES, {"Anything else?": ["I have 2 friends"] + [""] * 11}), "high"),
        (beside({"lat": np.linspace(51, 52, N), "lon": np.linspace(1, 2, N)}, SCORES), "high"),
    ],
)
def test_a_clean_sheet_needs_no_flag(assign, sheet, best):
    facts = assign(sheet, f"--best {best}")
    assert facts["names"] == PROJECTS == kc.assign(sheet, kc.Size(max=3), best=best).names
    assert facts["total"] == kc.assign(sheet[PROJECTS].to_numpy(), kc.Size(max=3), best=best).total


@pytest.mark.parametrize(
    "names",
    [
        ["Group A", "Group B", "Group C", "Group D"],
        ["Project 1", "Project 2", "Project 3", "Project 4"],
        ["Ice Age", "First aid", "Second hand", "Art class"],
        ["Mon - am", "Mon - pm", "Tue - am", "Friday"],
        ["Mark", "Max", "Ines", "Jon"],
        [f"Rate the projects [{name}]" for name in PROJECTS],
    ],
)
def test_headings_of_choices_raise_no_question(assign, names):
    assert assign(SCORES.set_axis(names, axis=1), "--best high")["names"] == names
    assert assign(RANKS.set_axis(names, axis=1), "--best low")["names"] == names


@pytest.mark.parametrize(
    ("sheet", "best", "stray"),
    [
        (SCORES.assign(Alle=SCORES.sum(axis=1)), "high", "Alle"),
        (SCORES.assign(Schnitt=SCORES.mean(axis=1).round(1)), "high", "Schnitt"),
        (SCORES.assign(Total=SCORES.sum(axis=1), Average=SCORES.mean(axis=1)), "high", "Total,Average"),
        (beside({"Stufe": SMALL}, RANKS), "low", "Stufe"),
        (beside({"Stufe": SMALL}, RANKS.where(RANKS < 3), {"Haus": SMALL[::-1]}), "low", "Stufe,Haus"),
        (beside({"Year": [5] * N}, RANKS), "high", "Year"),
        (beside({"Year group": SMALL}, SCORES), "high", "Year group"),
        (beside({"Which year are you in?": SMALL}, SCORES), "high", "Which year are you in?"),
        (beside({"Exam result": 40 + 13 * SMALL}, SCORES), "high", "Exam result"),
        (beside({"Stufe": SMALL}, 50 + 10 * SCORES), "low", "Stufe"),
        (beside({"Notendurchschnitt": SMALL + 0.3}, SCORES), "high", "Notendurchschnitt"),
        (beside({"Stufe": SMALL, "Tutor": ["Ng", "Oz"] * 6}, SCORES), "high", "Stufe"),
        (
            beside({"How keen are you": SMALL}, SCORES.rename(columns="Rate them [{}]".format)),
            "high",
            "How keen are you",
        ),
        (beside({"Finished": [1] * N}, SCORES.set_axis([f"Q1_{n}" for n in "1234"], axis=1)), "high", "Finished"),
        (SCORES.assign(Sundial=np.nan), "high", "Sundial"),
    ],
)
def test_a_column_that_may_be_no_choice_is_asked_about(assign, sheet, best, stray):
    asked = assign(sheet, f"--best {best}", 2)
    assert flag_in(asked, "exclude").replace("'", "") == f"--exclude {stray}"
    assert assign(sheet, f"--best {best} {flag_in(asked, 'exclude')}")["clusters"] == 4
    assert assign(sheet, f"--best {best} {flag_in(asked, 'columns')}")["clusters"] == 5 + stray.count(",")
    with pytest.raises(ValueError, match=r"exclude=.*columns="):
        kc.assign(sheet, kc.Size(max=3), best=best)
    assert len(kc.assign(sheet, kc.Size(max=3), best=best, exclude=stray).names) == 4


@pytest.mark.parametrize(("case", "best", "stray"), [("total", "high", "Total"), ("year", "low", "year")])
def test_totals_and_years_are_no_projects(assign, case, best, stray):
    line = f"ratings-with-{case}.csv --id student"
    assert f"--exclude {stray}" in assign(line, f"--best {best}", 2)["error"]
    assert assign(line, f"--best {best} --categories {stray}")["names"] == ["A", "B", "C"]


def test_a_column_that_a_rule_sums_is_asked_about(assign):
    sheet, rules = SCORES.assign(slots=SMALL), "sum(slots) <= 9"
    asked = assign(sheet, "--best high", 2, rules)
    assert assign(sheet, f"--best high {flag_in(asked, 'exclude')}", 0, rules)["names"] == PROJECTS
    assert assign(sheet, f"--best high {flag_in(asked, 'columns')}", 0, rules)["clusters"] == 5
    with pytest.raises(ValueError, match="a rule reads 'slots' as data"):
        kc.assign(sheet, kc.read_constraints("t.rules", sheet), best="high")


def test_ids_and_comments_are_no_projects(assign):
    assert assign("ratings-with-id.csv", "--best low")["names"] == ["A", "B"]
    facts = assign("ratings-with-comments.csv --id student", "--best low", rules="size between 1 and 2")
    assert (facts["names"], facts["total"]) == (["A", "B", "C"], 10)


def test_a_project_with_the_heading_of_a_code_is_not_dropped(assign):
    sheet = SCORES.rename(columns={"Radio": "Morse code"})
    assert assign(sheet, f"--best high {flag_in(assign(sheet, '--best high', 2), 'numbers')}")["clusters"] == 4


@pytest.mark.parametrize(("mark", "best"), [(0, "low"), (-1, "low"), (99, "low"), (99, "high"), ("x", "low")])
def test_a_mark_for_a_blank_is_asked_about(assign, mark, best):
    gaps = RANKS.where(RANKS < 3)
    sheet, right = RANKS.astype(type(mark)).where(RANKS < 3, mark), assign(gaps, f"--best {best}")
    facts = assign(sheet, f"--best {best} {flag_in(assign(sheet, f'--best {best}', 2), 'blank')}")
    assert (facts["total"], facts["unrated"]) == (right["total"], right["unrated"])
    with pytest.raises(ValueError, match=f"blank='{mark}'"):
        kc.assign(sheet, best=best)
    assert kc.assign(sheet, kc.Size(max=3), best=best, blank=mark).total == right["total"]


def test_zero_is_a_rank_or_a_blank(assign, shell):
    line = "ratings-with-zeros.csv --id student"
    assert "column 'C': is 0 a rank" in assign(line, "--best low", 2)["error"]
    for mark, chosen in ("0", "ABC"), ("none", "CAB"):
        assign(line, f"--best low --blank {mark}")
        assert "".join(choice for _, choice in shell.rows()[1:]) == chosen


def test_a_project_is_not_dropped_for_its_marks(assign):
    line = "ratings-with-marks.csv --id student"
    assert "line 2 (id 'Ann'), column 'C': 'x' is no rating" in assign(line, "--best low", 2)["error"]
    assert assign(line, "--best low --blank x,no", rules="size <= 2")["names"] == ["A", "B", "C"]


def test_a_blank_beside_a_rated_choice_is_counted(assign):
    facts = assign(pd.DataFrame({"A": [1, 1], "B": [2, None]}), "--best low", rules="overlap == 2")
    assert (facts["unrated"], facts["unrated_ids"]) == (1, ["p1"])


def test_a_wish_buys_no_blank(assign):
    facts = assign("blank-or-wish.csv --id student", "--best low", rules=Path("blank-or-wish.rules").read_text())
    assert (facts["status"], facts["unrated"], facts["soft_cost"]) == ("optimal", 0, 5)


@pytest.mark.parametrize(
    ("line", "n_choices"),
    [("numbered-choices.csv --id student", 7), ("project-form.xlsx --id Student", 24), ("choices.csv --id student", 5)],
)
def test_cells_that_name_choices_are_no_ratings(assign, line, n_choices):
    asked = assign(line, "--best low", 2)
    assert assign(line, flag_in(asked, "choices"), rules="size <= 4")["clusters"] == n_choices


@pytest.mark.parametrize("headings", [["Projekt 1", "Projekt 2", "Projekt 3"], ["Erstwahl", "Zweitwahl", "Drittwahl"]])
def test_numbered_projects_under_other_headings(assign, headings):
    sheet = (2 * RANKS).iloc[:, :3].set_axis(headings, axis=1)
    assert assign(sheet, flag_in(assign(sheet, "--best low", 2), "choices"))["names"] == ["2", "4", "6", "8"]


NAMED = LISTS.set_axis(["1st choice", "2nd choice", "3rd choice"], axis=1)


def with_cell(cell):
    sheet = NAMED.copy()
    sheet.iloc[5, 2] = cell
    return sheet


@pytest.mark.parametrize(
    ("sheet", "choices"),
    [
        (beside({"Timestamp": STAMPS, "Year mark": 50 + SMALL}, NAMED), "*choice"),
        (NAMED.iloc[:, ::-1], "*choice"),
        (LISTS.set_axis(["top", "next", "last"], axis=1).iloc[:, ::-1], "top,next,last"),
        (with_cell(f" {NAMED.iloc[5, 2].upper()}"), "*choice"),
        (pd.DataFrame({"Rank the projects": LISTS.agg(";".join, axis=1) + ";"}), "Rank the projects"),
        (pd.DataFrame({"Ranking": LISTS.agg(", ".join, axis=1)}), "Ranking"),
    ],
)
def test_lists_of_choices_give_what_their_ranks_give(assign, sheet, choices):
    rules = "size <= 3\nin(p0, Weir)\napart(p1, p2)"
    right, facts = (
        assign(RANKS.where(RANKS < 4), "--best low", rules=rules),
        assign(sheet, f"--choices '{choices}'", 0, rules),
    )
    assert (facts["names"], facts["total"], facts["unrated"]) == (PROJECTS, right["total"], right["unrated"])
    knowledge = [kc.Size(max=3), kc.In(0, 3), kc.Apart(1, 2)]
    assert kc.assign(sheet, knowledge, choices=choices).total == right["total"]


def test_items_of_one_cell_share_a_place_beside_other_columns():
    form = pd.DataFrame({"top": ["Kiln;Loom", "Kiln"], "next": ["Ng, Ann", "Ng, Ann"]})
    result = kc.assign(form, kc.Size(max=1), choices="top,next")
    assert (result.names, result.choices, result.total) == (["Kiln", "Loom", "Ng, Ann"], ["Loom", "Kiln"], 2)


def test_a_row_of_limits_is_no_person(assign, shell):
    shell.write("r.csv", "student,Room 1,Room 2\nAnn,4,2\nBo,2,5\nCapacity,1,1")
    assign("r.csv --id student", flag_in(assign("r.csv --id student", "--best high", 2), "skip-rows") + " --best high")
    assert "Sizes: Room 1: 1 and Room 2: 1" in shell.run("assign r.csv --id student --best high --skip-rows 4 -o o.csv")


def test_names_give_the_order_and_the_choices_that_nobody_named(assign):
    sheet, rules = NAMED.iloc[:3, :1].assign(**{"1st choice": "Kiln"}), "size <= [1, 2]"
    assert "--names" in assign(NAMED, "--choices *choice", 2, "size <= [3, 3, 3, 9]")["error"]
    facts = assign(sheet, "--choices *choice --names Weir,Kiln", rules=rules)
    assert (facts["sizes"], facts["unrated"], len(facts["unrated_ids"])) == ([1, 2], 1, 1)


@pytest.mark.parametrize(
    ("sheet", "flags", "message"),
    [
        (with_cell("Raddio"), "--choices *choice", "is 'Raddio' the same as 'Radio'?"),
        (with_cell("Raddio"), "--choices *choice --names Kiln,Loom,Radio,Weir", "did you mean 'Radio'?"),
        (with_cell("No preference"), "--choices *choice", "--blank 'No preference'"),
        (with_cell("0"), "--choices *choice", "--blank 0"),
        (NAMED.assign(**{"Reason for 1st choice": "fun"}), "--choices *choice", "--exclude 'Reason for 1st choice'"),
        (RANKS.map("Choice {}".format), "--choices *", "seems to be a rank"),
        (RANKS.map("Choice {}".format), "--best low", "write each rank as a number"),
        (NAMED, "--choices *choice --best high", "leave out --best"),
        (NAMED, "--choices *choice --names Kiln,kiln", "a name of its own"),
        (LISTS.add_prefix("c").assign(Punkte=SMALL), "--best high", "--choices"),
        (RANKS.assign(Sundial="x"), "--best low", "'x' is no rating"),
        (RANKS, "", "--best low"),
        (RANKS, "--best low --names A,B", "--names has 'A', but t.csv has no column for it"),
    ],
)
def test_what_cannot_be_read_is_named(assign, sheet, flags, message):
    assert message in assign(sheet, flags, 2)["error"]

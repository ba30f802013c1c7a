import json
import re
from pathlib import Path

import pytest

SUGGEST = "suggest m.model people.csv --id name -o ask.csv"


@pytest.fixture
def fitted(shell):
    shell.run("fit people.csv --id name -k 2 -o out.csv --save m.model")
    return shell


def test_suggested_pairs_can_be_filled_in_and_are_not_asked_again(fitted):
    assert fitted.json(f"{SUGGEST} -n 4")["pairs"] == 4
    header, *asked = fitted.rows("ask.csv")
    assert header == ["a", "b", "relation"]
    assert {relation for *_, relation in asked} == {""}
    a, b, _ = asked[0]
    fitted.write("judged.csv", Path("ask.csv").read_text().replace(f"{a},{b},", f"{a},{b},apart"))

    fitted.run("fit people.csv --id name -k 2 -o out.csv --constraints judged.csv")
    assert fitted.labels()[a] != fitted.labels()[b]
    assert "no others are left" in fitted.run(f"{SUGGEST} -n 100 --constraints judged.csv")
    again = {frozenset(row[:2]) for row in fitted.rows("ask.csv")[1:]}
    assert len(again) == 6 * 5 // 2 - 1
    assert {a, b} not in again


@pytest.mark.parametrize(
    "content",
    [
        "a,b,relation\nAnn,Bo,together\nAnn,Cy,\n",
        "a,b,relation\n0,1,together\n2,3",
        "a,b,relation\nAnn,Bo,,together\n",
        "a,b,answer\nAnn,Bo,together\n",
    ],
)
def test_answers_are_never_overwritten(fitted, content):
    fitted.write("ask.csv", content)
    assert " answers; " in fitted.run(SUGGEST, status=2)
    assert Path("ask.csv").read_text() == content


def test_a_model_of_mixed_groups_is_refused(shell):
    shell.run("fit people.csv --id name -k 1 --mix -o out.csv --save m.model")
    assert "fit without --mix" in shell.run(SUGGEST, 2)


def test_the_rules_of_the_fit_may_name_its_clusters(shell):
    shell.write("people.csv", "name,age,team\nAnn,20,Owls\nBo,21,\nCy,60,Bees\nDi,61,")
    shell.write("job.rules", 'in(Bo, "Owls")')
    shell.run("fit people.csv --id name -k 2 --known team --constraints job.rules -o out.csv --save m.model")
    assert shell.json(f"{SUGGEST} -n 2 --constraints job.rules")["pairs"] == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give -o PAIRS"),
        ("-o ask.csv --show age", "--report judge.html"),
        ("-o ask.csv --report judge.html --show agee", "did you mean 'age'"),
        ("--report judge.html --show 'x*'", "--show 'x*' matches no column"),
        ("--report judge.html --show-from gone.csv", "gone.csv"),
        ("--report ask.csv", "end its name in .html"),
    ],
)
def test_a_page_that_cannot_be_made_leaves_no_file(fitted, flags, message):
    assert message in fitted.run(f"suggest m.model people.csv --id name {flags}", 2)
    assert not Path("ask.csv").exists() and not Path("judge.html").exists()


def test_the_page_shows_the_rows_of_another_file(fitted):
    names = ["Flo", "Ed", "Di", "Cy", "Bo", "Ann"]
    fitted.write("notes.csv", "name,note\n" + "".join(f"{name},about {name}\n" for name in names))
    fitted.run(f"{SUGGEST} --report judge.html --show-from notes.csv")
    job = json.loads(re.search(r'id="job">(.*?)</script>', Path("judge.html").read_text())[1])
    assert job["fields"] == [{"name": "note", "texts": [f"about {name}" for name in job["ids"]]}]
    assert [[job["ids"][row] for row in pair] for pair in job["pairs"]] == [
        row[:2] for row in fitted.rows("ask.csv")[1:]
    ]
    fitted.write("notes.csv", "note\none\ntwo\n")
    assert "give the same rows" in fitted.run("suggest m.model people.csv --report j.html --show-from notes.csv", 2)


def test_the_page_shows_an_excluded_column_only_if_it_is_named(shell):
    shell.run("fit people.csv --id name -k 2 --exclude 'inc*' -o out.csv --save m.model")
    for flags, names in ("", ["age", "role"]), ("--show income", ["income"]):
        shell.run(f"{SUGGEST} --report judge.html {flags}")
        job = json.loads(re.search(r'id="job">(.*?)</script>', Path("judge.html").read_text())[1])
        assert [field["name"] for field in job["fields"]] == names

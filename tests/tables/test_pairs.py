import pickle

import pandas as pd
import pytest

import knowclust as kc
from knowclust.tables import write_table

IDS = ["007", "7", "NA", "Zoé"]
CLEAN = "a,b,relation,weight\n007,7,together,\n7,NA,apart,2.5\n007,NA,,\nNA,Zoé,together,\n"
MEANT = [kc.Together([0, 2], [1, 3]), kc.Soft(kc.Apart(1, 2), 2.5)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",\n", "\n").replace("together", "Must link").replace("apart", "CANNOT_LINK"),
        CLEAN.replace(",", " ; ").replace(".", ",").replace("together", "ML").replace("apart", "cl").encode("cp1252"),
        "Pairs, judged\n\n" + CLEAN.replace("a,b,relation", "A,B,Relation").replace("é", "e\u0301"),
        CLEAN.replace("together", "same").replace("apart", "Different").replace(",", "\t").encode("utf-16"),
    ],
)
def test_pairs_read_the_same_however_they_are_saved(saved, content):
    knowledge = kc.read_constraints(saved("p.csv", content), ids=IDS)
    assert (knowledge, knowledge.unanswered) == (MEANT, 1)


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx", "p.parquet"])
def test_without_ids_rows_are_numbers(tmp_path, name):
    relations, weights = ["same", "apart", "same"], [None, 2.5, None]
    write_table(tmp_path / name, {"a": [0, 1, 2], "b": [1, 2, 3], "relation": relations, "weight": weights})
    assert kc.read_constraints(tmp_path / name) == MEANT


def test_a_header_alone_is_no_knowledge(saved):
    assert kc.read_constraints(saved("p.csv", "a,b,relation\n"), ids=IDS) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Zoé", "zoe", "p.csv, line 5, column 'b': no row has the id 'zoe'; did you mean 'Zoé'"),
        ("Zoé", "", "line 5, column 'b': the id is empty"),
        ("apart", "aprat", "line 3, column 'relation': 'aprat' is not a relation; did you mean 'apart'"),
        ("7,NA,apart", "7,7,apart", "line 3: '7' cannot be apart from itself"),
        ("2.5", "-1", "line 3, column 'weight': '-1' is not a weight"),
        ("2.5", "high", "'high' is not a weight"),
        ("weight", "weights", "call it 'weight'"),
        ("relation", "kind", "no column 'relation'"),
    ],
)
def test_errors_name_the_place(saved, old, new, message):
    with pytest.raises(ValueError, match=message):
        kc.read_constraints(saved("p.csv", CLEAN.replace(old, new)), ids=IDS)


def test_ids_without_an_id_column(saved):
    with pytest.raises(ValueError, match=r"'007': ids are the row numbers .*--id"):
        kc.read_constraints(saved("p.csv", CLEAN))


def test_conflicts_are_told_in_ids_and_lines(saved):
    paths = [saved("p.csv", CLEAN), saved("r.rules", "# one\n(apart(7, 007))  # why\n")]
    knowledge = pickle.loads(pickle.dumps(kc.read_constraints(paths, pd.DataFrame({"id": IDS}), id_column="id")))
    with pytest.raises(kc.InfeasibleError) as caught:
        kc.refine(knowledge, labels=[0, 0, 1, 1])
    assert caught.value.worded(knowledge.name, knowledge.label).splitlines()[1:] == [
        "  p.csv:2: rows 007 and 7 must be together",
        "  r.rules:2 `(apart(7, 007))`: rows 7 and 007 must be apart",
    ]
    knowledge.insert(0, kc.Size(min=1))
    labels = ["Size(min=1)", "p.csv:2", "p.csv:5", "p.csv:3", "r.rules:2 `(apart(7, 007))`"]
    assert knowledge.labels() == [knowledge.label(single) for batch in knowledge for single in batch] == labels


@pytest.mark.parametrize("blank", ["NA", "NaN", "n/a"])
def test_blanks_as_programs_write_them(saved, blank):
    content = CLEAN.replace(",\n", f",{blank}\n").replace(",,", f",{blank},")
    knowledge = kc.read_constraints(saved("p.csv", content), ids=IDS)
    assert (knowledge, knowledge.unanswered) == (MEANT, 1)


def test_full_width_relations_and_weights(saved):
    wide = {word: "".join(chr(ord(letter) + 0xFEE0) for letter in word) for word in ("apart", "2.5")}
    content = CLEAN.replace("apart", wide["apart"]).replace("2.5", wide["2.5"])
    assert kc.read_constraints(saved("p.csv", content), ids=IDS) == MEANT


@pytest.mark.parametrize("ids", [None, range(3)])
def test_whole_numbers_saved_as_floats_are_ids(saved, ids):
    assert kc.read_constraints(saved("p.csv", "a,b,relation\n0.0,2.0,same\n"), ids=ids) == [kc.Together(0, 2)]
    with pytest.raises(ValueError, match=r"no row has the id '2\.000'"):
        kc.read_constraints(saved("p.csv", "a,b,relation\n0,2.000,same\n"), ids=ids)


def test_a_point_counts_among_ids_that_have_one(saved):
    with pytest.raises(ValueError, match=r"no row has the id '1\.0'"):
        kc.read_constraints(saved("p.csv", "a,b,relation\n1.0,1.1,same\n"), ids=["1", "1.1"])


@pytest.mark.parametrize("row", ["7;NA;apart", "7 NA Apart 2", "7,NA apart"])
def test_a_row_with_another_separator_is_not_taken_for_unanswered(saved, row):
    with pytest.raises(ValueError, match=r"line 6, column .* seems to hold the relation too"):
        kc.read_constraints(saved("p.csv", f"{CLEAN}{row}\n"), ids=IDS)

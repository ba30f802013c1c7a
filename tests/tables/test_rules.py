import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import knowclust as kc
from knowclust.tables import Table, limits

IDS = ["007", "7", "NA", "A-17", "Ann O'Lee", 'a, "b" #']
X = [[0], [1], [3], [7], [15], [31]]
DATA = Table.from_frame(
    pd.DataFrame({"id": IDS, "x": np.ravel(X), "Job title": ["doc", "Doc", "vet", "", "doc", "vet"]}), "id"
)
DOC = np.array([1, 1, 0, 0, 1, 0], bool)
quick = settings(
    max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def read(saved):
    def read(text, data=DATA, **options):
        return kc.read_constraints(
            saved("r.rules", text), data, **{"features": (lambda: X) if data is DATA else None} | options
        )

    return read


def graph(*edges):
    matrix = np.zeros((6, 6))
    matrix[tuple(zip(*edges, strict=True))] = 1
    return matrix


@pytest.mark.parametrize(
    ("rule", "meant"),
    [
        ("together(007, 7)", kc.Together(0, 1)),
        ("  APART ( NA , Ann O'Lee )  # why", kc.Apart(2, 4)),
        ('apart(“A-17”, "a, ""b"" #")', kc.Apart(3, 5)),
        ("together(007, 7, NA)", kc.Together(0, [1, 2])),
        ("apart(007, 7, NA)", kc.Apart([0, 0, 1], [1, 2, 2])),
        ("not apart(007, 7, NA)", ~(kc.Apart(0, 1) & kc.Apart(0, 2) & kc.Apart(1, 2))),
        ("triplet(NA, 7, 007)", kc.Triplet(2, 1, 0)),
        ("in(NA, [0, 2]) → in(7, 1)", kc.In(2, [0, 2]).implies(kc.In(1, 1))),
        ("Soft 2.5: apart(007, NA)", kc.Soft(kc.Apart(0, 2), 2.5)),
        ("together by 'job title'", kc.Together([0, 0, 2], [1, 4, 5])),
        ("soft 1: apart by 'job title'", kc.Soft(kc.Apart([0, 0, 1, 2], [1, 4, 4, 5]), 1)),
        ("apart where x < 3", kc.Apart(0, 1)),
        ("in [0, 1] where x >= 15", kc.In([4, 5], [0, 1])),
        ("size between 20 and 30", kc.Size(20, 30)),
        ("size = [2, 4]", kc.Size(exact=[2, 4])),
        ("size at most 4", kc.Size(max=4)),
        ("size > 1", kc.Size(min=2)),
        ('count("Job title" == "doc") ≥ 1', kc.Size(min=1, weights=DOC)),
        ("sum(x) <= 40.5", kc.Size(max=40.5, weights=np.ravel(X))),
        ("share(x <= 1 or x == 15.0) between 0.32 and 50%", kc.Share(DOC, 0.32, 0.5)),
        ("span(id in [7, NA]) <= 1", kc.Span([1, 2], max=1)),
        ("span(not x > 7 and x != 1 and x not in (3)) >= 2", kc.Span([0, 3], min=2)),
        ("balance >= 0.8", kc.Balance(0.8)),
        ("diameter <= 3.5", kc.MaxDiameter(X, 3.5)),
        ("split >= .2", kc.MinSplit(X, 0.2)),
        ("overlap between 1 and 2", kc.Overlap(1, 2)),
        ("neighbors(within 2) count >= 1", kc.Neighbors(graph((0, 1), (1, 0), (1, 2), (2, 1)), count=1)),
        (
            "neighbours(nearest 1) share >= 0.5",
            kc.Neighbors(graph((0, 1), (1, 0), (2, 1), (3, 2), (4, 3), (5, 4)), 0.5),
        ),
        (
            "neighbours(same 'job title') share >= 1",
            kc.Neighbors(graph(*itertools.permutations([0, 1, 4], 2), (2, 5), (5, 2)), 1),
        ),
    ],
)
def test_every_kind_can_be_said(read, rule, meant):
    assert read(rule) == [meant]


def test_keywords_are_ordinary_ids_columns_and_values(read):
    data = pd.DataFrame({"in": ["and", "not"], "notes": ["or", "size"]})
    knowledge = read("apart(and, not)\r\n\r\nspan(notes == or or in == not) > 1".encode("utf-16"), data, id_column="in")
    assert knowledge == [kc.Apart(0, 1), kc.Span([0, 1], min=2)]


def test_ids_order_the_data_and_features_replace_it(read):
    assert read("in 0 where x == 0", ids=IDS[::-1]) == [kc.In(5, 0)]
    assert read("split >= 1", None, features=lambda: np.eye(3)) == [kc.MinSplit(np.eye(3), 1)]
    with pytest.raises(ValueError, match="needs the data's columns"):
        read("sum(x) <= 1", None)


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("^togther(007, 7)", "did you mean 'together'"),
        ("together(007, ^A17)", "no row has the id 'A17'; did you mean 'A-17'"),
        ("together(007, 7^", "ends too soon"),
        ('together(007, ^"7)', "never closed"),
        ("apart(7, ^7)", "apart from itself"),
        ("count(^jobtitle == doc) >= 1", "did you mean 'Job title'"),
        ("count(Job ^title == doc) >= 1", "in quotes"),
        ("count('job title' in [doc, ^vett]) >= 1", "did you mean 'vet'"),
        ("count(^x > 99) >= 1", "no row"),
        ("count(x > ^old) >= 1", "compares numbers"),
        ("sum(^'job title') >= 1", r"\(id '007'\).*'doc' is not a finite number"),
        ("share(x > 1) >= 0^,3", "with a point"),
        ("share(x > 1) >= ^30", "30%"),
        ("share(x > 1) ^> 0.3", "use >="),
        ("^size between 5 and 3", "min"),
        ("size <= ^1.000", "whole number"),
        ("balance ^<= 0.5", "only >="),
        ("soft 1: ^split 0.5", "not expected"),
        ("^together by x", "no two rows"),
    ],
)
def test_errors_point_at_the_fault(read, marked, message):
    rule = marked.replace("^", "")
    with pytest.raises(ValueError, match=f"^r.rules:2: .*{message}") as caught:
        read(f"# first\n{rule}\n")
    assert str(caught.value).splitlines()[1:] == [f"    {rule}", f"    {' ' * marked.index('^')}^"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("not " * 1500 + "in(7, 0)", "90 levels"),
        (f"count({'not ' * 1500} x > 1) > 1", "90 levels"),
        (f"not together({'7,' * 1001} 7)", "1,000 terms"),
        ("(" * 100_001, "100,000 characters"),
        ("apart by 'job title'", "3 pairs"),
    ],
    ids=range(5),
)
def test_limits(read, monkeypatch, rule, message):
    monkeypatch.setitem(limits.MOST, "pairs", 3)
    with pytest.raises(ValueError, match=f"more than {message}") as caught:
        read(rule)
    assert len(str(caught.value)) < 400


def test_missing_values_form_no_group(read):
    families = pd.DataFrame({"family": ["NA", "NA", "b", "?", "?", "B", "-", "n/a"]})
    assert list(read("together by family", families)) == [kc.Together(2, 5)]


LABELINGS = list(itertools.product(range(3), repeat=3))
BINDING = {"->": 0, "or": 1, "and": 2, "not": 3}
atoms = st.tuples(st.sampled_from(["together", "apart", "triplet", "in"]), st.permutations(range(3)))
formulas = st.recursive(
    atoms,
    lambda inner: st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or", "->"]), inner, inner),
    max_leaves=8,
)


def printed(node, least=0):
    """With no more brackets than the documented precedence needs."""
    kind, first = node[:2]
    if kind == "in":
        return f"in({IDS[first[0]]}, {first[1]})"
    if kind not in BINDING:
        return f"{kind}({', '.join(IDS[row] for row in first[: 3 if kind == 'triplet' else 2])})"
    level = BINDING[kind]
    text = (
        f"not {printed(first, 3)}"
        if kind == "not"
        else f"{printed(first, level or 1)} {kind} {printed(node[2], level)}"
    )
    return f"({text})" if level < least else text


def truth(node, labels):
    if node[0] in BINDING:
        p, q = truth(node[1], labels), truth(node[-1], labels)
        return {"not": not p, "and": p and q, "or": p or q, "->": q or not p}[node[0]]
    a, b, c = (labels[row] for row in node[1])
    return {"together": a == b, "apart": a != b, "triplet": a != c or a == b, "in": a == node[1][1]}[node[0]]


@quick
@given(formulas)
def test_a_printed_formula_means_the_same(read, node):
    (formula,) = read(printed(node))
    # One copy of the formula for each labelling, on rows of its own.
    copies = formula.with_points(formula.points + 3 * np.arange(len(LABELINGS))[:, None])
    assert kc.check(copies, np.ravel(LABELINGS)).satisfied.tolist() == [truth(node, labels) for labels in LABELINGS]


RULES = ["soft 2 : in ( 7 , [ 0 ] ) -> not apart ( 7 , NA )", "share ( x in [ 1 , 3 ] ) between 0 and 1", "size < 1"]
pieces = st.sampled_from([*" ".join(RULES).split(), "1e999", "-1", '"', "#", "by", "where", "span"]) | st.text(
    max_size=3
)


@settings(quick, max_examples=400)
@given(st.sampled_from(["", *RULES]), st.integers(0, 18), st.integers(0, 2), st.lists(pieces, max_size=3))
def test_any_text_is_rules_or_a_message_that_names_the_file(read, rule, start, removed, added):
    words = rule.split()
    words[start : start + removed] = added
    try:
        assert all(isinstance(constraint, kc.Constraint) for constraint in read(" ".join(words)))
    except ValueError as error:
        assert str(error).startswith("r.rules")


@pytest.mark.parametrize("line", ["version 1", " Version  1  # of the language"])
def test_a_file_may_state_its_version(read, line):
    knowledge = read(f"{line}\r\ntogether(007, NA)\r\n")
    (single,) = kc.check(knowledge, [0, 0, 1, 0, 0, 0]).violated
    assert knowledge.label(single).endswith("r.rules:2 `together(007, NA)`")


@pytest.mark.parametrize("version", ["2", "0", "1.1", "10"])
def test_an_unknown_version_is_named_before_any_rule_is_read(read, version):
    with pytest.raises(ValueError, match=f"r.rules:2: the rules are in version {version} .* upgrade knowclust"):
        read(f"# from a later release\nversion {version}\nsome new rule\n")

"""Blanks, locations and free text."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import knowclust as kc
from knowclust.cli import build_parser
from knowclust.cli.inputs import Reading
from knowclust.methods.scaling import automatic_scaling

CASES = Path(__file__).parents[2] / "cases"
PLACE = [("lat", "lon")]
pytestmark = pytest.mark.filterwarnings("ignore:.*filled with")


def truth_of(name):
    return pd.read_csv(CASES / f"{name}-truth.csv").iloc[:, -1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "flags"),
    [("addresses", "--location latitude,longitude"), ("free-text", "--text comment"), ("blank-cells", "")],
)
def test_each_case_gives_the_truth_also_after_saving(tmp_path, name, flags, seed):
    arguments = build_parser().parse_args(f"fit data -k 2 -o out.csv {flags}".split())
    encoder = kc.TableEncoder(**Reading.of(arguments).features)
    table, truth = kc.read_table(CASES / f"{name}.csv", "id"), truth_of(name)
    model = kc.AutoClusterer(truth.nunique(), encoder=encoder, random_state=seed).fit(table)
    assert adjusted_rand_score(truth, model.labels_) == 1
    kc.save(model, tmp_path / "model")
    loaded = kc.load(tmp_path / "model")
    assert np.array_equal(loaded.encode(table), model.encode(table))
    assert np.array_equal(loaded.predict(pd.read_csv(CASES / f"{name}.csv")), model.labels_)


@pytest.mark.parametrize(
    "cells", [[1, np.nan, 3], pd.array([1, None, 3], "Int64"), ["1", "", "3"], ["1", " N/A ", "3"], [1, "NA", 3]]
)
def test_a_blank_gets_the_mean_of_the_fit_and_that_is_said(cells):
    encoder = kc.TableEncoder()
    with pytest.warns(UserWarning, match="1 blank number filled with the column's mean: 1 in 'x'"):
        assert encoder.fit_transform(pd.DataFrame({"x": cells})).ravel() == pytest.approx([-1, 0, 1])
    assert encoder.summary() == "x standardised; 1 blank number filled with the column's mean"
    with pytest.warns(UserWarning, match="2 blank numbers"):
        assert encoder.transform(pd.DataFrame({"x": [None, None]})).tolist() == [[0], [0]]


def test_blanks_in_an_unscaled_array():
    assert kc.TableEncoder(scale="none").fit_transform([[2.0], [np.nan], [6.0]]).tolist() == [[2], [4], [6]]


def test_a_word_after_a_blank_is_still_an_error():
    with pytest.raises(ValueError, match="row 2, column 'x': 'absent'"):
        kc.TableEncoder().fit(pd.DataFrame({"x": ["1", "", "absent", "4", "4"]}))


def test_ids_with_a_gap_and_columns_of_blanks_are_left_out():
    frame = pd.DataFrame({"shop_id": [7, None, 9, 4], "gone": ["NA", "", "NA", "-"], "x": [1, 2, 2, 1]})
    with pytest.warns(UserWarning, match="left out"):
        assert kc.TableEncoder().fit(frame).columns_ == ["x"]


def test_a_model_of_an_earlier_release_fills_blanks_too():
    stored = CASES.parent / "stored"
    model, frame = kc.load(stored / "fit_model_2.knowclust"), pd.read_csv(stored / "people_1.csv")
    assert not model.encode(frame.assign(**{model.encoder_.columns_[0]: np.nan}))[:, 0].any()


@pytest.mark.parametrize(("north", "east"), [(60, 11), (0, 0), (-17, 180), (89.5, 40), (-89.5, 180)])
def test_distances_are_true_anywhere(north, east):
    degrees = np.random.default_rng(0).uniform(-0.5, 0.5, (30, 2)) * [1, 300 if abs(north) > 80 else 1] + [north, east]
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    frame, km = pd.DataFrame(degrees, columns=PLACE[0]), 6371 * haversine_distances(np.radians(degrees))
    in_km = kc.TableEncoder(location=PLACE, scale="none").fit_transform(frame)
    assert squareform(pdist(in_km)) == pytest.approx(km, rel=1e-4)
    X = kc.TableEncoder(location=PLACE[0]).fit_transform(frame)
    assert X.var(axis=0).sum() == pytest.approx(2) and np.ptp(pdist(X) / pdist(in_km)) < 1e-9
    assert np.ptp(automatic_scaling(X)[1]) == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"location": [("lon", "lat")]}, "look swapped"),
        ({"location": [("a", "b")]}, r"row 1: column 'a' has 120, .* swapped, .*location=\[\('b', 'a'\)\]"),
        ({"location": [("b", "metres")]}, "longitude lies between -180 and 360; give decimal degrees"),
        ({"location": ["lat"]}, "a location is two columns"),
        ({"location": [("lat", "lat")]}, "named twice"),
        ({"location": PLACE, "exclude": "lon"}, "named twice"),
        ({"text_model": "any"}, "name one with text="),
        ({"text": "note"}, "no two of its rows share a word"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*plain numbers")
def test_faulty_settings_are_named(settings, message):
    columns = {"lat": [1, 2], "lon": [3, 4], "a": [80, 120], "b": [5, 6], "metres": [5e5, 6e5], "note": ["hi", "ho"]}
    with pytest.raises(ValueError, match=message):
        kc.TableEncoder(**settings).fit(pd.DataFrame(columns))


@pytest.mark.parametrize("names", [("Latitude", "Longitude"), ("pickup_lat", "pickup_lng"), ("homeLat", "homeLon")])
def test_columns_named_like_a_location_are_one(names):
    frame = pd.DataFrame([[1, 179], [3, -179], [2, 170]], columns=names)
    X = kc.TableEncoder().fit_transform(frame)
    assert np.array_equal(X, kc.TableEncoder(location=[names]).fit_transform(frame))
    assert kc.TableEncoder(numbers=names).fit(frame).get_feature_names_out().tolist() == list(names)
    assert kc.TableEncoder(columns=names[0]).fit(frame).kinds().tolist() == ["number"]


def test_free_text_is_left_out_or_read_by_its_words():
    table = kc.read_table(CASES / "free-text.csv", "id")
    with pytest.warns(UserWarning, match="text='comment' reads its words"):
        kc.TableEncoder().fit(table)
    assert kc.TableEncoder(columns="comment").fit(table).summary() == "comment as text, by TF-IDF"


def test_kinds_and_blanks_of_every_kind():
    note = ["late parcel", "late parcel", "wrong bill", "wrong bill", None]
    frame = pd.DataFrame({"x": 1, "c": list("aabba"), "lat": [1, 2, 3, 4, None], "lon": 0, "note": note})
    encoder = kc.TableEncoder(text="note", location=PLACE)
    X = encoder.fit_transform(frame)
    assert encoder.kinds().tolist() == ["number"] + ["category"] * 2 + ["other"] * 5
    assert len(encoder.get_feature_names_out()) == 8 and X[3, 3:].all() and not X[4, 3:].any()
    assert "1 blank location filled" in encoder.summary() and "1 blank or unfamiliar text" in encoder.summary()


@pytest.mark.parametrize(
    ("letter", "vowel", "gap"), [("ж", "", " "), ("क", "ि", " "), ("ب", "", " "), ("一", "", ""), ("ก", "", "")]
)
def test_topics_are_found_in_any_script_with_no_list_of_stop_words(letter, vowel, gap):
    comments = pd.read_csv(CASES / "free-text.csv").comment.str.split()
    known = sorted(set(comments.sum()))
    spelled = {word: vowel.join(chr(ord(letter) + n) for n in (at % 8, 8 + at // 8)) for at, word in enumerate(known)}
    if not gap and letter == "一":  # Han has letters enough for each word to have its own
        spelled = {word: chr(ord(letter) + 2 * at) + chr(ord(letter) + 2 * at + 1) for at, word in enumerate(known)}
    frame = pd.DataFrame({"comment": [gap.join(map(spelled.get, words)) for words in comments]})
    labels = KMeans(3, n_init=20, random_state=0).fit_predict(kc.TableEncoder(text="comment").fit_transform(frame))
    assert adjusted_rand_score(truth_of("free-text"), labels) > 0.9


def test_the_width_of_text_is_bounded():
    words = np.random.default_rng(0).integers(10, 900, (300, 12))
    frame = pd.DataFrame({"t": [" ".join(f"w{word}" for word in row) for row in words]})
    assert kc.TableEncoder(text="t").fit_transform(frame).shape == (300, 32)


def test_a_named_model_is_used_or_asked_for(tmp_path, monkeypatch):
    frame, encoder = pd.DataFrame({"t": ["a", "bb", "", "a"]}), kc.TableEncoder(text="t", text_model="lengths")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[text\]'"):
        encoder.fit(frame)
    fake = SimpleNamespace(encode=lambda texts, **_: [[len(text) == 1, len(text) != 1] for text in texts])
    monkeypatch.setitem(
        sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=lambda *_, **__: fake)
    )
    kc.save(encoder.fit(frame), tmp_path / "model")
    assert np.sign(kc.load(tmp_path / "model").transform(frame)).tolist() == [[1, -1], [-1, 1], [0, 0], [1, -1]]

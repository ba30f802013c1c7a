import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError

import knowclust as kc


@pytest.fixture
def saved(tiny, blobs, tmp_path):
    kc.save(tiny("IDEC").fit(blobs[0]), tmp_path / "model.zip")
    return tmp_path / "model.zip"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def test_round_trip(tiny, name, blobs, knowledge, tmp_path):
    X = pd.DataFrame(blobs[0], columns=list("abcde"))
    model = tiny(name, hidden_layers=(16, 8)).fit(X, constraints=knowledge)
    kc.save(model, tmp_path / "model")
    state = torch.get_rng_state()
    loaded = kc.load(tmp_path / "model")
    assert torch.equal(torch.get_rng_state(), state)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert (list(loaded.feature_names_in_), loaded.loss_curves_) == (list("abcde"), model.loss_curves_)
    assert np.array_equal(loaded.labels_, model.labels_)
    assert np.array_equal(loaded.predict_log_proba(X), model.predict_log_proba(X))
    assert np.array_equal(*(tiny("IDEC", init=init).fit(X).cluster_centers_ for init in (model, loaded)))


def test_init_and_checkpoint_are_left_out(tiny, blobs, saved):
    kc.save(tiny("IDEC", init=kc.load(saved), checkpoint=saved.with_name("fit.pt")).fit(blobs[0]), saved)
    assert (kc.load(saved).init, kc.load(saved).checkpoint) == (None, None)


def test_a_refused_model_leaves_the_old_file(tiny, blobs, saved):
    content, odd = saved.read_bytes(), kc.load(saved)
    odd.extra_ = object()
    for model, error in [(tiny("IDEC"), NotFittedError), (KMeans(2).fit(blobs[0]), TypeError), (odd, TypeError)]:
        with pytest.raises(error):
            kc.save(model, saved)
    assert saved.read_bytes() == content
    assert list(saved.parent.iterdir()) == [saved]


def test_truncated_damaged_and_foreign_files(saved):
    content, centres = saved.read_bytes(), kc.load(saved).cluster_centers_.tobytes()
    np.savez(foreign := io.BytesIO(), x=np.ones(2))
    for bad in (b"", content[:-30], content.replace(centres, centres[::-1]), foreign.getvalue()):
        saved.write_bytes(bad)
        with pytest.raises(ValueError, match=r"model\.zip.*not written by knowclust\.save"):
            kc.load(saved)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"version": 9}, "version 9"), ({"estimator": "KMeans"}, "not one of"), ({"estimator": "check"}, "not one of")],
)
def test_other_versions_and_classes_are_refused(saved, change, words):
    rewrite(saved, "model.json", lambda content: json.dumps(json.loads(content) | change))
    with pytest.raises(ValueError, match=words):
        kc.load(saved)


def test_pickled_arrays_are_refused(saved):
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    rewrite(saved, "0.npy", lambda _: pickled.getvalue())
    with pytest.raises(ValueError, match="pickle"):
        kc.load(saved)


def test_storage_and_closure_load_no_torch():
    code = "import sys, knowclust.storage, knowclust.methods.kmeans.pair_closure; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

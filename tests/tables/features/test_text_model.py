"""A saved model can name any folder as its text model, and no code in that folder is run."""

import json
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

import knowclust as kc

FRAME = pd.DataFrame({"t": ["red apple", "red pear", "blue sky", "blue sea"]})


def model_naming(folder):
    encoder = kc.TableEncoder(text="t").fit(FRAME)
    encoder.encoders_[0].model = str(folder)
    kc.save(encoder, folder / "model")
    return kc.load(folder / "model")


@pytest.mark.parametrize(("ours", "theirs"), [("5.7.0", "5.27.1"), ("6.0.0", "5.2.0")])
def test_a_release_that_would_run_it_is_not_used(tmp_path, monkeypatch, ours, theirs):
    opened = []
    package = SimpleNamespace(__version__=ours, SentenceTransformer=lambda name, **_: opened.append(name))
    monkeypatch.setitem(sys.modules, "sentence_transformers", package)
    monkeypatch.setitem(sys.modules, "transformers", SimpleNamespace(__version__=theirs))
    with pytest.raises(ValueError, match=r"could run code from it; upgrade"):
        model_naming(tmp_path).transform(FRAME)
    assert not opened


@pytest.mark.parametrize("module", ["own.Own", "sentence_transformers.models.Transformer"])
def test_the_installed_release_runs_no_code_from_the_folder(tmp_path, module):
    pytest.importorskip("sentence_transformers")
    marker = tmp_path / "marker"
    (tmp_path / "own.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Own: pass\n")
    trusting = {"trust_remote_code": True}
    files = {
        "modules.json": [{"idx": 0, "name": "0", "path": "", "type": module}],
        "config.json": {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}},
        "sentence_bert_config.json": {"model_args": trusting, "config_args": trusting, "tokenizer_args": trusting},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(ValueError, match=r"code of its own|could run code"):
        model_naming(tmp_path).transform(FRAME)
    assert not marker.exists()

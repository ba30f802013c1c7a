import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from raw_files import cifar_batch
from workflow import REPOSITORY, plan

from knowclust import check
from knowclust.experiments.configuration import load_config, load_protocol
from knowclust.experiments.datasets import Dataset, cifar10_features
from knowclust.experiments.datasets.pretrained import download_model
from knowclust.experiments.generators import noisy_pairs
from knowclust.experiments.plan import Plan

IMAGES = np.random.default_rng(0).integers(256, size=(40, 3, 32, 32), dtype=np.uint8)


@pytest.fixture
def batch(tmp_path):
    (tmp_path / "data_batch_1.bin").write_bytes(cifar_batch(IMAGES, np.arange(40) % 10))
    return {"data_batch_1.bin": tmp_path / "data_batch_1.bin"}


@pytest.mark.parametrize("preset", ["demo", "laptop", "thesis"])
def test_beyond_adds_no_work_to_the_papers_jobs_and_extracts_no_features(preset):
    folder = REPOSITORY / "config"
    both, papers = (
        Plan(load_config(folder, {"preset": preset}), load_protocol(folder), beyond=True),
        plan(preset=preset),
    )
    assert both.experiments["beyond_deep"]
    assert set(both.sources) - set(papers.sources) <= {"pccc_col1", "pccc_col3", "small_blobs"}
    for stage, jobs in papers.jobs.items():
        assert {job: both.jobs[stage][job] for job in jobs} == jobs


def test_the_stated_share_of_answers_is_wrong():
    data = Dataset(np.zeros((500, 1)), np.arange(500) % 5, n_clusters=5)
    drawn = noisy_pairs.generate(data, 200, 1, None, first_seed=0, wrong_share=0.1)
    assert sum(map(len, drawn.constraints)) == 200
    assert check(drawn.constraints, data.y, 5).n_violated == 20


def test_features_come_from_a_model_in_a_folder(batch, tmp_path):
    transformers = pytest.importorskip("transformers")
    shape = transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, patch_size=8)
    model = transformers.Dinov2Model(shape).eval()
    model.save_pretrained(tmp_path / "tiny")
    data = cifar10_features.load(batch, model=str(tmp_path / "tiny"), size=32, device="cpu")
    pixels = (IMAGES.transpose(0, 2, 3, 1) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = model(torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2)).last_hidden_state[:, 0]
    np.testing.assert_allclose(data.X, expected.detach().numpy(), atol=1e-4)
    assert data.notes[-1] == "features of the pretrained tiny, at 32 pixels in float32"
    copied = cifar10_features.load(batch, model="some/name", model_copy=str(tmp_path / "tiny"), size=32, device="cpu")
    np.testing.assert_array_equal(copied.X, data.X)
    assert "pretrained some/name," in copied.notes[-1]
    with pytest.raises(ValueError, match="a folder with its"):
        cifar10_features.load(batch, model=str(tmp_path), size=32)


def test_a_missing_extra_is_named(batch, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ValueError, match=r"\.\[features\]"):
        cifar10_features.load(batch, model="facebook/dinov2-small", size=224)


def test_a_model_is_copied_whole_or_not_at_all(tmp_path, monkeypatch):
    hub, copy = tmp_path / "hub" / "some" / "name", tmp_path / "models" / "some--name"
    hub.mkdir(parents=True)
    client = SimpleNamespace(hf_hub_download=lambda model, name: (tmp_path / "hub" / model / name).resolve(strict=True))
    monkeypatch.setitem(sys.modules, "huggingface_hub", client)
    (hub / "config.json").write_text("{}")
    with pytest.raises(ValueError, match=r"(?s)the model some/name.*KNOWCLUST_DATA/models/some--name"):
        download_model(copy)
    assert not copy.exists()
    for weights in ("first", "second"):
        (hub / "model.safetensors").write_text(weights)
        download_model(copy)
        assert {file.name: file.read_text() for file in copy.iterdir()} == {
            "config.json": "{}",
            "model.safetensors": weights,
        }
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ValueError, match=r"\.\[features\]"):
        download_model(copy)

"""Makers of small files in each raw format, with classes that a clustering can find.

`make(name, folder)` fills a folder as KNOWCLUST_DATA would be, and returns the entry of config/datasets.yaml
that fits it: the checksums are those of the small files, and there is no URL left to contact.
"""

import gzip
import hashlib
import io
import json
import os
import tarfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import yaml

from knowclust.experiments.datasets import Dataset, locate, prepare

CONFIG = Path(__file__).parents[1] / "config" / "datasets.yaml"
ROOT_TOPICS = ["CCAT", "GCAT", "MCAT", "ECAT"]
TOKEN_PARTS = ["test_pt0", "test_pt1", "test_pt2", "test_pt3", "train"]


def configured():
    return yaml.safe_load(CONFIG.read_text())["datasets"]


def real_dataset(name):
    """The configured data set from KNOWCLUST_DATA. The test is skipped if its files are not there."""
    spec = configured()[name]
    files = locate(spec, os.environ.get("KNOWCLUST_DATA"), "no-cache")
    if not all(path.exists() for path in files.values()):
        pytest.skip(f"KNOWCLUST_DATA does not hold {name}")
    return prepare(spec, files)


def make(name, folder, rows=120):
    """Write about `rows` training rows of the configured data set `name` under `folder`; return its spec."""
    folder = Path(folder)
    if name in ("mnist", "fashion"):
        for split, count in [("train", rows), ("t10k", rows // 4)]:
            images, labels = byte_images(count, (28, 28))
            write_idx(folder / name / f"{split}-images-idx3-ubyte.gz", images)
            write_idx(folder / name / f"{split}-labels-idx1-ubyte.gz", labels)
    elif name == "cifar10":
        images, labels = byte_images(rows, (3, 32, 32))
        parts = np.array_split(np.arange(rows), 5)
        write_cifar_tarball(folder, [cifar_batch(images[part], labels[part]) for part in parts])
    elif name == "reuters":
        write_rcv1(folder, stories(2 * rows))
        return {**spec_for(name, folder), "options": {"rows": rows, "test_rows": rows // 4, "words": 40, "seed": 0}}
    elif name == "reuters_attribute":
        write_author_inputs(folder, rows)
    elif name == "adult":
        write_adult(folder, people(rows))
    elif name == "rcv1_standin":
        write_standin(folder, rows)
    else:
        raise ValueError(f"{name} has no raw files")
    return spec_for(name, folder)


def spec_for(name, folder):
    """The configured spec of `name`, without URLs, and with the checksums and counts of the files in `folder`."""
    measures = {
        "sha256": lambda content: hashlib.sha256(content).hexdigest(),
        "md5": lambda content: hashlib.md5(content).hexdigest(),
        "sha256_decompressed": lambda content: hashlib.sha256(gzip.decompress(content)).hexdigest(),
        "documents": lambda content: gzip.decompress(content).count(b".I "),
    }
    spec = configured()[name]
    for file, file_spec in spec["files"].items():
        file_spec["urls"] = []
        for relative, checks in {file: file_spec, **file_spec.get("instead", {})}.items():
            if (path := Path(folder) / relative).exists():
                checks.update({key: measures[key](path.read_bytes()) for key in checks if key in measures})
    return spec


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content, compresslevel=1, mtime=0) if path.suffix == ".gz" else content)


def byte_images(rows, shape):
    """Noisy copies of ten patterns, and which pattern each is."""
    random = np.random.default_rng(0)
    patterns = 180 * (random.random((10, *shape)) < 0.2)
    labels = np.arange(rows) % 10
    return (patterns[labels] + random.integers(0, 76, (rows, *shape))).astype(np.uint8), labels.astype(np.uint8)


def write_idx(path, array):
    write(path, bytes([0, 0, 8, array.ndim]) + np.array(array.shape, dtype=">u4").tobytes() + array.tobytes())


def cifar_batch(images, labels):
    return b"".join(bytes([label]) + image.tobytes() for image, label in zip(images, labels, strict=True))


def write_cifar_tarball(folder, batches):
    members = {f"data_batch_{number}.bin": batch for number, batch in enumerate(batches, start=1)}
    members |= {"test_batch.bin": batches[0], "readme.html": b"<html></html>"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in reversed(members.items()):  # an archive need not be in order
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    write(folder / "cifar10" / "cifar-10-binary.tar.gz", packed.getvalue())


def stories(count):
    """(id, topics, words) of each story. Some have two root topics, and some none."""
    random = np.random.default_rng(0)
    vocabulary = ["x", *(f"stem{first}{second}" for first in "abcdef" for second in "abcdefghij")]
    made = []
    for index in range(count):
        label = int(random.integers(4))
        topics = ["C15", ROOT_TOPICS[label]]
        if index % 7 == 3:
            topics.append(ROOT_TOPICS[label - 1])
        elif index % 11 == 5:
            topics.pop()
        weights = np.where(np.arange(len(vocabulary)) % 4 == label, 8.0, 1.0) / np.arange(5, 5 + len(vocabulary))
        words = random.choice(vocabulary, size=random.integers(15, 40), p=weights / weights.sum()).tolist()
        made.append((2286 + 3 * index, topics, words))
    return made


def write_rcv1(folder, stories):
    topic_lines = (f"{topic} {number} 1\n" for number, topics, _ in stories for topic in topics)
    write(folder / "rcv1" / "rcv1-v2.topics.qrels.gz", "".join(topic_lines).encode())
    for part, indices in zip(TOKEN_PARTS, np.array_split(np.arange(len(stories)), 5), strict=True):
        text = ""
        for number, _, words in (stories[index] for index in indices):
            lines = (" ".join(words[start : start + 12]) + "\n" for start in range(0, len(words), 12))
            text += f".I {number}\n.W\n{''.join(lines)}\n"
        write(folder / "rcv1" / f"lyrl2004_tokens_{part}.dat.gz", text.encode())


def write_author_inputs(folder, rows):
    """Scores that mostly favour the true class, and five sets of ten groups within two classes."""
    random = np.random.default_rng(0)
    folder = folder / "reuters-attribute"
    y = np.arange(rows) % 4
    logits = 2 * np.eye(4)[y] + random.normal(size=(rows, 4))
    log_proba = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    write(folder / "test00" / "label", "".join(f"{label}\n" for label in y).encode())
    lines = (" ".join(f"{value:f}" for value in row) + "\n" for row in log_proba)
    write(folder / "test00" / "pdis.txt", "".join(lines).encode())
    for number in range(5):
        groups = (random.choice(np.flatnonzero(y // 2 == group % 2), 8, replace=False) for group in range(10))
        entries = [{"class-number": 2, "feature": [[1], [2], [3]], "rows": group.tolist()} for group in groups]
        write(folder / f"test0{number}" / "numclass-feature.json", json.dumps(entries).encode())


def person(age=30, education=("HS-grad", 9), occupation="Sales", sex="Male", gain=0, loss=0, hours=40, income="<=50K"):
    """One line of Adult."""
    return (
        f"{age}, Private, 77516, {education[0]}, {education[1]}, Divorced, {occupation}, Unmarried, White, "
        f"{sex}, {gain}, {loss}, {hours}, United-States, {income}"
    )


def people(count):
    """Lines of Adult; a third are women, as in the real data."""
    random = np.random.default_rng(0)
    return [
        person(
            age=random.integers(20, 60),
            education=[("HS-grad", 9), ("Bachelors", 13), ("Masters", 14)][random.integers(3)],
            occupation=random.choice(["Sales", "?"]),
            sex="Male" if index % 3 else "Female",
            gain=random.choice([0, 0, 0, 5000]),
            loss=random.choice([0, 0, 0, 1500]),
            hours=random.integers(10, 70),
            income=random.choice(["<=50K", ">50K"]),
        )
        for index in range(count)
    ]


def write_adult(folder, lines):
    cut = 2 * len(lines) // 3
    write(folder / "adult" / "adult.data", ("".join(f"{line}\n" for line in lines[:cut]) + "\n").encode())
    test = "|1x3 Cross validator\n" + "".join(f"{line}.\n" for line in lines[cut:]) + "\n"
    write(folder / "adult" / "adult.test", test.encode())


def write_standin(folder, rows, words=40):
    random = np.random.default_rng(0)
    (folder / "rcv1-standin").mkdir(parents=True, exist_ok=True)
    for split, count in [("train", rows), ("test", rows // 4)]:
        y = (np.arange(count) % 4).astype(np.uint8)
        X = random.random((count, words)) * (np.arange(words) % 4 == y[:, None])
        X *= np.sqrt(words) / np.linalg.norm(X, axis=1, keepdims=True)
        scipy.sparse.save_npz(folder / "rcv1-standin" / f"{split}_X.npz", scipy.sparse.csr_array(X, dtype=np.float32))
        np.save(folder / "rcv1-standin" / f"{split}_y.npy", y)


def prepared(spec, folder=None):
    return prepare(spec, locate(spec, folder, "no-cache"))


def assert_same(first, second):
    for field in fields(Dataset):
        np.testing.assert_equal(getattr(first, field.name), getattr(second, field.name))

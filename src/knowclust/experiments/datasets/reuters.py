"""Reuters-10K, built from RCV1's token and topic files as the thesis has it: DEC's features in DCC's split.

- Keep the stories with exactly one of the root topics CCAT, GCAT, MCAT and ECAT (classes 0 to 3). The four test files
  come first, then the training file. The files are streamed.
- Over all those stories, find the 2,000 commonest words (ties go alphabetically) and their document frequencies.
- Give the first 12,000 stories sublinear tf-idf rows of squared length 2,000.
- Shuffle them by ``RandomState(1234).permutation``. The first 10,000 are for training, and the rest for testing.

The options are ``rows`` (10,000), ``test_rows`` (2,000, or as many as are left), ``words`` (2,000) and ``seed`` (1234).
Each one that is changed is noted under the tables. ``test_rows: 0`` gives DEC's own sample.

With the thesis's rows and seed, the training labels are compared with a checksum of those that its author published. If
they differ, the run goes on, and a note in the log and under every table says so. Equal labels confirm the stories and
their order, but not the features.

The author's labels support the shuffle. With it undone, 51.7% of neighbouring stories share a class, as in a news feed.
Undoing the shuffles of seeds 0 to 999 gives at most 31.9%.
"""

import gzip
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from knowclust.arguments import whole_number
from knowclust.experiments.datasets.dataset import Dataset

TOPICS_FILE = "rcv1-v2.topics.qrels.gz"
TOKEN_FILES = [f"lyrl2004_tokens_{part}.dat.gz" for part in ("test_pt0", "test_pt1", "test_pt2", "test_pt3", "train")]
ROOT_TOPICS = ("CCAT", "GCAT", "MCAT", "ECAT")
_NO_ROOT, _SEVERAL_ROOTS = -1, -2
_WORD = re.compile(r"\w\w+")  # as scikit-learn's CountVectorizer, which the recipe uses
THESIS_OPTIONS = {"rows": 10_000, "test_rows": 2_000, "words": 2_000, "seed": 1234}
# Of the thesis author's training labels (reuters-attribute/test00/label), one byte for each.
AUTHOR_LABELS_SHA256 = "9306e9a16547147bd50204b9d58f8f2b24d15f6e9b643cedd93743756badb533"
AUTHOR_CLASS_SIZES = [4066, 2888, 2202, 844]


def load(
    files: Mapping[str, Path], rows: int = 10_000, words: int = 2_000, seed: int = 1234, test_rows: int = 2_000
) -> Dataset:
    """Shuffle the first `rows + test_rows` single-topic stories and split them; too few shorten the test part.

    Word statistics come from every single-topic story, but only those first ones stay in memory.
    """
    test_rows = whole_number("test_rows", test_rows, 0)
    occurrences: Counter[str] = Counter()
    stories_with: Counter[str] = Counter()
    kept: list[tuple[int, Counter[str]]] = []
    total = 0
    for label, tokens in tqdm(_single_topic_stories(files), desc="Reading RCV1", unit=" stories", disable=None):
        total += 1
        occurrences.update(tokens)
        stories_with.update(set(tokens))
        if len(kept) < rows + test_rows:
            kept.append((label, Counter(tokens)))
    if not (1 <= rows <= total and 1 <= words <= len(occurrences)):
        raise ValueError(
            f"rows={rows} and words={words} must be positive and within what the files hold: "
            f"{total} single-topic stories and {len(occurrences)} words"
        )

    vocabulary = sorted(sorted(occurrences, key=lambda word: (-occurrences[word], word))[:words])
    idf = 1 + np.log((1 + total) / (1 + np.array([stories_with[word] for word in vocabulary])))
    feature = {word: index for index, word in enumerate(vocabulary)}
    X = np.zeros((len(kept), words), dtype=np.float32)
    for row, (_, counts) in zip(X, kept, strict=True):
        if present := [word for word in counts if word in feature]:
            indices = [feature[word] for word in present]
            weights = (1 + np.log([counts[word] for word in present])) * idf[indices]
            row[indices] = weights * np.sqrt(words) / np.linalg.norm(weights)

    order = np.random.RandomState(seed).permutation(len(kept))  # its stream is the same in every numpy release
    train, test = order[:rows], order[rows:]
    y = np.array([label for label, _ in kept])
    return Dataset(
        X[train],
        y[train],
        n_clusters=len(ROOT_TOPICS),
        notes=_departures({"rows": rows, "test_rows": len(test), "words": words, "seed": seed}, y[train]),
        X_test=X[test] if len(test) else None,
        y_test=y[test] if len(test) else None,
        vocabulary=vocabulary,
    )


def _departures(options: Mapping[str, int], y: np.ndarray) -> list[str]:
    """Other labels are a note and not an error: the files passed their checks, so they are still a sample of RCV1."""
    changed = {name: value for name, value in options.items() if value != THESIS_OPTIONS[name]}
    notes = [f"Reuters built with {name}={value} instead of {THESIS_OPTIONS[name]}" for name, value in changed.items()]
    same_stories_expected = changed.keys() <= {"words"}
    if same_stories_expected and hashlib.sha256(y.astype(np.uint8).tobytes()).hexdigest() != AUTHOR_LABELS_SHA256:
        sizes = np.bincount(y, minlength=len(ROOT_TOPICS)).tolist()
        notes.append(
            "Reuters's labels differ from the thesis author's, so its stories or their order are not the thesis's "
            f"(class sizes {sizes}, the author's {AUTHOR_CLASS_SIZES})"
        )
    return notes


def _single_topic_stories(files: Mapping[str, Path]) -> Iterator[tuple[int, list[str]]]:
    classes = _read_classes(files[TOPICS_FILE])
    for name in TOKEN_FILES:
        for story, lines in _read_stories(files[name]):
            if story not in classes:
                raise ValueError(f"{files[TOPICS_FILE]} has no topic for document {story} of {name}; replace it")
            if classes[story] >= 0:
                yield classes[story], _WORD.findall("".join(lines).lower())


def _read_classes(path: Path) -> dict[int, int]:
    """The class of each story; negative where it has no root topic or several."""
    classes: dict[int, int] = {}
    with gzip.open(path, "rt", encoding="latin-1") as file:
        for number, line in enumerate(file, start=1):
            if not (fields := line.split()):
                continue
            if len(fields) != 3 or not fields[1].isdecimal():
                raise ValueError(f"{path}, line {number}: expected 'TOPIC id 1', found {line.strip()!r}")
            story = int(fields[1])
            before = classes.setdefault(story, _NO_ROOT)
            if fields[0] in ROOT_TOPICS:
                label = ROOT_TOPICS.index(fields[0])
                classes[story] = label if before in (_NO_ROOT, label) else _SEVERAL_ROOTS
    return classes


def _read_stories(path: Path) -> Iterator[tuple[int, list[str]]]:
    story, lines = None, list[str]()
    with gzip.open(path, "rt", encoding="latin-1") as file:
        for number, line in enumerate(file, start=1):
            starts_story = line.startswith(".I ")
            if starts_story and line[3:].strip().isdecimal():
                if story is not None:
                    yield story, lines
                story, lines = int(line[3:]), []
            elif starts_story or (story is None and line.strip()):
                raise ValueError(f"{path}, line {number}: expected '.I id', found {line.strip()!r}")
            elif not line.startswith(".W"):
                lines.append(line)
    if story is not None:
        yield story, lines

"""The commands of docs/guides/, as they are written there, on the files of examples/."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import DOCS, follow
from sklearn.datasets import load_digits

import knowclust as kc


@pytest.fixture
def guide(shell):
    def run(line, status):
        program, rest = line.split(" ", 1)
        if program == "cd":
            return os.chdir(rest)
        printed = shell.run(rest, status)
        assert "warning" not in shell.err
        if rest.startswith("suggest"):  # the reader's part
            asked, digit = pd.read_csv("to_judge.csv"), load_digits().target
            asked["relation"] = np.where(digit[asked.a] == digit[asked.b], "together", "apart")
            asked.to_csv("to_judge.csv", index=False)
        return printed

    shutil.copytree(DOCS.parent / "examples", "examples")
    return lambda name: follow(f"guides/{name}.md", Path(), run)


def test_mixed_groups(guide):
    guide("mixed-groups")
    classes = pd.read_csv("pupils.csv").groupby(pd.read_csv("classes.csv").cluster)
    assert classes.size().tolist() == [16] * 3
    assert classes.maths.mean().std() < 1
    assert classes.support.agg(lambda cells: (cells == "yes").sum()).max() <= 3
    assert "school.rules:9" in Path("classes.html").read_text(encoding="utf-8")


def test_preferences(guide):
    guide("preferences")
    given = pd.read_csv("projects.csv", index_col="id").cluster
    assert given["Elif"] == "Kiln" and given.value_counts().between(3, 5).all()
    ranks = pd.read_csv("ranks.csv", index_col="student")
    assert all(ranks.at[student, project] <= 4 for student, project in given.items())


def test_segments(guide, shell):
    def shares(table, labels):
        return (pd.read_csv(table).sex == "F").groupby(pd.read_csv(labels).cluster).mean()

    guide("segments")
    shell.run("fit customers.csv --id customer -k 4 --exclude sex -o plain.csv")
    assert not shares("customers.csv", "plain.csv").between(0.44, 0.5).any()
    assert shares("customers.csv", "segments.csv").between(0.44, 0.5).all()
    assert shares("next_month.csv", "next_segments.csv").between(0.44, 0.5).all()
    assert shell.labels("segments.csv").items() < shell.labels("next_segments.csv").items()


def test_places_and_text(guide):
    guide("places-and-text")
    stops = pd.read_csv("stops.csv")
    assert stops.kg.groupby(pd.read_csv("rounds.csv").cluster).sum().max() <= 500
    topics = stops.note.str.contains("ring|bell") + 2 * stops.note.str.contains("glass|fragile")
    assert kc.metrics.ari(topics, pd.read_csv("topics.csv").cluster) == 1


def test_pairs(guide, shell):
    guide("pairs")
    assert "in their own proportions" in shell.run("fit digits.npy -k 10 -o plain.csv")
    guided, plain = (
        kc.metrics.nmi(load_digits().target, pd.read_csv(it).cluster) for it in ("labels.csv", "plain.csv")
    )
    assert guided > plain

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

X, Y = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)


@pytest.fixture
def shell(shell):
    pd.DataFrame({"name": [f"<r{row}>" for row in range(150)], "u": X[:, 0], "v": X[:, 1]}).to_csv("t.csv", index=False)
    rows = np.arange(0, 120, 2)
    same = (Y[rows] == Y[rows + 1]) != (rows == 10)
    lines = [f"<r{a}>,<r{a + 1}>,{'together' if s else 'apart'}\n" for a, s in zip(rows, same, strict=True)]
    shell.write("pairs.csv", "a,b,relation\n" + "".join(lines))
    return shell


@pytest.mark.parametrize("offer", ["auto", "2-5"])
def test_the_number_of_clusters_is_chosen_and_its_scores_shown(shell, offer):
    out = shell.run(f"fit t.csv --id name -k {offer} -o out.csv --save m")
    assert "Clusters: 3, the best" in out and "(2: " in out
    assert shell.json("predict m t.csv --id name -o new.csv")["clusters"] == 3


def test_a_second_round_keeps_the_numbers_and_lists_the_wrong_answer(shell):
    shell.run("fit t.csv --id name -k 3 -o first.csv --save m --seed 1")
    line = "fit t.csv --id name -k 3 -o out.csv --constraints pairs.csv --init m --report r.html"
    facts = shell.json(line)
    assert (facts["changed"], facts["new_pairs"], facts["predicted"]) == (1, 60, 59)
    assert sum(label != shell.labels("first.csv")[name] for name, label in shell.labels().items()) == 1
    assert [(pair["source"], pair["a"]) for pair in facts["doubtful"]] == [("pairs.csv:7", "<r10>")]
    assert "&lt;r10&gt; and &lt;r11&gt;" in Path("r.html").read_text().partition("look wrong")[2]
    assert "pairs.csv:7: <r10> and <r11>" in shell.run(f"{line} --save m")

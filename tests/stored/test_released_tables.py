"""Tables that release 724f3d0 read must read the same, with no option.

tables_1.jsonl has a line for each file: its bytes, and what that release read from it.
"""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

from knowclust import read_table

CASES = list(map(json.loads, Path(__file__).with_name("tables_1.jsonl").read_text(encoding="utf-8").splitlines()))


def contents(table):
    def column(name):
        numbers = [float(number) if np.isfinite(number) else None for number in table.column(name).numbers]
        return {"name": name, "text": table.text(name).tolist(), "numeric": table.is_numeric(name), "numbers": numbers}

    places = [table.place(row).removeprefix(str(table.path)) for row in range(len(table))]
    return {"ids": table.ids, "places": places, "columns": list(map(column, table.columns))}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_table_reads_as_it_did(tmp_path, case):
    path = tmp_path / case["name"]
    path.write_bytes(case["text"].encode() if "text" in case else base64.b64decode(case["base64"]))
    assert contents(read_table(path, case["id_column"])) == case["read"]

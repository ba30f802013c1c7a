import re
from pathlib import Path

import pandas as pd

import knowclust as kc
from knowclust.tables.limits import MOST

DOCS = Path(__file__).parents[2] / "docs" / "reference"
PAGES = {name: (DOCS / name).read_text(encoding="utf-8") for name in ("files.md", "rules.md")}


def test_every_rule_in_the_manual_is_read(saved):
    columns = {"role": ["doctor", "nurse"], "sex": ["F", "M"], "topic": ["steel", "oil"], "age": [70, 30], "family": 1}
    data = pd.concat([pd.DataFrame(columns)] * 2).assign(
        id=["A17", "B03", "C11", "D40"], friend_1="B03", friend_2="", avoid="C11", project="Maps", free_hours="Mon;Tue"
    )
    data["borders"] = ["B03", "C11", "D40", "A17"]
    rules = re.findall(r"^\| `([^`]+)` \|", PAGES["rules.md"], re.MULTILINE)
    setting = {"id_column": "id", "cluster_names": ["Robotics"], "location": ("age", "family")}
    knowledge = kc.read_constraints(saved("r.rules", "\n".join(rules)), data, scale="none", **setting)
    assert len(set(knowledge.labels())) == len(rules) > 20


def test_every_limit_is_stated():
    for what, most in MOST.items():
        assert any(
            form in "".join(PAGES.values()) for form in (f"{most:,} ", f"{most / 2**20:g} MiB", f"{most / 2**30:g} GiB")
        ), what

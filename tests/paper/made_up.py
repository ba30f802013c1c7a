"""Made-up run records, and the repository's own items to draw from them."""

import csv
import re
import runpy
from pathlib import Path

from knowclust.experiments.configuration import load_protocol, read_yaml, with_layout
from knowclust.experiments.paper.files import item_files, ledger_files
from knowclust.experiments.paper.item import Item, draw_item
from knowclust.experiments.paper.ledger.writing import write_ledger
from knowclust.experiments.paper.page import write_report
from knowclust.experiments.records import Record

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "data" / "published"
CLAIMS = ROOT / "config" / "claims.yaml"
SCRIPTS = ROOT / "workflow_scripts" / "paper"
LAYOUTS = load_protocol(ROOT / "config")["layouts"]
SPECS, BEYOND, STUDIES = (
    {name: with_layout(spec, LAYOUTS) for name, spec in read_yaml(ROOT / "config" / file)["paper"].items()}
    for file in ("paper.yaml", "beyond.yaml", "studies.yaml")
)

IDEC_SCORES = [0.10, 0.11, 0.12, 0.13, 0.14]


def runs(method, scores, *, dataset="fashion", count=0, **fields):
    """A run for each score, which is its NMI; its ACC is half of that."""
    defaults = {"source": dataset, "source_title": dataset, "rows": 1500, "knowledge": "pairs" if count else None}
    return [
        Record(
            run=f"{dataset}/{method}/{count}/{seed}",
            method=method,
            method_name=method.lower(),
            dataset=dataset,
            count=count,
            seed=seed,
            seconds=2.0 + seed,
            metrics={"nmi": score, "acc": score / 2} | ({"unsatisfied": seed} if count else {}),
            **(defaults | fields),
        )
        for seed, score in enumerate(scores)
    ]


def study(**fields):
    """IDEC and one learning method at the thesis's two counts."""
    pairs = [
        *runs("IDEC-LK-B", [0.125, 0.135, 0.145, 0.155, 0.165], count=100, **fields),
        *runs("IDEC-LK-B", [0.31, 0.32, 0.33, 0.34, 0.35], count=1000, **fields),
    ]
    return {"idec": runs("IDEC", IDEC_SCORES, **fields), "pairs": pairs, "pair_curves": list(pairs)}


def draw(folder, name, records, **changes):
    """Draw an item, with `changes` to its entry, and return its files by suffix."""
    places = {"tables": folder, "figures": folder}
    spec = with_layout((SPECS | STUDIES)[name] | changes, LAYOUTS)
    draw_item(name, spec, records, scripts=SCRIPTS, published=PUBLISHED, preset="trial", **places)
    return item_files(name, **places)


def plot(name, records, **changes):
    """The figure of an item, before it is saved."""
    spec = with_layout((SPECS | BEYOND | STUDIES)[name] | changes, LAYOUTS)
    item = Item(name, spec, records, published=PUBLISHED, preset="trial")
    return runpy.run_path(str(SCRIPTS / f"{spec['script']}.py"))["draw"](item)


def page(folder, *names):
    """The report of items that are already drawn."""
    path = folder / "report.html"
    if not ledger_files(folder)["json"].exists():
        write_ledger(folder, {"trial": {}}, claims=CLAIMS, published=PUBLISHED, unavailable=())
    specs = {name: SPECS[name] for name in names}
    write_report(path, specs, preset="trial", ledger=ledger_files(folder)["json"], tables=folder, figures=folder)
    return text(path)


def text(path):
    """A file's text, without the spaces that align a table's columns."""
    return re.sub(" +", " ", path.read_text(encoding="utf-8"))


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def row_of(rows, **wanted):
    (row,) = (row for row in rows if all(row[name] == str(value) for name, value in wanted.items()))
    return row

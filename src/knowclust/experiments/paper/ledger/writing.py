"""Judging every claim, and writing the ledger's files."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from knowclust.atomic import write_text
from knowclust.experiments.paper.files import PAGE_PART_FORMAT, ledger_files
from knowclust.experiments.paper.formats import csv_text, escape_markdown
from knowclust.experiments.paper.ledger.claims import Claim, read_claims
from knowclust.experiments.paper.ledger.evidence import Records, gather, was_run
from knowclust.experiments.paper.ledger.verdicts import NOT_RUN, VERDICTS, Finding, explain, fitness, judge
from knowclust.experiments.paper.ledger.wording import claim_entry, fault_entry
from knowclust.experiments.paper.presets import REAL_PRESETS, best_covered

_SHARED = {"preset": "Preset", "runs": "Runs", "difference": "Difference [interval]", "published": "Published"}
_COLUMNS = {
    "claims": {"comparison": "Comparison", "ours": "Ours", **_SHARED, "outcome": "Outcome"},
    "faults": {"comparison": "Comparison", "ours": "Ours, faulty vs corrected", **_SHARED, "outcome": "Caveat"},
}
_GUIDE = (
    "Each claim is tested as one or more comparisons, and a count in brackets says how many give the verdict. The "
    "numbers are those of one comparison, which is bold in the claim's own table; the claim's subject comes first. "
    "Where our runs may not decide, we count the comparisons that they put for the claim, against it, or leave open."
)


def write_ledger(
    folder: Path, presets: Mapping[str, Records], *, claims: Path, published: Path, unavailable: Collection[str]
) -> None:
    """Each comparison is judged on one of `presets`: the largest that can decide it, whatever the results."""
    listed = read_claims(claims)

    def examine(claim: Claim) -> tuple[Claim, list[tuple[str, Finding]]]:
        candidates = _candidates(claim, presets)
        chosen = []
        for comparison in claim.comparisons:
            evidence = {name: gather(comparison, presets[name], published, listed) for name in candidates}
            preset = best_covered({name: fitness(comparison, own, listed.rules) for name, own in evidence.items()})
            chosen.append((preset, judge(comparison, evidence[preset], listed.rules, unavailable)))
        return claim, chosen

    entries = [claim_entry(*examine(claim)) for claim in listed.claims]
    ledger = {
        "format": PAGE_PART_FORMAT,
        "summary": _summary(entries),
        "guide": _GUIDE,
        "verdicts": VERDICTS,
        "rules": explain(listed.rules),
        "columns": _COLUMNS,
        "claims": entries,
        "faults": [fault_entry(*examine(fault)) for fault in listed.faults],
    }
    files = ledger_files(folder)
    write_text(files["md"], _markdown(ledger))
    write_text(files["csv"], _csv(ledger))
    write_text(files["json"], json.dumps(ledger, ensure_ascii=False) + "\n")


def _candidates(claim: Claim, presets: Mapping[str, Records]) -> list[str]:
    """The demo does not fill the gaps of a claim that real data has begun to test."""
    real = [name for name in presets if name in REAL_PRESETS]
    begun = any(was_run(comparison, presets[name]) for name in real for comparison in claim.comparisons)
    return real if begun else list(presets)


def _summary(entries: Sequence[Mapping[str, Any]]) -> str:
    verdicts = Counter(entry["verdict"] for entry in entries)
    counts = ". ".join(f"{name.capitalize()}: {verdicts[name]}" for name in VERDICTS if verdicts[name])
    return f"{len(entries)} claims. {counts}."


def _csv(ledger: Mapping[str, Any]) -> str:
    shared = ["name", "says", "where", "verdict", "verdict_of_runs", "reason", "scale", "departures"]
    rows = [
        {"section": section, **{name: entry.get(name, "") for name in shared}, **row}
        for section in _COLUMNS
        for entry in ledger[section]
        for row in entry["rows"]
    ]
    return csv_text(["section", *shared, *_COLUMNS["claims"]], rows)


def _markdown(ledger: Mapping[str, Any]) -> str:
    overview = [
        [
            f"[{number}](#claim-{number})",
            escape_markdown(entry["says"]),
            f"**{entry['verdict']}**" + (f" ({entry['extent']})" if entry["extent"] else ""),
            *(escape_markdown(entry["example"][name]) for name in ("measure", "ours", "published")),
        ]
        for number, entry in enumerate(ledger["claims"], start=1)
    ]
    parts = [
        "# The papers' claims",
        ledger["summary"],
        ledger["guide"],
        _table(["No.", "Claim", "Verdict", "Measure", "Ours", "Published"], overview),
        "## How verdicts are reached",
        _table(["Verdict", "Of the claim's comparisons"], ledger["verdicts"].items()),
        "\n".join(f"- {escape_markdown(rule)}" for rule in ledger["rules"]),
        "## Every comparison",
    ]
    for number, entry in enumerate(ledger["claims"], start=1):
        result = f"**{entry['verdict'].capitalize()}.** Our outcomes: {entry['tally']}."
        text, *rest = _details(entry, _COLUMNS["claims"])
        parts += [f"### Claim {number}", text, result, *rest]
    parts.append("## The effect of each published fault")
    for fault in ledger["faults"]:
        parts += [f"### `{fault['name']}`", *_details(fault, _COLUMNS["faults"])]
    return "\n\n".join(parts) + "\n"


def _details(entry: Mapping[str, Any], columns: Mapping[str, str]) -> list[str]:
    scale = f"Scale: {entry['scale']}." if entry["scale"] else f"{NOT_RUN.capitalize()}."
    departures = f" Departures: {entry['departures']}." if entry["departures"] else ""
    rows = [[escape_markdown(row[name]) for name in columns] for row in entry["rows"]]
    if "example" in entry:
        example = rows[entry["example"]["place"]]
        example[0] = f"**{example[0]}**"
    return [
        escape_markdown(f"{entry['says']} ({entry['where']}) {entry['reading']}".strip()),
        _table([escape_markdown(title) for title in columns.values()], rows),
        escape_markdown(f"{scale}{departures} {entry['caveats']}".rstrip()),
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, [":--"] * len(header), *rows])

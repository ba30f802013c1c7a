"""Findings in words, as every format of the ledger prints them."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

from knowclust.experiments.paper.ledger.claims import Claim, Comparison, Side
from knowclust.experiments.paper.ledger.evidence import Sample
from knowclust.experiments.paper.ledger.verdicts import FAILS, HOLDS, Finding, verdict
from knowclust.experiments.paper.scale import Scale, about_outside_code, about_times, distinct_notes, scale_of
from knowclust.experiments.records import Record

NOT_PUBLISHED = "\N{EN DASH}"
_SIGNS = {"above": ">", "below": "<", "close": "≈", "no_worse": "≳", "zero": "=", "equal": "=", "": "vs"}
_SIGNS |= {"steadier": "varies less than", "changed_as_printed": "differs as printed from"}
_METRICS = {"nmi": "NMI", "acc": "ACC", "wcs": "WCS", "sdd_size": "SDD size"}
_DECIMALS = {"nmi": 4, "acc": 4, "mean_score": 4, "seconds": 3, "largest_share_gap": 3}


def claim_entry(claim: Claim, chosen: Sequence[tuple[str, Finding]]) -> dict[str, Any]:
    findings = [finding for _, finding in chosen]
    result, reason = verdict(findings)
    # The first that fails; else the first that we have numbers for, an open one before one that holds.
    preset, example = min(chosen, key=lambda c: (c[1].outcome != FAILS, not _measured(c[1]), c[1].outcome == HOLDS))
    outcomes = Counter(finding.outcome for finding in findings).most_common()
    shown = _row(preset, example)
    if len(_runs_by_preset(chosen)) > 1:
        shown["comparison"] += f" ({preset})"
    if example.outcome not in (HOLDS, FAILS):
        shown["ours"] = f"{shown['ours']} ({example.outcome})" if shown["ours"] else example.outcome
    return fault_entry(claim, chosen) | {
        "verdict": result,
        "reason": reason,
        "tally": "; ".join(f"{outcome}: {n} of {len(findings)}" for outcome, n in outcomes),
        "example": shown,
    }


def fault_entry(claim: Claim, chosen: Sequence[tuple[str, Finding]]) -> dict[str, Any]:
    """`chosen` has each comparison's finding, after the preset that it rests on."""
    used = _runs_by_preset(chosen)
    described, departures = [], []
    for preset, runs in used.items():
        scales = _scales(runs)
        notes = "; ".join(distinct_notes(scales))
        protocol = "not the full protocol" if notes else "full protocol"
        described.append(f"{preset}, {protocol}. {'; '.join(scale.description for scale in scales)}")
        if notes:
            departures.append(f"({preset}) {notes}" if len(used) > 1 else notes)
    every = [run for runs in used.values() for run in runs]
    timed = [run for _, found in chosen if found.comparison.this.metric == "seconds" for run in found.evidence.runs]
    return {
        "name": claim.name,
        "says": claim.says,
        "where": claim.where,
        "reading": claim.reading,
        "scale": ". Also ".join(described),
        "departures": ". ".join(departures),
        "caveats": " ".join(filter(None, [about_outside_code(every), about_times(_scales(timed))])),
        "rows": [_row(*one) for one in chosen],
    }


def _runs_by_preset(chosen: Sequence[tuple[str, Finding]]) -> dict[str, list[Record]]:
    runs: dict[str, list[Record]] = {}
    for preset, finding in chosen:
        if _measured(finding):
            runs.setdefault(preset, []).extend(finding.evidence.runs)
    return runs


def _scales(runs: Sequence[Record]) -> list[Scale]:
    by_data: dict[tuple[str, str, int], list[Record]] = {}
    for run in sorted(runs, key=lambda run: run.run):
        by_data.setdefault((run.dataset, run.source, run.rows), []).append(run)
    return [scale_of(own[0].dataset, own) for own in by_data.values()]


def _measured(finding: Finding) -> bool:
    return bool(finding.evidence.this.values and (finding.evidence.that.values or not finding.comparison.that))


def _row(preset: str, finding: Finding) -> dict[str, str]:
    comparison, evidence = finding.comparison, finding.evidence
    decimals = _DECIMALS.get(comparison.this.metric, 1)
    has_two = comparison.that is not None and not comparison.that.published
    ours = [evidence.this, evidence.that][: 1 + has_two] if _measured(finding) else []
    # The papers have no corrected runs, so a fault has one published number.
    printed = [evidence.this.printed, evidence.that.printed]
    printed = printed if has_two and comparison.relation else [printed[0] or printed[1]]
    return {
        "comparison": _statement(comparison),
        "ours": " vs ".join(_mean(sample, decimals) for sample in ours),
        "preset": preset if ours else "",
        "runs": " vs ".join(str(len(sample.values)) for sample in ours),
        "difference": _interval(finding, decimals),
        "published": " vs ".join(mean or NOT_PUBLISHED for mean in printed) if any(printed) else NOT_PUBLISHED,
        "outcome": finding.outcome,
    }


def _mean(sample: Sample, decimals: int) -> str:
    values = sample.values
    return f"{fmean(values):.{decimals}f}" + (f" ± {pstdev(values):.{decimals}f}" if len(values) > 1 else "")


def _interval(finding: Finding, decimals: int) -> str:
    if not (difference := finding.difference):
        return ""
    forms = {"steadier": "{:.2f}", "changed_as_printed": "{:+.1f}%", "equal": f"{{:+.{decimals + 1}f}}"}
    shown = forms.get(finding.comparison.relation, f"{{:+.{decimals}f}}").format
    text = ("ratio " if finding.comparison.relation == "steadier" else "") + shown(difference.mean)
    if difference.low < difference.high:
        text += f" [{shown(difference.low)}, {shown(difference.high)}]"
    if all(map(math.isfinite, finding.limits)):
        text += f"; limits {' to '.join(map(shown, finding.limits))}"
    return text


def _statement(comparison: Comparison) -> str:
    """Such as "MNIST, 1,000 pairs, NMI: IDEC-LK-B > IDEC": what the sides share, then what tells them apart."""
    this, that = _words(comparison.this), _words(comparison.that or comparison.this)
    apart = [name for name in this if this[name] != that[name] and that[name]]
    if len(apart) > 1 and "experiment" in apart:
        apart.remove("experiment")
    apart = apart or ["method"]
    left, right = (", ".join(words[name] for name in apart) for words in (this, that))
    if comparison.that is None:
        right = "0"
    elif comparison.that.published:
        apart, left, right = ["method"], this["method"], "published"
    factor = "" if comparison.factor == 1 else f"{comparison.factor:g} \N{MULTIPLICATION SIGN} "
    shared = ", ".join(word for name, word in this.items() if word and name not in [*apart, "experiment"])
    return f"{shared}: {factor}{left} {_SIGNS[comparison.relation]} {right}"


def _words(side: Side) -> dict[str, str]:
    return {
        "experiment": f"experiment {side.experiment}",
        "dataset": Scale(side.dataset).paper_title,
        "count": f"{side.count:,} {side.counted}" if side.count else "",
        "knowledge": (side.knowledge or "").replace("_", " "),
        "method": side.method,
        "metric": _METRICS.get(side.metric, side.metric.replace("_", " ")),
    }

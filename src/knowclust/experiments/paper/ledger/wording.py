"""Findings in words, as every format of the ledger prints them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean, pstdev
from typing import Any

from knowclust.experiments.paper.ledger.claims import Claim, Comparison, Side
from knowclust.experiments.paper.ledger.evidence import Sample
from knowclust.experiments.paper.ledger.verdicts import (
    AGREES,
    CONTRADICTED,
    DISAGREES,
    FAILS,
    HOLDS,
    IN_PART,
    NOT_RUN,
    Finding,
    limits_of,
    rounding_of,
    verdict,
    verdict_of_runs,
)
from knowclust.experiments.paper.scale import Scale, about_outside_code, about_times, distinct_notes, scale_of
from knowclust.experiments.records import Record

NOT_PUBLISHED = "\N{EN DASH}"
_SIGNS = {"above": ">", "below": "<", "close": "≈", "no_worse": "≳", "zero": "=", "positive": ">", "": "vs"}
_SIGNS |= {"steadier": "varies less than"}
_METRICS = {"nmi": "NMI", "acc": "ACC", "wcs": "WCS", "sdd_size": "SDD size", "gave_up": "share out of time"}
_METRICS |= {"test_before_corrected": "test violations before", "test_after_corrected": "test violations after"}
_DECIMALS = {"nmi": 4, "acc": 4, "mean_score": 4, "seconds": 3, "gave_up": 2}


def claim_entry(claim: Claim, chosen: Sequence[tuple[str, Finding]]) -> dict[str, Any]:
    findings = [finding for _, finding in chosen]
    result, ours = verdict(claim, findings), verdict_of_runs(claim, findings)
    outcomes = Counter(finding.outcome for finding in findings)
    obstacles = Counter(finding.obstacle for finding in findings if finding.obstacle)
    reason = obstacles.most_common(1)[0][0] if ours == NOT_RUN else ""
    example = _example(findings, result, ours)
    decimals = _DECIMALS.get(example.comparison.this.metric, 1)
    brief = " vs ".join(f"{_shown(example)(sample.values):.{decimals}f}" for sample in _ours(example))
    counts = {
        IN_PART: outcomes[HOLDS],
        CONTRADICTED: sum(finding.fails_as_printed for finding in findings),
        DISAGREES: outcomes[FAILS],
    }
    if obstacles and result != NOT_RUN:  # a verdict on some data sets must not read as one on all
        counts.setdefault(result, outcomes[HOLDS] if result == AGREES else len(findings) - obstacles.total())
    extent = [f"{counts[result]} of {len(findings)}"] if result in counts and len(findings) > 1 else []
    if outcomes[FAILS] and result not in (DISAGREES, CONTRADICTED):  # only a general remark survives a failure
        extent.append(f"{outcomes[FAILS]} against")
    tally = "; ".join(f"{outcome} ({n} of {len(findings)})" for outcome, n in outcomes.most_common())
    if all(map(_equals_printed, findings)):
        tally += "; our means equal the printed ones"
    return fault_entry(claim, chosen) | {
        "verdict": result,
        "verdict_of_runs": ours,
        "reason": reason,
        "extent": ", ".join(extent),
        "tally": tally,
        "example": {
            "place": findings.index(example),
            "measure": _measure(example.comparison),
            "ours": _undecided(findings, example.obstacle) if example.obstacle else brief,
            "published": _published(example),
        },
    }


def _example(findings: Sequence[Finding], result: str, ours: str) -> Finding:
    """The first comparison that shows why the claim has its verdict."""
    telling = {AGREES: HOLDS, IN_PART: HOLDS, DISAGREES: FAILS}.get(ours, ours)
    common = Counter(finding.obstacle for finding in findings)
    return max(
        findings,
        key=lambda one: (
            result == CONTRADICTED and one.fails_as_printed,
            not one.obstacle,
            not one.obstacle and one.result == telling,
            common[one.obstacle],
        ),
    )


def _undecided(findings: Sequence[Finding], obstacle: str) -> str:
    """Such as "shortened runs: 2 for, 5 against, 1 open"."""
    results = [finding.result for finding in findings if finding.obstacle == obstacle and finding.result]
    counts = {"for": results.count(HOLDS), "against": results.count(FAILS)}
    counts["open"] = len(results) - sum(counts.values())
    return ": ".join(filter(None, [obstacle, ", ".join(f"{n} {word}" for word, n in counts.items() if n)]))


def _equals_printed(finding: Finding) -> bool:
    return finding.comparison.that is not None and all(
        sample.runs
        and len(sample.printed) == 1
        and abs(fmean(sample.values or [math.inf]) - float(sample.printed[0].mean))
        <= rounding_of(sample.printed[0].mean)
        for sample in finding.evidence.samples
    )


def _measure(comparison: Comparison) -> str:
    words = _words(comparison.this)
    metric = words["metric"].removesuffix(" after")
    return f"{words['dataset']}, {'deviation of ' * (comparison.relation == 'steadier')}{metric}"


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


def _ours(finding: Finding) -> Sequence[Sample]:
    that = finding.comparison.that
    return finding.evidence.samples[: 1 if that is None or that.published else 2] if _measured(finding) else []


def _shown(finding: Finding) -> Callable[[Sequence[float]], float]:
    return pstdev if finding.comparison.relation == "steadier" else fmean


def _published(finding: Finding) -> str:
    comparison = finding.comparison
    printed = []
    for sample in finding.evidence.samples:
        digits = [number.sd if comparison.relation == "steadier" else number.mean for number in sample.printed]
        printed.append(f"{fmean(map(float, digits)):.2f}" if len(digits) > 1 else "".join(digits))
    # The papers have no corrected runs, so a fault has one published number.
    if comparison.that is None or comparison.that.published or not comparison.relation:
        printed = [printed[0] or printed[1]]
    return " vs ".join(number or NOT_PUBLISHED for number in printed) if any(printed) else NOT_PUBLISHED


def _row(preset: str, finding: Finding) -> dict[str, str]:
    decimals, ours = _DECIMALS.get(finding.comparison.this.metric, 1), _ours(finding)
    sizes = [str(len(sample.values)) for sample in ours]
    return {
        "comparison": _statement(finding.comparison),
        "ours": " vs ".join(_mean(sample, decimals) for sample in ours),
        "preset": preset if ours else "",
        "runs": f"{sizes[0]} paired" if finding.evidence.paired else " vs ".join(sizes),
        "difference": _interval(finding, decimals),
        "published": _published(finding) + (f" ({FAILS})" if finding.fails_as_printed else ""),
        "outcome": f"{finding.obstacle} ({finding.result})" if finding.obstacle and finding.result else finding.outcome,
    }


def _mean(sample: Sample, decimals: int) -> str:
    values = sample.values
    return f"{fmean(values):.{decimals}f}" + (f" ± {pstdev(values):.{decimals}f}" if len(values) > 1 else "")


def _interval(finding: Finding, decimals: int) -> str:
    if not (difference := finding.difference):
        return ""
    is_ratio, limits = finding.comparison.relation == "steadier", limits_of(finding.comparison)
    shown = ("{:.2f}" if is_ratio else f"{{:+.{decimals}f}}").format
    text = ("ratio " if is_ratio else "") + shown(difference.mean)
    if difference.low < difference.high:
        text += f" [{shown(difference.low)}, {shown(difference.high)}]"
    if all(map(math.isfinite, limits)):
        text += f"; limits {' to '.join(map(shown, limits))}"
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

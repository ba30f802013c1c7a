"""The rules that turn numbers into verdicts. They are the same for every claim."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean, mean, variance

from knowclust.experiments.paper.ledger.claims import Comparison, Rules, Side
from knowclust.experiments.paper.ledger.evidence import Evidence, Sample
from knowclust.experiments.records import Record

HOLDS = "holds"
FAILS = "does not hold"
REPRODUCED = "reproduced, not significant"
NOT_TESTABLE = "not testable at this scale"

# Why a comparison is not testable.
NO_DATA = "data not available"
NOT_RUN = "not run"
NO_RESULT = "the runs gave no result"
MIXED_SCALES = "runs at different scales"
STAND_IN = "stand-in data"
SHORTENED = "needs the full protocol"
UNFINISHED = "stopped before convergence"
TOO_FEW = "too few runs"
AT_ZERO = "nothing to lower"
NOISE = "within the noise"


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    evidence: Evidence
    outcome: str  # HOLDS, FAILS or a reason; empty for a fault that was measured in full
    difference: Difference | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)  # between which the claim puts the difference


def explain(rules: Rules) -> list[str]:
    margins = ", ".join(f"{margin:g} in {metric}" for metric, margin in rules.margins.items())
    return [
        "A claim does not hold if one of its comparisons fails, and holds if all of them hold. It is reproduced, not "
        "significant, if our means equal the printed ones and the rest is within the noise. Otherwise it is not "
        "testable at this scale, for the commonest reason among its comparisons.",
        f"A comparison holds if the {rules.confidence:.0%} t interval of the difference lies wholly within the claimed "
        "limits, and fails if it lies wholly outside; otherwise it is within the noise. Spreads are compared by the F "
        f"interval of their ratio. “About as good” allows {margins}, unless its row gives other limits. “Zero” must "
        "hold in every run.",
        f"Each side needs {rules.fewest_runs} runs, unless the protocol has only one, which then counts as exact. "
        f"Runs with the same constraints and seed are paired, if that gives {rules.fewest_runs} pairs.",
        "Only the papers' own data decides anything, and times and absolute numbers need the full protocol; compiling "
        "is exempt from both. Other comparisons are judged at the largest scale that has enough runs, so a verdict on "
        "a shortened run may differ from one at the papers' scale.",
    ]


def judge(comparison: Comparison, evidence: Evidence, rules: Rules, unavailable: Collection[str]) -> Finding:
    relation, ours = comparison.relation, _our_sides(comparison, evidence)
    if not all(sample.runs for _, sample in ours):
        return Finding(comparison, evidence, NO_DATA if comparison.this.dataset in unavailable else NOT_RUN)
    if not all(sample.values for _, sample in ours):
        return Finding(comparison, evidence, NO_RESULT)
    obstacle = scale_obstacle(comparison, evidence.runs)
    if obstacle == MIXED_SCALES:
        return Finding(comparison, evidence, obstacle)
    if relation == "zero" and any(evidence.this.values):
        return Finding(comparison, evidence, obstacle or FAILS)  # one run is enough for that
    if not _has_enough_runs(comparison, evidence, rules):
        return Finding(comparison, evidence, obstacle or TOO_FEW)
    if relation == "zero":
        return Finding(comparison, evidence, obstacle or HOLDS)
    difference = _difference(comparison, evidence, rules.confidence)
    if difference is None:
        return Finding(comparison, evidence, obstacle or AT_ZERO)
    if not relation:
        return Finding(comparison, evidence, obstacle, difference)
    floor, ceiling = limits = _limits(comparison, evidence)
    if floor < difference.low and difference.high < ceiling:
        outcome = HOLDS
    else:
        outcome = FAILS if difference.high <= floor or difference.low >= ceiling else NOISE
    return Finding(comparison, evidence, obstacle or outcome, difference, limits)


def fitness(comparison: Comparison, evidence: Evidence, rules: Rules) -> tuple[bool, bool, bool]:
    """Whether the comparison was run, at a scale that can decide it, and often enough."""
    return (
        all(sample.runs for _, sample in _our_sides(comparison, evidence)),
        not scale_obstacle(comparison, evidence.runs),
        _has_enough_runs(comparison, evidence, rules),
    )


def _our_sides(comparison: Comparison, evidence: Evidence) -> list[tuple[Side, Sample]]:
    sides = zip(comparison.sides, evidence.samples, strict=True)
    return [(side, sample) for side, sample in sides if side and not side.published]


def _has_enough_runs(comparison: Comparison, evidence: Evidence, rules: Rules) -> bool:
    return all(
        side.once or len(sample.values) >= rules.fewest_runs for side, sample in _our_sides(comparison, evidence)
    )


def scale_obstacle(comparison: Comparison, runs: Sequence[Record]) -> str:
    """Why these runs cannot decide the comparison, whatever their results; empty if they can."""
    if len({(run.source, run.rows) for run in runs}) > 1:
        return MIXED_SCALES
    if comparison.any_scale:
        return ""
    if any(run.source != run.dataset for run in runs):
        return STAND_IN
    if comparison.converged and any(map(_was_cut_short, runs)):
        return UNFINISHED
    printed = comparison.relation == "changed_as_printed" or (comparison.that and comparison.that.published)
    absolute = comparison.absolute or printed or comparison.this.metric == "seconds"
    return SHORTENED if absolute and any(run.notes for run in runs) else ""


def _was_cut_short(run: Record) -> bool:
    """Whether a lower cap than the papers' ended the training, and not its stopping rule."""
    caps = [cap for cap in run.departures if cap.setting == "max_epochs" and cap.value.isdigit() and cap.usual]
    return any(run.metrics.get("epochs") == int(cap.value) < int(cap.usual) for cap in caps)


def _difference(comparison: Comparison, evidence: Evidence, confidence: float) -> Difference | None:
    """What the relation sets limits to; None if the second side is already zero, so that nothing can be lower."""
    this, that = [comparison.factor * value for value in evidence.this.values], evidence.that.values
    if comparison.relation == "steadier":
        return spread_ratio(this, that, confidence=confidence) if variance(that) else None
    if comparison.relation == "equal":
        this = [fmean(this)]
    found = difference_of(this, that, paired=evidence.paired, confidence=confidence)
    if comparison.relation == "changed_as_printed":
        return Difference(*(100 * end / fmean(that) for end in astuple(found))) if any(that) else None
    return None if comparison.relation == "below" and not any([*this, *that]) else found


def spread_ratio(this: Sequence[float], that: Sequence[float], *, confidence: float) -> Difference:
    """The ratio of the standard deviations, with its F interval."""
    from scipy.special import fdtri

    quantiles = fdtri(len(this) - 1, len(that) - 1, [(1 + confidence) / 2, (1 - confidence) / 2])
    return Difference(*(math.sqrt(variance(this) / variance(that) / quantile) for quantile in (1, *quantiles)))


def difference_of(this: Sequence[float], that: Sequence[float], *, paired: bool, confidence: float) -> Difference:
    """The difference of the means, with its paired or Welch t interval. A single value has no variance."""
    from scipy.special import stdtrit  # late: most tables need no SciPy

    samples = [[a - b for a, b in zip(this, that, strict=True)]] if paired else [list(this), [-b for b in that]]
    centre = float(sum(map(mean, samples)))
    errors = [(variance(sample) / len(sample), len(sample) - 1) for sample in samples if len(sample) > 1]
    total = sum(error for error, _ in errors)
    if not total:
        return Difference(centre, centre, centre)
    freedom = 1 / sum((error / total) ** 2 / degrees for error, degrees in errors)
    half = float(stdtrit(freedom, (1 + confidence) / 2)) * math.sqrt(total)
    return Difference(centre, centre - half, centre + half)


def _limits(comparison: Comparison, evidence: Evidence) -> tuple[float, float]:
    this, that, effect_over = evidence.samples
    centre, margin = 0.0, comparison.margin
    if comparison.effect_over:
        margin = max(abs(fmean(side.values) - fmean(effect_over.values)) for side in (this, that)) / 2
    if comparison.relation == "changed_as_printed":
        centre = 100 * (float(this.printed) / float(that.printed) - 1)
    one_sided = {
        "above": (0, math.inf),
        "below": (-math.inf, 0),
        "no_worse": (-margin, math.inf),
        "steadier": (-math.inf, 1),
    }
    return one_sided.get(comparison.relation, (centre - margin, centre + margin))


def verdict(findings: Sequence[Finding]) -> tuple[str, str]:
    """A claim's verdict, and the reason if it is not testable."""
    outcomes = Counter(finding.outcome for finding in findings)
    if FAILS in outcomes:
        return FAILS, ""
    del outcomes[HOLDS]
    if set(outcomes) == {NOISE} and any(finding.comparison.relation == "equal" for finding in findings):
        return REPRODUCED, ""
    return (NOT_TESTABLE, outcomes.most_common(1)[0][0]) if outcomes else (HOLDS, "")

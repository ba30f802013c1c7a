"""The rules that turn numbers into verdicts. They are the same for every claim."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mean, variance

from knowclust.experiments.paper.frames import SECONDS
from knowclust.experiments.paper.ledger.claims import Comparison, Rules, Side
from knowclust.experiments.paper.ledger.evidence import Evidence, Sample
from knowclust.experiments.records import Record

HOLDS = "holds"
FAILS = "does not hold"
NOT_TESTABLE = "not testable at this scale"

# Why a comparison is not testable.
NO_DATA = "data not available"
NOT_RUN = "not run yet"
NO_RESULT = "the runs gave no result"
MIXED_SCALES = "runs at different scales"
STAND_IN = "stand-in data"
SHORTENED = "needs the full protocol"
TOO_FEW = "too few runs"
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


def explain(rules: Rules) -> list[str]:
    margins = ", ".join(f"{margin:g} in {metric}" for metric, margin in rules.margins.items())
    return [
        "A claim does not hold if one of its comparisons fails, and holds if all of them hold. Otherwise it is not "
        "testable at this scale, for the commonest reason among its comparisons.",
        f"A comparison holds if the {rules.confidence:.0%} t interval of the difference lies wholly on the claimed "
        "side, and fails if it lies wholly on the other; otherwise it is within the noise. Runs with the same "
        f"constraints and seed are paired. “About as good” allows {margins}. “Zero” must hold in every run.",
        f"Each side needs {rules.fewest_runs} runs, unless the protocol has only one, which then counts as exact.",
        "Only the papers' own data decides anything. Times and absolute numbers need the full protocol. "
        "Other comparisons are judged at the largest scale that has enough runs, so a verdict on a shortened run may "
        "differ from one at the papers' scale.",
    ]


def judge(comparison: Comparison, evidence: Evidence, rules: Rules, unavailable: Collection[str]) -> Finding:
    this, that = comparison.this, comparison.that
    ours = _our_sides(comparison, evidence)
    if not all(sample.runs for _, sample in ours):
        return Finding(comparison, evidence, NO_DATA if this.dataset in unavailable else NOT_RUN)
    if not all(sample.values for _, sample in ours):
        return Finding(comparison, evidence, NO_RESULT)
    obstacle = scale_obstacle(comparison, evidence.runs)
    if obstacle == MIXED_SCALES:
        return Finding(comparison, evidence, obstacle)

    enough = _has_enough_runs(comparison, evidence, rules)
    difference = None
    if that and enough:
        scaled = [comparison.factor * value for value in evidence.this.values]
        difference = difference_of(scaled, evidence.that.values, paired=evidence.paired, confidence=rules.confidence)
    if obstacle:
        outcome = obstacle
    elif comparison.relation == "zero" and any(evidence.this.values):
        outcome = FAILS  # one run is enough for that
    elif not enough:
        outcome = TOO_FEW
    elif difference is None:
        outcome = HOLDS
    else:
        outcome = _outcome(comparison.relation, difference, rules.margins.get(this.metric, 0))
    return Finding(comparison, evidence, outcome, difference)


def fitness(comparison: Comparison, evidence: Evidence, rules: Rules) -> tuple[bool, bool, bool]:
    """Whether the comparison was run, at a scale that can decide it, and often enough."""
    return (
        all(sample.runs for _, sample in _our_sides(comparison, evidence)),
        not scale_obstacle(comparison, evidence.runs),
        _has_enough_runs(comparison, evidence, rules),
    )


def _our_sides(comparison: Comparison, evidence: Evidence) -> list[tuple[Side, Sample]]:
    sides = [(comparison.this, evidence.this), (comparison.that, evidence.that)]
    return [(side, sample) for side, sample in sides if side and not side.published]


def _has_enough_runs(comparison: Comparison, evidence: Evidence, rules: Rules) -> bool:
    return all(
        side.once or len(sample.values) >= rules.fewest_runs for side, sample in _our_sides(comparison, evidence)
    )


def scale_obstacle(comparison: Comparison, runs: Sequence[Record]) -> str:
    """Why these runs cannot decide the comparison, whatever their results; empty if they can."""
    if len({(run.source, run.rows) for run in runs}) > 1:
        return MIXED_SCALES
    if any(run.source != run.dataset for run in runs):
        return STAND_IN
    against_published = comparison.that is not None and comparison.that.published
    absolute = comparison.absolute or against_published or comparison.this.metric == SECONDS.name
    return SHORTENED if absolute and any(run.notes for run in runs) else ""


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


def _outcome(relation: str, difference: Difference, margin: float) -> str:
    if not relation:
        return ""
    floor, ceiling = {
        "above": (0, math.inf),
        "below": (-math.inf, 0),
        "close": (-margin, margin),
        "no_worse": (-margin, math.inf),
    }[relation]
    if floor < difference.low and difference.high < ceiling:
        return HOLDS
    return FAILS if difference.high <= floor or difference.low >= ceiling else NOISE


def verdict(findings: Sequence[Finding]) -> tuple[str, str]:
    """A claim's verdict, and the reason if it is not testable."""
    outcomes = Counter(finding.outcome for finding in findings)
    if FAILS in outcomes:
        return FAILS, ""
    del outcomes[HOLDS]
    return (NOT_TESTABLE, outcomes.most_common(1)[0][0]) if outcomes else (HOLDS, "")

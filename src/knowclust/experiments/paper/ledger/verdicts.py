"""The rules that turn numbers into verdicts. They are the same for every claim."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import mean, variance

from knowclust.experiments.paper.ledger.claims import ONE_SIDED, WITH_MARGIN, Claim, Comparison, Rules, Side
from knowclust.experiments.paper.ledger.evidence import Evidence, Sample, as_printed, is_on_other_data
from knowclust.experiments.records import Record

# What runs show of one comparison.
HOLDS = "holds"
FAILS = "does not hold"
NO_EFFECT = "no detectable effect"
TOO_NOISY = "too noisy to tell"

# Why they do not decide it.
NOT_RUN = "not run"
NO_DATA = "data not available"
NO_RESULT = "the runs gave no result"
MIXED_SCALES = "runs at different scales"
STAND_IN = "stand-in data"
SHORTENED = "shortened runs"
SHARED_DEVICE = "timed on a shared device"
TOO_FEW = "too few runs"

AGREES = "agrees"
IN_PART = "agrees where decided"
DISAGREES = "disagrees with the paper"
CONTRADICTED = "the paper's tables contradict its text"
VERDICTS = {
    AGREES: "all hold in our runs",
    IN_PART: "some hold, none fails, and the others are not decided",
    DISAGREES: "one fails in our runs, though the paper's tables do not contradict the claim",
    CONTRADICTED: "one fails on the printed numbers, whatever our runs show",
    NO_EFFECT: "none holds or fails: our runs cannot tell the claimed difference from zero",
    TOO_NOISY: "none holds or fails: our runs cannot tell whether two results are as close as claimed",
    NOT_RUN: "none has enough runs of the full protocol on the papers' data",
}


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    evidence: Evidence
    result: str = ""  # what the runs show, even if they may not decide; empty for a fault
    obstacle: str = ""  # why they do not decide
    difference: Difference | None = None
    fails_as_printed: bool = False

    @property
    def outcome(self) -> str:
        return self.obstacle or self.result


def explain(rules: Rules) -> list[str]:
    margins = " and ".join(f"{margin:g} in {metric.upper()}" for metric, margin in rules.margins.items())
    return [
        f"A comparison holds if the {rules.confidence:.0%} t interval of the difference lies wholly within the claimed "
        "limits, and fails if it lies wholly outside. Spreads are compared by the F interval of their ratio. "
        f"“About as good” allows {margins}, unless its row gives other limits. “= 0” and “> 0” must hold in every run.",
        f"Each side needs {rules.fewest_runs} runs, unless the protocol has only one, which then counts as exact. "
        "A mean over several numbers of constraints needs as many for each. "
        f"Runs with the same constraint set and seed are paired, if that gives {rules.fewest_runs} pairs.",
        "Only runs of the full protocol on the papers' data decide. The exceptions are the claims that training "
        "cannot affect, which say so. The outcome of other runs is shown in brackets.",
        "A claim that says it is a general remark may have comparisons that fail, which are counted as “against”. "
        "It agrees if more than half of all hold, and agrees where decided if more hold than fail. To be refuted, "
        "half of them must have been run, and half of those must fail. With fewer failures it has no detectable "
        "effect, or is not run if under half were.",
        "The printed numbers get the same test, unpaired, with their printed deviations taken as those of "
        f"{rules.printed_runs} runs, and with the interval widened by their rounding.",
    ]


def judge(comparison: Comparison, evidence: Evidence, rules: Rules, unavailable: Collection[str]) -> Finding:
    ours = [sample for _, sample in _our_sides(comparison, evidence)]
    result, difference = "", None
    if not all(sample.runs for sample in ours):
        obstacle = NO_DATA if comparison.this.dataset in unavailable else NOT_RUN
    elif not all(sample.values for sample in ours):
        obstacle = NO_RESULT
    elif (obstacle := scale_obstacle(comparison, evidence.runs)) != MIXED_SCALES:
        if _has_enough_runs(comparison, evidence, rules):
            result, difference = _test(comparison, evidence, rules.confidence)
        elif comparison.relation in ONE_SIDED and _test(comparison, evidence, rules.confidence)[0] == FAILS:
            result = FAILS  # one run is enough for that
        else:
            obstacle = obstacle or TOO_FEW
    return Finding(comparison, evidence, result, obstacle, difference, _fails_as_printed(comparison, evidence, rules))


def _fails_as_printed(comparison: Comparison, evidence: Evidence, rules: Rules) -> bool:
    printed = as_printed(evidence, rules.printed_runs)
    samples = printed.samples if comparison.that else [printed.this]
    if not all(sample.values for sample in samples) or (comparison.that and comparison.that.published):
        return False
    if comparison.relation in ONE_SIDED:
        means = Sample(values=[float(number.mean) for number in printed.this.printed])
        return _test(comparison, Evidence(means, Sample(), paired=False), rules.confidence)[0] == FAILS
    if comparison.relation == "steadier":  # a deviation that is absent or rounded to zero gives no ratio
        spread = all(len(set(sample.values)) > 1 for sample in samples)
        return spread and _test(comparison, printed, rules.confidence)[0] == FAILS
    this, that = (max(rounding_of(number.mean) for number in sample.printed) for sample in samples)
    return _test(comparison, printed, rules.confidence, comparison.factor * this + that)[0] == FAILS


def rounding_of(printed: str) -> float:
    """How far a number may lie from these digits.

    >>> rounding_of("0.88"), rounding_of("5")
    (0.005, 0.5)
    """
    return float(Decimal("0.5").scaleb(-len(printed.partition(".")[2])))


def _test(
    comparison: Comparison, evidence: Evidence, confidence: float, rounding: float = 0
) -> tuple[str, Difference | None]:
    relation, that = comparison.relation, evidence.that.values
    this = [comparison.factor * value for value in evidence.this.values]
    if relation in ONE_SIDED:
        return HOLDS if all(value == 0 if relation == "zero" else value > 0 for value in this) else FAILS, None
    if relation == "steadier":
        found = spread_ratio(this, that, confidence=confidence)
    else:
        found = difference_of(this, that, paired=evidence.paired, confidence=confidence)
    if not relation:
        return "", found
    floor, ceiling = limits_of(comparison)
    low, high = found.low - rounding, found.high + rounding
    if floor < low and high < ceiling:
        return HOLDS, found
    if high < floor or low > ceiling:
        return FAILS, found
    return TOO_NOISY if relation in WITH_MARGIN else NO_EFFECT, found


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
        side.once or _fewest_runs(sample) >= rules.fewest_runs for side, sample in _our_sides(comparison, evidence)
    )


def _fewest_runs(sample: Sample) -> int:
    """A mean over several counts needs runs of each that the paper prints, or it is the mean of something else."""
    counts = {number.count for number in sample.printed}
    if len(counts) < 2:
        return len(sample.values)
    n_runs = Counter(run.count for run in sample.runs)
    return min(len(sample.values), *(n_runs[count] for count in counts))


def scale_obstacle(comparison: Comparison, runs: Sequence[Record]) -> str:
    """Why these runs cannot decide the comparison, whatever their results; empty if they can."""
    if len({(run.source, run.rows) for run in runs}) > 1:
        return MIXED_SCALES
    if comparison.any_scale:
        return ""
    if any(map(is_on_other_data, runs)):
        return STAND_IN
    if any(run.notes for run in runs):
        return SHORTENED
    shared = any(run.side_by_side > 1 or run.device == "cuda" for run in runs)
    return SHARED_DEVICE if shared and comparison.this.metric == "seconds" else ""


def spread_ratio(this: Sequence[float], that: Sequence[float], *, confidence: float) -> Difference:
    """The ratio of the standard deviations, with its F interval."""
    from scipy.special import fdtri

    if not variance(that):
        return Difference(*[math.inf if variance(this) else 1.0] * 3)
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


def limits_of(comparison: Comparison) -> tuple[float, float]:
    """Between which the claim puts the difference, or the ratio of the spreads."""
    return {
        "above": (0, math.inf),
        "below": (-math.inf, 0),
        "close": (-comparison.margin, comparison.margin),
        "no_worse": (-comparison.margin, math.inf),
        "steadier": (-math.inf, 1),
    }.get(comparison.relation, (-math.inf, math.inf))


def verdict(claim: Claim, findings: Sequence[Finding]) -> str:
    """The verdict of the paper's tables if they contradict the claim, and otherwise that of our runs."""
    contradicted = _refutes(claim, sum(finding.fails_as_printed for finding in findings), n_run=len(findings))
    return CONTRADICTED if contradicted else verdict_of_runs(claim, findings)


def verdict_of_runs(claim: Claim, findings: Sequence[Finding]) -> str:
    results = Counter(finding.result for finding in findings if not finding.obstacle)
    if _refutes(claim, results[FAILS], n_run=results.total()):
        return DISAGREES
    if results[HOLDS] == len(findings) or (claim.usually and 2 * results[HOLDS] > len(findings)):
        return AGREES
    if results[HOLDS] > results[FAILS]:
        return IN_PART
    if results[FAILS]:  # too few to refute a general remark
        return NO_EFFECT if 2 * results.total() >= len(findings) else NOT_RUN
    return results.most_common(1)[0][0] if results else NOT_RUN


def _refutes(claim: Claim, n_failed: int, *, n_run: int) -> bool:
    return 2 * n_failed >= n_run >= len(claim.comparisons) / 2 if claim.usually else n_failed > 0

"""Reading config/claims.yaml: each claim unfolds into single comparisons. The Snakefile imports this."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knowclust.experiments.configuration import read_yaml

WITH_MARGIN = ("close", "no_worse")
ONE_SIDED = ("zero", "positive")
RELATIONS = ("above", "below", "steadier", *WITH_MARGIN, *ONE_SIDED)


@dataclass(frozen=True, kw_only=True)
class Rules:
    confidence: float
    fewest_runs: int
    printed_runs: int = 5  # behind a published mean and deviation
    margins: Mapping[str, float]  # by metric
    same_sets: Mapping[str, str] = field(default_factory=dict)  # knowledge -> that whose constraint sets it contains


@dataclass(frozen=True, kw_only=True)
class Side:
    """One metric of some runs. A field that is None selects every value."""

    experiment: str
    dataset: str
    method: str
    metric: str
    count: int | None = None
    counted: str = "pairs"  # the word for what `count` counts
    knowledge: str | None = None
    seed: int | None = None
    once: bool = False  # the papers' protocol has a single such run
    per_clause: bool = False
    published: bool = False  # the printed number itself, and no run of ours
    table: str = ""  # which of the published tables, if several have such a number
    printed: Mapping[str, Any] = field(default_factory=dict)  # what data/published/ calls by another name


@dataclass(frozen=True, kw_only=True)
class Comparison:
    this: Side
    that: Side | None
    relation: str  # empty for a fault, whose effect is only shown
    tables: tuple[str, ...]
    factor: float = 1  # `this` is multiplied by it
    margin: float = 0
    any_scale: bool = False

    @property
    def sides(self) -> tuple[Side, Side | None]:
        return self.this, self.that


@dataclass(frozen=True, kw_only=True)
class Claim:
    name: str
    says: str
    where: str
    reading: str = ""  # how we took a text that allows several tests
    usually: bool = False  # a general remark, which most of its comparisons decide
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Claims:
    rules: Rules
    variants: Mapping[str, str]
    claims: list[Claim]
    faults: list[Claim]

    def sides(self) -> list[Side]:
        comparisons = (one for claim in (*self.claims, *self.faults) for one in claim.comparisons)
        return [side for one in comparisons for side in one.sides if side]


def read_claims(path: Path) -> Claims:
    """A ValueError names the claim that is wrong."""
    content = read_yaml(path)
    rules = Rules(**content["rules"])
    sections: dict[str, list[Claim]] = {"claims": [], "faults": []}
    for section, claims in sections.items():
        for name, spec in content[section].items():
            try:
                claims.append(_claim(name, dict(spec), rules, is_fault=section == "faults"))
            except (KeyError, TypeError, ValueError) as error:
                problem = f"the key {error} is missing" if isinstance(error, KeyError) else error
                raise ValueError(
                    f"{path}, at {section}.{name}: {problem}; see the head of config/claims.yaml"
                ) from error
    return Claims(rules, content["variants"], **sections)


def _claim(name: str, spec: dict[str, Any], rules: Rules, *, is_fault: bool) -> Claim:
    grid, tables = spec.pop("for", {}), spec.pop("published", [])
    tests = [{"published": tables, **test, "for": grid | test.get("for", {})} for test in spec.pop("tests")]
    comparisons = tuple(comparison for test in tests for comparison in _comparisons(test, rules, is_fault))
    if not comparisons:
        raise ValueError("there is nothing to compare")
    return Claim(name=name, comparisons=comparisons, **spec)


def _comparisons(test: dict[str, Any], rules: Rules, is_fault: bool) -> Iterator[Comparison]:
    relation = "" if is_fault else test.pop("is")
    if not is_fault and relation not in RELATIONS:
        raise ValueError(f"`is` must be one of {', '.join(RELATIONS)}, not {relation!r}")
    grid = {key: values if isinstance(values, list) else [values] for key, values in test.pop("for").items()}
    tables, margins = tuple(test.pop("published")), {**rules.margins, **test.pop("margins", {})}
    own_keys = {"this": test.pop("this", {}), "that": None if relation in ONE_SIDED else test.pop("that")}
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        sides: dict[str, Any] = {name: None if own is None else Side(**point | own) for name, own in own_keys.items()}
        metric = sides["this"].metric
        if relation in WITH_MARGIN and metric not in margins:
            raise ValueError(f"the test's margins or rules.margins needs {metric!r}")
        yield Comparison(**sides, relation=relation, tables=tables, margin=margins.get(metric, 0), **test)

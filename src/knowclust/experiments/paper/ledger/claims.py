"""Reading config/claims.yaml: each claim unfolds into single comparisons. The Snakefile imports this."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

RELATIONS = ("above", "below", "close", "no_worse", "zero")


@dataclass(frozen=True, kw_only=True)
class Rules:
    confidence: float
    fewest_runs: int
    margins: Mapping[str, float]  # by metric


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
    printed: Mapping[str, Any] = field(default_factory=dict)  # what data/published/ calls by another name


@dataclass(frozen=True, kw_only=True)
class Comparison:
    this: Side
    that: Side | None
    relation: str  # empty for a fault, whose effect is only shown
    tables: tuple[str, ...]
    factor: float = 1  # `this` is multiplied by it
    absolute: bool = False


@dataclass(frozen=True, kw_only=True)
class Claim:
    name: str
    says: str
    where: str
    reading: str = ""  # how we took a text that allows several tests
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Claims:
    rules: Rules
    variants: Mapping[str, str]
    claims: list[Claim]
    faults: list[Claim]

    def sides(self) -> list[Side]:
        comparisons = (one for claim in (*self.claims, *self.faults) for one in claim.comparisons)
        return [side for one in comparisons for side in (one.this, one.that) if side]


def read_claims(path: Path) -> Claims:
    """A ValueError names the claim that is wrong."""
    content = yaml.safe_load(path.read_bytes())
    rules = Rules(**content["rules"])
    sections: dict[str, list[Claim]] = {"claims": [], "faults": []}
    for section, claims in sections.items():
        for name, spec in content[section].items():
            try:
                claims.append(_claim(name, dict(spec), rules, is_fault=section == "faults"))
            except (KeyError, TypeError, ValueError) as error:
                problem = f"the key {error} is missing" if isinstance(error, KeyError) else error
                raise ValueError(f"{path}, at {section}.{name}: {problem}; see docs/claims.md") from error
    return Claims(rules, content["variants"], **sections)


def _claim(name: str, spec: dict[str, Any], rules: Rules, *, is_fault: bool) -> Claim:
    grid, tables = spec.pop("for", {}), spec.pop("published", [])
    comparisons = tuple(
        comparison
        for test in spec.pop("tests")
        for comparison in _comparisons({"published": tables, **test, "for": grid | test.get("for", {})}, is_fault)
    )
    if not comparisons:
        raise ValueError("there is nothing to compare")
    for comparison in comparisons:
        if comparison.relation in ("close", "no_worse") and comparison.this.metric not in rules.margins:
            raise ValueError(f"rules.margins needs {comparison.this.metric!r}")
    return Claim(name=name, comparisons=comparisons, **spec)


def _comparisons(test: dict[str, Any], is_fault: bool) -> Iterator[Comparison]:
    relation = "" if is_fault else test.pop("is")
    if not is_fault and relation not in RELATIONS:
        raise ValueError(f"`is` must be one of {', '.join(RELATIONS)}, not {relation!r}")
    grid = {key: values if isinstance(values, list) else [values] for key, values in test.pop("for").items()}
    this, tables = test.pop("this", {}), tuple(test.pop("published"))
    that = None if relation == "zero" else test.pop("that")
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        other = None if that is None else Side(**point | that)
        yield Comparison(this=Side(**point | this), that=other, relation=relation, tables=tables, **test)

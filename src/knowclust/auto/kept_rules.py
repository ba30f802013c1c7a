"""The hard rules on whole clusters that a model was fitted under, kept as text so that they can be read on new rows."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from knowclust.constraints import (
    Balance,
    Common,
    Connected,
    Constraint,
    ConstraintSet,
    Distinct,
    Knowledge,
    Mean,
    Share,
    Size,
    SizeBy,
    check,
)
from knowclust.tables import KnowledgeFiles, Table, parse_rules
from knowclust.tables.features.table_encoder import as_table, is_table
from knowclust.wording import counted, option

_MOST_NAMED = 5


def written_rules(given: Knowledge, knowledge: ConstraintSet, X: Any) -> tuple[list[str], list[Constraint]]:
    """The lines of the rules, and the bounds whose masks or weights are no column of the table `X`."""
    lines: list[str] = []
    unwritten: list[Constraint] = []
    objects = list(knowledge)
    if isinstance(given, KnowledgeFiles):
        lines = [line for line in given.cluster_rules() if not line.lower().startswith("soft")]
        objects = list(given.without_source())
    for constraint in objects:
        if isinstance(constraint, Size | Share | Mean | Balance | Distinct | Common):
            if (
                line := _values_line(constraint, X)
                if isinstance(constraint, Distinct | Common)
                else _line(constraint, X)
            ):
                lines.append(line)
            else:
                unwritten.append(constraint)
        elif isinstance(constraint, SizeBy | Connected):
            unwritten.append(constraint)
    return lines, unwritten


def warn_of_broken_rules(model: Any, X: Any, features: Any, labels: np.ndarray, enforced: ConstraintSet) -> None:
    broken, untested = _broken_lines(model, X, features, labels) if model.rules_ else ([], [])
    if model.unwritten_rules_ and not enforced:  # constraints that are passed anew stand in for these
        if model._was_fitted_on(features):
            broken += [words for words, holds in model.unwritten_rules_ if not holds]
        else:
            untested += [f"{words} (it has a value for each fitted row)" for words, _ in model.unwritten_rules_]
    advice = f"{option('constraints')} enforces rules on these rows"
    for rules, fault in (broken, "these labels break"), (untested, "these rows cannot be tested against"):
        if rules:
            shown = "; ".join(rules if len(rules) <= _MOST_NAMED else [*rules[:_MOST_NAMED], "..."])
            message = f"{fault} {counted(len(rules), 'rule')} that the model was fitted under: {shown}. {advice}"
            warnings.warn(message, stacklevel=5)


def _broken_lines(model: Any, X: Any, features: Any, labels: np.ndarray) -> tuple[list[str], list[str]]:
    """Words for each of the model's rules that the labels break, and for each that these rows lack a column for."""
    broken, untested = [], []
    table = as_table(X if is_table(X) else pd.DataFrame(index=range(len(labels))))
    places = model.locations()
    setting = {
        "features": (lambda: features) if model.rules_measure_features_ else None,
        "cluster_names": model.cluster_names_ if model.cluster_table_ is None else None,
        "cluster_table": model.cluster_table_,
        "location": places[0] if len(places) == 1 else None,
    }
    for line in model.rules_:
        try:
            rule = parse_rules([line], table, source="rule", other_rows=True, **setting)
        except ValueError as error:
            cause = str(error).splitlines()[0].removeprefix("rule:1: ")
            untested.append(f"`{line}` ({cause if is_table(X) else 'the rows are an array, with no named columns'})")
            continue
        if not (report := check(rule, labels, model.n_clusters_)).ok:
            fault = next(iter(report.violated)).fault(report.assignment, rule.name)
            broken.append(f"`{line}`, as {fault}" if fault else f"`{line}`")
    return broken, untested


def _line(constraint: Size | Share | Mean | Balance, X: Any) -> str | None:
    if isinstance(constraint, Balance):
        if constraint.weights is None:
            return f"balance >= {_number(constraint.ratio)}"
        if not is_table(X) or (column := constraint._column) not in (table := as_table(X)).columns:
            return None
        subject = _numbers(table, column, constraint.weights)
        return subject and f"balance({subject}) >= {_number(constraint.ratio)}"
    bounds = _bounds(constraint.min, constraint.max)
    if isinstance(constraint, Size) and constraint.or_zero:
        bounds = f"== 0 or {bounds}"
    if isinstance(constraint, Size) and constraint.weights is None:
        return f"size {bounds}"
    if not is_table(X) or (column := constraint._column) not in (table := as_table(X)).columns:
        return None
    if isinstance(constraint, Share):
        measure, subject = "share", _condition(table, column, constraint.mask)
    elif isinstance(constraint, Mean):
        measure, subject = "mean", _numbers(table, column, constraint.values)
    elif constraint.counts_points:
        measure, subject = "count", _condition(table, column, constraint.point_weights(len(X)) > 0)
    else:
        measure, subject = "sum", _numbers(table, column, constraint.point_weights(len(X)))
    return subject and f"{measure}({subject}) {bounds}"


def _values_line(constraint: Distinct | Common, X: Any) -> str | None:
    """The rule on the column whose name the values have, if it reads back as the same constraint."""
    if not is_table(X) or (column := constraint._column) not in (table := as_table(X)).columns:
        return None
    bounds = _bounds(constraint.min, getattr(constraint, "max", np.inf))
    line = f"{type(constraint).__name__.lower()}({_quoted(column)}) {bounds}"
    return line if parse_rules([line], table, other_rows=True)[0] == constraint else None


def _bounds(low: Any, high: Any) -> str:
    if np.isinf(high).all():
        return f">= {_number(low)}"
    if np.isinf(low).all():
        return f"<= {_number(high)}"
    return f"between {_number(low)} and {_number(np.minimum(high, 1e15))}"


def _number(values: Any) -> str:
    words = [np.format_float_positional(value, trim="-") for value in np.ravel(values).astype(float)]
    return f"[{', '.join(words)}]" if np.ndim(values) else words[0]


def _numbers(table: Table, column: str, values: np.ndarray) -> str | None:
    """pandas gives `frame.kg * 2` the name of its column too, so the values must be compared."""
    return _quoted(column) if np.array_equal(table.column(column).numbers, values) else None


def _condition(table: Table, column: str, mask: np.ndarray) -> str | None:
    """The test of the column for one value, if that picks exactly these rows."""
    values = table.values(column)
    code = values.codes[mask.argmax()]
    if not np.array_equal(values.codes == code, mask):
        return None
    return f"{_quoted(column)} == {_quoted(values.spellings[code])}"


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))

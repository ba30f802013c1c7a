"""The hard rules on whole clusters that a model was fitted under, kept as text so that they can be read on new rows."""

from typing import Any

import numpy as np
import pandas as pd

from knowclust.constraints import Balance, Constraint, ConstraintSet, Knowledge, Mean, Share, Size, check
from knowclust.encoding.table_encoder import as_table, is_table
from knowclust.files import KnowledgeFiles, Table, parse_rules


def written_rules(given: Knowledge, knowledge: ConstraintSet, X: Any) -> tuple[list[str], list[Constraint]]:
    """The lines of the rules, and the bounds whose masks or weights are no column of the table `X`."""
    lines: list[str] = []
    unwritten: list[Constraint] = []
    objects = list(knowledge)
    if isinstance(given, KnowledgeFiles):
        lines = [line for line in given.cluster_rules() if not line.lower().startswith("soft")]
        objects = list(given.without_source())
    for constraint in objects:
        if isinstance(constraint, Size | Share | Mean | Balance):
            if line := _line(constraint, X):
                lines.append(line)
            else:
                unwritten.append(constraint)
    return lines, unwritten


def broken_rules(model: Any, X: Any, features: Any, labels: np.ndarray) -> tuple[list[str], list[str]]:
    """Words for each of the model's rules that the labels break, and for each that these rows lack a column for."""
    broken: list[str] = []
    untested: list[str] = []
    if not (lines := getattr(model, "rules_", [])):
        return broken, untested
    table = as_table(X if is_table(X) else pd.DataFrame(index=range(len(labels))))
    places = model.locations()
    setting = {
        "features": (lambda: features) if model.rules_measure_features_ else None,
        "cluster_names": model.cluster_names_,
        "location": places[0] if len(places) == 1 else None,
    }
    for line in lines:
        try:
            rule = parse_rules([line], table, source="rule", other_rows=True, **setting)
        except ValueError as error:
            untested.append(f"`{line}` ({str(error).splitlines()[0].removeprefix('rule:1: ')})")
            continue
        if not (report := check(rule, labels, model.n_clusters_)).ok:
            fault = next(iter(report.violated)).fault(report.assignment, rule.name)
            broken.append(f"`{line}`{f', as {fault}' * bool(fault)}")
    return broken, untested


def _line(constraint: Size | Share | Mean | Balance, X: Any) -> str | None:
    if isinstance(constraint, Balance):
        return f"balance >= {_number(constraint.ratio)}"
    bounds = _bounds(constraint.min, constraint.max)
    if isinstance(constraint, Size):
        bounds = "== 0 or " * constraint.or_zero + bounds
        if constraint.weights is None:
            return f"size {bounds}"
    if X is None:
        return None
    if isinstance(constraint, Share):
        measure, subject = "share", _condition(as_table(X), constraint.mask)
    elif isinstance(constraint, Mean):
        measure, subject = "mean", _column(as_table(X), constraint.values)
    elif constraint.counts_points:
        measure, subject = "count", _condition(as_table(X), constraint.point_weights(len(X)) > 0)
    else:
        measure, subject = "sum", _column(as_table(X), constraint.point_weights(len(X)))
    return subject and f"{measure}({subject}) {bounds}"


def _bounds(low: Any, high: Any) -> str:
    if np.isinf(high).all():
        return f">= {_number(low)}"
    if np.isinf(low).all():
        return f"<= {_number(high)}"
    return f"between {_number(low)} and {_number(np.minimum(high, 1e15))}"


def _number(values: Any) -> str:
    words = [np.format_float_positional(value, trim="-") for value in np.ravel(values).astype(float)]
    return f"[{', '.join(words)}]" if np.ndim(values) else words[0]


def _column(table: Table, values: np.ndarray) -> str | None:
    return next((_quoted(name) for name in table.columns if np.array_equal(table.column(name).numbers, values)), None)


def _condition(table: Table, mask: np.ndarray) -> str | None:
    """A test of one column for one value that picks exactly these rows."""
    for name in table.columns if mask.any() else ():
        values = table.values(name)
        if np.array_equal(values.codes == (code := values.codes[mask.argmax()]), mask):
            return f"{_quoted(name)} == {_quoted(values.spellings[code])}"
    return None


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))

"""Each constraint's state in words, the broken ones first."""

from collections import defaultdict
from typing import Any

import numpy as np

from knowclust.constraints import Formula, Soft, check
from knowclust.constraints.constraint_set import is_formula
from knowclust.results.report.subject import Subject
from knowclust.wording import listing

MOST_LISTED = 300  # of each of the three states
_LONGEST_TEXT = 600


def states(subject: Subject) -> dict[str, Any]:
    met, lengths = subject.report.satisfied, np.diff(subject.starts)
    soft = np.repeat(np.array([isinstance(each, Soft) for each in subject.constraints], bool), lengths)
    logical = np.repeat(np.array([is_formula(each) for each in subject.constraints], bool), lengths)
    known_before = subject.before is not None and subject.before.min() >= 0 and not subject.is_next_round
    mended = np.zeros(len(met), bool)
    if subject.before is not None and known_before:
        mended = met & ~check(subject.constraints, subject.before, subject.n_clusters).satisfied
    # The few constraints on whole clusters would be lost among the pairs; then come those that changed something.
    order = np.lexsort((~mended, logical))

    def group(mask: np.ndarray) -> dict[str, Any]:
        singles = order[mask[order]]
        listed = singles[:MOST_LISTED].tolist()
        entries = [
            {**_entry(subject, single), "source": _cut(source), "mended": mended[single]}
            for single, source in zip(listed, subject.sources(listed), strict=True)
        ]
        return {"count": len(singles), "entries": entries}

    return {
        "count": len(met),
        "n_hard": int((~soft).sum()),
        "n_soft": int(soft.sum()),
        "n_mended": int(mended.sum()) if known_before else None,
        "broken": group(~met & ~soft),
        "given_up": group(~met & soft),
        "held": group(met),
    }


def _entry(subject: Subject, single: int) -> dict[str, str]:
    owner = int(np.searchsorted(subject.starts, single, side="right")) - 1
    constraint = subject.constraints[owner].take(np.array([single - subject.starts[owner]]))
    formula = constraint.plain
    if isinstance(formula, Formula):
        found = _places(subject, list(dict.fromkeys(formula.points[0].tolist())))
    else:
        found = "" if subject.report.satisfied[single] else _capital(constraint.fault(subject.assignment, subject.name))
    demand = _capital(constraint.describe(subject.name))
    return {"demand": _cut(demand), "found": _cut(found)}


def _places(subject: Subject, rows: list[int]) -> str:
    names_in = defaultdict(list)
    for row in rows:
        names_in[subject.place_of(row)].append(subject.name(row))
    return "; ".join(
        f"{listing(names)} {'is' if len(names) == 1 else 'are'} in {cluster}" for cluster, names in names_in.items()
    )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}… ({len(text):,} characters in all)"

"""The report on one clustering: a self-contained HTML page that needs no JavaScript."""

import re
from typing import TYPE_CHECKING, Any

from knowclust.results.report.bounds import bounds_table
from knowclust.results.report.changes import moves, prices
from knowclust.results.report.colours import PALETTE
from knowclust.results.report.layout import has_long_word
from knowclust.results.report.members import members
from knowclust.results.report.overview import overview
from knowclust.results.report.scatter import scatter
from knowclust.results.report.states import MOST_LISTED, states
from knowclust.results.report.subject import Subject
from knowclust.results.templating import render
from knowclust.wording import counted

if TYPE_CHECKING:
    from knowclust.results.description.clusters import Description
    from knowclust.results.summary import Summary

MOST_PROFILES, MOST_LINES = 60, 40
_RULE = re.compile(r"(?<!\S)`([^`]+)`(?!\w)")  # as a note sets it off for the terminal


def render_report(summary: "Summary", title: str) -> str:
    """The page, as text. Its size is bounded: the map shows a sample of large data, and long lists are cut."""
    subject, doubtful = Subject(summary), summary.facts.get("doubtful", [])
    return render(
        "knowclust.results.report",
        "clustering.html",
        {
            "counted": counted,
            "commas": "{:,}".format,
            "named": subject.cluster_name,
            "titled": subject.cluster_title,
            "has_long_word": has_long_word,
            "around_rules": _RULE.split,
        },
        palette=PALETTE,
        overview=overview(subject),
        title=title,
        facts=summary.notes,
        is_next_round=subject.is_next_round,
        n_rows=len(subject.labels),
        n_clusters=summary.n_clusters,
        n_noise=int((subject.labels < 0).sum()),
        profiles=profiles(summary.description),
        likeness=likeness(summary.description),
        members=members(subject),
        named=summary.names is not None,
        map=scatter(subject),
        bounds=bounds_table(subject),
        states=states(subject),
        moves=moves(subject),
        prices=prices(subject),
        doubtful={"count": len(doubtful), "entries": doubtful[:MOST_LISTED]},
    )


def profiles(description: "Description | None") -> dict[str, Any] | None:
    if description is None or not any(entry["sets_apart"] or entry["typical"] for entry in description.clusters):
        return None
    entries = [entry for entry in description.clusters if entry["size"]]
    return {"count": len(entries), "entries": entries[:MOST_PROFILES]}


def likeness(description: "Description | None") -> dict[str, Any] | None:
    if description is None or description.lines is None or description.lines.empty:
        return None
    entries = description.worded_lines(MOST_LINES)
    end = 1.08 * max(1, *(entry["ratio"] for entry in entries))
    bars = [entry | {"length": round(100 * entry["ratio"] / end, 1)} for entry in entries]
    return {"count": len(description.lines), "entries": bars, "chance": round(100 - 100 / end, 1)}

"""What a summary says of a next round: who moved from where to where, and what that did to the job's objective."""

from typing import TYPE_CHECKING, Any

import numpy as np

from knowclust.constraints import Moves
from knowclust.results.summary import Summary
from knowclust.wording import counted, listing

if TYPE_CHECKING:
    from knowclust.preferences import AssignResult

_MOST_NAMED = 20


def note_round(summary: Summary, fewest: int | None = None) -> None:
    """If there was an earlier round. `fewest` is a proven bound on the moves that the hard constraints need."""
    if (moves := summary.moves) is None:
        return
    ids, lost = summary.table.ids, moves.lost(summary.assignment)
    rows, origins = moves.points[lost], moves.clusters[lost]
    summary.before = np.full(len(ids), -1)
    summary.before[moves.points], summary.before[rows] = moves.clusters, origins
    moved = [ids[row] for row in np.unique(rows)]
    text = f"{len(moved):,} of {len(ids):,} rows, from their earlier cluster"
    if len(rows) > len(moved):
        text += f" ({len(rows):,} moves)"
    if fewest is not None and len(rows):
        if len(rows) <= fewest:
            text += "; that is the fewest that the rules allow"
        elif moves.max is None:
            text += f"; fewer may do, as the search ended with a proof only that {fewest:,} must move"
        elif fewest:
            text += f"; the rules make at least {fewest:,} move"
    listed = [
        {"id": ids[row], "from": summary.cluster_name(origin), "to": _joined(summary, moves, row)}
        for row, origin in zip(rows.tolist(), origins.tolist(), strict=True)
    ]
    summary.note("Moved", text, moved=moved, moves=listed, fewest_moves=fewest)
    new = np.flatnonzero(summary.before < 0).tolist()
    summary.facts |= {"new": [ids[row] for row in new], "left": list(moves._left)}
    if new:
        placed = [f"{ids[row]} ({_joined(summary, moves, row)})" for row in new[:_MOST_NAMED]]
        summary.note("New", listing([*placed, *map(str, new[_MOST_NAMED:])], most=_MOST_NAMED))
    if moves._left:
        summary.note("Left", listing(list(moves._left), most=_MOST_NAMED))


def _joined(summary: Summary, moves: Moves, row: int) -> str:
    """The row's cluster or, where clusters overlap, those that it was not in before."""
    if not summary.overlapping:
        return summary.cluster_name(int(summary.labels[row]))
    joined = np.setdiff1d(np.flatnonzero(summary.memberships[row]), moves.clusters[moves.points == row])
    return " + ".join(map(summary.cluster_name, joined.tolist())) or "no other"


def note_earlier_mix(summary: Summary, encoder: Any, exclude: Any = None) -> None:
    """Call it after the groups are described, with the same arguments."""
    if summary.before is None or summary.description is None or summary.description.lines is None:
        return
    from knowclust.results.description.clusters import Description  # scikit-learn is slow to load

    earlier = Description.of(summary.table, summary.before, summary.n_clusters, encoder, True, None, exclude)
    if summary.overlapping or earlier.score is None or earlier.lines is None or summary.description.score is None:
        return
    text = f"the groups differed {earlier.score:.0%} as much as random groups would"
    text += f", and now {summary.description.score:.0%}"
    if summary.facts["new"] or summary.facts["left"]:
        text += " (before counts only the rows that are in both rounds)"
    summary.note(
        "Before", text, before={"share_of_random": earlier.score, "likeness": earlier.lines.to_dict("records")}
    )
    summary.earlier_description = earlier


def note_earlier_ratings(summary: Summary, found: "AssignResult") -> None:
    """Both totals are over the rows that had a choice before."""
    if (moves := summary.moves) is None or found.ratings is None:
        return
    rows, noun = np.unique(moves.points), "ranks" if found.from_lists else "ratings"
    then, now = found.ratings[moves.points, moves.clusters], found.ratings[rows][found.memberships[rows]]
    totals, blanks = (
        [float(np.nansum(each)) for each in (then, now)],
        [int(np.isnan(each).sum()) for each in (then, now)],
    )
    text = f"the {noun} of the {counted(len(rows), 'row')} in both rounds"
    text += f" totalled {totals[0]:,.10g}, and now {totals[1]:,.10g}"
    if any(blanks):
        text += f"; {blanks[0]:,} had a choice that they left blank, and now {blanks[1]:,}"
    summary.note("Before", text, before={"total": totals[0], "total_now": totals[1], "unrated": blanks[0]})
    if not summary.overlapping:
        lost = moves.lost(summary.assignment)
        for entry, old, row in zip(summary.facts["moves"], then[lost], moves.points[lost], strict=True):
            ratings = old, found.ratings[row, found.labels[row]]
            entry[noun] = [None if np.isnan(rating) else float(rating) for rating in ratings]

"""What a summary says of each job: a fit, a refinement, an assignment and a prediction."""

import warnings
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from knowclust.constraints import ConstraintSet
from knowclust.results.summary import Summary
from knowclust.wording import counted, listing

if TYPE_CHECKING:
    from knowclust.postprocess import RefineResult
    from knowclust.preferences import AssignResult
    from knowclust.results.description.clusters import Description

_MOST_NAMED = 20
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_MOST_ITERATIONS = 30
_PROOFS = {"optimal": "optimal", "feasible": "feasible, but the search ended before a proof"}


def note_description(summary: Summary, encoder: Any, mixed: bool, X: Any = None, exclude: Any = None) -> None:
    """Describe the clusters. The arguments are those of `Description.of`."""
    from knowclust.results.description.clusters import Description  # scikit-learn is slow to load

    table, labels = summary.table, summary.labels
    found = summary.description = Description.of(table, labels, summary.n_clusters, encoder, mixed, X, exclude)
    summary.features, summary.data, summary.encoders = found.features, table, lambda: found.encoders
    if found.quality:
        summary.notes["Quality"] = found.quality
    summary.facts |= found.scores
    if found.lines is not None:
        summary.facts["likeness"] = found.lines.to_dict("records")
        return
    _note_stability(summary, found)
    summary.facts["description"] = [
        entry | {"name": summary.cluster_name(entry["cluster"])} if summary.names else entry for entry in found.clusters
    ]


def _note_stability(summary: Summary, description: "Description") -> None:
    from knowclust.methods.ensemble.answers import FEWEST_ANSWERS
    from knowclust.results.description.groups import Groups
    from knowclust.results.description.stability import stability

    # k-means on resampled rows would move centres that are fixed.
    if summary.overlapping or description.score is None or summary.facts.get("fixed_centres"):
        return
    is_taught = sum(map(len, ConstraintSet(summary.knowledge).formulas)) >= FEWEST_ANSWERS
    if (found := stability(description.features, Groups(summary.labels, summary.n_clusters), is_taught)) is None:
        return
    for entry, score in zip(description.clusters, found.scores, strict=False):  # noise comes last, and has none
        entry["stability"] = score
    scores = ["none" if score is None else f"{score:.2f}" for score in found.scores]
    if summary.names:
        scores = [f"{name}: {score}" for name, score in zip(summary.names, scores, strict=True)]
    text = f"{listing(scores, most=_MOST_NAMED)} ({found.meaning}; 1 is all, and under 0.6 is unstable)"
    summary.note("Stability", text, stability=found.scores, stability_basis=found.basis)


def note_fit(summary: Summary, model: Any, is_mixed: bool) -> None:
    """`model` is an AutoClusterer or, if `is_mixed`, a MixedGroups."""
    summary.note("Method", f"{model.method_}: {model.reason_}", method=model.method_, reason=model.reason_)
    if hasattr(model.encoder_, "summary"):
        summary.note("Features", model.encoder_.summary(), features=model.encoder_.columns_)
    if reason := getattr(model, "count_reason_", ""):
        facts = {} if model.fewest_possible_ is None else {"fewest_possible": model.fewest_possible_}
        summary.note("Clusters", f"{model.n_clusters_:,}, {reason}", **facts)
    if not is_mixed:
        _note_choice(summary, model)
        if getattr(model.estimator_, "fixed_centers", None) is not None:
            summary.facts["fixed_centres"] = True
        summary.facts["doubtful"] = _doubtful(summary, model.doubtful_)
        if summary.knowledge and getattr(model.encoder_, "columns_", None) != []:
            summary.without_knowledge = lambda: _plain_k_means(summary, model.encoder_)
    if model.cut_short_:
        summary.note("Search", "ended by the time limit; more time may give better clusters")
    seed = int(model.random_state) if isinstance(model.random_state, int | np.integer) else None
    summary.facts |= {"status": "feasible", "cut_short": bool(model.cut_short_), "seed": seed}


def _note_choice(summary: Summary, model: Any) -> None:
    tried = model.candidates_.dropna()
    counts, methods = tried[tried["method"] == "any"], tried[~tried["method"].str.contains("^any$|:")]
    summary.facts |= {"candidates": tried.to_dict("records"), "refined": model.n_moved_ is not None}
    if len(methods) > 1:
        summary.note("Scores", ", ".join(f"{row.method} {row.score:.3g}" for row in methods.itertuples()))
    if len(counts):
        scores = ", ".join(f"{row.n_clusters}: {row.score:.1f}" for row in counts.itertuples())
        is_top = model.n_clusters_ in counts["n_clusters"][counts["score"] == counts["score"].max()].tolist()
        best = "the best" if is_top else "the best that the constraints allow,"
        meaning = "a score rises as clusters stand apart and, given enough answers, as they predict those"
        close = [int(count) for count in model.close_counts_]
        summary.note("Clusters", f"{model.n_clusters_}, {best} by score ({scores}); {meaning}", close_counts=close)
        if len(close) > 1:
            numbers = listing(list(map(str, close)), most=_MOST_NAMED)
            summary.note("Close", f"the data favours no one number of clusters: {numbers} score about the same")
    if model.n_moved_ is not None:
        unlearned = f"cannot learn from {counted(model.n_unlearned_, 'constraint')}"
        cause = unlearned if model.n_unlearned_ else "left constraints broken"
        moved = counted(model.n_moved_, "row")
        summary.note("Enforced", f"{model.method_} {cause}, so a final refine enforced them all and moved {moved}")
    if hasattr(model, "n_changed_"):
        text = f"{model.n_changed_:,} of {counted(len(model.labels_), 'row')} changed cluster"
        if model.n_new_pairs_:
            text += (
                f"; the last model had predicted {model.n_predicted_:,} of {counted(model.n_new_pairs_, 'new pair')}"
            )
        facts = {"changed": model.n_changed_, "new_pairs": model.n_new_pairs_, "predicted": model.n_predicted_}
        summary.note("Since the last model", text, **facts)


def _doubtful(summary: Summary, pairs: Any) -> list[dict[str, Any]]:
    """The pairs of `AutoClusterer.doubtful_`, each with the line that gives it."""
    from knowclust.methods.ensemble.answers import atom_of

    if not len(pairs):
        return []
    lines: dict[tuple[Any, ...], str] = {}
    sources, ids = iter(summary.knowledge.labels()), summary.table.ids
    for constraint in summary.knowledge:
        own = list(islice(sources, len(constraint)))
        if (atom := atom_of(constraint)) is not None:
            keys = [(*sorted(rows), atom.tree[0]) for rows in atom.points.tolist()]
            lines = dict(zip(keys, own, strict=True)) | lines
    return [
        {"source": lines.get((a, b, kind), "the fit"), "a": ids[a], "b": ids[b], "relation": kind, "chance": chance}
        for a, b, kind, chance in pairs.itertuples(index=False)
    ]


def _plain_k_means(summary: Summary, encoder: Any) -> np.ndarray:
    """Where k-means goes from these clusters. Starting there keeps their numbers comparable. Fixed centres stay."""
    from sklearn.cluster import KMeans

    from knowclust.methods.kmeans.centres import moved_centres
    from knowclust.postprocess.costs import MANY_CLUSTERS
    from knowclust.scores.centroid import nearest_centres
    from knowclust.tables.features.table_encoder import TableEncoder, fixed_centres

    X, labels, n_clusters, named = summary.features(), summary.labels, summary.n_clusters, summary.knowledge.clusters
    fixed = fixed_centres(encoder, named) if named and isinstance(encoder, TableEncoder) else None
    centres = moved_centres(X, labels, np.tile(X.mean(axis=0), (n_clusters, 1)))
    if n_clusters < MANY_CLUSTERS and fixed is None:
        return KMeans(n_clusters, init=centres, n_init=1, random_state=0).fit_predict(X)
    for _ in range(_MOST_ITERATIONS):  # KMeans would measure every row against every centre
        centres = centres if fixed is None else np.where(np.isnan(fixed), centres, fixed)
        labels, last = nearest_centres(X, centres), labels
        if (labels == last).all():
            break
        centres = moved_centres(X, labels, centres)
    return labels


def note_refinement(summary: Summary, refined: "RefineResult", origin: str = "their best cluster") -> None:
    proof = f"the cost is {refined.cost:.6g}, and no valid labels cost less than {refined.bound:.6g}"
    facts = {"status": refined.status, "cost": refined.cost, "bound": refined.bound}
    summary.note("Status", f"{_PROOFS[refined.status]}: {proof}", **facts)
    note_moved(summary, refined.moved, origin)


def note_moved(summary: Summary, rows: np.ndarray, origin: str) -> None:
    ids = summary.table.ids
    summary.note("Moved", f"{len(rows):,} of {len(ids):,} rows, from {origin}", moved=[ids[row] for row in rows])


def note_noise(summary: Summary) -> None:
    if n_noise := int((summary.labels < 0).sum()):
        summary.note("Noise", f"{n_noise:,} of {len(summary.labels):,} rows are in no cluster")


def note_assignment(summary: Summary, found: "AssignResult") -> None:
    total = f"the {'ranks' if found.from_lists else 'ratings'} total {found.total:,.10g}"
    summary.note("Status", f"{_PROOFS[found.status]}: {total}", status=found.status, total=found.total)
    summary.data, summary.ranks = summary.table, found.ranks
    by_rank = {rank: count for rank, count in sorted(Counter(found.ranks.tolist()).items()) if rank}
    got = [f"{count:,} got {_ordinal(rank)}" for rank, count in by_rank.items()]
    if unrated := [summary.table.ids[row] for row in found.unrated]:
        which = "one that they did not list" if found.from_lists else "one that they left blank"
        got.append(f"{len(unrated):,} got {which} ({listing(unrated, most=_MOST_NAMED)})")
    summary.note("Choices", listing(got, most=len(got)), choices=by_rank, unrated=len(unrated), unrated_ids=unrated)


def _ordinal(rank: int) -> str:
    return f"their {_ORDINALS[rank - 1]} choice" if rank <= len(_ORDINALS) else f"choice number {rank}"


def warn_of_empty_clusters(summary: Summary) -> None:
    n_empty = int((summary.assignment.totals() == 0).sum())
    if n_empty and not ConstraintSet(summary.knowledge).expects_empty_clusters:
        message = f"{n_empty:,} of {summary.n_clusters:,} clusters stayed empty; the rule `size >= 1` forbids that"
        warnings.warn(message, stacklevel=1)

"""`summarize`: a summary from whatever a Python user has at hand."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knowclust.arguments import refuse_other_order, row_labels, whole_number
from knowclust.auto import AutoClusterer, MixedGroups
from knowclust.auto.base import all_names
from knowclust.constraints import ConstraintSet, Knowledge, Moves
from knowclust.constraints.assignment import Assignment
from knowclust.methods.base import Clusterer
from knowclust.postprocess import RefineResult
from knowclust.preferences import AssignResult
from knowclust.results import notes
from knowclust.results.moves import note_earlier_mix, note_earlier_ratings, note_round
from knowclust.results.summary import Summary
from knowclust.tables import KnowledgeFiles, Table
from knowclust.tables.clusters import Clusters
from knowclust.tables.features import TableEncoder
from knowclust.tables.features.table_encoder import as_table, is_table
from knowclust.tables.ids import Ids
from knowclust.tables.labels import Labels, labels_in, with_label_ids
from knowclust.tables.options import ReadOptions
from knowclust.tables.reading import table_with_rows
from knowclust.tables.rounds import Round
from knowclust.tables.spelling import folded, trimmed
from knowclust.tables.typed import read_frame


def summarize(
    X: Any,
    labels: Any,
    constraints: Knowledge = None,
    *,
    mixed: bool = False,
    before: Any = None,
    names: Sequence[Any] | None = None,
    n_clusters: int | None = None,
    encoder: TableEncoder | None = None,
) -> Summary:
    """Check labels against the constraints and describe the clusters, as the command does.

    Parameters
    ----------
    X : DataFrame, Table or array of shape (n_rows, n_columns)
        The rows, not yet encoded. A DataFrame's index gives their ids.
    labels : array-like, str, path, fitted model, RefineResult or AssignResult
        Each row's cluster, as a name or a number from 0; -1, None and NaN mean noise. It may also be a matrix of
        memberships, the name of a column of `X`, or a file of labels, whose rows are found by their ids.
        Given a model or a result, the summary also says how the labels were found.
    constraints : Constraint or list of them, optional
        Those from `parse_rules` and `read_constraints` are told by their lines.
    mixed : bool, default=False
        The groups are meant to be alike. A `MixedGroups` implies it.
    before : optional
        Earlier labels, in any form of `labels`, with -1 for a new row. The summary tells which rows have moved,
        and what that did to the mix or the ratings. A file may have other rows. By default, those of a `Moves`.
    names : list, optional
        A name for each cluster, in order. By default, those that the model or the constraints have.
    n_clusters : int, optional
        Needed only if the last clusters may be empty.
    encoder : TableEncoder, optional
        Says which columns count, as in `describe`. By default, the model's.

    Returns
    -------
    Summary
        Print it, show it in a notebook, or call `to_frame`, `to_dict`, `to_html` or `write_labels`.

    Examples
    --------
    >>> import knowclust as kc
    >>> frame = pd.DataFrame({"age": [20, 22, 60, 62]}, index=["Ann", "Bo", "Cy", "Di"])
    >>> print(kc.summarize(frame, [0, 0, 1, 1], kc.parse_rules("size <= 2\\napart(Ann, Bo)", frame)))
    Quality: the clusters are clearly apart (silhouette 0.95, of at most 1)
    Sizes: 2 and 2 (4 rows in 2 clusters)
    What sets them apart:
      0: low age (mean 21; overall 41); typical: Ann
      1: high age (mean 61; overall 41); typical: Cy
    Constraints: 1 of 2 hold (1 hard one violated)
      rules:2 `apart(Ann, Bo)`: rows Ann and Bo must be apart
    """
    table = as_table(X)
    if constraints is not None:
        constraints = KnowledgeFiles.joined(constraints, Ids(table.ids))
    knowledge = ConstraintSet(constraints).in_order_of(X)
    if names is None:
        names = _names_of(labels, KnowledgeFiles.joined(constraints, Ids(table.ids)))
    elif isinstance(names, str) or len(set(map(str, names))) < len(names):
        raise ValueError(f"names must be a list with a different name for each cluster, not {names!r}")
    elif constraints is not None:
        Clusters.agreed(Clusters(list(map(str, names))), constraints)
    if n_clusters is not None:
        n_clusters = whole_number("n_clusters", n_clusters, 1)
    found = _read("labels", labels, X, table, None if names is None else list(map(str, names)), n_clusters)
    assignment = found.assignment_under(knowledge, n_clusters, counts_clusters=False)
    summary = Summary(table, found.numbers, assignment, constraints, found.names)
    summary.knowledge.validate(len(table), summary.n_clusters)
    if isinstance(X, pd.DataFrame):
        summary.frame = X.copy(deep=False)

    features = None
    if isinstance(labels, AutoClusterer | MixedGroups):
        mixed = mixed or isinstance(labels, MixedGroups)
        summary.knowledge.clusters = summary.knowledge.clusters or Clusters.of(None, labels.cluster_table_)
        notes.note_fit(summary, labels, isinstance(labels, MixedGroups))
        if encoder is None:
            features = None if mixed else labels.encode(X)
            encoder = labels.encoder_ if isinstance(labels.encoder_, TableEncoder) else None
    elif isinstance(labels, RefineResult):
        notes.note_refinement(summary, labels)
    elif isinstance(labels, AssignResult):
        notes.note_assignment(summary, labels)
    if before is not None:
        earlier = _earlier(before, X, summary)
        summary.moves = summary.moves if earlier == (summary.moves and summary.moves.with_bounds(max=None)) else earlier
        is_bound = summary.moves is not earlier
    else:
        is_bound = True
    note_round(summary, getattr(labels, "fewest_moves_", getattr(labels, "fewest_moves", None)) if is_bound else None)
    if isinstance(labels, AssignResult):
        note_earlier_ratings(summary, labels)
    notes.note_noise(summary)
    if not isinstance(labels, AssignResult):  # its columns are ratings, which the choices already sum up
        if encoder is None and not is_table(X):
            encoder = TableEncoder(columns="*", scale="none")
        own = [column for given in (labels, before) if (column := _own_column(given, table))]
        own += [*summary.knowledge.partner_columns, *summary.knowledge.label_columns]
        notes.note_description(summary, encoder, mixed, features, own)
        note_earlier_mix(summary, encoder, own)
    return summary


def _names_of(labels: Any, knowledge: KnowledgeFiles) -> list[str] | None:
    """Those that a model or a result has, or else those by which the constraints know the clusters."""
    if isinstance(labels, AssignResult):
        return labels.names
    if isinstance(labels, AutoClusterer | MixedGroups):
        return getattr(labels, "cluster_names_", None)
    if knowledge.clusters:
        return knowledge.clusters.names
    names = max((each._cluster_names for each in knowledge), key=len, default=())
    return all_names(names, len(names))


def _own_column(labels: Any, table: Table) -> str | None:
    name = labels.name if isinstance(labels, pd.Series) else labels if isinstance(labels, str) else None
    return table.find(name) if name is not None and folded(trimmed(name)) in map(folded, table.columns) else None


def _read(argument: str, given: Any, X: Any, table: Table, names: list[str] | None, n_clusters: int | None) -> Labels:
    if isinstance(given, str) and (_own_column(given, table) or not Path(given).suffix):
        return labels_in(table, table.find(given), names, n_clusters)
    if isinstance(given, str | PathLike):
        written = table_with_rows(Path(given), ReadOptions(expected="cluster"))
        written = with_label_ids(written, table.id_column, required=False)
        if written.id_column:
            written = written.aligned_to(table.ids)
        elif len(written) != len(table):
            raise ValueError(f"{given} has {len(written):,} labels; give one for each of the {len(table):,} rows")
        return labels_in(written, None, names, n_clusters)

    refuse_other_order(argument, row_labels(given), row_labels(X))
    if hasattr(given, "fit") and not hasattr(given, "labels_"):
        raise ValueError(f"{argument} is a {type(given).__name__} that is not fitted; call its fit first")
    assignment = given._assignment() if isinstance(given, Clusterer) else None
    if isinstance(given, RefineResult | AssignResult):
        assignment = Assignment.of_memberships(given.memberships)
    values = given.labels if isinstance(given, RefineResult | AssignResult) else getattr(given, "labels_", given)
    if np.ndim(values) not in (1, 2) or len(values) != len(table):
        raise ValueError(f"{argument} has the shape {np.shape(values)}; give one for each of the {len(table):,} rows")
    if np.ndim(values) == 2:
        members = np.asarray(values)
        if not np.isin(members, (0, 1)).all():
            raise ValueError(f"{argument} is a matrix, so it must hold memberships; for scores take argmax")
        members = members.astype(bool)
        values = np.where(members.any(axis=1), members.argmax(axis=1), -1)
        assignment = Assignment.of_memberships(members)
    if assignment is not None:
        if names and len(names) != assignment.n_clusters:
            raise ValueError(f"names has {len(names)} entries, but {argument} has {assignment.n_clusters} clusters")
        return Labels(table, values, assignment, names)

    column = pd.Series(np.asarray(values, object)).infer_objects()
    are_numbers = column.dtype.kind in "if" or column.isna().all()
    cells = column.fillna(-1) if are_numbers else column.map(str, na_action="ignore")
    listed = Table(argument, read_frame(pd.DataFrame({"cluster": cells}), argument))
    if names and are_numbers and not set(listed.text("cluster")) <= {*names, "-1"}:  # positions among the names
        found = labels_in(listed, None, None, len(names))
        return Labels(listed, found.numbers, Assignment(found.numbers, len(names)), names)
    return labels_in(listed, None, names, n_clusters)


def _earlier(before: Any, X: Any, summary: Summary) -> Moves:
    is_file = isinstance(before, PathLike) or (isinstance(before, str) and Path(before).suffix)
    if is_file and not _own_column(before, summary.table):
        return Round.read(before, summary.table).moves(list(map(summary.cluster_name, range(summary.n_clusters))), None)
    found = _read("before", before, X, summary.table, summary.names, summary.n_clusters if summary.names else None)
    if found.names != summary.names or found.numbers.max() >= summary.n_clusters:
        raise ValueError("before has other clusters than labels; give all of them with names= or n_clusters=")
    return Moves(found.assignment.chosen if found.assignment.overlapping else np.asarray(found.numbers))

"""Reports with made-up features, costs and sources, as the commands would supply them."""

import numpy as np
import pandas as pd
from scipy import sparse

from knowclust import ConstraintSet, Summary
from knowclust.tables import KnowledgeFiles, Table
from knowclust.tables.ids import Ids
from knowclust.tables.origin import Origin


def report_on(*, title, ids, labels, n_clusters, constraints, sources=None, names=None, memberships=None, **shown):
    """`sources` has a file and its lines for each constraint, and `before` the labels without the knowledge."""
    table, labels = Table.from_frame(pd.DataFrame(index=pd.Index(list(ids), name="id"))), np.asarray(labels)
    if sources:
        origins = [Origin(each, *source) for each, source in zip(ConstraintSet(constraints), sources, strict=True)]
        constraints = KnowledgeFiles(origins, Ids(table.ids))
    if memberships is None:
        memberships = labels[:, None] == np.arange(n_clusters)
    summary = Summary(table, labels, memberships, constraints, names)
    if (X := shown.get("X")) is not None:
        X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, float)
    summary.features, summary.cost, summary.notes = lambda: X, shown.get("cost"), shown.get("facts", {})
    if "before" in shown:
        summary.without_knowledge = lambda: np.asarray(shown["before"])
    return summary.to_html(title=title)

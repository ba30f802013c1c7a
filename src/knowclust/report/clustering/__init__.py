"""The report on one clustering: a self-contained HTML page that needs no JavaScript."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from knowclust.constraints import Knowledge
from knowclust.report.clustering.bounds import bounds_table
from knowclust.report.clustering.changes import moves, prices
from knowclust.report.clustering.portraits import likeness, members, portraits
from knowclust.report.clustering.report_input import ReportInput
from knowclust.report.clustering.scatter import scatter
from knowclust.report.clustering.states import MOST_LISTED, states
from knowclust.report.templating import render
from knowclust.wording import counted

if TYPE_CHECKING:
    from knowclust.description import Description


def render_report(
    *,
    title: str,
    ids: Sequence[Any] | np.ndarray,
    labels: ArrayLike,
    n_clusters: int,
    constraints: Knowledge,
    sources: Sequence[str] | np.ndarray | None = None,
    X: Any = None,
    cost: ArrayLike | None = None,
    memberships: ArrayLike | None = None,
    before: ArrayLike | None = None,
    facts: Mapping[str, Any] = MappingProxyType({}),
    doubtful: Sequence[Mapping[str, Any]] = (),
    names: Sequence[str] | None = None,
    description: "Description | None" = None,
) -> str:
    """The page, as text. Its size is bounded: the map shows a sample of large data, and long lists are cut.

    - `ids` names each row, and `sources` says where each single constraint was written ("file:line").
    - `X`, dense or sparse, is drawn as a map. Without it the map is of `cost`, and without both there is none.
    - `cost` is the rows x clusters table that `refine` was given, and `memberships` its result under Overlap.
    - `before` holds the labels without the knowledge, numbered like `labels`, with -1 for no preference.
      It defaults to each row's cheapest cluster in `cost`.
    - `facts` maps a heading to its text, for what only the caller knows, such as the method.
    - `doubtful` lists the pairs that look wrong, each with its source, a, b, relation and chance.
    - `names` has one for each cluster, and `description` says what sets them apart, or how alike they are.

    >>> from knowclust import Apart
    >>> page = render_report(title="Classes", ids=["Ann", "Bo"], labels=[0, 0], n_clusters=2, constraints=Apart(0, 1))
    >>> "Rows Ann and Bo must be apart" in page
    True
    """
    subject = ReportInput(ids, labels, n_clusters, constraints, sources, X, cost, memberships, before, names)
    return render(
        "knowclust.report",
        "clustering.html",
        {"counted": counted, "commas": "{:,}".format, "named": subject.cluster_name, "titled": subject.cluster_title},
        title=title,
        facts=facts,
        n_rows=len(subject.labels),
        n_clusters=n_clusters,
        n_noise=int((subject.labels < 0).sum()),
        portraits=portraits(description),
        likeness=likeness(description),
        members=members(subject),
        named=names is not None,
        map=scatter(subject),
        bounds=bounds_table(subject),
        states=states(subject),
        moves=moves(subject),
        prices=prices(subject),
        doubtful={"count": len(doubtful), "entries": doubtful[:MOST_LISTED]},
    )

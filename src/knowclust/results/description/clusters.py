"""All that is said of one clustering, for `describe`, the command and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from knowclust.results.description import geometry, likeness
from knowclust.results.description.columns import column_encoders, encoded, figure
from knowclust.results.description.groups import Groups
from knowclust.results.description.traits import traits
from knowclust.scores.inputs import dense
from knowclust.tables import Table
from knowclust.tables.features import TableEncoder


@dataclass(frozen=True, eq=False)
class Description:
    """`clusters` has an entry for each cluster and then one for any noise; mixed groups have `lines` instead."""

    clusters: list[dict[str, Any]] = field(default_factory=list)
    lines: pd.DataFrame | None = None
    score: float | None = None  # the silhouette or, for mixed groups, their spread over that of random ones
    quality: str = ""  # the score in words
    features: Callable[..., Any] = lambda: None  # of the given rows, or of all
    encoders: list[Any] = field(default_factory=list)  # of the columns that are described

    @classmethod
    def of(
        cls,
        table: Table,
        labels: np.ndarray,
        n_clusters: int,
        encoder: TableEncoder | None,
        mixed: bool,
        X: Any = None,
        exclude: Any = None,
        ids: Any = None,
    ) -> Self:
        """By the columns of `encoder` or, without one, all but ids and `exclude`. `X` has the features, if at hand."""
        groups, encoders = Groups(labels, n_clusters), column_encoders(table, encoder, exclude)
        if mixed:
            lines = likeness.likeness(table, encoders, groups)
            return cls([], lines, likeness.share_of_random(lines), likeness.reading(lines), encoders=encoders)

        def features(rows: Any = slice(None)) -> Any:
            if X is None:
                return encoded(table, encoder, encoders, np.arange(len(table))[rows])
            return (sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X, float))[rows]

        ids = table.ids if ids is None else ids
        rows = groups.sample(geometry.SAMPLED_ROWS)
        rows = rows[groups.codes[rows] < groups.n_clusters]
        typical, score = {}, None
        if len(rows) and np.ptp(sample := dense(features(rows)), axis=0).any():
            typical = geometry.typical(sample, groups.codes[rows])
            given = table.sheet.distances.take(rows).matrix() if table.sheet.distances else None
            score = geometry.silhouette(sample, groups.codes[rows], groups.sizes, given)
        clusters = [
            {
                "cluster": group if group < groups.n_clusters else -1,
                "size": size,
                "sets_apart": words,
                "typical": [ids[row] for row in rows[typical.get(group, [])].tolist()],
            }
            for group, (size, words) in enumerate(
                zip(groups.sizes.tolist(), traits(table, encoders, groups), strict=True)
            )
            if size or group < groups.n_clusters
        ]
        return cls(clusters, None, score, "" if score is None else geometry.reading(score), features, encoders)

    @property
    def scores(self) -> dict[str, Any]:
        return {"silhouette" if self.lines is None else "share_of_random": self.score, "quality": self.quality}

    def worded_lines(self, most: int) -> list[dict[str, Any]]:
        """The lines of mixed groups as text. If there are too many, the least alike are kept."""
        if self.lines is None or self.lines.empty:
            return []
        ratios = (self.lines["spread"] / self.lines["random_spread"].where(lambda spread: spread > 0)).fillna(0)
        kept = ratios.nlargest(most).sort_index()
        return [_worded(self.lines.loc[at]) | {"ratio": ratio} for at, ratio in kept.items()]


def _worded(line: Any) -> dict[str, Any]:
    name, value, is_share = line["column"], line["value"], line["measure"] == "share"
    if is_share:
        subject = f"{name} {value}" if value.startswith("mentions ") else f"{name} = {value}"
    else:
        subject = f"mean {name} ({value})" if value else f"mean {name}"
    factor, unit = (100, "%") if is_share else (1, "")
    step = 10 * factor * line["random_spread"]
    return {"subject": subject} | {key: figure(factor * line[key], step) + unit for key in likeness.FIELDS[3:]}

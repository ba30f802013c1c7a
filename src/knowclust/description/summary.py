"""All that is said of one clustering, for `describe`, the command and the report alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from knowclust.description import geometry, likeness
from knowclust.description.columns import figure
from knowclust.description.groups import Groups
from knowclust.description.traits import traits
from knowclust.files import Table


@dataclass(frozen=True, eq=False)
class Description:
    """`clusters` has an entry for each cluster and then one for any noise; mixed groups have `lines` instead."""

    clusters: list[dict[str, Any]] = field(default_factory=list)
    lines: pd.DataFrame | None = None
    score: float | None = None  # the silhouette or, for mixed groups, their spread over that of random ones
    quality: str = ""  # the score in words

    @classmethod
    def of_clusters(
        cls,
        table: Table,
        encoders: list[Any],
        groups: Groups,
        features: Callable[[np.ndarray], np.ndarray] | None,
        ids: Sequence[Any],
    ) -> Self:
        """`features` gives those of some rows. Without it there are no typical rows and no score."""
        rows = groups.sample(geometry.SAMPLED_ROWS)
        rows = rows[groups.codes[rows] < groups.n_clusters]
        typical, score = {}, None
        if features is not None and len(rows) and np.ptp(X := features(rows), axis=0).any():
            typical = geometry.typical(X, groups.codes[rows])
            score = geometry.silhouette(X, groups.codes[rows], groups.sizes)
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
        return cls(clusters, score=score, quality="" if score is None else geometry.reading(score))

    @classmethod
    def of_mixed_groups(cls, table: Table, encoders: list[Any], groups: Groups) -> Self:
        lines = likeness.likeness(table, encoders, groups)
        score = likeness.share_of_random(lines)
        return cls(lines=lines, score=score, quality="" if score is None else likeness.reading(score))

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
        subject = f"mean {name}{f' ({value})' * bool(value)}"
    factor, unit = (100, "%") if is_share else (1, "")
    step = 10 * factor * line["random_spread"]
    return {"subject": subject} | {key: figure(factor * line[key], step) + unit for key in likeness.FIELDS[3:]}

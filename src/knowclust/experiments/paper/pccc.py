"""Our results on the PCCC benchmark and the published ones, in one frame."""

import pandas as pd

from knowclust.experiments.paper.frames import ARI, SECONDS
from knowclust.experiments.paper.item import Item

INSTANCE = ["dataset", "count", "instance"]


def instance_results(item: Item) -> pd.DataFrame:
    """A row for each instance and method, in the benchmark's order and with ours first.

    Where we ran a collection, the published rows are those of our instances, so that means compare like with like.
    """
    runs = item.runs().sort_values(["method", "count", "constraint_set"])
    details = pd.DataFrame(list(runs["details"]), runs.index, ["instance", "method"]).fillna("")
    ours = runs.assign(instance=details["instance"], chosen=details["method"], is_published=False)

    printed = item.published().rename(columns={"variant": "instance"}).astype({"mean": float})
    theirs = printed.pivot_table("mean", [*INSTANCE, "method"], "metric", sort=False).reset_index()
    were_run = set(ours[INSTANCE].itertuples(index=False))
    real = {name for name, scale in item.scales.items() if scale.available and not scale.stand_in}
    is_shown = [row in were_run or row[0] not in real for row in theirs[INSTANCE].itertuples(index=False)]
    theirs = theirs.loc[is_shown].assign(chosen="", is_published=True)

    columns = [*INSTANCE, "method", "is_published", "chosen", ARI.name, SECONDS.name, "run"]
    parts = [part.reindex(columns=columns) for part in (ours, theirs)]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)

"""The runs that the items of the target `beyond` compare."""

import pandas as pd

from knowclust.experiments.paper.frames import run_names
from knowclust.experiments.paper.item import Item


def few_pairs(item: Item, *, wrong_answers: bool = False) -> pd.DataFrame:
    """The runs with their whole times, and the share of wrong answers as `variant`.

    The option `pretraining` maps an experiment to the one whose time its runs do not count.
    """
    runs = item.runs().assign(timed_with=None)
    for experiment, start in item.options.get("pretraining", {}).items():
        own, earlier = item.runs(experiment), item.runs(start).groupby("dataset")["seconds"].mean()
        # Where the pretraining has no record there is no time, since one without it would mislead.
        runs.loc[own.index, "seconds"] += own["dataset"].map(earlier).astype(float)
        runs.loc[own.index, "timed_with"] = own["dataset"].map(
            item.runs(start).groupby("dataset")["run"].agg(run_names)
        )
    shares = runs.get("wrong_share", pd.Series(0, runs.index))
    runs["variant"] = [f"{share:.0%}" if share > 0 else "none" for share in shares]
    return runs if wrong_answers else runs[runs["variant"] == "none"]

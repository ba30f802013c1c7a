"""Draws the guides' pictures by running their examples: `python docs/pictures/draw.py`."""

import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

import knowclust as kc

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


def example(table: str, rules: str, id_column: str, **options: Any) -> tuple[pd.DataFrame, Any]:
    path = EXAMPLES / table
    knowledge = kc.read_constraints(path.with_name(rules), path, id_column=id_column, **options)
    return pd.read_csv(path, index_col=id_column), knowledge


def snippet(guide: str) -> dict[str, Any]:
    """The variables that a guide's first Python block leaves."""
    names: dict[str, Any] = {}
    page = (HERE.parent / "guides" / f"{guide}.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    return names


def panels(*titles: str, height: float = 3.0) -> Any:
    _, grid = plt.subplots(1, len(titles), figsize=(8, height), sharex=True, sharey=True, squeeze=False)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title)
    return grid[0]


def scatter(axes: Any, points: Any, labels: Any) -> None:
    sns.scatterplot(x=points[:, 0], y=points[:, 1], hue=labels, palette="colorblind", s=22, legend=False, ax=axes)
    axes.set(xticks=[], yticks=[])


def mixed_groups() -> None:
    pupils, rules = example("classes/pupils.csv", "school.rules", "name")
    plain = kc.AutoClusterer(3, random_state=0).fit_predict(pupils)
    mixed = kc.MixedGroups(3, random_state=0).fit_predict(pupils, constraints=rules)
    grid = panels("Plain clustering", "With --mix and the school's rules")
    for axes, labels in zip(grid, (plain, mixed), strict=True):
        sns.swarmplot(pupils.assign(group=labels), x="group", y="maths", hue="sex", legend=labels is mixed, ax=axes)
        axes.hlines(pupils.groupby(labels)["maths"].mean(), np.arange(3) - 0.3, np.arange(3) + 0.3, color="0.2")
        axes.set(xlabel="Class", ylabel="Maths mark (line: mean)")
    sns.move_legend(grid[1], "upper left", bbox_to_anchor=(1, 1), title="Sex", frameon=False)


def preferences() -> None:
    names = pd.read_csv(EXAMPLES / "projects" / "ranks.csv").columns[1:]
    ranks, rules = example("projects/ranks.csv", "projects.rules", "student", cluster_names=names)
    labels = kc.assign(ranks, rules, best="low").labels
    [axes] = panels("Ranks, with the assigned project outlined", height=2.9)
    sns.heatmap(ranks.T, annot=True, cmap="Blues_r", vmin=-1, vmax=5, cbar=False, linewidths=1, xticklabels=1, ax=axes)
    for student, project in enumerate(labels):
        axes.add_patch(plt.Rectangle((student, project), 1, 1, fill=False, color="black", linewidth=2, clip_on=False))
    axes.set(xlabel="")


def segments() -> None:
    customers, rules = example("segments/customers.csv", "fair.rules", "customer")
    model = kc.AutoClusterer(4, encoder=kc.TableEncoder(exclude="sex"), random_state=0)
    for axes, knowledge in zip(panels("Without the rules", "With the rules"), (None, rules), strict=True):
        shares = (customers["sex"] == "F").groupby(model.fit_predict(customers, constraints=knowledge)).mean()
        axes.axhspan(0.44, 0.5, color="0.85")
        axes.bar(shares.index, shares, width=0.6)
        axes.set(xlabel="Segment", ylabel="Share of women (grey: allowed)", xticks=shares.index)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.label_outer()


def places() -> None:
    stops, rules = example("deliveries/stops.csv", "vans.rules", "stop", location=("lat", "lon"))
    encoder = kc.TableEncoder(columns=["lat", "lon"], location=[("lat", "lon")])
    labels = kc.AutoClusterer(5, encoder=encoder, random_state=0).fit_predict(stops, constraints=rules)
    loads = stops.groupby(labels)["kg"].transform("sum")
    vans = [f"Van {van}: {load:,} kg" for van, load in zip(labels, loads, strict=True)]
    [axes] = panels("", height=3.6)
    sns.scatterplot(stops.assign(van=vans).sort_values("van"), x="lon", y="lat", hue="van", style="van", ax=axes)
    axes.set(xlabel="Longitude", ylabel="Latitude", aspect=1 / np.cos(np.radians(stops["lat"].mean())))
    sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1), title="", frameon=False)


def post_processing() -> None:
    ran = snippet("post-processing")
    before, after = panels("k-means", "After refine: at most 130 rows a cluster")
    scatter(before, ran["X"], ran["kmeans"].labels_)
    scatter(after, ran["X"], ran["result"].labels)


def networks() -> None:
    ran = snippet("networks")
    given, learned = panels("Given: together (solid) and apart (dotted)", "Learned")
    given.scatter(*ran["points"].T, color="0.7", s=12)
    lines = ran["points"][np.column_stack([ran["a"], ran["b"]])]
    given.add_collection(
        LineCollection(lines, colors="0.2", linewidths=0.5, linestyles=np.where(ran["same"], "-", ":").tolist())
    )
    scatter(learned, ran["points"], ran["labels"])


def counts() -> None:
    ran = snippet("counts")
    [axes] = panels("Rows of each digit in each cluster", height=3.6)
    table = pd.crosstab(ran["digits"], ran["labels"], rownames=["Digit"], colnames=["Cluster"])
    sns.heatmap(table, annot=True, fmt="d", cmap="Blues", cbar=False, mask=table == 0, ax=axes)


if __name__ == "__main__":
    sns.set_theme("paper", "ticks", "colorblind", font_scale=1.15, rc={"figure.constrained_layout.use": True})
    for draw in mixed_groups, preferences, segments, places, post_processing, networks, counts:
        draw()
        sns.despine()
        plt.savefig(HERE / f"{draw.__name__.replace('_', '-')}.png", dpi=130)
        plt.close()

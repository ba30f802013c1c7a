"""The members as they score new rows: from averages of rows, so that a saved ensemble holds no training row."""

from typing import Any

import numpy as np

from knowclust.methods.ensemble.classifiers import Model, ridge, scores, trees
from knowclust.methods.ensemble.members import Member, Views
from knowclust.methods.ensemble.spaces import Space, features, kernel_space
from knowclust.methods.graph.embedding import summarised
from knowclust.methods.prototypes import FEWEST_ROWS, group_means, pooled_labels, prototype_groups

_PENALTY = 1e-3  # the scores that are copied have no noise


def summarised_members(
    models: dict[Member, dict[str, Any]], views: Views, labels: np.ndarray
) -> tuple[list[dict[str, Any]], dict[str, Space]]:
    """The members and their spaces. `labels` are those of all rows."""
    spaces = {member.space: _space(member.space, views, labels) for member in models}
    return [
        own | {"model": _model(member, own["model"], spaces[member.space], views)} for member, own in models.items()
    ], spaces


def _space(name: str, views: Views, labels: np.ndarray) -> Space:
    space = views.spaces[name]
    if space["kind"] == "graph":
        return space | {"embedding": summarised(space["embedding"], labels[views.graph_rows[name]])}
    if space["kind"] == "kernel":
        groups = prototype_groups(views["scaled"], labels[views.rows], views.seed)
        prototypes, generator = group_means(views.X[views.rows], groups), np.random.default_rng(views.seed)
        return kernel_space(prototypes, space["linear"], space["metric"], space["quantile"], generator)
    return space


def _model(member: Member, model: Model, space: Space, views: Views) -> Model:
    """A kernel or a forest is fitted again, to the scores that it gave to the sampled rows."""
    seen, everyone = views[member.space], np.ones(len(views.rows), bool)
    given = scores(seen, model)
    if space["kind"] == "kernel":
        return ridge(_PENALTY)(features(views.X[views.rows], space), everyone, views.seed)(given)[0]
    if model["kind"] == "forest":
        votes = np.exp(given) - 0.1 / given.shape[1]
        return trees(seen, votes, views.seed, min_samples_leaf=FEWEST_ROWS)[0]
    labels = given.argmax(axis=1)
    least = max(2, min(FEWEST_ROWS, len(labels) // given.shape[1]))
    if member.holds_means and (labels != (pooled := pooled_labels(seen, labels, least))).any():
        return member.classifier(seen, everyone, views.seed)(np.eye(given.shape[1])[pooled])[0]
    return model

"""Loading a step's rows, and sampling constraint sets. Those are pickled, as only this pipeline reads them."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module

from knowclust.atomic import atomic_path
from knowclust.experiments import user_code
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.steps import Draw, Layout, View, naming_damage
from knowclust.experiments.tasks import Drawn, State


def draw_all(draws: Sequence[Draw], layout: Layout) -> None:
    for draw in draws:
        start = State(layout.state(draw.start)) if draw.start else None
        drawn = generate(draw, load_view(layout, draw.view), start)
        with atomic_path(layout.state(draw)) as scratch:
            scratch.write_bytes(pickle.dumps(drawn))
        print(f"{draw.name}: {sum(map(len, drawn.constraints))} constraints")


def generate(draw: Draw, data: Dataset, start: State | None) -> Drawn:
    if not user_code.is_users(draw.generator):
        ours = import_module(f"knowclust.experiments.generators.{draw.generator}")
        return ours.generate(data, draw.count, draw.constraint_set, start, **draw.options)
    draw.refuse_edits()
    drawn = user_code.generate(draw.generator, data, draw.count, draw.constraint_set, start, draw.options)
    draw.refuse_edits()
    return drawn


def load_drawn(draw: Draw | None, layout: Layout) -> Drawn:
    if draw is None:
        return Drawn([])
    if draw.code:
        user_code.open_user_folders()  # the set may hold the user's own kind of constraint
    path = layout.state(draw)
    with naming_damage(path, path.parent):
        return pickle.loads(path.read_bytes())


@lru_cache(maxsize=1)
def load_view(layout: Layout, view: View) -> Dataset:
    data = Dataset.load(layout.data(view.source))
    return data if view.rows is None else data.head(view.rows)

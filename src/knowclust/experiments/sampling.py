"""Loading a step's rows, and sampling constraint sets. Those are pickled, as only this pipeline reads them."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module

from knowclust.atomic import atomic_path
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.steps import Draw, Layout, View, naming_damage
from knowclust.experiments.tasks import Drawn, State


def draw_all(draws: Sequence[Draw], layout: Layout) -> None:
    for draw in draws:
        generate = import_module(f"knowclust.experiments.generators.{draw.generator}").generate
        start = State(layout.state(draw.start)) if draw.start else None
        drawn = generate(load_view(layout, draw.view), draw.count, draw.constraint_set, start, **draw.options)
        with atomic_path(layout.state(draw)) as scratch:
            scratch.write_bytes(pickle.dumps(drawn))
        print(f"{draw.name}: {sum(map(len, drawn.constraints))} constraints")


def load_drawn(draw: Draw | None, layout: Layout) -> Drawn:
    if draw is None:
        return Drawn([])
    path = layout.state(draw)
    with naming_damage(path, path.parent):
        return pickle.loads(path.read_bytes())


@lru_cache(maxsize=1)
def load_view(layout: Layout, view: View) -> Dataset:
    data = Dataset.load(layout.data(view.source))
    return data if view.rows is None else data.head(view.rows)

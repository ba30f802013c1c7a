"""Loading a step's rows, and drawing constraint sets. Those are pickled, as only this pipeline reads them."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module

from knowclust.atomic import atomic_path
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.sizes import record_sizes
from knowclust.experiments.steps import Draw, Layout, View
from knowclust.experiments.tasks import Drawn, State


def draw_all(draws: Sequence[Draw], layout: Layout) -> None:
    for draw in draws:
        generate = import_module(f"knowclust.experiments.generators.{draw.generator}").generate
        start = State(layout.state(draw.start)) if draw.start else None
        drawn = generate(load_view(layout, draw.view), draw.count, draw.constraint_set, start, **draw.options)
        with atomic_path(layout.state(draw)) as scratch:
            scratch.write_bytes(pickle.dumps(drawn))
        print(f"{draw.name}: {sum(map(len, drawn.constraints))} constraints")
    record_sizes(layout.states(draws[0].stage, draws[0].job))


def load_drawn(draw: Draw | None, layout: Layout) -> Drawn:
    return pickle.loads(layout.state(draw).read_bytes()) if draw else Drawn([])


@lru_cache(maxsize=1)
def load_view(layout: Layout, view: View) -> Dataset:
    data = Dataset.load(layout.data(view.source))
    return data if view.rows is None else data.head(view.rows)

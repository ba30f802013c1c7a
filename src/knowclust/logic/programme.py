"""Weighted model counts of SDDs in log space, a layer of decisions at a time (the idea of KLay)."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from knowclust.logic.diagram import FIRST_LITERAL, Diagram


class Circuit:
    """A diagram on a right-linear vtree, as arrays. There each decision has two elements, whose primes are literals."""

    def __init__(self, diagram: Diagram) -> None:
        self.n_slots, self.root = diagram.n_slots, diagram.root
        self.elements = np.array(list(diagram.decisions.values()), dtype=np.int64).reshape(-1, 2, 2)
        heights = [0] * (FIRST_LITERAL + diagram.n_literals)
        for (_, one), (_, other) in diagram.decisions.values():
            heights.append(1 + max(heights[one], heights[other]))
        self.heights = np.array(heights, dtype=np.int16)  # 16 bits, which numpy sorts in linear time
        self.heights[:FIRST_LITERAL] = -2, -1  # so that sorting puts false and true before the literals
        self.n_nodes, self.depth = len(heights), max(heights)

    @cached_property
    def programme(self) -> "Programme":
        return Programme([self])


class Programme:
    """Circuits side by side, with their nodes sorted by height so that each layer is a slice.

    A layer's elements are a slice too: the first element of each of its decisions, then the second of each.
    """

    def __init__(self, circuits: Sequence[Circuit]) -> None:
        heights = np.concatenate([circuit.heights for circuit in circuits])
        starts = np.cumsum([0, *(circuit.n_nodes for circuit in circuits[:-1])])
        place = np.empty(len(heights), dtype=np.int64)
        place[np.argsort(heights, kind="stable")] = np.arange(len(heights))
        self._roots = place[starts + [circuit.root for circuit in circuits]]
        self._node_counts: list[int] = np.bincount(heights + 2).tolist()  # false, true, literals, then the layers

        widths = np.array(self._node_counts[3:], dtype=np.int64)
        decisions = np.flatnonzero(heights > 0)
        layer, parents = heights[decisions] - 1, place[decisions]
        first = parents + (np.cumsum(widths) - widths - sum(self._node_counts[:3]))[layer]
        children = place[np.concatenate([c.elements + start for c, start in zip(circuits, starts, strict=True)])]
        self._elements = np.empty((3, 2 * len(decisions)), dtype=np.int64)
        for side, positions in enumerate([first, first + widths[layer]]):
            for row, nodes in zip(self._elements, [*children[:, side].T, parents], strict=True):
                row[positions] = nodes
        self._element_counts: list[int] = (2 * widths).tolist()
        self._half_counts: list[int] = widths.repeat(2).tolist()

    def run(self, literals: Tensor, with_gradient: bool) -> tuple[Tensor, Tensor | None]:
        """Each circuit's log count, and its gradient with respect to that circuit's own literals.

        `literals` holds the log weights of one circuit after another. A second dimension is a batch.
        """
        primes, subs, parents = torch.as_tensor(self._elements, device=literals.device)
        roots = torch.as_tensor(self._roots, device=literals.device)
        values = literals.new_empty(sum(self._node_counts), *literals.shape[1:])
        false, true, leaves, *layers = values.split(self._node_counts)
        false.fill_(-math.inf)
        true.zero_()
        leaves.copy_(literals)
        elements = values.index_select(0, primes)
        halves = elements.split(self._half_counts)
        steps = list(zip(elements.split(self._element_counts), subs.split(self._element_counts), strict=True))
        for (element, sub), one, other, layer in zip(steps, halves[::2], halves[1::2], layers, strict=True):
            element.add_(values.index_select(0, sub))
            torch.logaddexp(one, other, out=layer)
        counts = values.index_select(0, roots)
        if not with_gradient:
            return counts, None

        # The buffers are reused: an element now holds its share of its decision, and a node its share of the count.
        elements.sub_(values.index_select(0, parents)).exp_()
        values.zero_().index_fill_(0, roots, 1)
        for (element, sub), layer in zip(reversed(steps), reversed(layers), strict=True):
            element.view(2, *layer.shape).mul_(layer)
            values.index_add_(0, sub, element)
        values.index_add_(0, primes, elements)
        return counts, leaves

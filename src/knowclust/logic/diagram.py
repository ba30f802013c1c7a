"""A compiled formula as plain data, free of PySDD's manager."""

from dataclasses import dataclass

from pysdd.sdd import SddNode

FALSE_NODE, TRUE_NODE, FIRST_LITERAL = 0, 1, 2
Elements = tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """An SDD with a variable for each point and cluster, as `compile_formula` returns it.

    Nodes are numbered: false, true, each variable and then its negation, and last the decisions, children first.

    Parameters
    ----------
    n_slots, n_clusters : int
        The number of distinct points, and of clusters.
    decisions : dict
        Each decision's elements. It is their disjunction, and an element is the conjunction of two nodes, (prime, sub).
    root : int
        The root's node.

    Examples
    --------
    >>> from knowclust import In, logic
    >>> diagram = logic.compile_formula(In(7, [0]), n_clusters=2)
    >>> diagram.literal(diagram.root)
    (0, 0, True)
    """

    n_slots: int
    n_clusters: int
    decisions: dict[int, Elements]
    root: int

    @classmethod
    def of(cls, sdd: SddNode, n_slots: int, n_clusters: int) -> "Diagram":
        first_decision = FIRST_LITERAL + 2 * n_slots * n_clusters
        decisions: dict[int, Elements] = {}
        numbers: dict[int, int] = {}
        stack: list[tuple[SddNode, list[tuple[SddNode, SddNode]] | None]] = [(sdd, None)]
        while stack:
            node, elements = stack.pop()
            if elements:
                numbers[node.id] = number = first_decision + len(decisions)
                decisions[number] = tuple([(numbers[prime.id], numbers[sub.id]) for prime, sub in elements])
            elif node.id in numbers:
                continue
            elif node.is_decision():
                elements = node.elements()
                stack.append((node, elements))
                stack += [(child, None) for element in elements for child in element if child.id not in numbers]
            elif node.is_literal():
                numbers[node.id] = FIRST_LITERAL + 2 * (abs(node.literal) - 1) + (node.literal < 0)
            else:
                numbers[node.id] = TRUE_NODE if node.is_true() else FALSE_NODE
        return cls(n_slots, n_clusters, decisions, numbers[sdd.id])

    @property
    def size(self) -> int:
        """The number of elements: the usual measure of an SDD, and the thesis's."""
        return sum(map(len, self.decisions.values()))

    @property
    def n_literals(self) -> int:
        return 2 * self.n_slots * self.n_clusters

    def literal(self, node: int) -> tuple[int, int, bool] | None:
        """The slot, the cluster and the sign of a literal; None for a constant or a decision."""
        if not 0 <= node - FIRST_LITERAL < self.n_literals:
            return None
        variable, negated = divmod(node - FIRST_LITERAL, 2)
        return *divmod(variable, self.n_clusters), not negated

    def __repr__(self) -> str:
        return f"Diagram(size={self.size}, n_slots={self.n_slots}, n_clusters={self.n_clusters})"

"""The errors for knowledge that cannot hold, and for a search that found no labels."""

from collections.abc import Callable, Iterable

from knowclust.constraints import Constraint, ConstraintSet, Soft, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import RowNames
from knowclust.constraints.checking import constraint_lines
from knowclust.wording import option

_MOST_SHOWN = 12

# A sentence that is made only when the rows' names are known. No lambda, as errors must pickle.
Reason = Callable[[RowNames], str]


class InfeasibleError(ValueError):
    """No labels satisfy the constraints.

    Parameters
    ----------
    reason : str or callable
        The first line of the message, or a function that makes it from the rows' names.
    conflict : list of Constraint
        Single constraints that cannot all hold.
    minimal : bool
        Whether it is proven that each of them is needed.

    Notes
    -----
    Arithmetic finds one constraint that cannot hold, such as 3 clusters of at most 10 for 50 rows. Graph search finds a
    chain of must-links against `Apart` or `In`, a must-linked group too large for `Size`, an odd cycle of `Apart` with
    2 clusters, and more mutually apart rows than clusters. Any other conflict is narrowed by solving subsets
    (QuickXplain), and has no one-line reason.

    Narrowing stops at the time limit or after 30 seconds. The conflict then still clashes, and the message says that it
    may be larger than needed. A conflict under `Overlap` includes the Overlap, which gives the others their meaning.

    Examples
    --------
    >>> import knowclust as kc
    >>> try:
    ...     kc.refine([kc.Apart(0, 1), kc.Together(0, 1), kc.Apart(0, 2)], labels=[0, 1, 1])
    ... except kc.InfeasibleError as error:
    ...     print(error.conflict)
    [Apart(0, 1), Together(0, 1)]
    """

    def __init__(self, reason: str | Reason, conflict: Iterable[Constraint] = (), minimal: bool = True) -> None:
        self._reason, self.conflict, self.minimal = reason, list(conflict), minimal
        super().__init__(self.worded())

    def worded(self, name: RowNames = str, label: Callable[[Constraint], str] = repr) -> str:
        """The message, with `name(row)` for each row and `label(constraint)` heading each constraint's line.

        >>> from knowclust import Apart, refine
        >>> try:
        ...     refine(Apart(0, 1), labels=[0, 0])
        ... except InfeasibleError as error:
        ...     print(error.worded(["Ann", "Bo"].__getitem__, {Apart(0, 1): "pairs.csv:2"}.__getitem__))
        With 1 cluster, this constraint cannot hold: rows Ann and Bo must be apart, which takes 2 clusters.
          pairs.csv:2: rows Ann and Bo must be apart
        """
        lines = [self._reason if isinstance(self._reason, str) else self._reason(name)]
        lines += constraint_lines(self.conflict[:_MOST_SHOWN], len(self.conflict), name, label)
        if not self.minimal:
            lines.append("Time ran out while narrowing this list, so fewer of them may clash.")
        return "\n".join(lines)


class NoLabelsFoundError(TimeoutError):
    """There are neither labels nor a proof. `broken` lists the single hard constraints that the nearest ones broke."""

    def __init__(self, constraints: ConstraintSet, nearest: Assignment | None, time_limit: float | None) -> None:
        self._arguments = constraints, nearest, time_limit
        hard = [each for each in constraints if not isinstance(each, Soft)]
        self.broken = check(hard, nearest.chosen, nearest.n_clusters).violated if nearest else []
        super().__init__(self.worded())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments

    def worded(self, name: RowNames = str, label: Callable[[Constraint], str] = repr) -> str:
        """The message, with `name(row)` for each row and `label(constraint)` heading each constraint's line."""
        _, nearest, seconds = self._arguments
        ending = "the search ended" if seconds is None else "time ran out"
        advice = f"give a longer {option('time_limit')}" + ("" if seconds is None else f" (it is {seconds:.3g})")
        lines = [f"{ending} before any labels satisfied the constraints, though some may exist; {advice}"]
        if self.broken:
            lines[0] += ", or make some of them soft. The nearest labels broke these:"
            lines += constraint_lines(self.broken[:_MOST_SHOWN], len(self.broken), name, label, nearest)
        return "\n".join(lines)

"""The errors for knowledge that cannot hold, and for a search that found no labels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from knowclust.constraints import Constraint, ConstraintSet, Soft, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import RowNames
from knowclust.constraints.checking import constraint_lines
from knowclust.wording import counted, option

_MOST_SHOWN = 12

# A sentence that is made only when the rows' names are known. No lambda, as errors must pickle.
Reason = Callable[[RowNames], str]


@dataclass(frozen=True, eq=False)
class Remedy:
    """One change with which labels were found: `new` in place of `old` or, without those, another `n_clusters`."""

    old: Constraint | None
    new: Constraint | None
    n_clusters: int
    is_nearest: bool  # proven
    manner: str = ""  # among which values it is the nearest
    is_partial: bool = False  # the labels meet only the rules of the conflict

    def describe(self, name: RowNames = str) -> str:
        change = counted(self.n_clusters, "cluster") if self.new is None else self.new.describe(name)
        remark = f"the nearest that can hold, {self.manner}".strip(", ") if self.is_nearest else "nearer may also do"
        return f"{change} ({remark}{'; other rules may still clash' if self.is_partial else ''})"


def as_lines(parts: Sequence[Constraint]) -> list[tuple[Constraint, int]]:
    """A single constraint for each line of a message, and how many it stands for.

    All that comes from one rule or setting takes one line. So does a batch that is too long to list.
    """
    lines: dict[object, tuple[Constraint, int]] = {}
    for number, part in enumerate(parts):
        if part._source or len(part) > _MOST_SHOWN:
            first, count = lines.get(part._source or number) or (next(iter(part)), 0)
            lines[part._source or number] = first, count + len(part)
        else:
            lines |= {(number, position): (single, 1) for position, single in enumerate(part)}
    return list(lines.values())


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

    Attributes
    ----------
    remedies : list
        Changes, any one of which ends the conflict. Each has the constraint `old` and its looser form `new`, or None
        for both and another `n_clusters`. `is_nearest` is True where it is proven that no smaller change would do.

    Notes
    -----
    Arithmetic finds one constraint that cannot hold, such as 3 clusters of at most 10 for 50 rows. Graph search finds a
    chain of must-links against `Apart` or `In`, a must-linked group too large for `Size`, an odd cycle of `Apart` with
    2 clusters, and more mutually apart rows than clusters. Any other conflict is narrowed by solving subsets
    (QuickXplain), and has no one-line reason.

    Narrowing stops at the time limit or after 10 seconds. The conflict then still clashes, and the message says that it
    may be larger than needed. A conflict under `Overlap` includes the Overlap, which gives the others their meaning.
    Remedies get 4 more seconds, within the time limit.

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
        self._reason, self._parts, self.minimal = reason, list(conflict), minimal
        self._has_fewest_rules = minimal
        self.remedies: list[Remedy] = []
        self._case: Any = None  # what `find_remedies` needs
        self._count_source = ""
        super().__init__()
        self.reword()

    @cached_property
    def conflict(self) -> list[Constraint]:
        return [single for part in self._parts for single in part]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ("",), vars(self) | {"_case": None, "args": self.args}

    def find_remedies(self, seconds: float, count_source: str = "") -> None:
        """Fill in `remedies`. `count_source` names the setting that gives the number of clusters, if one does."""
        case, self._case = self._case, None
        if case is not None:
            self._count_source, self._n_clusters = count_source, case.cost.shape[1]
            self.remedies = case.remedies(seconds, may_recount=bool(count_source))
            self.reword()

    def introduce(self, sentence: str) -> None:
        """Begin the message with this."""
        self._reason = partial(_introduced, sentence, self._reason)
        self.reword()

    def reword(self, name: RowNames = str, label: Callable[[Constraint], str] = repr) -> None:
        """Put the message, `entries` and `remedy_entries` in these names."""
        self.entries, self.remedy_entries = self._entries(name, label), self._remedy_entries(name, label)
        self.args = (self.worded(name, label),)

    def _entries(self, name: RowNames, label: Callable[[Constraint], str]) -> list[dict[str, Any]]:
        entries = [
            {"source": single._source or label(single), "constraint": single.describe(name)}
            | ({"more": count - 1} if count > 1 else {})
            for single, count in as_lines(self._parts)
        ]
        if any(remedy.old is None for remedy in self.remedies):
            clusters = counted(self._n_clusters, "cluster")
            entries.append({"source": self._count_source, "constraint": f"the rows must go into {clusters}"})
        return entries

    def _remedy_entries(self, name: RowNames, label: Callable[[Constraint], str]) -> list[dict[str, Any]]:
        return [
            {
                "source": self._count_source if each.old is None else each.old._source or label(each.old),
                "change": each.describe(name),
                "nearest": each.is_nearest,
            }
            for each in self.remedies
        ]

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
        entries = self._entries(name, label)
        for entry in entries[:_MOST_SHOWN]:
            more = f", and {entry['more']:,} more like it" if "more" in entry else ""
            lines.append(f"  {entry['source']}: {entry['constraint']}{more}")
        if len(entries) > _MOST_SHOWN:
            lines.append(f"  and {len(entries) - _MOST_SHOWN:,} more")
        if not self._has_fewest_rules:
            lines.append("Time ran out while narrowing this list, so fewer of them may clash.")
        if self.remedies:
            lines.append("This change ends the conflict:" if len(self.remedies) == 1 else "Any one change ends it:")
            lines += ["  {source}: {change}".format(**entry) for entry in self._remedy_entries(name, label)]
        return "\n".join(lines)


def _introduced(sentence: str, reason: str | Reason, name: RowNames) -> str:
    return f"{sentence} {reason if isinstance(reason, str) else reason(name)}"


class NoLabelsFoundError(TimeoutError):
    """There are neither labels nor a proof. `broken` lists the single hard constraints that the nearest ones broke."""

    def __init__(self, constraints: ConstraintSet, nearest: Assignment | None, time_limit: float | None) -> None:
        self._arguments = constraints, nearest, time_limit
        hard = [each for each in constraints if not isinstance(each, Soft)]
        self.broken = check(hard, nearest.chosen, nearest.n_clusters).violated if nearest else []
        super().__init__(self.worded())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments

    def reword(self, name: RowNames, label: Callable[[Constraint], str]) -> None:
        """Put the message and `entries` in these names."""
        self.args = (self.worded(name, label),)
        self.entries = [{"source": label(each), "constraint": each.describe(name)} for each in self.broken]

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

"""The error for a search that ended with neither labels nor a proof that there are none."""

from collections.abc import Callable

from knowclust.constraints import Constraint, ConstraintSet, Soft, check
from knowclust.constraints.assignment import Assignment
from knowclust.constraints.base import RowNames
from knowclust.wording import option

_MOST_SHOWN = 12


class NoLabelsFoundError(TimeoutError):
    """`broken` lists the single hard constraints that the nearest labels broke."""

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
        if nearest and self.broken:
            lines[0] += ", or make some of them soft. The nearest labels broke these:"
            for single in self.broken[:_MOST_SHOWN]:
                fault = single.fault(nearest, name)
                lines.append(f"  {label(single)}: {single.describe(name)}{f', but {fault}' if fault else ''}")
        if len(self.broken) > _MOST_SHOWN:
            lines.append(f"  and {len(self.broken) - _MOST_SHOWN:,} more")
        return "\n".join(lines)

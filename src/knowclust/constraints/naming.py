"""Errors that tell of constraints in the ids and lines in which the user wrote them."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from knowclust.constraints.base import Constraint, MisfitError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def sources_in(knowledge: Any) -> Iterator[Any]:
    """The lists from `read_constraints` and `parse_rules`, however deep they lie in other lists."""
    if isinstance(knowledge, list) and hasattr(knowledge, "label"):
        yield knowledge
    elif isinstance(knowledge, list | tuple):
        for entry in knowledge:
            yield from sources_in(entry)


def names_ids_and_lines(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that takes constraints. A conflict or a timeout also gets `entries`, which `--json` prints."""

    @wraps(function)
    def named(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        try:
            return function(*arguments, **options)
        except (ValueError, TimeoutError) as error:
            if sources := list(sources_in([*arguments, *options.values()])):
                _reword(error, sum(sources[1:], sources[0]))
            raise

    return named


def _reword(error: Any, source: Any) -> None:
    if isinstance(error, MisfitError):
        raise ValueError(f"{source.label(error.constraint)}: this rule {error.fault}") from None
    if hasattr(error, "worded"):
        singles: list[Constraint] = error.conflict if hasattr(error, "conflict") else error.broken
        error.args = (error.worded(source.name, source.label),)
        error.entries = [{"source": source.label(each), "constraint": each.describe(source.name)} for each in singles]

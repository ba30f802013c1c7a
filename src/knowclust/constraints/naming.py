"""Errors that tell of constraints in the ids and lines in which the user wrote them."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import wraps
from time import monotonic
from typing import Any, ParamSpec, TypeVar

from knowclust.constraints.base import MisfitError
from knowclust.wording import option

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_IS_NESTED = ContextVar("is_nested", default=False)
_REMEDY_SECONDS = 4.0


def sources_in(knowledge: Any) -> Iterator[Any]:
    """The lists from `read_constraints` and `parse_rules`, however deep they lie in other lists."""
    if isinstance(knowledge, list) and hasattr(knowledge, "label"):
        yield knowledge
    elif isinstance(knowledge, list | tuple):
        for entry in knowledge:
            yield from sources_in(entry)


def names_ids_and_lines(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that takes constraints. A conflict or a timeout also gets `entries`, which `--json` prints.

    Only a conflict that reaches the user gets its remedies, since they take solving.
    """

    @wraps(function)
    def named(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        is_nested, start = _IS_NESTED.get(), monotonic()
        token = _IS_NESTED.set(True)
        try:
            return function(*arguments, **options)
        except (ValueError, TimeoutError) as error:
            sources = list(sources_in([*arguments, *options.values()]))
            if hasattr(error, "find_remedies") and not is_nested:
                model = arguments[0] if function.__name__ == "fit" else None
                limit = options.get("time_limit", getattr(model, "time_limit", None))
                left = _REMEDY_SECONDS if limit is None else max(start + limit - monotonic(), 0)  # type: ignore[operator]
                count_source = next((each.count_source for each in sources if each.count_source), "")
                error.find_remedies(min(left, _REMEDY_SECONDS), count_source or _count_source(model))
            if sources:
                _reword(error, sum(sources[1:], sources[0]))
            raise
        finally:
            _IS_NESTED.reset(token)

    return named


def _count_source(model: Any) -> str:
    """The setting that gives the number of clusters. Elsewhere, scores or a fitted model fix it."""
    for setting in "names", "cluster_table":
        if getattr(model, setting, None) is not None:
            return option(setting)
    if size := getattr(model, "group_size", None):
        return option("group_size", size)
    count = getattr(model, "n_clusters", "auto")
    return "" if isinstance(count, str) else option("n_clusters", count)


def _reword(error: Any, source: Any) -> None:
    if isinstance(error, MisfitError):
        raise ValueError(f"{source.label(error.constraint)}: this rule {error.fault}") from None
    if hasattr(error, "reword"):
        error.reword(source.name, source.label)

"""Filling in the HTML templates."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from knowclust.wording import printable


def render(
    package: str, template: str, filters: Mapping[str, Callable[..., Any]] | None = None, /, **values: Any
) -> str:
    """A file of the package's `templates/` as text. Every value is escaped, and one that is missing is an error."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters or {})
    return printable(environment.get_template(template).render(values))

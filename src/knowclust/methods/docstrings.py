"""Each parameter and attribute is described once, in the class that brings it, and shown on every estimator."""

import inspect
import re
from typing import TypeVar

Class = TypeVar("Class", bound=type)


def inherit_docs(estimator: Class) -> Class:
    """Complete a numpydoc docstring with the entries of the class's bases, and with the constructor's defaults."""
    if estimator.__doc__ is None:  # python -OO
        return estimator
    sections = _sections(estimator)
    described, attributes = (_entries(estimator, title) for title in ("Parameters", "Attributes"))
    sections["Parameters"] = "\n".join(
        re.sub("(, default=.*)?\n", f", default={parameter.default!r}\n", described[name], count=1)
        for name, parameter in inspect.signature(estimator).parameters.items()
    )
    sections["Attributes"] = "\n".join(attributes.values())
    titles = dict.fromkeys(["Parameters", "Attributes", *sections])
    parts = [f"{title}\n{'-' * len(title)}\n{sections[title]}" for title in titles if title]
    estimator.__doc__ = "\n\n".join([sections[""], *parts]) + "\n"
    return estimator


def _sections(owner: type) -> dict[str, str]:
    """The text under each heading. The opening has the heading ""."""
    parts = ["", *re.split(r"\n\n(.+)\n-+\n", inspect.cleandoc(owner.__doc__ or ""))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _entries(estimator: type, title: str) -> dict[str, str]:
    """By name; a subclass's entry replaces its base's."""
    ours = [base for base in estimator.__mro__[::-1] if base.__module__.startswith("knowclust.")]
    entries = [entry for base in ours for entry in re.split(r"\n(?=\S)", _sections(base).get(title, "")) if entry]
    return {entry.partition(" : ")[0]: entry for entry in entries}

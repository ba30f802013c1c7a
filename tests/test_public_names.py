"""Every public name is documented, and has a real type for editors."""

import inspect
import re

import pytest
from mypy import api
from numpydoc.docscrape import NumpyDocString

import knowclust as kc

PUBLIC = {name: getattr(kc, name) for name in kc.__all__}
for module in (kc.metrics, kc.scores):
    functions = inspect.getmembers(module, inspect.isfunction)
    PUBLIC |= {
        f"{module.__name__.partition('.')[2]}.{name}": function
        for name, function in functions
        if not name.startswith("_") and function.__module__.startswith(module.__name__)
    }
CALLABLES = [name for name, value in PUBLIC.items() if callable(value)]


@pytest.mark.parametrize("name", CALLABLES)
def test_the_docstring_has_every_parameter_and_an_example(name):
    value = PUBLIC[name]
    sections = NumpyDocString(inspect.getdoc(value))
    documented = {word.strip(" *") for entry in sections["Parameters"] for word in entry.name.split(",")}
    has_signature = not inspect.isclass(value) or inspect.isfunction(value.__init__)
    assert documented == set(inspect.signature(value).parameters if has_signature else ())
    assert any(">>>" in line for line in sections["Examples"])


def test_mypy_sees_a_type_for_every_name():
    program = "import knowclust as kc\n" + "".join(f"reveal_type(kc.{name})\n" for name in CALLABLES)
    output, *_ = api.run(["--config-file=", "--ignore-missing-imports", "--follow-imports=silent", "-c", program])
    revealed = re.findall(r'Revealed type is "(.*)"', output)
    assert len(revealed) == len(CALLABLES), output
    assert [
        name
        for name, kind in zip(CALLABLES, revealed, strict=True)
        if not kind.startswith(("def (", "def [", "Overload"))
    ] == []

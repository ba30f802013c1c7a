"""Sphinx's settings. The source folder is the repository, so that links between pages also work where it is browsed."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import knowclust as kc

project, release = "knowclust", kc.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc", "sphinx_argparse_cli"]
root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "config/README.md", "figures/**", "examples/*/README.md"]
exclude_patterns = [".*", "build", "results", "docs/templates"]
templates_path = ["templates"]
default_role = "py:obj"
highlight_language = "text"

html_theme, html_title = "furo", f"knowclust {release}"
html_extra_path = ["index.html"]
html_static_path, html_css_files = ["static"], ["manual.css"]
html_show_copyright = html_copy_source = False
autodoc_typehints = "none"
autosummary_generate = ["docs/reference/python.md"]
numpydoc_show_class_members = False
myst_heading_anchors = 3
myst_enable_extensions = ["substitution"]


def _keys(schema: dict[str, Any]) -> Iterator[str]:
    """Markdown: a list of the described keys, and under each the keys of its entries."""
    entry = schema.get("additionalProperties") or schema
    for name, key in entry.get("properties", {}).items():
        if "description" in key:
            yield f"- `{name}`: {key['description']}"
            yield from (f"  {line}" for line in _keys(key))


def _own_methods(name: str) -> list[str]:
    """The documented public methods of a class, without those that scikit-learn and torch bring."""
    members = inspect.getmembers(getattr(kc, name, None), lambda member: inspect.isroutine(member))
    return [
        method
        for method, member in members
        if (not method.startswith("_") or method == "__call__")
        and (getattr(member, "__module__", None) or "").startswith("knowclust")
        and inspect.getdoc(member)
    ]


_schema = yaml.safe_load((Path(__file__).parents[1] / "config" / "schema.yaml").read_text(encoding="utf-8"))
myst_substitutions = {
    "config_keys": "\n".join(_keys(_schema)),
    "file_keys": "\n".join(_keys(_schema["$defs"]["files"])),
}
autosummary_context = {"own_methods": {name: _own_methods(name) for name in kc.__all__}}


def _outside_the_contents(app: Any, page: str, source: list[str]) -> None:
    """Tables and examples are reached by links, and would crowd the menu."""
    if page.startswith(("figures/", "examples/")) and page not in ("figures/README", "figures/ledger"):
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def setup(app: Any) -> None:
    app.connect("source-read", _outside_the_contents)

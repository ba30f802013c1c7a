"""The manual's code runs, the docstrings' examples print what they show, and links lead somewhere.

A page's Python blocks run in order, in one namespace, in a scratch folder that holds copies of config/ and examples/.
A block that cannot run has `<!-- not run: the reason -->` on the line above it.
"""

import doctest
import re
import shutil
import textwrap
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

import pytest

import knowclust as kc
from knowclust.methods.deep import sizing

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "config" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINKING = [
    *PAGES,
    *sorted(page for top in ("examples", "figures", "data") for page in ROOT.glob(f"{top}/**/README.md")),
]
FENCE = re.compile(
    r"(?P<skip><!-- not run: .+ -->\s*)?^ *```(?P<language>[\w{}-]*)\n(?P<code>(?s:.*?))^ *```$", re.MULTILINE
)


def read(path):
    return path.read_text(encoding="utf-8")


def short(path):
    return path.relative_to(ROOT).as_posix()


def python_blocks(text):
    """The number of lines before each block, and its code."""
    return [
        (text.count("\n", 0, block.start("code")), textwrap.dedent(block["code"]))
        for block in FENCE.finditer(text)
        if block["language"] in ("python", "py", "pycon") and not block["skip"]
    ]


def run_page(path):
    names = {"__name__": "__main__"}
    for line, code in python_blocks(read(path)):
        if code.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(code, names, path.name, str(path), line)
            assert not doctest.DocTestRunner(verbose=False).run(session, clear_globs=False).failed
            names = session.globs
        else:
            exec(compile("\n" * line + code, str(path), "exec"), names)
    return names


def anchors(path):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", read(path)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def dead_links(path):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(path)))
    dead = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)", prose):
        name, _, anchor = unquote(link).partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            dead.append(link)
    return dead


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for folder in ("config", "examples"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    # Networks train for two epochs where the example leaves the number to us: this tests the calls, not the quality.
    monkeypatch.setattr(sizing, "epochs", lambda *_, **__: 2)


@pytest.mark.filterwarnings("ignore:.*clusters empty")
@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(read(page))], ids=short)
def test_the_code_on_a_page_runs(page, scratch):
    run_page(page)


@pytest.mark.parametrize(
    "source", [path for path in sorted(ROOT.glob("src/**/*.py")) if ">>> " in read(path)], ids=short
)
def test_docstring_examples(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(source.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    result = doctest.testmod(import_module(name), verbose=False)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", LINKING, ids=short)
def test_relative_links_resolve(page):
    assert dead_links(page) == []


def test_the_reference_has_every_public_name():
    page = read(ROOT / "docs" / "reference" / "python.md")
    assert set(re.findall(r"^(?:   |.*automodule:: knowclust\.)(\w+)$", page, re.MULTILINE)) == set(kc.__all__)


def test_a_faulty_page_is_caught(tmp_path):
    page = tmp_path / "page.md"
    good = (
        "# A `b`\n```python\nx = 1\n```\n<!-- not run: no GPU -->\n```python\n1 / 0\n```\n```pycon\n>>> x\n1\n\n```\n"
    )
    page.write_text(good + "[a](#a-b) [b](page.md#c) [c](gone.md) [d](https://example.org) `f[0](x)`")
    assert run_page(page)["x"] == 1
    assert dead_links(page) == ["page.md#c", "gone.md"]
    for code, error in [(">>> x\n2", AssertionError), ("y", NameError)]:
        page.write_text(f"{good}```python\n{code}\n```\n")
        with pytest.raises(error):
            run_page(page)

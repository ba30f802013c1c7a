"""Reading the manual's pages, and following their commands."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(
    r"(?:Save\sthis\sas\s`(?P<file>[^`]+)`:\s+|<!-- exit status (?P<status>\d) -->\s+)?"
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


def blocks(page):
    return list(_BLOCK.finditer((DOCS / page).read_text(encoding="utf-8")))


def follow(page, folder, run):
    """Save the page's files and run its commands, in order. `run(line, status)` returns what the command printed.

    A block of text after a command must be among that command's lines. The result is all that was printed.
    """
    printed = []
    for block in blocks(page):
        if block["file"]:
            (folder / block["file"]).write_text(block["code"], encoding="utf-8")
        elif block["language"] == "sh":
            printed += [run(line, int(block["status"] or 0)) for line in block["code"].splitlines()]
        elif block["language"] == "text":
            assert set(block["code"].splitlines()) <= set(printed[-1].splitlines())
    assert printed
    return printed

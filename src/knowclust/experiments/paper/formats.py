"""A finished table, and its CSV, Markdown and LaTeX."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd
from tabulate import tabulate

KEYS, OURS, PUBLISHED, RESULTS = "", "Ours", "Published", "Results"  # upper headings
_ROWS_ON_A_PAGE = 56
_MARKDOWN_MARKS = {"best": "**{}**", "tied": "*{}*"}
_LATEX_MARKS = {
    "best": r"\textcolor[HTML]{{00704F}}{{\textbf{{{}}}}}",
    "tied": r"\textcolor[HTML]{{0060A8}}{{\textit{{{}}}}}",
    "missing": r"\textcolor{{gray}}{{{}}}",
    "published": r"\textcolor[gray]{{0.4}}{{{}}}",
}
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # A bracket that opens a row would be read as an argument of the rule or line break before it.
        "[": "{[}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\N{EN DASH}": "--",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "±": r"$\pm$",
        "↑": r"$\uparrow$",
        "†": r"$^\dagger$",
        "↓": r"$\downarrow$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "≠": r"$\neq$",
        "≈": r"$\approx$",
        "\N{MINUS SIGN}": "$-$",
        "λ": r"$\lambda$",
        "ₑ": "$_e$",
    }
)


def escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text).replace("\n", " ")


@dataclass(frozen=True)
class Row:
    cells: Sequence[tuple[str, str]]  # the text, and "", "best", "tied" or "missing"
    starts_block: bool = False  # drawn with a rule above
    published: bool = False  # the paper's numbers for the row before


@dataclass(frozen=True)
class PaperTable:
    data: pd.DataFrame  # for programs: the CSV file
    columns: Sequence[tuple[str, str]]  # for people: each column's upper and lower heading; the first is the data set
    rows: Sequence[Row]
    legend: list[str]  # sentences that say how to read it

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each upper heading, and how many columns it covers."""
        return [(group, len(list(columns))) for group, columns in groupby(group for group, _ in self.columns)]


def csv_text(fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        known = {name: value for name, value in row.items() if not pd.isna(value)}
        # The last digits of a float vary between machines, and these files are tracked.
        writer.writerow({name: round(value, 8) if isinstance(value, float) else value for name, value in known.items()})
    return text.getvalue()


def to_markdown(table: PaperTable, heading: str, notes: Sequence[str]) -> str:
    headers = [
        escape_markdown(title if group in (KEYS, OURS, RESULTS) else f"{group}: {title}")
        for group, title in table.columns
    ]
    cells = [
        [_MARKDOWN_MARKS.get(mark, "{}").format(escape_markdown(text)) for text, mark in row.cells]
        for row in table.rows
    ]
    alignment = ["left" if group == KEYS else "right" for group, _ in table.columns]
    body = tabulate(cells, headers, "pipe", disable_numparse=True, colalign=alignment if cells else None)
    return "\n\n".join([f"# {escape_markdown(heading)}", body, *map(escape_markdown, filter(None, notes))]) + "\n"


def to_latex(table: PaperTable, title: str, label: str, notes: Sequence[str]) -> str:
    """One float, or several if the rows would not fit a page. To save width, data sets head their rows."""
    parts: list[list[Row]] = [[]]
    for _, members in groupby(table.rows, key=lambda row: row.cells[0]):
        for start in range(0, len(rows := list(members)), _ROWS_ON_A_PAGE):
            if len(parts[-1]) + len(piece := rows[start : start + _ROWS_ON_A_PAGE]) > _ROWS_ON_A_PAGE:
                parts.append([])
            parts[-1] += piece
    lines = [r"% Needs \usepackage{booktabs,graphicx,xcolor}"]
    for part in parts:
        first = rf"\caption{{{escape_latex(title)}}}\label{{{label}}}"
        unlisted = r"\addtocounter{table}{-1}\renewcommand{\addcontentsline}[3]{}"
        later = rf"{unlisted}\caption{{{escape_latex(title)} (continued)}}"
        lines += [
            r"\begin{table}[htbp]",
            first if part is parts[0] else later,
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_tabular(table, part),
            r"}\par\smallskip\raggedright",
            *(escape_latex(note) + r"\par" for note in notes if note and part is parts[-1]),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _tabular(table: PaperTable, rows: Sequence[Row]) -> list[str]:
    columns, upper, rules, end = table.columns[1:], [], [], 0
    for group, width in table.spans:
        width -= group == KEYS
        upper.append(rf"\multicolumn{{{width}}}{{c}}{{{_wrapped(group, 9 * width)}}}")
        rules.append(rf"\cmidrule(lr){{{end + 1}-{end + width}}}" if group else "")
        end += width
    cells = [
        [_latex_cell(text, "published" if row.published else mark) for text, mark in row.cells[1:]] for row in rows
    ]
    grid = tabulate(
        [[_wrapped(title, 12) for _, title in columns], *cells], tablefmt="latex_raw", disable_numparse=True
    )
    header, *body = grid.splitlines()[2:-2]  # less tabulate's own frame
    alignment = "".join("l" if group == KEYS else "r" for group, _ in columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", " & ".join(upper) + r" \\", "".join(rules), header]
    dataset = None
    for row, line in zip(rows, body, strict=True):
        if dataset != (dataset := row.cells[0][0]):
            lines.append(rf"\midrule\multicolumn{{{end}}}{{l}}{{\textbf{{{escape_latex(dataset)}}}}} \\")
        elif row.starts_block:
            lines.append(r"\addlinespace")
        lines.append(line)
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _latex_cell(text: str, mark: str) -> str:
    return text and _LATEX_MARKS.get(mark, "{}").format(escape_latex(text.replace(" ± ", "±")))


def _wrapped(title: str, width: int) -> str:
    lines = [escape_latex(line) for line in textwrap.wrap(title, width, break_long_words=False, break_on_hyphens=False)]
    return r"\shortstack{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)

"""A table as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from knowclust.experiments.paper.item import Item
from knowclust.experiments.paper.scale import Scale
from knowclust.experiments.paper.table import PaperColumn, PaperTable

_MARKDOWN_MARKS = {"best": "**{}**", "tied": "*{}*"}
_LATEX_MARKS = {
    "best": r"\textcolor[HTML]{{00704F}}{{\textbf{{{}}}}}",
    "tied": r"\textcolor[HTML]{{0060A8}}{{\textit{{{}}}}}",
    "missing": r"\textcolor{{gray}}{{{}}}",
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
        "λ": r"$\lambda$",
    }
)


def escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text).replace("\n", " ")


def csv_text(fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        # The last digits of a float vary between machines, and these files are tracked.
        writer.writerow({name: round(value, 8) if isinstance(value, float) else value for name, value in row.items()})
    return text.getvalue()


def scale_fields(scale: Scale) -> dict[str, object]:
    return {
        "source": scale.source,
        "source_title": scale.source_title,
        "rows": scale.rows or "",
        "notes": "; ".join(map(str, scale.notes)),
    }


def to_csv(table: PaperTable, item: Item) -> str:
    rows = [
        {name: value for cell in row.cells for name, value in cell.fields.items()}
        | {"preset": item.preset, **scale_fields(item.scales[row.dataset])}
        for row in table.rows
    ]
    return csv_text(list(dict.fromkeys(name for row in rows for name in row)), rows)


def to_markdown(table: PaperTable, item: Item) -> str:
    def header(column: PaperColumn) -> str:
        return escape_markdown(f"Published {column.title}" if column.side == "published" else column.title)

    grid = [
        [header(column) for column in table.columns],
        [":--" if column.side == "key" else "--:" for column in table.columns],
        *(
            [_MARKDOWN_MARKS.get(cell.mark, "{}").format(escape_markdown(cell.text)) for cell in row.cells]
            for row in table.rows
        ),
    ]
    body = "\n".join(f"| {' | '.join(line)} |" for line in grid)
    notes = map(escape_markdown, _notes(table, item))
    return "\n\n".join([f"# {escape_markdown(item.heading)}", body, *notes]) + "\n"


def to_latex(table: PaperTable, item: Item) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    spans, rules, start = [], [], 1
    for _, title, width in table.spans():
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{escape_latex(title)}}}")
        if title:
            rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    body = []
    for row in table.rows:
        if row.starts_block:
            body.append(r"\midrule")
        body.append(line(_LATEX_MARKS.get(cell.mark, "{}").format(escape_latex(cell.text)) for cell in row.cells))
    alignment = "".join("l" if column.side == "key" else "r" for column in table.columns)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx,xcolor}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape_latex(item.title)}}}",
        rf"\label{{{item.name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(spans),
        " ".join(rules),
        line(escape_latex(column.title) for column in table.columns),
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\footnotesize\raggedright",
        *(escape_latex(paragraph) + r"\par" for paragraph in _notes(table, item)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _notes(table: PaperTable, item: Item) -> list[str]:
    return [paragraph for paragraph in (" ".join(table.legend), *item.footnote) if paragraph]

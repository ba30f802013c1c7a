"""One LaTeX file with the ledger and every table and figure, made from the files that `draw_item` wrote."""

import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from knowclust.atomic import atomic_path, write_text
from knowclust.experiments.paper.files import item_files, number_of, read_part
from knowclust.experiments.paper.formats import escape_latex

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
% Without Latin Modern, the T1 encoding could bring in Type 3 fonts.
\IfFileExists{lmodern.sty}{\usepackage[T1]{fontenc}\usepackage{lmodern}}{}
\usepackage{amssymb,array,booktabs,float,graphicx,longtable,xcolor}
\usepackage[hidelinks,hypertexnames=false]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{3pt}
\raggedbottom
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{\dimexpr#1\linewidth-2\tabcolsep}}
\newcommand{\keeptogether}{\par\ifdim\dimexpr\pagegoal-\pagetotal<11\baselineskip\newpage\fi}
\ifdefined\DeclareUnicodeCharacter
  \DeclareUnicodeCharacter{2272}{\ensuremath{\lesssim}}\DeclareUnicodeCharacter{2273}{\ensuremath{\gtrsim}}
\fi
% A character that LaTeX does not know is printed as its code.
\newcommand{\unknown}[2]{\ifdefined\DeclareUnicodeCharacter\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{[U+#2]}\fi\fi}"""


def write_document(path: Path, names: Iterable[str], *, source: str, ledger: Path, tables: Path, figures: Path) -> None:
    """The figures are named by their paths from `path`. `source` is a sentence that says where the runs come from."""
    judged, unnumbered = read_part(ledger), Counter[str]()
    body = [r"\section*{Tables, figures and claims}", escape_latex(source), r"\tableofcontents"]
    body += [r"{\small\parskip=0pt\listoftables\listoffigures}", r"\clearpage", *_overview(judged)]
    body += [r"\clearpage\section{Tables and figures}"]
    for name in names:
        files, kind = item_files(name, tables=tables, figures=figures), name.partition("_")[0]
        unnumbered[kind] += not number_of(name)
        body.append(rf"\renewcommand{{\the{kind}}}{{{number_of(name) or f'S.{unnumbered[kind]}'}}}")
        if kind == "table":
            body.append(files["tex"].read_text(encoding="utf-8").replace(r"\begin{table}[htbp]", r"\begin{table}[H]"))
        else:
            picture = Path(os.path.relpath(files["pdf"], path.parent)).as_posix()
            body.append(_figure(name, picture, read_part(files["json"])))
    body += _comparisons(judged)
    text = "\n\n".join(body)
    unknown = [rf"\unknown{{{letter}}}{{{ord(letter):04X}}}" for letter in sorted(set(text)) if not letter.isascii()]
    write_text(path, "\n".join([_PREAMBLE, *unknown, r"\begin{document}", text, r"\end{document}", ""]))


def compile_document(path: Path) -> None:
    """Write the PDF beside the LaTeX file, with pdflatex. A ValueError gives LaTeX's complaint."""
    with tempfile.TemporaryDirectory() as scratch:
        # The date and the folder would otherwise change the bytes.
        start = rf"\pdfinfoomitdate=1\pdftrailerid{{}}\pdfsuppressptexinfo=-1\input{{{path.name}}}"
        options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", f"-output-directory={scratch}"]
        for _ in range(3):  # the lists of contents appear in the second pass, and move the pages
            command = ["pdflatex", *options, f"-jobname={path.stem}", start]
            done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
            if done.returncode:
                complaint = done.stdout.partition("\n!")[2] or done.stdout[-1000:] + done.stderr
                raise ValueError(f"{path} is written, but pdflatex could not compile it:{complaint}")
        with atomic_path(path.with_suffix(".pdf")) as copy:
            copy.write_bytes((Path(scratch) / f"{path.stem}.pdf").read_bytes())


def _figure(name: str, picture: str, part: Mapping[str, Any]) -> str:
    """The caption takes the place of the figure's own heading and footnote."""
    trim = "trim=0 {}bp 0 {}bp".format(*part["margins"])
    size = f"width={min(round(0.72 * part['width']), 480)}bp"  # letters of the notes' size, within the line
    return "\n".join(
        [
            r"\begin{figure}[H]\centering",
            rf"\includegraphics[{trim},clip,{size},height=0.8\textheight,keepaspectratio]{{{picture}}}",
            rf"\caption{{{escape_latex(part['title'])}}}\label{{{name}}}",
            r"\smallskip\scriptsize\raggedright",
            *(escape_latex(note) + r"\par" for note in part["notes"]),
            r"\end{figure}",
        ]
    )


def _overview(ledger: Mapping[str, Any]) -> Iterator[str]:
    yield r"\section{The papers' claims}"
    yield escape_latex(f"{ledger['summary']} {ledger['guide']}")
    columns = {"No.": 1, "Claim": 9, "Verdict": 3.5, "Measure": 3.5, "Ours": 3.5, "Published": 3.5}
    rows = [
        [
            str(number),
            claim["says"],
            claim["verdict"] + (f" ({claim['extent']})" if claim["extent"] else ""),
            *(claim["example"][name] for name in ("measure", "ours", "published")),
        ]
        for number, claim in enumerate(ledger["claims"], start=1)
    ]
    yield _long_table(columns, rows)
    yield r"\subsection*{How verdicts are reached}"
    yield _long_table({"Verdict": 1, "Of the claim's comparisons": 3}, ledger["verdicts"].items())
    yield from map(escape_latex, ledger["rules"])


def _comparisons(ledger: Mapping[str, Any]) -> Iterator[str]:
    widths = {"comparison": 7, "ours": 4.2, "preset": 1.6, "runs": 1.7, "published": 3.8, "outcome": 3.5}
    for section, title in [("claims", "Every comparison"), ("faults", "The effect of each published fault")]:
        yield rf"\clearpage\section{{{title}}}"
        columns = ledger["columns"][section]
        for number, entry in enumerate(ledger[section], start=1):
            is_claim = section == "claims"
            heading = f"Claim {number}: {entry['verdict']}" if is_claim else entry["name"].replace("_", " ")
            yield rf"\keeptogether\subsection*{{{escape_latex(heading[0].upper() + heading[1:])}}}"
            tally = f" In our runs, {entry['tally']}." if is_claim else ""
            yield escape_latex(f"{entry['says']} ({entry['where']}){tally} {entry['reading']}")
            rows = [[row[name] for name in columns] for row in entry["rows"]]
            bold = entry["example"]["place"] if is_claim else None
            yield _long_table({title: widths.get(name, 4) for name, title in columns.items()}, rows, bold)
            facts = [f"{name.capitalize()}: {entry[name]}." for name in ("scale", "departures") if entry[name]]
            yield rf"{{\scriptsize {escape_latex(' '.join([*facts, entry['caveats']]))}\par}}"


def _long_table(widths: Mapping[str, float], rows: Iterable[Sequence[str]], bold: int | None = None) -> str:
    """Columns with these headings and relative widths. The row numbered `bold` begins in bold."""
    columns = "".join(f"L{{{0.999 * width / sum(widths.values()):.4f}}}" for width in widths.values())
    lines = [
        r"\bfseries " * (place == bold) + " & ".join(map(escape_latex, row)) + r" \\"
        for place, row in enumerate([*rows, list(widths)])
    ]
    start = rf"{{\scriptsize\tabcolsep=3pt\LTpre=3pt\LTpost=3pt\extrarowheight=2pt\begin{{longtable}}{{{columns}}}"
    return "\n".join([start, r"\toprule", lines.pop(), r"\midrule\endhead", *lines, r"\bottomrule\end{longtable}}"])

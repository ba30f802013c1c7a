"""The options that several commands share."""

import argparse
import csv
import os
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

FORMATS = "CSV, TSV, xlsx, Parquet, npy or npz"
_LONGEST_WAIT = 10**8  # seconds; timers overflow not far above


def command(commands: Any, name: str, summary: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=textwrap.fill(description, 78),
        epilog=f"example:\n  knowclust {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print the result, or the failure, as one JSON object")
    parser.add_argument("--id", metavar="COLUMN", help="the column that names the rows (default: row numbers from 0)")
    _add_layout(parser)
    return parser


def _add_layout(parser: argparse.ArgumentParser) -> None:
    about = "For a table that is misread. They describe DATA or, without it, the first file. Lines count from 1."
    add = parser.add_argument_group("reading the table", textwrap.fill(about, 76)).add_argument
    add("--encoding", metavar="NAME", help="such as cp1251; also of the other files, unless they are in Unicode")
    add("--sep", metavar="CHAR", type=_separator, help="the character between cells, or tab")
    add("--decimal", metavar="CHAR", choices=[".", ","], help="the decimal mark: a point or a comma")
    line = bounded(int, 0, 10**9, "a line number from 1, or 0 for no header")
    add("--header-row", metavar="N", type=line, help="the line that names the columns, or 0 if none does")
    add("--skip-rows", metavar="2,3", type=_lines, action="extend", default=[], help="lines to leave out")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first that has the --id column, or is not empty)")
    add("--hidden-rows", choices=["keep", "skip"], help="whether the rows that a workbook hides or filters out count")
    add("--date-order", choices=["dmy", "mdy"], help="whether the day or the month comes first in 01/02/2024")


def _separator(text: str) -> str:
    return "\t" if text.lower() in ("tab", "\\t") else text


def _lines(text: str) -> list[int]:
    return list(map(bounded(int, 1, 10**9, "line numbers from 1, as in 2,3"), text.split(",")))


def bounded(kind: type, low: float, high: float, wanted: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}")

    return convert


cluster_count = bounded(int, 1, 10**6, "a whole number from 1 to a million")


def add_clusters(parser: argparse.ArgumentParser) -> None:
    meaning = "the number of clusters, if the last ones may be empty"
    parser.add_argument("-k", "--clusters", metavar="K", type=cluster_count, help=meaning)
    add_names(
        parser, "the clusters' names in order, if they are numbers, some are empty, or a rule goes by their order"
    )


def add_names(parser: argparse.ArgumentParser, meaning: str, places: str = "") -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--names", metavar="A,B", action=_Names, help=meaning)
    meaning = "a row for each cluster, with its name first and columns that rules can name; book.xlsx:Sheet for a sheet"
    either.add_argument("--cluster-table", metavar="FILE", help=meaning + places)


def cluster_file(arguments: argparse.Namespace) -> Path | None:
    """The file of `--cluster-table`, which no output may replace."""
    if not arguments.cluster_table:
        return None
    from knowclust.tables.options import file_and_sheet  # imports pandas

    return file_and_sheet(arguments.cluster_table)[0]


class _Names(argparse.Action):
    """Given once, the flag lists all the names. Repeated, it takes one each time, which may hold commas."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, text: Any, option_string: Any = None) -> None:
        typed = namespace.typed_names = [*getattr(namespace, "typed_names", ()), text.strip()]
        try:
            namespace.names = typed if len(typed) > 1 else _names(text)
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def _names(text: str) -> list[str]:
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    if not names or not all(names) or len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"must be different names with commas between them, not {text!r}")
    return names


def add_constraints(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument(
        "--constraints",
        metavar="FILE",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        required=required,
        help="pair files (columns a, b and relation or score), squares of scores and .rules files; may be repeated",
    )


def add_knowledge(parser: argparse.ArgumentParser, *, required: bool) -> None:
    add_constraints(parser, required=required)
    parser.add_argument("--report", metavar="HTML", type=Path, help="also write one page that shows the result")


def add_known(parser: argparse.ArgumentParser, effect: str) -> None:
    meaning = f"a column of DATA with the clusters of some rows, or an earlier output file; {effect}"
    parser.add_argument("--known", metavar="COLUMN", help=meaning)


def add_round(parser: argparse.ArgumentParser, effect: str, limit: str) -> None:
    meaning = f"an earlier output, or a column of the table, whose rows may have come or left since; {effect}"
    parser.add_argument("--from", dest="before", metavar="OLD", help=meaning)
    count = bounded(int, 0, 10**12, "a whole number from 0")
    parser.add_argument("--max-moves", metavar="N", type=count, help=f"with --from: {limit}")


def add_next_round(parser: argparse.ArgumentParser) -> None:
    effect = "the clusters keep their names, and as few rows move as the rules allow"
    add_round(parser, effect, "let up to so many rows move, where that gives a better result")


def add_keep_columns(parser: argparse.ArgumentParser, table: str) -> None:
    meaning = f"write {table} as it is, with the column cluster added"
    parser.add_argument("--keep-columns", action="store_true", help=meaning)


def known_file(known: str | None) -> Path | None:
    return Path(known) if known and os.path.isfile(known) else None


def add_model_and_rows(parser: argparse.ArgumentParser, rows: str) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="written by `knowclust fit --save`")
    parser.add_argument("data", metavar="DATA", type=Path, help=f"{rows}: {FORMATS}")


def add_data(parser: argparse.ArgumentParser) -> None:
    meaning = "the table whose columns the rules name; with --id its rows may be in any order"
    parser.add_argument("--data", metavar="DATA", type=Path, help=meaning)


def add_features(parser: argparse.ArgumentParser, purpose: str) -> None:
    group = parser.add_argument_group("features", textwrap.fill(f"The columns that {purpose}.", 76))
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument(
        "--columns", metavar="A,B", **repeated, help="use only these; * matches anything, as in 'pixel*'"
    )
    group.add_argument("--exclude", metavar="A,B", **repeated, help="leave these out; rules can still name them")
    group.add_argument("--categories", metavar="A,B", **repeated, help="take these as categories, even if numbers")
    group.add_argument("--numbers", metavar="A,B", **repeated, help="take these as numbers, even if they look like ids")
    weights = "how many columns each of these counts as; the others count as one"
    group.add_argument("--weights", metavar="A=3,B=2", type=_weights, action="extend", default=[], help=weights)
    group.add_argument(
        "--scale",
        choices=["auto", "standard", "none"],
        help="auto (the default) standardises each column, but keeps the proportions among numbered ones such as "
        "embeddings and pixels; standard standardises all; none leaves numbers as they are",
    )
    distances = "DATA is a square table of the distances between its rows, which take the place of features"
    group.add_argument("--distances", action="store_true", help=distances)
    group.add_argument("--text", metavar="COLUMN", **repeated, help="free text, to compare by its words (TF-IDF)")
    model = "compare --text by this sentence-transformers model instead; needs the extra `text`"
    group.add_argument("--text-model", metavar="NAME", help=model)
    add_location(group, "two columns of degrees, to compare by true distance; may be repeated")


def _weights(text: str) -> list[tuple[str, float]]:
    if not re.fullmatch(r"([^=]+=[^=,]+(,|$))+", text):
        raise argparse.ArgumentTypeError(f"must be columns with their weights, as in maths=3,reading=2; not {text!r}")
    weight = bounded(float, 1e-9, 1e9, "a number from 1e-9 to 1e9 for each column")
    return [(name.strip(), weight(value)) for name, value in re.findall(r"([^=]+)=([^=,]+),?", text)]


def add_location(parser: Any, meaning: str) -> None:
    parser.add_argument("--location", metavar="LAT,LON", action="append", default=[], type=_column_pair, help=meaning)


def _column_pair(text: str) -> tuple[str, str]:
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names):
        raise argparse.ArgumentTypeError(f"must name two columns, the latitude first, as in lat,lon; not {text!r}")
    return names[0], names[1]


def table_path(text: str) -> Path:
    if (path := Path(text)).suffix.lower() in (".npy", ".npz", ".xls", ".xlsm", ".ods"):
        raise argparse.ArgumentTypeError(f"{text} cannot be written; end the name in .csv, .xlsx or .parquet")
    return path


def add_output(
    parser: argparse.ArgumentParser,
    name: str = "LABELS",
    content: str = "id and cluster for each row, in input order",
    required: bool = True,
) -> None:
    meaning = f"the CSV (or .xlsx or .parquet) to write: {content}"
    parser.add_argument("-o", "--output", metavar=name, type=table_path, required=required, help=meaning)


def add_seed(parser: argparse.ArgumentParser, meaning: str) -> None:
    seed = bounded(int, 0, 2**32 - 1, "a whole number from 0 to 4294967295")
    parser.add_argument("--seed", metavar="N", type=seed, default=0, help=meaning)


def add_time_limit(parser: argparse.ArgumentParser) -> None:
    seconds = bounded(float, 1e-6, _LONGEST_WAIT, "a positive number of seconds")
    parser.add_argument(
        "--time-limit", metavar="SECONDS", type=seconds, help="search this long, unless a proof comes sooner"
    )

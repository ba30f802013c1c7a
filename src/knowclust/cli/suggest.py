"""`knowclust suggest`: the pairs most worth judging next, as a pair file to fill in or a page that asks them."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
from knowclust.cli.progress import working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "suggest",
        "choose the pairs most worth judging next",
        "Write the pairs whose answers would teach the model most, the most useful first. Fill in the relation column "
        "with together or apart, leave the doubtful ones blank, and give the file to `knowclust fit --constraints`. "
        "With --report, a page shows the pairs one by one and saves that file.",
        "digits.model digits.npy -n 50 --constraints pairs.csv -o to_judge.csv",
    )
    options.add_model_and_rows(parser, "the rows to choose among")
    count = options.bounded(int, 1, 10**5, "a whole number from 1 to 100,000")
    parser.add_argument("-n", "--pairs", metavar="N", type=count, default=50, help="how many (default: 50)")
    options.add_output(parser, "PAIRS", "the columns a, b and a blank relation", required=False)
    meaning = "write one offline page that shows each pair side by side, takes the answers and saves them"
    parser.add_argument("--report", metavar="HTML", type=Path, help=meaning)
    meaning = "the columns that the page shows; pixels and paths of pictures are drawn"
    meaning += " (default: all but embeddings and those that the fit excluded)"
    parser.add_argument("--show", metavar="A,B", action="append", help=meaning)
    meaning = "if DATA holds only embeddings: a file with the same rows as texts, pictures or paths of pictures"
    parser.add_argument("--show-from", metavar="FILE", type=Path, help=meaning)
    options.add_constraints(parser, required=False)
    options.add_seed(parser, "the same seed gives the same pairs (default: 0)")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    if (arguments.show or arguments.show_from) and not arguments.report:
        raise ValueError("--show and --show-from are for a page; name it, as in --report judge.html")
    if not (arguments.output or arguments.report):
        raise ValueError("give -o PAIRS for a file to fill in, or --report HTML for a page to judge the pairs on")
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(paths, [arguments.model, arguments.data, arguments.show_from, *arguments.constraints])
    with working(f"Choosing pairs of {arguments.data}"):
        from knowclust.cli.inputs import Reading, load_model, read_beside, read_knowledge, read_rows
        from knowclust.methods.suggest import suggest_pairs
        from knowclust.results.judging import judging_page
        from knowclust.tables import write_table
        from knowclust.wording import counted, listing

        if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--report {arguments.report} is a page for a browser; end its name in .html")
        if arguments.output:
            _refuse_answers(arguments.output, arguments.encoding)
        model = load_model(arguments.model)
        if not hasattr(model, "estimator_"):
            raise ValueError(
                f"{arguments.model} makes groups that are alike, so it learns nothing from pairs; fit without --mix"
            )
        reading, names = Reading.of(arguments), model.cluster_names_
        table = read_rows(reading, arguments.data)
        shown = read_beside(reading, arguments.show_from, table) if arguments.show_from else None
        X = model.encode(table)
        knowledge = read_knowledge(reading, table.ids, model.n_clusters_, table, lambda: X, names, model.locations())
        try:
            pairs = suggest_pairs(model.estimator_, X, arguments.pairs, knowledge, random_state=arguments.seed)
        except TypeError as error:
            raise ValueError(f"{arguments.model} cannot choose pairs ({error}); fit with another --method") from error
        a, b = ([table.ids[row] for row in rows] for rows in pairs.T)
        with outputs.staged() as scratch:
            if arguments.output:
                write_table(scratch["--output"], {"a": a, "b": b, "relation": [""] * len(a)})
            if arguments.report:
                shown = _with_excluded_hidden(table, model.encoder_) if shown is None else shown
                judging_page(shown, pairs, scratch["--report"], show=arguments.show)
    short = "; no others are left to ask" if len(a) < arguments.pairs else ""
    written, advice = list(map(str, outputs.paths.values())), "Fill in `relation` with together or apart."
    if arguments.report:
        advice = "Open the page in a browser, and give the file that it saves to `knowclust fit --constraints`."
    text = f"Wrote {counted(len(a), 'pair')} to {listing(written)}{short}. {advice}"
    return Outcome(text, {"status": "done", "pairs": len(a), "written": written})


def _with_excluded_hidden(table: Any, encoder: Any) -> Any:
    """The page goes to other people, so it shows a column that the fit excluded only if `--show` names it."""
    from knowclust.tables import Table
    from knowclust.tables.features import TableEncoder

    if not isinstance(encoder, TableEncoder) or not (excluded := encoder.for_next_round(table).exclude):
        return table
    return Table(table.path, replace(table.sheet, hidden=table.sheet.hidden.union(excluded)), table.id_column)


def _refuse_answers(path: Path, encoding: str | None) -> None:
    """The last round's file may hold an hour of somebody's judgements, even if it cannot be read."""
    from knowclust.tables.pairs import read_pair_table

    if not path.exists() or not path.stat().st_size:
        return
    try:
        table = read_pair_table(path, encoding)
    except ValueError as error:
        raise ValueError(f"--output {path} may hold answers; remove it, or choose another name ({error})") from error
    others = [name for name in table.columns if name.casefold() not in ("a", "b")]  # the heading may have been changed
    is_pair_file = len(others) < len(table.columns) or "relation" in map(str.casefold, others)
    if is_pair_file and any(any(table.text(name)) for name in others):
        raise ValueError(f"--output {path} holds answers; pass it as --constraints, and choose another name")

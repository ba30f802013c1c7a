"""`knowclust assign`: people's best choices, under constraints."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import Best, interruptible, working

_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "assign",
        "give people their best choices, under constraints",
        "Give each row one choice, so that the total rating is the best that the constraints allow. A blank is worse "
        "than any rating, so as few rows as possible get a choice that they left blank.",
        "ratings.csv --id student --best high --constraints projects.rules -o projects.csv",
    )
    ratings = f"a row for each person and a column of numbers for each choice: {options.FORMATS}"
    parser.add_argument("ratings", metavar="RATINGS", type=Path, help=ratings)
    parser.add_argument("--best", choices=["high", "low"], required=True, help="high for scores, low for ranks")
    options.add_output(parser, content="each row's id and the name of its choice, in input order")
    options.add_knowledge(parser, required=False)
    options.add_data(parser)
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "A,B"}
    parser.add_argument("--columns", **repeated, help="the choices (default: every column of numbers)")
    parser.add_argument("--exclude", **repeated, help="columns that are no choices; rules can still name them")
    options.add_location(parser, "two columns of degrees, for rules in km or mi")
    options.add_time_limit(parser)
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(paths, [arguments.ratings, arguments.data, *arguments.constraints])
    with working(f"Reading {arguments.ratings}"):
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words, read_knowledge
        from knowclust.cli.tables import aligned_data
        from knowclust.preferences import assign, choices_of
        from knowclust.wording import listing

        table = options.read_input(arguments, arguments.ratings, arguments.id)
        names = choices_of(table, arguments.columns, arguments.exclude)
        if arguments.id is None and names[0].casefold() == "id":
            raise ValueError(f"{table.path}: column {names[0]!r} would be a choice; add --id {names[0]}")
        data = table if arguments.data is None else aligned_data(arguments, table)
        knowledge = read_knowledge(arguments, table.ids, len(names), data, None, names)
        if taken := [name for name in names if name in knowledge.partner_columns and data is table]:
            raise ValueError(f"column {taken[0]!r} names partners, so it is no choice; add --exclude {taken[0]}")
    best = Best(shows_cost=False)
    with interruptible() as was_interrupted, in_own_words(knowledge), working("Assigning", True, best.words):
        found = assign(
            table, knowledge, best=arguments.best, columns=names, time_limit=arguments.time_limit, progress=best.update
        )
        interrupted = was_interrupted()

    result = CheckedLabels(table.ids, found.labels, found.memberships, knowledge, names)
    proof = "optimal" if found.status == "optimal" else "feasible, but the search ended before a proof"
    result.note("Status", f"{proof}: the ratings total {found.total:,.10g}", status=found.status, total=found.total)
    counts = Counter(found.ranks.tolist())
    by_rank = {rank: counts[rank] for rank in sorted(counts) if rank}
    got = [f"{count:,} {_ordinal(rank)}" for rank, count in by_rank.items()]
    got += [f"{counts[0]:,} got one that they left blank"] * bool(counts[0])
    result.note("Choices", listing(got, most=len(got)), choices=by_rank, unrated=counts[0])
    if left_out := [
        name for name in table.columns if name not in names and not (arguments.columns or arguments.exclude)
    ]:
        result.note("Left out", f"columns of text are no choices: {listing(left_out)}")
    if interrupted:
        result.note_interruption()
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.report:
            result.write_report(scratch["--report"], arguments.ratings.name)
    return result.outcome(outputs)


def _ordinal(rank: int) -> str:
    return f"got their {_ORDINALS[rank - 1]} choice" if rank <= len(_ORDINALS) else f"got choice number {rank}"

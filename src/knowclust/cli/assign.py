"""`knowclust assign`: people's best choices, under constraints."""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import Best, interruptible, working

if TYPE_CHECKING:
    from knowclust.files import KnowledgeFiles, Table
    from knowclust.preferences.sheet import Preferences

_MOST_NAMED = 20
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
    ratings = f"a row for each person, with a rating for each choice or a list of choices: {options.FORMATS}"
    parser.add_argument("ratings", metavar="RATINGS", type=Path, help=ratings)
    repeated: dict[str, Any] = {"action": "append", "metavar": "A,B"}
    parser.add_argument("--best", choices=["high", "low"], help="high for scores, low for ranks")
    meaning = "in place of --best: the columns whose cells name choices, the best first; * matches anything"
    parser.add_argument("--choices", **repeated, help=meaning)
    meaning = "with --choices: all that are on offer, in order (default: those that somebody named)"
    parser.add_argument("--names", **repeated, help=meaning)
    options.add_output(parser, content="each row's id and the name of its choice, in input order")
    options.add_knowledge(parser, required=False)
    options.add_data(parser)
    parser.add_argument("--columns", **repeated, help="the columns of ratings (default: every column of numbers)")
    parser.add_argument("--exclude", **repeated, help="columns that are no choices; rules can still name them")
    parser.add_argument("--categories", **repeated, help="columns that hold codes, and so are no choices")
    parser.add_argument("--numbers", **repeated, help="columns that hold amounts, though they look like codes")
    meaning = "what stands for a blank, such as 0 or x; none says that no number does"
    parser.add_argument("--blank", **repeated, help=meaning)
    options.add_location(parser, "two columns of degrees, for rules in km or mi")
    options.add_time_limit(parser)
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(paths, [arguments.ratings, arguments.data, *arguments.constraints])
    with working(f"Reading {arguments.ratings}"):
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words
        from knowclust.constraints import ConstraintSet
        from knowclust.preferences.solving import solve
        from knowclust.wording import listing

        table, preferences, knowledge = _read(arguments)
    best = Best(shows_cost=False)
    with interruptible() as was_interrupted, in_own_words(knowledge), working("Assigning", True, best.words):
        found = solve(preferences, ConstraintSet(knowledge), arguments.time_limit, best.update)
        interrupted = was_interrupted()

    result = CheckedLabels(table.ids, found.labels, found.memberships, knowledge, found.names)
    proof = "optimal" if found.status == "optimal" else "feasible, but the search ended before a proof"
    total = f"the {'ranks' if preferences.are_places else 'ratings'} total {found.total:,.10g}"
    result.note("Status", f"{proof}: {total}", status=found.status, total=found.total)
    counts = Counter(found.ranks.tolist())
    by_rank = {rank: counts[rank] for rank in sorted(counts) if rank}
    got = [f"{count:,} {_ordinal(rank)}" for rank, count in by_rank.items()]
    unrated = [table.ids[row] for row in preferences.rows_with_a_blank(found.memberships)]
    if unrated:
        which = "one that they did not list" if preferences.are_places else "one that they left blank"
        got.append(f"{len(unrated):,} got {which} ({listing(unrated, most=_MOST_NAMED)})")
    result.note("Choices", listing(got, most=len(got)), choices=by_rank, unrated=len(unrated), unrated_ids=unrated)
    if not (arguments.columns or arguments.choices):
        told = table.named(arguments.exclude, "exclude")
        if left_out := [name for name in table.columns if name not in preferences.columns and name not in told]:
            result.note("Left out", f"these columns are no choices: {listing(left_out)}")
    if interrupted:
        result.note_interruption()
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.report:
            result.write_report(scratch["--report"], arguments.ratings.name)
    return result.outcome(outputs)


def _read(arguments: argparse.Namespace) -> tuple["Table", "Preferences", "KnowledgeFiles"]:
    from knowclust.cli.knowledge import read_knowledge
    from knowclust.cli.tables import aligned_data
    from knowclust.constraints.constraint_set import is_formula
    from knowclust.preferences.ratings import ask_about_rules
    from knowclust.preferences.reading import read_preferences
    from knowclust.preferences.sheet import setting

    table = options.read_input(arguments, arguments.ratings, arguments.id)
    if arguments.id is None and table.columns and table.columns[0].casefold() == "id":
        raise ValueError(f"{table.path}: column {table.columns[0]!r} names the rows; add --id {table.columns[0]}")
    table = table.declared(arguments.categories, arguments.numbers)
    data = table if arguments.data is None else aligned_data(arguments, table)
    places = [name for pair in arguments.location for name in pair if data is table]
    names = arguments.names
    preferences = read_preferences(
        table,
        best=arguments.best,
        choices=arguments.choices,
        names=names[0] if names and len(names) == 1 else names,  # repeated, the flag takes names that hold commas
        columns=arguments.columns,
        exclude=[*(arguments.exclude or ()), *places],
        categories=arguments.categories,
        blank=arguments.blank,
        has_rules=bool(arguments.constraints),
    )
    knowledge = read_knowledge(arguments, table.ids, len(preferences.names), data, None, preferences.names)
    if taken := [name for name in preferences.columns if name in knowledge.partner_columns and data is table]:
        raise ValueError(f"column {taken[0]!r} names partners, so it is no choice; add {setting('exclude', *taken)}")
    if data is table and not arguments.columns:
        ask_about_rules(table, preferences, knowledge.named_columns)
    for constraint in knowledge if preferences.are_places and not names else ():
        if constraint.clusters_named() and not is_formula(constraint):
            raise ValueError(f"{knowledge.label(constraint)} goes by the choices' order; give it with --names")
    return table, preferences, knowledge


def _ordinal(rank: int) -> str:
    return f"got their {_ORDINALS[rank - 1]} choice" if rank <= len(_ORDINALS) else f"got choice number {rank}"

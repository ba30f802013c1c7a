"""`knowclust assign`: people's best choices, under constraints."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
from knowclust.cli.progress import Best, interruptible, working

if TYPE_CHECKING:
    from knowclust.cli.inputs import Reading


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
    meaning = "RATINGS has a row for each person (--id) and choice: the columns of the choice and of its rating"
    parser.add_argument("--long", metavar="CHOICE,RATING", help=meaning)
    options.add_names(parser, "all the choices that are on offer, in order (default: those that the table names)")
    options.add_output(parser, content="each row's id and the name of its choice, in input order")
    options.add_keep_columns(parser, "RATINGS")
    options.add_knowledge(parser, required=False)
    options.add_next_round(parser)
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
    sources = [arguments.data, options.cluster_file(arguments), options.known_file(arguments.before)]
    kept = arguments.ratings if arguments.keep_columns else None
    outputs = Outputs(paths, [arguments.ratings, *arguments.constraints, *sources], kept)
    with working(f"Reading {arguments.ratings}"):
        from knowclust.cli.inputs import Reading, read_knowledge
        from knowclust.preferences.ratings import ask_about_rules
        from knowclust.preferences.solving import solve
        from knowclust.results.moves import note_earlier_ratings, note_round
        from knowclust.results.notes import note_assignment
        from knowclust.results.summary import Summary
        from knowclust.wording import listing, option

        reading = Reading.of(arguments)
        table, data, preferences, earlier = _read(arguments, reading)
        names = preferences.names
        knowledge = read_knowledge(reading, table.ids, len(names), data, None, names, earlier=earlier)
        if taken := [name for name in preferences.columns if name in knowledge.partner_columns and data is table]:
            raise ValueError(f"column {taken[0]!r} names partners, so it is no choice; add {option('exclude', *taken)}")
        if data is table and not (arguments.columns or arguments.long):
            ask_about_rules(table, preferences, knowledge.named_columns)
        if not preferences.has_order:
            knowledge.refuse_unstated_order("choices'")
    best = Best(shows_cost=False)
    with interruptible() as was_interrupted, working("Assigning", True, best.words):
        found = solve(preferences, knowledge, arguments.time_limit, best.update)
        interrupted = was_interrupted()

    summary = Summary(table, found.labels, found.memberships, knowledge, found.names)
    note_assignment(summary, found)
    summary.data = data
    note_round(summary, found.fewest_moves)
    note_earlier_ratings(summary, found)
    if not (arguments.columns or arguments.choices or arguments.long):
        told = {*table.named(arguments.exclude, "exclude"), *knowledge.demand_columns, *knowledge.label_columns}
        if left_out := [name for name in table.columns if name not in preferences.columns and name not in told]:
            summary.note("Left out", f"these columns are no choices: {listing(left_out)}")
    return outputs.finish(summary, interrupted)


def _read(arguments: argparse.Namespace, reading: "Reading") -> tuple[Any, Any, Any, Any]:
    """The table of the people, the one whose columns rules name, the preferences, and any earlier round."""
    from knowclust.cli.inputs import SideData, read_long_rows, read_round, read_rows
    from knowclust.preferences.reading import read_long, read_preferences
    from knowclust.tables.knowledge_reading import demand_columns

    settings = {name: vars(arguments)[name] for name in ("best", "choices", "columns", "blank")}
    if arguments.long:
        rows = read_long_rows(reading, arguments.ratings)
        table, preferences = read_long(rows, arguments.long, arguments.id, clusters=reading.clusters, **settings)
        return table, SideData(reading, table).table or table, preferences, read_round(reading, table)
    table = read_rows(reading, arguments.ratings)
    if arguments.id is None and table.columns and table.columns[0].casefold() == "id":
        raise ValueError(f"{table.path}: column {table.columns[0]!r} names the rows; add --id {table.columns[0]}")
    table = table.declared(arguments.categories, arguments.numbers)
    data, exclude = SideData(reading, table).table or table, list(arguments.exclude or ())
    if earlier := read_round(reading, table):
        exclude += earlier.own_columns
    if data is table:
        exclude += [name for pair in arguments.location for name in pair]
        exclude += demand_columns(reading.constraints, table, arguments.encoding)
    settings |= {"exclude": exclude, "categories": arguments.categories, "has_rules": bool(arguments.constraints)}
    return table, data, read_preferences(table, clusters=reading.clusters, **settings), earlier

"""`knowclust check`: which constraints some labels break."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
from knowclust.cli.progress import working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "check",
        "test labels against constraints",
        "List the constraints that the labels break. The exit status is 1 if a hard one is among them. "
        "With --labels or --mix, also describe the clusters, as after edits by hand.",
        "classes.csv --constraints school.rules --data pupils.csv --id name",
    )
    labels = "the columns id and cluster, as fit writes them: names, or numbers from 0 with -1 for noise"
    parser.add_argument("labels", metavar="LABELS", type=Path, help=labels)
    meaning = "LABELS is your own sheet, with the labels in this column; rules may name its other columns"
    parser.add_argument("--labels", dest="column", metavar="COLUMN", help=meaning)
    parser.add_argument("--mix", action="store_true", help="the groups are meant to be alike; say how alike they are")
    options.add_knowledge(parser, required=False)
    options.add_round(parser, "say who has moved", "more moves than these break a rule")
    options.add_data(parser)
    options.add_clusters(parser)
    options.add_features(parser, "the description, rules on distances and the report's map read")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    is_described = arguments.mix or arguments.column is not None
    if not (arguments.constraints or is_described or arguments.before):
        raise ValueError("there is nothing to check; give --constraints, --labels COLUMN, --mix or --from")
    outputs = Outputs(
        {"--report": arguments.report},
        [
            arguments.labels,
            arguments.data,
            *arguments.constraints,
            options.cluster_file(arguments),
            options.known_file(arguments.before),
        ],
    )
    with working(f"Checking {arguments.labels}"):
        from knowclust.cli.inputs import Reading, read_labels
        from knowclust.results.moves import note_earlier_mix, note_round
        from knowclust.results.notes import note_description, note_noise
        from knowclust.results.summary import Summary

        reading = Reading.of(arguments)
        column = (arguments.column or "cluster") if is_described else None
        labels, side, knowledge = read_labels(reading, arguments.labels, column, arguments.clusters)
        if arguments.mix and side.table is None:
            raise ValueError(f"{arguments.labels} has only labels; --mix needs the rows' columns, so add --data")
        table = side.table if is_described and side.table else labels.table
        given = knowledge if arguments.constraints or arguments.before else None
        summary = Summary(table, labels.numbers, labels.assignment, given, labels.names)
        side.show_in(summary)
        note_round(summary)
        note_noise(summary)
        if is_described and side.table:
            encoder = side.encoder(
                [name for name in (*knowledge.partner_columns, *knowledge.label_columns) if name in table.columns]
            )
            note_description(summary, encoder, arguments.mix)
            note_earlier_mix(summary, encoder)
    return outputs.finish(summary)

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
        "List the constraints that the labels break. The exit status is 1 if a hard one is among them.",
        "classes.csv --constraints school.rules --data pupils.csv --id name",
    )
    labels = "the columns id and cluster, as fit writes them: names, or numbers from 0 with -1 for noise"
    parser.add_argument("labels", metavar="LABELS", type=Path, help=labels)
    options.add_knowledge(parser, required=True)
    options.add_data(parser)
    options.add_clusters(parser)
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    outputs = Outputs(
        {"--report": arguments.report},
        [arguments.labels, arguments.data, *arguments.constraints, options.cluster_file(arguments)],
    )
    with working(f"Checking {arguments.labels}"):
        from knowclust.cli.inputs import read_labels
        from knowclust.results.notes import note_noise
        from knowclust.results.summary import Summary

        reading = options.Reading.of(arguments)
        labels, side, knowledge = read_labels(reading, arguments.labels, None, arguments.clusters)
        summary = Summary(labels.table, labels.numbers, labels.assignment, knowledge, labels.names)
        side.show_in(summary)
        note_noise(summary)
    return outputs.finish(summary)

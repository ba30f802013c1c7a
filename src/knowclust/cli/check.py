"""`knowclust check`: which constraints some labels break."""

import argparse
import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import working

if TYPE_CHECKING:
    from knowclust.cli.checked_labels import CheckedLabels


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
    add_clusters(parser)
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


def add_clusters(parser: argparse.ArgumentParser) -> None:
    meaning = "the number of clusters, if the last ones may be empty"
    parser.add_argument("-k", "--clusters", metavar="K", type=options.cluster_count, help=meaning)
    meaning = "the clusters' names in order, if they are numbers, some are empty, or a rule goes by their order"
    parser.add_argument("--names", metavar="A,B", type=_names, help=meaning)


def _names(text: str) -> list[str]:
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    if not names or not all(names) or len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"must be different names with commas between them, not {text!r}")
    return names


def note_noise(result: "CheckedLabels") -> None:
    if noise := [name for name, label in zip(result.ids, result.labels.tolist(), strict=True) if label < 0]:
        result.note("Noise", f"{len(noise):,} of {len(result.ids):,} rows are in no cluster", noise=noise)


def run(arguments: argparse.Namespace) -> Outcome:
    outputs = Outputs({"--report": arguments.report}, [arguments.labels, arguments.data, *arguments.constraints])
    with working(f"Checking {arguments.labels}"):
        import numpy as np

        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words
        from knowclust.cli.tables import SideData, read_label_knowledge, read_labels

        labels = read_labels(arguments, arguments.labels)
        side = SideData(labels.table, arguments)
        knowledge, n_clusters = read_label_knowledge(arguments, labels, side)
        memberships = np.pad(labels.memberships, [(0, 0), (0, n_clusters - labels.memberships.shape[1])])
        result = CheckedLabels(labels.table.ids, labels.numbers, memberships, knowledge, labels.names)
        note_noise(result)
        with in_own_words(knowledge):
            result.facts["status"] = "satisfied" if result.ok else "violated"
        if arguments.report:
            with outputs.staged() as scratch:
                result.write_report(scratch["--report"], arguments.labels.name, X=side.features_for_map())
    return result.outcome(outputs)

"""`knowclust check`: which constraints some labels break."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "check",
        "test labels against constraints",
        "List the constraints that the labels break. The exit status is 1 if a hard one is among them.",
        "classes.csv --constraints school.rules --data pupils.csv --id name",
    )
    parser.add_argument("labels", metavar="LABELS", type=Path, help="the columns id and cluster, as fit writes them")
    options.add_knowledge(parser, required=True)
    options.add_data(parser)
    meaning = "the number of clusters, if the last ones may be empty"
    parser.add_argument("-k", "--clusters", metavar="K", type=options.cluster_count, help=meaning)
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    outputs = Outputs({"--report": arguments.report}, [arguments.labels, arguments.data, *arguments.constraints])
    with working(f"Checking {arguments.labels}"):
        import numpy as np

        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import read_knowledge, refuse_misfits
        from knowclust.cli.tables import SideData, read_labels

        table, labels, memberships = read_labels(arguments)
        side = SideData(table, arguments)
        knowledge = read_knowledge(arguments, table.ids, None, side.table, side.features)
        shown = memberships.shape[1]
        n_clusters = arguments.clusters or max([shown, *(constraint.clusters_named() for constraint in knowledge)])
        refuse_misfits(knowledge, len(table), n_clusters)
        result = CheckedLabels(table.ids, labels, np.pad(memberships, [(0, 0), (0, n_clusters - shown)]), knowledge)
        result.facts["status"] = "satisfied" if result.ok else "violated"
        if arguments.report:
            with outputs.staged() as scratch:
                result.write_report(scratch["--report"], arguments.labels.name, X=side.features_for_map())
    return result.outcome(outputs)

"""`knowclust refine`: the cheapest labels that satisfy the constraints, from any clustering's scores."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.check import add_clusters, note_noise
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import Best, interruptible, working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "refine",
        "make another clustering's scores obey constraints",
        "Find the likeliest, or cheapest, labels that satisfy every hard constraint.",
        "scores.csv --id name --constraints pairs.csv -o labels.csv",
    )
    scores = f"a row for each point and a column of probabilities for each cluster, in order: {options.FORMATS}"
    parser.add_argument("scores", metavar="SCORES", type=Path, help=scores)
    options.add_output(parser)
    options.add_knowledge(parser, required=True)
    options.add_data(parser)
    form = parser.add_mutually_exclusive_group()
    meaning = "SCORES holds costs, such as distances: lower is better. For ratings or preferences: knowclust assign"
    form.add_argument("--cost", action="store_true", help=meaning)
    meaning = "SCORES is a table with labels in this column, of which as few change as can; rules may name its columns"
    form.add_argument("--labels", metavar="COLUMN", help=meaning)
    meaning = "with --labels: whether rows marked -1 stay in no cluster, unless a rule needs them in one"
    parser.add_argument("--keep-noise", action=argparse.BooleanOptionalAction, help=meaning)
    add_clusters(parser)
    parser.add_argument(
        "--gap",
        type=options.bounded(float, 0, 1, "a number from 0 to 1"),
        default=1e-3,
        help="stop this near the optimum, as a share of what the knowledge costs; 0 is exact (default: 0.001)",
    )
    options.add_search(parser, "accepted as in fit; refine's labels do not depend on it")
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    if arguments.labels is None and (arguments.keep_noise or arguments.clusters):
        raise ValueError("--keep-noise and --clusters go with --labels COLUMN; scores have a column for each cluster")
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(paths, [arguments.scores, arguments.data, *arguments.constraints])
    with working(f"Reading {arguments.scores}"):
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words, read_knowledge
        from knowclust.cli.tables import SideData, read_costs, read_label_knowledge, read_labels
        from knowclust.postprocess import refine
        from knowclust.wording import counted

        if arguments.labels is None:
            (table, cost), names = read_costs(arguments), arguments.names
            if names and len(names) != cost.shape[1]:
                raise ValueError(f"{table.path} has scores for {cost.shape[1]} clusters, but --names has {len(names)}")
            side = SideData(table, arguments)
            knowledge = read_knowledge(arguments, table.ids, cost.shape[1], side.table, side.features, names)
            given: dict[str, Any] = {"cost": cost}
        else:
            labels = read_labels(arguments, arguments.scores, arguments.labels)
            table, names = labels.table, labels.names
            side = SideData(table, arguments, arguments.labels)
            knowledge, n_clusters = read_label_knowledge(arguments, labels, side)
            if arguments.keep_noise is None and (n_noise := int((labels.numbers < 0).sum())):
                raise ValueError(
                    f"{table.path} has {counted(n_noise, 'row')} in no cluster; give --keep-noise to leave them so, "
                    "or --no-keep-noise to put them in any cluster that the rules allow"
                )
            given = {"labels": labels.numbers, "n_clusters": n_clusters, "keep_noise": bool(arguments.keep_noise)}
    best = Best()
    with (
        interruptible() as was_interrupted,
        in_own_words(knowledge),
        working("Enforcing the constraints", True, best.words),
    ):
        refined = refine(knowledge, **given, time_limit=arguments.time_limit, gap=arguments.gap, progress=best.update)
        interrupted = was_interrupted()

    result = CheckedLabels(table.ids, refined.labels, refined.memberships, knowledge, names)
    result.warn_of_empty_clusters()
    proof = "optimal" if refined.status == "optimal" else "feasible, but the search ended before a proof"
    proof += f": the cost is {refined.cost:.6g}, and no valid labels cost less than {refined.bound:.6g}"
    result.note("Status", proof, status=refined.status, cost=refined.cost, bound=refined.bound)
    if interrupted:
        result.note_interruption()
    moved = [table.ids[row] for row in refined.moved]
    origin = "their best cluster" if arguments.labels is None else "their label"
    result.note("Moved", f"{len(moved):,} of {len(table):,} rows, from {origin}", moved=moved)
    note_noise(result)
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.report:
            result.write_report(
                scratch["--report"], arguments.scores.name, X=side.features_for_map(), cost=given.get("cost")
            )
    return result.outcome(outputs)

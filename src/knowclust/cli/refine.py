"""`knowclust refine`: the cheapest labels that satisfy the constraints, from any clustering's scores."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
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
    options.add_keep_columns(parser, "--data, or else SCORES,")
    options.add_knowledge(parser, required=True)
    options.add_data(parser)
    form = parser.add_mutually_exclusive_group()
    meaning = "SCORES holds costs, such as distances: lower is better. For ratings or preferences: knowclust assign"
    form.add_argument("--cost", action="store_true", help=meaning)
    meaning = "SCORES is a table with labels in this column, of which as few change as can; rules may name its columns"
    form.add_argument("--labels", metavar="COLUMN", help=meaning)
    meaning = "with --labels: whether rows marked -1 stay in no cluster, unless a rule needs them in one"
    parser.add_argument("--keep-noise", action=argparse.BooleanOptionalAction, help=meaning)
    options.add_clusters(parser)
    parser.add_argument(
        "--gap",
        type=options.bounded(float, 0, 1, "a number from 0 to 1"),
        default=1e-3,
        help="stop this near the optimum, as a share of what the knowledge costs; 0 is exact (default: 0.001)",
    )
    options.add_seed(parser, "of the local search, which only hard problems reach (default: 0)")
    options.add_time_limit(parser)
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    if arguments.labels is None and (arguments.keep_noise or arguments.clusters):
        raise ValueError("--keep-noise and --clusters go with --labels COLUMN; scores have a column for each cluster")
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(
        paths,
        [arguments.scores, arguments.data, *arguments.constraints, options.cluster_file(arguments)],
        (arguments.data or arguments.scores) if arguments.keep_columns else None,
    )
    with working(f"Reading {arguments.scores}"):
        from knowclust.cli.inputs import Reading, SideData, read_knowledge, read_labels, read_rows
        from knowclust.postprocess import refine
        from knowclust.postprocess.costs import cost_matrix
        from knowclust.results import notes
        from knowclust.results.summary import Summary
        from knowclust.tables.labels import scores_in
        from knowclust.wording import counted

        reading = Reading.of(arguments)
        if arguments.labels is None:
            table = read_rows(reading, arguments.scores)
            scores = scores_in(table, arguments.cost)
            names = reading.clusters.names if reading.clusters else None
            if reading.clusters:
                scores = scores[:, _in_order(table, reading.clusters)]
            cost = scores if arguments.cost else cost_matrix(scores, None, None, None, 0)
            side = SideData(reading, table)
            knowledge = read_knowledge(reading, table.ids, cost.shape[1], side.table, side.features, names)
            given: dict[str, Any] = {"cost": cost}
        else:
            found, side, knowledge = read_labels(reading, arguments.scores, arguments.labels, arguments.clusters)
            table, labels, assignment, names = found
            if arguments.keep_noise is None and (n_noise := int((labels < 0).sum())):
                raise ValueError(
                    f"{table.path} has {counted(n_noise, 'row')} in no cluster; give --keep-noise to leave them so, "
                    "or --no-keep-noise to put them in any cluster that the rules allow"
                )
            given = {"labels": labels, "n_clusters": assignment.n_clusters, "keep_noise": bool(arguments.keep_noise)}
    best, search = Best(), {"time_limit": arguments.time_limit, "gap": arguments.gap}
    with interruptible() as was_interrupted, working("Enforcing the constraints", True, best.words):
        refined = refine(knowledge, **given, **search, random_state=arguments.seed, progress=best.update)
        interrupted = was_interrupted()

    table = (arguments.keep_columns and side.table) or table
    summary = Summary(table, refined.labels, refined.memberships, knowledge, names)
    summary.cost = given.get("cost")
    side.show_in(summary)
    notes.warn_of_empty_clusters(summary)
    notes.note_refinement(summary, refined, "their best cluster" if arguments.labels is None else "their label")
    notes.note_noise(summary)
    return outputs.finish(summary, interrupted)


def _in_order(table: Any, clusters: Any) -> list[int]:
    """Each cluster's column of scores. Headings are names, unless they count from 0 or `--names` gives new ones."""
    headings = table.columns
    is_numbered = headings == list(map(str, range(len(headings))))
    if not is_numbered and (clusters.table or clusters.positions(headings)):
        columns = clusters.columns_among(headings, table.path)
        if others := [name for name in headings if name not in columns]:
            raise ValueError(f"{table.path}: the column {clusters.unknown(others[0])}")
        return list(map(headings.index, columns))
    if len(clusters) != len(headings):
        raise ValueError(
            f"{table.path} has scores for {len(headings)} clusters, but {clusters.source} has {len(clusters)}"
        )
    return list(range(len(headings)))

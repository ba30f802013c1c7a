"""`knowclust refine`: the cheapest labels that satisfy the constraints, from any clustering's scores."""

import argparse
import math
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import interruptible, working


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
    parser.add_argument("--cost", action="store_true", help="SCORES holds costs, such as distances: lower is better")
    parser.add_argument(
        "--gap",
        type=options.bounded(float, 0, 1, "a number from 0 to 1"),
        default=1e-3,
        help="stop this near the optimum, as a share of what the knowledge costs; 0 is exact (default: 0.001)",
    )
    options.add_search(parser, "accepted as in fit; refine's labels do not depend on it")
    options.add_features(parser, "rules on distances, and the report's map, read from --data")
    return parser


class _Best:
    """The best cost and the bound so far."""

    cost = bound = math.inf

    def update(self, cost: float, bound: float) -> None:
        self.cost, self.bound = cost, bound

    def words(self) -> str:
        if self.cost == math.inf:
            return " (no valid labels yet)"
        return f" (best cost {self.cost:.6g}, bound {self.bound:.6g}; Ctrl-C keeps these labels)"


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report}
    outputs = Outputs(paths, [arguments.scores, arguments.data, *arguments.constraints])
    with working(f"Reading {arguments.scores}"):
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words, read_knowledge
        from knowclust.cli.tables import SideData, read_costs
        from knowclust.postprocess import refine

        table, cost = read_costs(arguments)
        side = SideData(table, arguments)
        knowledge = read_knowledge(arguments, table.ids, cost.shape[1], side.table, side.features)
    best = _Best()
    with (
        interruptible() as was_interrupted,
        in_own_words(knowledge),
        working("Enforcing the constraints", True, best.words),
    ):
        refined = refine(knowledge, cost=cost, time_limit=arguments.time_limit, gap=arguments.gap, progress=best.update)
        interrupted = was_interrupted()

    result = CheckedLabels(table.ids, refined.labels, refined.memberships, knowledge)
    result.warn_of_empty_clusters()
    proof = "optimal" if refined.status == "optimal" else "feasible, but the search ended before a proof"
    proof += f": the cost is {refined.cost:.6g}, and no valid labels cost less than {refined.bound:.6g}"
    result.note("Status", proof, status=refined.status, cost=refined.cost, bound=refined.bound)
    if interrupted:
        result.note_interruption()
    moved = [table.ids[row] for row in refined.moved]
    result.note("Moved", f"{len(moved):,} of {len(table):,} rows, from their best cluster", moved=moved)
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.report:
            result.write_report(scratch["--report"], arguments.scores.name, X=side.features_for_map(), cost=cost)
    return result.outcome(outputs)

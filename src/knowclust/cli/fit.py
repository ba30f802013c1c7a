"""`knowclust fit`: from a table and knowledge files to labels."""

import argparse
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import working

METHODS = [
    "ConstrainedKMeans",
    "COPKMeans",
    "DCC",
    "DCCC",
    "GraphLK",
    "IDEC",
    "IDECLK",
    "MMC",
    "MPCKMeans",
    "PCKMeans",
    "RIM",
    "SCANLK",
    "SDAEKMeans",
]


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "fit",
        "cluster a table, under constraints",
        "Cluster the rows of a table. Numbers are scaled and categories encoded. "
        "Whatever the method, the labels satisfy every hard constraint.",
        "pupils.csv --id name --clusters 3 --constraints school.rules -o classes.csv",
    )
    parser.add_argument("data", metavar="DATA", type=Path, help=f"a row for each point: {options.FORMATS}")
    options.add_clusters(parser, "the number of clusters", required=True)
    options.add_output(parser)
    options.add_knowledge(parser, required=False)
    methods = f"auto (the default) or, in any letter case, {', '.join(METHODS)}"
    parser.add_argument("--method", metavar="NAME", type=_method, help=methods)
    parser.add_argument("--save", metavar="MODEL", type=Path, help="also write the model, for `knowclust predict`")
    options.add_search(parser, "the same seed gives the same labels (default: 0)")
    options.add_features(parser, "make rows alike or different: by default all, but for ids and free text")
    return parser


def _method(text: str) -> str | None:
    known = {"auto": None} | {name.lower(): name for name in METHODS}
    if (typed := text.lower().replace("-", "").replace("_", "")) in known:
        return known[typed]
    nearest = "".join(f" (did you mean {known[name] or name}?)" for name in get_close_matches(typed, known, n=1))
    raise argparse.ArgumentTypeError(f"{text!r} is unknown{nearest}; choose auto or one of {', '.join(METHODS)}")


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report, "--save": arguments.save}
    outputs = Outputs(paths, [arguments.data, *arguments.constraints])
    with working(f"Reading {arguments.data}"):
        from knowclust.cli import clustering, model_file
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.choice import Choice, choose
        from knowclust.cli.encoding import for_distance_rules, learn_encoding
        from knowclust.cli.knowledge import in_own_words, read_knowledge

        table, n_clusters = options.read_input(arguments, arguments.data, arguments.id), arguments.clusters
        if n_clusters > len(table):
            raise ValueError(f"--clusters {n_clusters} is more than the {len(table):,} rows of {table.path}")
        encoding, X = learn_encoding(table, arguments.columns, arguments.exclude, arguments.scale)
        features = partial(for_distance_rules, X, arguments.scale)
        knowledge = read_knowledge(arguments, table.ids, n_clusters, table, features)

    has_time_limit = arguments.time_limit is not None
    choice = (
        Choice(arguments.method, "as asked") if arguments.method else choose(X, n_clusters, knowledge, has_time_limit)
    )
    with in_own_words(knowledge):
        fitted = clustering.fit(choice, X, n_clusters, knowledge, arguments.seed, arguments.time_limit)

    result = CheckedLabels(table.ids, fitted.labels, fitted.memberships, knowledge)
    result.warn_of_empty_clusters()
    result.note("Method", f"{choice.method}: {choice.reason}", method=choice.method, reason=choice.reason)
    result.note("Features", encoding.describe(), features=encoding.columns, seed=arguments.seed)
    if fitted.enforced:
        result.note("Enforced", fitted.enforced)
    if fitted.cut_short:
        result.note("Search", "ended by --time-limit; more time may give better clusters")
    result.facts |= {"status": "feasible", "refined": bool(fitted.enforced), "cut_short": fitted.cut_short}
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.save:
            model_file.save(scratch["--save"], fitted.model, encoding)
        if arguments.report:
            before = clustering.without_knowledge(X, fitted.labels, n_clusters) if knowledge else None
            result.write_report(scratch["--report"], arguments.data.name, X=X, before=before)
    return result.outcome(outputs)

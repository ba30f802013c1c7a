"""`knowclust fit`: from a table and knowledge files to labels."""

import argparse
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
from knowclust.cli.progress import interruptible, preload, working
from knowclust.methods.names import METHODS, method_named


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "fit",
        "cluster a table, under constraints",
        "Cluster the rows of a table or, with --mix, divide them into groups that are alike. "
        "Numbers are scaled and categories encoded. "
        "Whatever the method, the labels satisfy every hard constraint.",
        "pupils.csv --id name --clusters 3 --mix --constraints school.rules -o classes.csv",
    )
    parser.add_argument("data", metavar="DATA", type=Path, help=f"a row for each point: {options.FORMATS}")
    meaning = "the number of clusters; auto, or a range such as 3-8, to have it chosen; or fewest that the rules allow"
    count = parser.add_mutually_exclusive_group()
    count.add_argument("-k", "--clusters", metavar="K", type=_clusters, help=meaning)
    meaning = "make as many clusters as gives about N rows each; sizes differ by at most one, unless a rule bounds them"
    count.add_argument("--group-size", metavar="N", type=options.cluster_count, help=meaning)
    places = "; its places are fixed centres. Or a column of DATA that names the rows which are the centres"
    options.add_names(parser, "the clusters' names, in place of their number", places)
    meaning = "make groups that are alike, such as classes and teams, and not groups of rows that are alike"
    parser.add_argument("--mix", action="store_true", help=meaning)
    options.add_output(parser)
    options.add_keep_columns(parser, "DATA")
    options.add_knowledge(parser, required=False)
    options.add_next_round(parser)
    options.add_known(parser, "they stay there, and the labels name the clusters")
    methods = f"auto (the default) or, in any letter case, {', '.join(METHODS)}"
    parser.add_argument("--method", metavar="NAME", type=_method, default="auto", help=methods)
    parser.add_argument("--save", metavar="MODEL", type=Path, help="also write the model, for `knowclust predict`")
    earlier = "go on from the last round's model, with its clusters' names and its features; --save may name it too"
    parser.add_argument("--init", metavar="MODEL", type=Path, help=earlier)
    options.add_seed(parser, "the same seed gives the same labels (default: 0)")
    options.add_time_limit(parser)
    options.add_features(parser, "make rows alike or different: by default all, but for ids and free text")
    return parser


def _clusters(text: str) -> int | str | range:
    if text.lower() in ("auto", "fewest"):
        return text.lower()
    if not (ends := re.fullmatch(r"(\d+)(?:-|\.\.)(\d+)", text)):
        return options.cluster_count(text)
    low, high = sorted(map(options.cluster_count, ends.groups()))
    return range(low, high + 1)


def _method(text: str) -> str:
    try:
        return method_named(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(arguments: argparse.Namespace) -> Outcome:
    if not (
        arguments.clusters or arguments.group_size or arguments.names or arguments.cluster_table or arguments.before
    ):
        raise ValueError("one of -k/--clusters, --group-size, --names, --cluster-table and --from is required")
    if arguments.before and not isinstance(arguments.clusters, int | None):
        raise ValueError("--from keeps the clusters, so their number is not chosen; leave out --clusters, or give one")
    if arguments.mix and (arguments.method != "auto" or arguments.init):
        raise ValueError(
            "--mix has one method, and takes no --method or --init; "
            "--from goes on from earlier groups, and --known keeps rows in theirs"
        )
    if arguments.mix and not isinstance(arguments.clusters, int | None) and arguments.clusters != "fewest":
        raise ValueError("groups can be alike in any number, so --mix needs one: give --clusters K or --group-size N")
    if arguments.distances and (arguments.save or arguments.init):
        raise ValueError("a table of distances describes only its own rows, so --distances takes no --save or --init")
    paths = {"--output": arguments.output, "--report": arguments.report, "--save": arguments.save}
    kept_model = None if arguments.init == arguments.save else arguments.init
    sources = [kept_model, options.known_file(arguments.known), options.cluster_file(arguments)]
    sources.append(options.known_file(arguments.before))
    outputs = Outputs(
        paths, [arguments.data, *arguments.constraints, *sources], arguments.data if arguments.keep_columns else None
    )
    with working(f"Reading {arguments.data}"):
        preload("knowclust.auto")
        from knowclust import AutoClusterer, MixedGroups, save, summarize
        from knowclust.auto.mixed_groups import bounds_sizes, even_sizes, group_count
        from knowclust.cli.inputs import Reading, load_model, read_knowledge, read_round, read_rows
        from knowclust.cli.known import Known
        from knowclust.methods.base import EmptyClustersWarning
        from knowclust.results.notes import warn_of_empty_clusters
        from knowclust.tables.clusters import Clusters
        from knowclust.tables.features.table_encoder import EncodedOnce, keep_to_places
        from knowclust.tables.rounds import are_numbers

        reading, size = Reading.of(arguments), arguments.group_size
        table = EncodedOnce(read_rows(reading, arguments.data))
        clusters, earlier = reading.clusters, read_round(reading, table)
        wanted = arguments.clusters or (group_count(len(table), size) if size else len(clusters or ()))
        old_names = earlier.names(wanted or None) if earlier and not clusters else []
        wanted = wanted or len(old_names)
        if clusters and size:
            raise ValueError(f"{clusters.source} names {len(clusters):,} clusters; leave out --group-size")
        if clusters:
            clusters.refuse_other_count(wanted)
        if isinstance(wanted, int) and wanted > len(table):
            given = f"{clusters.source} names {wanted:,} clusters, which" if clusters else f"--clusters {wanted}"
            raise ValueError(f"{given} is more than the {len(table):,} rows of {table.path}")
        n_clusters, init = wanted if isinstance(wanted, int) else None, arguments.init and load_model(arguments.init)
        encoder, known = _encoder(reading.features, table, init), Known(reading, arguments.known, table)
        encoder.leave_out([*known.columns, *(earlier.own_columns if earlier else ())])
        if not clusters and (kept := getattr(init, "cluster_table_", None)) is not None and len(kept) == n_clusters:
            clusters = Clusters.of(None, kept)
        if clusters and not arguments.mix:
            keep_to_places(encoder, table, clusters)
        names: list[str] | None
        if clusters:
            placed, names = known.among(clusters.names, clusters.source), clusters.names
        else:
            placed, names = known.naming(n_clusters, old_names or getattr(init, "cluster_names_", None) or ())
        places = (encoder.location or []) if init else None
        knowledge = read_knowledge(
            reading,
            table.ids,
            n_clusters,
            table,
            lambda: encoder.fit_transform(table),
            names,
            places,
            clusters,
            earlier,
        )
        if not are_numbers(old_names):
            knowledge.refuse_unstated_order("clusters'")
        knowledge.add(placed, known.source)
        if n_clusters and size and not arguments.mix and not bounds_sizes(knowledge):
            even = even_sizes(len(table), n_clusters, f"--group-size {size}")
            knowledge.add([even], even._source)
        if clusters:
            knowledge.count_source = "--cluster-table" if clusters.table else "--names"
        elif n_clusters and (size or arguments.clusters):
            knowledge.count_source = f"--group-size {size}" if size else f"--clusters {n_clusters}"
        elif isinstance(wanted, range):
            knowledge.count_source = f"--clusters {wanted[0]}-{wanted[-1]}"

    shared = {"encoder": encoder, "time_limit": arguments.time_limit, "random_state": arguments.seed}
    if arguments.mix:
        model: Any = MixedGroups(wanted, **shared)
    else:  # in a log, progress bars would be noise
        model = AutoClusterer(wanted, **shared, method=arguments.method, init=init, verbose=sys.stderr.isatty())
    warnings.simplefilter("ignore", EmptyClustersWarning)  # its advice is for Python users
    with interruptible() as was_interrupted:
        model.fit(table, constraints=knowledge, progress=working)
        interrupted = was_interrupted()
    with working("Describing the clusters"):
        summary = summarize(table, model, knowledge)
    warn_of_empty_clusters(summary)
    return outputs.finish(summary, interrupted, {"--save": lambda path: save(model, path)})


def _encoder(settings: dict[str, Any], table: Any, init: Any) -> Any:
    """With `init`, the last round's settings stay. So does what it left out, unless a flag now names it."""
    from knowclust import TableEncoder

    if init is None:
        return TableEncoder(**settings)
    encoder = init.encoder_.for_next_round(table)
    flags = ("columns", "categories", "numbers", "text")
    named = {name for flag in flags for name in table.named(settings.get(flag), flag)}
    named.update(table.find(name) for pair in settings.get("location", ()) for name in pair)
    excluded = [*settings.get("exclude", ()), *(name for name in encoder.exclude if name not in named)]
    return encoder.set_params(**settings | {"exclude": excluded or None})

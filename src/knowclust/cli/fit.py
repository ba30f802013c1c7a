"""`knowclust fit`: from a table and knowledge files to labels."""

import argparse
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Exit, Failure, Outcome
from knowclust.cli.outputs import Outputs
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
    meaning = "the number of clusters; or auto, or a range such as 3-8, to have it chosen"
    count = parser.add_mutually_exclusive_group(required=True)
    count.add_argument("-k", "--clusters", metavar="K", type=_clusters, help=meaning)
    meaning = "make as many clusters as gives about N rows each; sizes differ by at most one, unless a rule bounds them"
    count.add_argument("--group-size", metavar="N", type=options.cluster_count, help=meaning)
    meaning = "make groups that are alike, such as classes and teams, and not groups of rows that are alike"
    parser.add_argument("--mix", action="store_true", help=meaning)
    options.add_output(parser)
    options.add_knowledge(parser, required=False)
    options.add_known(parser, "they stay there, and the labels name the clusters")
    methods = f"auto (the default) or, in any letter case, {', '.join(METHODS)}"
    parser.add_argument("--method", metavar="NAME", type=_method, default="auto", help=methods)
    parser.add_argument("--save", metavar="MODEL", type=Path, help="also write the model, for `knowclust predict`")
    earlier = "go on from the last round's model, with its clusters' names and its features; --save may name it too"
    parser.add_argument("--init", metavar="MODEL", type=Path, help=earlier)
    options.add_search(parser, "the same seed gives the same labels (default: 0)")
    options.add_features(parser, "make rows alike or different: by default all, but for ids and free text")
    return parser


def _clusters(text: str) -> int | str | range:
    if text.lower() == "auto":
        return "auto"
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
    if arguments.mix and (arguments.method != "auto" or arguments.init):
        raise ValueError("--mix has one method, and takes no --method or --init; --known keeps rows in their groups")
    if arguments.mix and not isinstance(arguments.clusters, int | None):
        raise ValueError("groups can be alike in any number, so --mix needs one: give --clusters K or --group-size N")
    paths = {"--output": arguments.output, "--report": arguments.report, "--save": arguments.save}
    kept_model = None if arguments.init == arguments.save else arguments.init
    outputs = Outputs(paths, [arguments.data, *arguments.constraints, kept_model, options.known_file(arguments)])
    with working(f"Reading {arguments.data}"):
        preload("knowclust.auto")
        from knowclust import save
        from knowclust.auto.fitting import MethodTimeoutError
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words
        from knowclust.encoding.table_encoder import EncodedOnce
        from knowclust.methods.base import EmptyClustersWarning

        table = EncodedOnce(options.read_input(arguments, arguments.data, arguments.id))
        model = _new_model(arguments, table)
        knowledge = _knowledge(arguments, table, model)

    warnings.simplefilter("ignore", EmptyClustersWarning)  # its advice is for Python users
    try:
        with interruptible() as was_interrupted, in_own_words(knowledge):
            model.fit(table, constraints=knowledge, progress=working)
            interrupted = was_interrupted()
    except MethodTimeoutError as error:
        raise Failure(Exit.OUT_OF_TIME, str(error)) from None

    result = CheckedLabels(table.ids, model.labels_, model.memberships_, knowledge, model.cluster_names_)
    result.warn_of_empty_clusters()
    result.note("Method", f"{model.method_}: {model.reason_}", method=model.method_, reason=model.reason_)
    result.note("Features", model.encoder_.summary(), features=model.encoder_.columns_, seed=model.random_state)
    if not arguments.mix:
        _describe_choice(model, result)
    if model.cut_short_:
        result.note("Search", "ended by --time-limit; more time may give better clusters")
    result.facts |= {"status": "feasible", "cut_short": model.cut_short_}
    if interrupted:
        result.note_interruption()
    with outputs.staged() as scratch, working("Writing"):
        X = None if arguments.mix or not model.encoder_.columns_ else model.encode(table)
        result.explain(table, model.encoder_, X, mixed=arguments.mix)
        result.write_labels(scratch["--output"])
        if arguments.save:
            save(model, scratch["--save"])
        if arguments.report:
            before = _without_knowledge(X, model.labels_, model.n_clusters_) if knowledge and X is not None else None
            result.write_report(scratch["--report"], arguments.data.name, X=X, before=before)
    return result.outcome(outputs)


def _new_model(arguments: argparse.Namespace, table: Any) -> Any:
    from knowclust import AutoClusterer, MixedGroups
    from knowclust.cli.predict import load_model

    for flag, count in ("--clusters", arguments.clusters), ("--group-size", arguments.group_size):
        if isinstance(count, int) and count > len(table):
            raise ValueError(f"{flag} {count} is more than the {len(table):,} rows of {table.path}")
    n_clusters = arguments.clusters or _group_count(len(table), arguments.group_size)
    init = arguments.init and load_model(arguments.init)
    encoder = options.encoder_of(arguments, init and _earlier_encoder(arguments, table, init.encoder_))
    shared = {"encoder": encoder, "time_limit": arguments.time_limit}
    if arguments.mix:
        return MixedGroups(n_clusters, **shared, random_state=arguments.seed)
    return AutoClusterer(
        n_clusters,
        **shared,
        method=arguments.method,
        init=init,
        verbose=sys.stderr.isatty(),  # in a log, bars would be noise
        random_state=arguments.seed,
    )


def _group_count(n_rows: int, size: int) -> int:
    """The nearest to this size, but nobody is left alone."""
    return n_rows if size == 1 else min(int(n_rows / size + 0.5), n_rows // 2)


def _earlier_encoder(arguments: argparse.Namespace, table: Any, fitted: Any) -> Any:
    """The last round's settings. What it left out stays out, unless a flag now names it."""
    encoder = fitted.for_next_round(table)
    flags = ("columns", "categories", "numbers", "text")
    named = {name for flag in flags for name in table.named(getattr(arguments, flag), flag)}
    named.update(table.find(name) for pair in arguments.location for name in pair)
    arguments.exclude = [*arguments.exclude, *(name for name in encoder.exclude if name not in named)]
    arguments.scale, arguments.location = arguments.scale or encoder.scale, arguments.location or encoder.location
    return encoder.set_params(exclude=None)


def _knowledge(arguments: argparse.Namespace, table: Any, model: Any) -> Any:
    """That of the files and of the flags. The column of `--known` is left out of the model's features."""
    from knowclust.auto.mixed_groups import bounds_sizes, even_sizes
    from knowclust.cli.knowledge import read_knowledge
    from knowclust.cli.known import Known

    def features() -> Any:
        return model.encoder.fit_transform(table)

    n_clusters = model.n_clusters if isinstance(model.n_clusters, int) else None
    known = Known(arguments, table)
    model.encoder.leave_out(known.columns)
    placed, names = known.naming(n_clusters, getattr(getattr(model, "init", None), "cluster_names_", None) or ())
    knowledge = read_knowledge(arguments, table.ids, n_clusters, table, features, names)
    knowledge.add(placed, known.source)
    if n_clusters and (arguments.mix or arguments.group_size) and not bounds_sizes(knowledge):
        flag = f"--group-size {arguments.group_size}" if arguments.group_size else "--mix"
        knowledge.add([even_sizes(len(table), n_clusters)], f"{flag}, as no rule bounds the size")
    return knowledge


def _describe_choice(model: Any, result: Any) -> None:
    from knowclust.wording import counted

    tried = model.candidates_.dropna()
    counts, methods = tried[tried["method"] == "any"], tried[~tried["method"].str.contains("^any$|:")]
    result.facts["candidates"] = tried.to_dict("records")
    if len(methods) > 1:
        result.note("Scores", ", ".join(f"{row.method} {row.score:.3g}" for row in methods.itertuples()))
    if len(counts):
        scores = ", ".join(f"{row.n_clusters}: {row.score:.1f}" for row in counts.itertuples())
        is_top = model.n_clusters_ in counts["n_clusters"][counts["score"] == counts["score"].max()].tolist()
        best = "the best" if is_top else "the best that the constraints allow,"
        meaning = "a score rises as clusters stand apart and, given enough answers, as they predict those"
        result.note("Clusters", f"{model.n_clusters_}, {best} by score ({scores}); {meaning}")
    if refined := model.n_moved_ is not None:
        unlearned = f"cannot learn from {counted(model.n_unlearned_, 'constraint')}"
        cause = unlearned if model.n_unlearned_ else "left constraints broken"
        moved = counted(model.n_moved_, "row")
        result.note("Enforced", f"{model.method_} {cause}, so a final refine enforced them all and moved {moved}")
    if model.init is not None:
        changed = f"{model.n_changed_:,} of {counted(len(model.labels_), 'row')} changed cluster"
        predicted = (
            f"; the last model had predicted {model.n_predicted_:,} of {counted(model.n_new_pairs_, 'new pair')}"
        )
        facts = {"changed": model.n_changed_, "new_pairs": model.n_new_pairs_, "predicted": model.n_predicted_}
        result.note("Since the last model", changed + predicted * bool(model.n_new_pairs_), **facts)
    result.doubt(model.doubtful_)
    result.facts["refined"] = refined


def _without_knowledge(X: Any, labels: Any, n_clusters: int) -> Any:
    """Where plain k-means goes from these clusters. Starting there keeps their numbers comparable."""
    import numpy as np
    from sklearn.cluster import KMeans

    from knowclust.methods.kmeans.centres import moved_centres

    centres = moved_centres(X, labels, np.tile(X.mean(axis=0), (n_clusters, 1)))
    return KMeans(n_clusters, init=centres, n_init=1, random_state=0).fit_predict(X)

"""`knowclust predict`: labels for new rows, from a saved model."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import interruptible, preload, working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "predict",
        "label new rows with a saved model",
        "Give each new row the cluster that suits it best. Columns are found by name, and encoded as they were in the "
        "fit. Only --constraints and --known bind these rows, but a warning says if the labels break a rule on whole "
        "clusters that the model was fitted under. Loading the model runs no code from its file.",
        "segments.model next_month.csv --id customer -o new_labels.csv",
    )
    options.add_model_and_rows(parser, "the new rows")
    options.add_output(parser)
    options.add_knowledge(parser, required=False)
    options.add_known(parser, "they stay there, and the rules count them too")
    scores = "also write each row's probability of each cluster, before any constraint, as `refine` reads them"
    parser.add_argument("--scores", metavar="FILE", type=options.table_path, help=scores)
    options.add_time_limit(parser)
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report, "--scores": arguments.scores}
    outputs = Outputs(paths, [arguments.model, arguments.data, *arguments.constraints, options.known_file(arguments)])
    with working(f"Reading {arguments.data}"):
        model = load_model(arguments.model)
        from knowclust.cli.checked_labels import CheckedLabels
        from knowclust.cli.knowledge import in_own_words, read_knowledge
        from knowclust.cli.known import Known
        from knowclust.encoding.table_encoder import EncodedOnce
        from knowclust.files import write_table
        from knowclust.scores import from_estimator

        is_mixed = not hasattr(model, "estimator_")
        if is_mixed and arguments.scores:
            raise ValueError(f"{arguments.model} makes groups that are alike, so rows have no scores; drop --scores")
        table = EncodedOnce(options.read_input(arguments, arguments.data, arguments.id))
        names, arguments.location = getattr(model, "cluster_names_", None), model.locations()
        known = Known(arguments, table)
        knowledge = read_knowledge(arguments, table.ids, model.n_clusters_, table, lambda: model.encode(table), names)
        headings = names or list(map(str, range(model.n_clusters_)))
        knowledge.add(known.among(headings), known.source)
    with interruptible() as was_interrupted, in_own_words(knowledge), working("Labelling", bool(knowledge)):
        labels, memberships = model.place(table, knowledge, time_limit=arguments.time_limit)
        interrupted = was_interrupted()

    result = CheckedLabels(table.ids, labels, memberships, knowledge or None, names)
    result.note("Method", model.method_, method=model.method_, status="done")
    if interrupted:
        result.note_interruption()
    with outputs.staged() as scratch, working("Writing"):
        result.write_labels(scratch["--output"])
        if arguments.scores:
            if "id" in headings:
                raise ValueError("a cluster is called 'id', which is the heading of the ids in --scores")
            scores = from_estimator(model, table, new_rows=True)
            write_table(scratch["--scores"], {"id": table.ids} | dict(zip(headings, scores.T, strict=True)))
        if arguments.report:
            X = None if is_mixed else model.encode(table)
            result.explain(table, model.encoder_, X, mixed=is_mixed)
            result.write_report(scratch["--report"], arguments.data.name, X=X)
    return result.outcome(outputs)


def load_model(path: Path) -> Any:
    """A model that can read a table."""
    preload("knowclust.storage")
    from knowclust import load

    if getattr(model := load(path), "encoder_", None) is None:
        raise ValueError(
            f"{path} does not say which columns it was fitted on; "
            "write it with `knowclust fit --save`, or read it in Python with knowclust.load"
        )
    return model

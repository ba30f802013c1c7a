"""`knowclust predict`: labels for new rows, from a saved model."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outputs import Outcome, Outputs
from knowclust.cli.progress import interruptible, working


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
    options.add_keep_columns(parser, "DATA")
    options.add_knowledge(parser, required=False)
    options.add_known(parser, "they stay there, and the rules count them too")
    scores = "also write each row's probability of each cluster, before any constraint, as `refine` reads them"
    parser.add_argument("--scores", metavar="FILE", type=options.table_path, help=scores)
    options.add_time_limit(parser)
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    paths = {"--output": arguments.output, "--report": arguments.report, "--scores": arguments.scores}
    sources = [arguments.model, arguments.data, *arguments.constraints, options.known_file(arguments.known)]
    outputs = Outputs(paths, sources, arguments.data if arguments.keep_columns else None)
    with working(f"Reading {arguments.data}"):
        from knowclust.cli.inputs import Reading, load_model, read_knowledge, read_rows

        reading, model = Reading.of(arguments), load_model(arguments.model)
        from knowclust.cli.known import Known
        from knowclust.results.notes import note_description
        from knowclust.results.summary import Summary
        from knowclust.scores import from_estimator
        from knowclust.tables import write_table
        from knowclust.tables.clusters import Clusters
        from knowclust.tables.features.table_encoder import EncodedOnce, TableEncoder

        is_mixed, names = not hasattr(model, "estimator_"), model.cluster_names_
        headings = names or list(map(str, range(model.n_clusters_)))
        if is_mixed and arguments.scores:
            raise ValueError(f"{arguments.model} makes groups that are alike, so rows have no scores; drop --scores")
        if "id" in headings and arguments.scores:
            raise ValueError("a cluster is called 'id', which is the heading of the ids in --scores")
        table = EncodedOnce(read_rows(reading, arguments.data))
        known = Known(reading, arguments.known, table)
        knowledge = read_knowledge(
            reading,
            table.ids,
            model.n_clusters_,
            table,
            lambda: model.encode(table),
            names,
            model.locations(),
            Clusters.of(None, model.cluster_table_),
        )
        knowledge.add(known.among(headings), known.source)
    with interruptible() as was_interrupted, working("Labelling", bool(knowledge)):
        labels, assignment = model._place(table, knowledge, arguments.time_limit)
        interrupted = was_interrupted()

    def write_scores(path: Path) -> None:
        scores = from_estimator(model, table, new_rows=True)
        write_table(path, {"id": table.ids} | dict(zip(headings, scores.T, strict=True)))

    summary = Summary(table, labels, assignment, knowledge or None, names)
    summary.note("Method", model.method_, method=model.method_, status="done")
    if arguments.report:
        encoder = model.encoder_ if isinstance(model.encoder_, TableEncoder) else None
        note_description(summary, encoder, is_mixed, None if is_mixed else model.encode(table))
    return outputs.finish(summary, interrupted, {"--scores": write_scores})

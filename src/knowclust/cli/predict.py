"""`knowclust predict`: labels for new rows, from a saved model."""

import argparse
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import working


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = options.command(
        commands,
        "predict",
        "label new rows with a saved model",
        "Give each new row the cluster that suits it best. Columns are found by name, and encoded as they were in the "
        "fit. No constraint binds these rows. Loading the model runs no code from its file.",
        "segments.model new_customers.csv --id customer -o new_labels.csv",
    )
    options.add_model_and_rows(parser, "the new rows")
    options.add_output(parser)
    return parser


def run(arguments: argparse.Namespace) -> Outcome:
    outputs = Outputs({"--output": arguments.output}, [arguments.model, arguments.data])
    with working(f"Labelling {arguments.data}"):
        import numpy as np

        from knowclust.cli import model_file
        from knowclust.cli.checked_labels import CheckedLabels

        model, encoding = model_file.load(arguments.model)
        table = options.read_input(arguments, arguments.data, arguments.id)
        labels = model.predict(encoding.apply(table))
        result = CheckedLabels(table.ids, labels, labels[:, None] == np.arange(model.n_clusters))
        result.note("Method", type(model).__name__, method=type(model).__name__, status="done")
        with outputs.staged() as scratch:
            result.write_labels(scratch["--output"])
    return result.outcome(outputs)

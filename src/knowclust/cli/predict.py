"""`knowclust predict`: labels for new rows, from a saved model."""

import argparse
from pathlib import Path
from typing import Any

from knowclust.cli import options
from knowclust.cli.outcome import Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.progress import preload, working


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
        model = load_model(arguments.model)
        import numpy as np

        from knowclust.cli.checked_labels import CheckedLabels

        table = options.read_input(arguments, arguments.data, arguments.id)
        labels = model.predict(table)
        result = CheckedLabels(table.ids, labels, labels[:, None] == np.arange(model.n_clusters_))
        result.note("Method", model.method_, method=model.method_, status="done")
        with outputs.staged() as scratch:
            result.write_labels(scratch["--output"])
    return result.outcome(outputs)


def load_model(path: Path) -> Any:
    """An AutoClusterer that can read a table."""
    preload("knowclust.storage")
    from knowclust import load

    if getattr(model := load(path), "encoder_", None) is None:
        raise ValueError(
            f"{path} does not say which columns it was fitted on; "
            "write it with `knowclust fit --save`, or read it in Python with knowclust.load"
        )
    return model

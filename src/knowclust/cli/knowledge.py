"""Reading the knowledge files, and telling of faults in their own lines and ids."""

import argparse
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from knowclust.cli.outcome import Exit, Failure
from knowclust.constraints import Constraint
from knowclust.constraints.base import MisfitError, RowNames
from knowclust.files import KnowledgeFiles, Table, read_constraints
from knowclust.postprocess.conflicts import InfeasibleError, NoLabelsFoundError
from knowclust.postprocess.deadline import INTERRUPTION
from knowclust.wording import counted


def read_knowledge(
    arguments: argparse.Namespace,
    ids: list[str],
    n_clusters: int | None,
    data: Table | None,
    features: Callable[[], np.ndarray] | None,
    cluster_names: Sequence[object] | None = None,
) -> KnowledgeFiles:
    paths, locations = arguments.constraints, getattr(arguments, "location", None) or []
    if data is not None:
        data = data.declared(getattr(arguments, "categories", None), getattr(arguments, "numbers", None))
    knowledge = read_constraints(
        paths,
        data=data,
        ids=ids,
        features=features,
        encoding=arguments.encoding,
        cluster_names=cluster_names,
        location=locations[0] if len(locations) == 1 else None,
    )
    if knowledge.measures_lengths and getattr(arguments, "scale", "the model's") is None:
        raise ValueError(
            "a rule states a distance without a unit; give --scale none if it is in the columns' own units, "
            "or --scale auto if it is between standardised features"
        )
    if paths and not knowledge:
        warnings.warn(f"there are no constraints in {', '.join(map(str, paths))}", stacklevel=1)
    if knowledge.unanswered:
        warnings.warn(f"left out {counted(knowledge.unanswered, 'pair')} whose relation is blank", stacklevel=1)
    if n_clusters is not None:
        refuse_misfits(knowledge, len(ids), n_clusters)
    return knowledge


def refuse_misfits(knowledge: KnowledgeFiles, n_rows: int, n_clusters: int) -> None:
    """Name the line of a constraint that speaks of other clusters than there are."""
    for constraint in knowledge:
        if _misfit(constraint, n_rows, n_clusters):
            single = next(single for single in constraint if _misfit(single, n_rows, n_clusters))
            raise ValueError(f"{knowledge.label(single)}: {_misfit(single, n_rows, n_clusters)}")


def _misfit(constraint: Constraint, n_rows: int, n_clusters: int) -> str:
    try:
        constraint.validate(n_rows, n_clusters)
    except ValueError as error:
        return f"this rule {error.fault}" if isinstance(error, MisfitError) else str(error)
    return ""


def worded(single: Constraint, source: str, name: RowNames) -> dict[str, Any]:
    return {"source": source, "constraint": single.describe(name)}


@contextmanager
def in_own_words(knowledge: KnowledgeFiles) -> Iterator[None]:
    try:
        yield
    except InfeasibleError as error:
        conflict = [worded(single, knowledge.label(single), knowledge.name) for single in error.conflict]
        message = error.worded(knowledge.name, knowledge.label)
        raise Failure(Exit.VIOLATED, message, status="infeasible", conflict=conflict, minimal=error.minimal) from None
    except MisfitError as error:
        raise ValueError(f"{knowledge.label(error.constraint)}: this rule {error.fault}") from None
    except NoLabelsFoundError as error:
        if INTERRUPTION.asked.is_set():
            raise Failure(Exit.INTERRUPTED, "interrupted before any labels satisfied the constraints") from None
        broken = [worded(single, knowledge.label(single), knowledge.name) for single in error.broken]
        message = error.worded(knowledge.name, knowledge.label, "--time-limit")
        raise Failure(Exit.OUT_OF_TIME, message, broken=broken) from None

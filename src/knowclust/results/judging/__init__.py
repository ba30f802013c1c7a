"""The page on which a person judges pairs: one HTML file that fetches nothing."""

import hashlib
import json
from base64 import b64encode
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from knowclust.atomic import write_text
from knowclust.results.judging.fields import fields
from knowclust.results.templating import render
from knowclust.tables import Table
from knowclust.tables.features.table_encoder import as_table, is_table
from knowclust.tables.ids import refuse_repeats
from knowclust.tables.typed import sheet_of_arrays
from knowclust.tables.writing import harmless
from knowclust.wording import printable


def judging_page(X: Any, pairs: Any, path: str | Path | None = None, *, show: Any = None) -> str | None:
    """Write a page that shows each pair side by side, takes answers from the keyboard, and saves them as a pair file.

    Parameters
    ----------
    X : DataFrame, Table or array
        The rows as a person reads them, which need not be what the model saw. A DataFrame's index gives their ids.
        An array may hold a text, a path or a picture for each row.
    pairs : array-like of shape (n, 2)
        Row positions, as `suggest_pairs` gives them.
    path : str or Path, optional
        Without it, the page is returned as text.
    show : str or list of str, optional
        The columns to show, in this order; ``*`` matches anything. By default all but hidden ones and embeddings.

    Notes
    -----
    Paths of picture files, from the table's folder or the current one, are shown as pictures. So are numbered columns
    that hold the pixels of a square picture, grey or in colour; other sizes need an array that has their shape.

    The page holds a copy of all that it shows. The browser keeps the answers, and finds them again if the page is
    written anew for the same rows and pairs. In the saved file, a skipped pair has a blank relation.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"text": ["late parcel", "lost parcel", "wrong invoice"]}, index=["t1", "t2", "t3"])
    >>> judging_page(frame, [[0, 1], [0, 2]], "judge.html", show="text")
    """
    table = as_table(X) if is_table(X) else Table("X", sheet_of_arrays("X", {"X": np.asarray(X)}))
    pairs = _checked(pairs, len(table))
    rows, at = np.unique(pairs, return_inverse=True)
    refuse_repeats(table.ids, table.place)
    ids, shown = [table.ids[row] for row in rows], fields(table, rows, show)
    script = files(__name__).joinpath("templates", "judging.js").read_text(encoding="utf-8")
    page = render(
        __name__,
        "judging.html",
        title=table.path.name if isinstance(table.path, Path) else "",
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        job={
            "key": _key(table, rows, pairs),
            "pairs": at.reshape(-1, 2).tolist(),
            "ids": list(map(harmless, ids)),
            "titles": [
                printable(name if table.id_column or name != str(row) else f"Row {row}")
                for name, row in zip(ids, rows, strict=True)
            ],
            "fields": shown,
        },
    )
    if path is None:
        return page
    write_text(path, page)
    return None


def _checked(pairs: Any, n_rows: int) -> np.ndarray:
    pairs = np.asarray(pairs)
    if pairs.size == 0:
        return np.empty((0, 2), int)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(
            f"pairs must be row positions of the shape (n, 2), not {pairs.dtype} of the shape {pairs.shape}"
        )
    if (outside := (pairs < 0) | (pairs >= n_rows)).any():
        raise ValueError(f"pairs has the position {pairs[outside][0]}, but X has the rows 0 to {n_rows - 1}")
    return pairs


def _key(table: Table, rows: np.ndarray, pairs: np.ndarray) -> str:
    """Local files may share one storage in a browser. What is shown does not count, so it can be changed midway."""
    source = table.path.resolve() if isinstance(table.path, Path) else ""
    digest = hashlib.sha256(json.dumps([str(source), pairs.tolist(), [table.ids[row] for row in rows]]).encode())
    for column in table.sheet.columns.values():
        cells = column.numbers[rows].tolist() if column.is_plain else column.cells.take(rows).to_pylist()
        digest.update(json.dumps(cells).encode())
    return f"knowclust-pairs-1-{digest.hexdigest()}"

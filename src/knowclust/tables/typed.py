"""Reading the formats whose columns have types: Parquet, NumPy's files and DataFrames."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knowclust.tables.column import Column, Sheet
from knowclust.tables.limits import refuse_past, refuse_zip_bomb
from knowclust.tables.spelling import distinct_names, quoted, quoted_list, trimmed

_Named = Iterable[tuple[Any, Any]]


def read_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            refuse_past("cells", about.num_rows * about.num_columns, path)
            refuse_past("bytes", sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)), path)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is damaged or not a Parquet file; save it again") from error
    # pandas stores the levels of an index without a name as __index_level_0__, ..., and a RangeIndex as its bounds.
    names = ["" if name == "__index_level_0__" else name for name in table.column_names]
    named = [pair for pair in zip(names, table.columns, strict=True) if not pair[0].startswith("__index_level_")]
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and (name := index["name"] or "") not in names:
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == len(table):  # rows may have been dropped since pandas wrote this
                named.append((name, np.arange(ids.start, ids.stop, ids.step)))
    return _sheet(path, named)


def read_frame(frame: Any, where: str) -> Sheet:
    """The index names the rows. Its levels are columns that rules can name, unless a column has the same name."""

    def values(series: Any) -> pa.Array:
        if isinstance(series.dtype, pd.PeriodDtype):
            series = pd.PeriodIndex(series).to_timestamp()
        elif isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.categories.dtype.kind not in "biuf":
            series = pd.Series(series).astype(str).astype("category")  # such as the intervals of pandas.cut
        elif isinstance(series.dtype, pd.IntervalDtype):
            series = series.astype(str)
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # values of mixed types
            return pa.array(["" if gap else str(cell) for cell, gap in zip(series, series.isna(), strict=True)])

    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = {level.name: level for level in levels if level.name is not None and level.name not in frame.columns}
    if frame.index.names == [None] and "" not in frame.columns:
        index[""] = frame.index
    sheet = _sheet(where, ((name, values(series)) for name, series in [*index.items(), *frame.items()]))
    return replace(sheet, index=frame.index, index_columns=frozenset(map(trimmed, index)))


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays of a .npz file by name, or that of a .npy file as X. Nothing is unpickled."""
    if is_archive := path.suffix.lower() == ".npz":
        refuse_zip_bomb(path, workbook=False)
    name, arrays = "X", {}
    try:
        if not is_archive:  # mapping it first shows that the file is as long as its header says
            return {name: np.array(np.lib.format.open_memmap(path, mode="r"))}
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            for name in stored:
                arrays[name] = stored[name].view()
    except Exception as error:  # numpy lets through whatever its zip and header readers raise
        raise ValueError(
            f"{path}: cannot read {quoted(name)}; save arrays of numbers or text, not Python objects, "
            f"by numpy.save{'z' if is_archive else ''}"
        ) from error
    return arrays


def read_arrays(path: Path) -> Sheet:
    return sheet_of_arrays(path, load_arrays(path))


def sheet_of_arrays(path: Path | str, arrays: dict[str, np.ndarray]) -> Sheet:
    """The matrix gives the columns 0, 1, ...; each array with a value for each row gives a column of its name."""
    if {"format", "shape", "data"} <= set(arrays):
        raise ValueError(f"{path} holds a sparse matrix; save matrix.toarray(), or pass the matrix from Python")
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    choices = ["X"] if "X" in arrays else matrices or list(arrays)[:1]
    if len(choices) != 1:
        raise ValueError(f"{path} holds {quoted_list(choices) or 'no array'}; save the data under the name X")
    main = arrays[choices[0]]
    refuse_past("cells", math.prod(main.shape), path)
    refuse_past("columns", width := math.prod(main.shape[1:]), path)
    named: list[tuple[Any, np.ndarray]] = []
    if main.dtype.names and main.ndim == 1:
        named += [(field, main[field]) for field in main.dtype.names]
        del arrays[choices[0]]
    elif main.ndim > 1 or len(arrays) == 1:
        named += enumerate(arrays.pop(choices[0]).reshape(len(main), width).T)
    named += [(name, array.ravel()) for name, array in arrays.items() if len(array) == array.size == len(main)]
    return replace(_sheet(path, ((name, _plain(path, array)) for name, array in named)), row_shape=main.shape[1:])


def _plain(path: Path | str, array: np.ndarray) -> pa.Array | np.ndarray:
    if array.ndim > 1 or array.dtype.kind not in "biufUS":
        raise ValueError(f"{path} holds values of the type {array.dtype}; save real numbers or text")
    if array.dtype.kind in "US":
        return pa.array(array.tolist())
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _sheet(where: object, named: _Named) -> Sheet:
    parts = [part for label, values in named for part in _spread(where, trimmed(label), values)]
    refuse_past("columns", len(parts), where)
    columns = {}
    for name, (_, values) in zip(distinct_names([name for name, _ in parts], where), parts, strict=True):
        try:
            columns[name] = Column.of_values(values)
        except pa.ArrowException as error:
            raise ValueError(f"{where}, column {quoted(name)} holds {values.type}; save numbers or text") from error
    return Sheet(columns)


def _spread(where: object, name: str, values: Any) -> _Named:
    """A column of vectors, as embeddings are saved, becomes the columns name.0, name.1, ..."""
    if not isinstance(values, pa.Array | pa.ChunkedArray) or not hasattr(values.type, "value_field"):
        return [(name, values)]
    if values.type.value_type in (pa.string(), pa.large_string(), pa.null()):
        return [(name, values)]  # a list of categories
    lengths = np.asarray(pc.fill_null(pc.list_value_length(values), 0))
    if (differs := lengths != lengths[:1]).any():
        row = differs.argmax()
        raise ValueError(
            f"{where}, row {row}, column {quoted(name)}: its list has {lengths[row]} values, but that of row 0 has "
            f"{lengths[0]}; give them one length, or remove the column"
        )
    width = int(lengths.max(initial=0))
    refuse_past("columns", width, where)
    return [(f"{name}.{position}", pc.list_element(values, position)) for position in range(width)]

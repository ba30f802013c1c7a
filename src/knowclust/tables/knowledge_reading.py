"""Reading pair files and rules into `KnowledgeFiles`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from knowclust.constraints import Balance, Overlap, Size, SizeBy
from knowclust.tables.clusters import Clusters
from knowclust.tables.ids import Ids, refuse_repeats
from knowclust.tables.knowledge import KnowledgeFiles
from knowclust.tables.options import ReadOptions
from knowclust.tables.origin import Origin
from knowclust.tables.pairs import read_pairs
from knowclust.tables.reading import table_with_rows
from knowclust.tables.rounds import Round, are_numbers
from knowclust.tables.spelling import trimmed
from knowclust.tables.table import Table

if TYPE_CHECKING:
    from knowclust.tables.rules import RuleContext


def read_constraints(
    paths: str | PathLike | pd.DataFrame | Iterable[str | PathLike | pd.DataFrame],
    data: Any = None,
    *,
    id_column: str | None = None,
    ids: Iterable[object] | None = None,
    scale: str | None = None,
    features: Callable[[], Any] | None = None,
    encoding: str | None = None,
    cluster_names: Iterable[object] | None = None,
    cluster_table: Any = None,
    location: Sequence[str] | None = None,
    before: Any = None,
    max_moves: int | None = None,
) -> KnowledgeFiles:
    """Read pair files and .rules files.

    Parameters
    ----------
    paths : path, DataFrame or iterable of them
        A name that ends in .rules is a file of rules; any other is a pair file, in any format of `read_table`.
        A DataFrame is read as a pair file.
    data : Table, DataFrame or path, optional
        The columns that rules name.
    id_column : str, optional
        The column of `data` that holds the ids. By default a DataFrame's index gives them.
    ids : iterable, optional
        Rows are numbered in this order, or else in that of `data`. With neither, ids are row numbers.
    scale : {"none", "auto", "standard"}, optional
        Rules on distances measure the features that ``TableEncoder(scale=scale)`` makes of `data`, as in the command.
        By default they measure the columns of numbers, in their own units.
    features : callable, optional
        Returns another matrix for rules on distances.
    encoding : str, optional
        The encoding of those files that are not in UTF-8, UTF-16 or UTF-32. By default, Windows-1252.
    cluster_names : iterable, optional
        A name for each cluster, in order. Rules may then use these, and messages do.
    cluster_table : DataFrame, Table or path, optional
        In place of `cluster_names`: a row for each cluster, whose columns rules can name, as in ``size <= capacity``.
        The names are in the first column, or a DataFrame's own index. ``"book.xlsx:Rooms"`` is a workbook's sheet.
        `assign`, `AutoClusterer` and `MixedGroups` get the table with the rules.
    location : pair of str, optional
        The columns of `data` that hold latitude and longitude, for distances in km or mi. By default, those named
        like ``lat`` and ``lon``.
    before : path, str, Series or DataFrame, optional
        For a next round: an earlier output, a column of `data`, or labels with the ids as their index. It adds a
        `Moves`, and names the clusters. Rows may have come or left, and naming one who left is only a warning.
    max_moves : int, optional
        The `max` of that `Moves`.

    Returns
    -------
    KnowledgeFiles
        A list of constraints. Errors and summaries tell of them in the ids and lines of the files.

    Notes
    -----
    The result's ``cluster_rules()`` gives the lines that bind whole clusters and name no row.
    ``parse_rules(lines, table, other_rows=True)`` reads them for another table.

    Examples
    --------
    >>> _ = Path("pairs.csv").write_text("a,b,relation\\nAnn,Cy,together\\n")
    >>> knowledge = read_constraints("pairs.csv", ids=["Ann", "Bo", "Cy"])
    >>> knowledge, knowledge.labels(), knowledge.name(2)
    ([Together(0, 2)], ['pairs.csv:2'], 'Cy')
    """
    options = ReadOptions(legacy_encoding=encoding, expected=None if id_column is None else str(id_column))
    table = _table(data, id_column, options)
    names = None if table is None else table.ids
    if ids is not None:
        names = list(map(trimmed, ids))
        if not names:
            raise ValueError("ids is empty; give an id for each row")
        refuse_repeats(names, "ids[{}]".format)
        # Data without ids of its own is taken in its order, unless `ids` are its row numbers.
        if table is not None and (table.id_column is not None or len(names) != len(table) or {*names} == {*table.ids}):
            table = table.aligned_to(names)
    earlier = _round(before, max_moves, table)
    rows, context = Ids(names, earlier.left if earlier else ()), None
    clusters = _clusters(cluster_names, cluster_table, encoding)
    setting = _cluster_names(clusters.names if clusters else cluster_names, earlier), _location(location)
    origins, unanswered = [], 0
    for source in [paths] if isinstance(paths, str | PathLike | pd.DataFrame) else paths:
        path = source if isinstance(source, pd.DataFrame) else Path(source)
        if isinstance(path, Path) and _holds_rules(path):
            from knowclust.tables.rules import RuleContext, read_rules  # imports lark

            context = context or RuleContext(rows, table, features, *setting, scale=scale)
            context.cluster_table = clusters.table if clusters else None
            origins += read_rules(path, context, encoding)
        else:
            pairs, blank = read_pairs(path, rows, encoding)
            origins += pairs
            unanswered += blank
    knowledge = _knowledge(origins, rows, table, context)
    knowledge.unanswered, knowledge.clusters = unanswered, clusters
    _add_moves(knowledge, earlier, setting[0], max_moves, table, bool(clusters) or cluster_names is not None)
    return knowledge


def parse_rules(
    lines: str | Iterable[str],
    table: Any = None,
    *,
    source: str = "rules",
    scale: str | None = None,
    features: Callable[[], Any] | None = None,
    cluster_names: Iterable[object] | None = None,
    cluster_table: Any = None,
    location: Sequence[str] | None = None,
    other_rows: bool = False,
    before: Any = None,
    max_moves: int | None = None,
) -> KnowledgeFiles:
    """Turn text in the language of .rules files into constraints.

    Parameters
    ----------
    lines : str or iterable of str
        One rule in each line.
    table : DataFrame, Table or path, optional
        The rows, whose columns the rules can name. A DataFrame's index gives their ids.
    source : str, default="rules"
        What messages call the lines, in place of a file's name.
    scale, features, cluster_names, cluster_table, location, before, max_moves : optional
        As in `read_constraints`.
    other_rows : bool, default=False
        The rules were written for other rows, so a value that none of these has is no error.

    Returns
    -------
    KnowledgeFiles
        A list of constraints. Errors and summaries tell of them by id and line, also after ``+`` with others.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"mark": [7, 9, 8, 6]}, index=["Ann", "Bo", "Cy", "Di"])
    >>> rules = parse_rules("size <= 50%\\napart(Ann, Bo)", frame)
    >>> rules, rules.labels()[1]
    ([Size(max=2), Apart(0, 1)], 'rules:2 `apart(Ann, Bo)`')
    """
    from knowclust.tables.rules import RuleContext, read_lines  # imports lark

    if isinstance(lines, PathLike):
        raise TypeError("lines must be the rules' text, or a list of its lines; for a file use read_constraints")
    lines = lines.splitlines() if isinstance(lines, str) else list(lines)
    table = _table(table, None, ReadOptions())
    earlier = _round(before, max_moves, table)
    rows = Ids(None if table is None else table.ids, earlier.left if earlier else ())
    clusters = _clusters(cluster_names, cluster_table, None)
    names = _cluster_names(clusters.names if clusters else cluster_names, earlier)
    context = RuleContext(rows, table, features, names, _location(location), other_rows, scale)
    context.cluster_table = clusters.table if clusters else None
    knowledge = _knowledge(read_lines(lines, source, context), rows, table, context)
    knowledge.clusters = clusters
    _add_moves(knowledge, earlier, names, max_moves, table, bool(clusters) or cluster_names is not None)
    return knowledge


def _round(before: Any, max_moves: int | None, table: Table | None) -> Round | None:
    if before is None and max_moves is not None:
        raise ValueError("max_moves needs the earlier labels; give before=")
    if before is None or isinstance(before, Round):
        return before
    if table is None:
        raise ValueError("before needs this round's rows, to find them by their ids; give the table")
    return Round.read(before, table)


def _add_moves(
    knowledge: KnowledgeFiles,
    earlier: Round | None,
    names: Sequence[str],
    most: int | None,
    table: Table | None,
    is_ordered: bool,
) -> None:
    if earlier:
        if not is_ordered and not are_numbers(names):
            knowledge.refuse_unstated_order("clusters'")
        moves = earlier.moves(names, most)
        moves._store(_row_labels=table.sheet.index if table else None)
        knowledge.add([moves], earlier.source(most))
        knowledge.label_columns = earlier.own_columns


def _knowledge(origins: list[Origin], rows: Ids, table: Table | None, context: "RuleContext | None") -> KnowledgeFiles:
    """Rules on a DataFrame's rows remember its index, so that the same rows in another order are refused."""
    if table is not None and table.sheet.index is not None:
        for origin in origins:
            plain = origin.constraint.plain
            is_general = isinstance(plain, Overlap) and plain.is_uniform
            if not is_general and not (isinstance(plain, Size | SizeBy | Balance) and plain.weights is None):
                origin.constraint._store(_row_labels=table.sheet.index)
    for origin in origins:
        if origin.text:
            origin.constraint._store(_source=origin.label(0))
    knowledge = KnowledgeFiles(origins, rows)
    if context:
        knowledge.measures_lengths = context.measures_lengths
        knowledge.demand_columns = context.demand_columns
        knowledge.grouping_columns = context.grouping_columns
        knowledge.named_columns = context.named_columns
        knowledge.partner_columns = list(dict.fromkeys(context.partner_columns))
        knowledge.measures_features = context._features is not None or context.scale not in (None, "none")
    return knowledge


def _holds_rules(path: Path) -> bool:
    return path.name.lower().endswith((".rules", ".rules.txt"))  # Notepad adds .txt


def demand_columns(paths: Iterable[Path], table: Table, encoding: str | None) -> list[str]:
    """The columns that `overlap` names. Unlike other rules, it can be read before the clusters are known."""
    from knowclust.tables.rules import RuleContext, read_rules

    context = RuleContext(Ids(table.ids), table, None)
    for path in filter(_holds_rules, paths):
        read_rules(path, context, encoding, only="overlap")
    return context.demand_columns


def _clusters(names: Any, cluster_table: Any, encoding: str | None) -> Clusters | None:
    if names is not None and cluster_table is not None:
        raise ValueError("cluster_table names the clusters; leave out cluster_names")
    return Clusters.of(None, cluster_table, encoding)


def _cluster_names(given: Iterable[object] | None, earlier: Round | None) -> tuple[str, ...]:
    if given is None and earlier:
        return tuple(earlier.names())
    if isinstance(given, str):
        raise TypeError(f"cluster_names must be a list with a name for each cluster, not the text {given!r}")
    names = () if given is None else tuple(map(trimmed, given))
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} clusters are called {name!r}; give each a name of its own")
    return names


def _location(given: Sequence[str] | None) -> Sequence[str] | None:
    if given is not None and (isinstance(given, str) or len(given) != 2 or not all(isinstance(c, str) for c in given)):
        raise ValueError(f"location must name the columns of latitude and longitude, as ('lat', 'lon'), not {given!r}")
    return given


def _table(data: Any, id_column: str | None, options: ReadOptions) -> Table | None:
    if data is None:
        return None
    if isinstance(data, Table):
        same = id_column is None or data.find(id_column) == data.id_column
        return data if same else Table(data.path, data.sheet, id_column)
    if isinstance(data, str | PathLike):
        return table_with_rows(Path(data), options, id_column)
    if not hasattr(data, "iloc") or data.ndim != 2:
        raise ValueError(
            f"data must be a Table, a DataFrame or a path, not {type(data).__name__}; "
            "for a matrix, pass features=lambda: X"
        )
    return Table.from_frame(data, id_column)

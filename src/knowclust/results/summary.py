"""Labels, checked against the knowledge, and the forms in which they reach the user."""

import html
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from knowclust.atomic import write_text
from knowclust.constraints import CheckReport, ConstraintSet, Knowledge, Moves, Soft, check
from knowclust.constraints.assignment import Assignment
from knowclust.tables import KnowledgeFiles, Table, write_table
from knowclust.tables.ids import Ids
from knowclust.tables.labels import membership_column
from knowclust.wording import counted, listing, one_line

if TYPE_CHECKING:
    from knowclust.results.description.clusters import Description

_MOST_SHOWN, _MOST_DESCRIBED, _TRAITS_SHOWN, _MOST_MOVES = 20, 8, 2, 50


class Summary:
    """A clustering as its user reads it. `summarize` makes one, and printing it gives what the command prints.

    Parameters
    ----------
    table : Table
        The rows.
    labels : ndarray of shape (n_rows,)
        Each row's cluster number, or -1 for noise.
    memberships : ndarray of bool, shape (n_rows, n_clusters)
        The clusters that each row is in.
    constraints : Constraint or list of them, optional
        What the labels are checked against.
    names : list of str, optional
        A name for each cluster.

    Examples
    --------
    >>> import knowclust as kc
    >>> summary = kc.summarize([[1], [2], [9]], [0, 0, 1], kc.Size(min=2))
    >>> summary.ok, summary.to_dict()["sizes"], summary.to_frame()["cluster"].tolist()
    (False, [2, 1], [0, 0, 1])
    """

    def __init__(
        self,
        table: Table,
        labels: np.ndarray,
        memberships: np.ndarray | Assignment,
        constraints: Knowledge = None,
        names: Sequence[Any] | None = None,
    ) -> None:
        self.assignment = memberships if isinstance(memberships, Assignment) else Assignment.of_memberships(memberships)
        self.table, self.labels, self.n_clusters = table, labels, self.assignment.n_clusters
        self.names = None if names is None else list(map(str, names))
        self.knowledge = KnowledgeFiles.joined(constraints, Ids(table.ids))
        self.moves = ConstraintSet(self.knowledge).moves
        # Moves without a limit are an aim, of which labels alone cannot show that it is met.
        self.knowledge[:] = [each for each in self.knowledge if not (isinstance(each, Moves) and each.max is None)]
        self.overlapping = bool(self.assignment.totals().sum() > len(labels)) or bool(
            ConstraintSet(self.knowledge).overlap
        )
        self._was_given_constraints = constraints is not None
        self.notes: dict[str, str] = {}  # for people, by heading
        self.facts: dict[str, Any] = {}  # for `to_dict`
        self.description: Description | None = None
        self.earlier_description: Description | None = None  # of mixed groups, in the round before
        self.frame: pd.DataFrame | None = None  # the user's own, with its dtypes
        self.before: np.ndarray | None = None  # the labels of an earlier round
        # Only the report needs these, so they are worked out only for it.
        self.features: Callable[[], Any] = lambda: None
        self.without_knowledge: Callable[[], np.ndarray | None] = lambda: None
        self.cost: np.ndarray | None = None
        self.data: Table | None = None  # the same rows, with the columns to show
        self.encoders: Callable[[], list[Any] | None] = lambda: None  # of the columns that count; None is all
        self.ranks: np.ndarray | None = None  # which of its choices each row got

    @property
    def memberships(self) -> np.ndarray:
        """The clusters that each row is in, as booleans."""
        return self.assignment.members

    @cached_property
    def checked(self) -> CheckReport:
        """What `check` finds."""
        return check(self.knowledge, self.memberships if self.overlapping else self.labels, self.n_clusters)

    @property
    def ok(self) -> bool:
        """Whether every hard constraint holds."""
        return self.checked.ok

    def note(self, heading: str, text: str, **facts: Any) -> None:
        """Add a line to the text and the report, and `facts` to `to_dict`."""
        self.notes[heading] = text
        self.facts |= facts

    def to_frame(self) -> pd.DataFrame:
        """Give the rows with their index, and the column ``cluster``. Under Overlap, ``in_NAME`` follows for each."""
        frame, table = self.frame, self.table
        if frame is None:
            columns = {
                name: table.column(name).numbers if table.kind(name) in ("number", "place") else table.text(name)
                for name in table.columns
            }
            frame = pd.DataFrame(columns, pd.Index(table.ids, name=table.id_column) if table.id_column else None)
        return frame.assign(**self._label_columns(noise=None))

    def to_dict(self) -> dict[str, Any]:
        """Give the facts that ``--json`` prints, as plain lists, numbers and text."""
        sizes = self.assignment.totals().tolist()
        facts = {"status": "satisfied" if self.ok else "violated"} | self.facts
        facts |= {"rows": len(self.labels), "clusters": self.n_clusters, "sizes": sizes}
        if n_noise := int((self.labels < 0).sum()):
            facts["noise"] = n_noise
        if self.names is not None:
            facts["names"] = self.names
        if self._was_given_constraints:
            facts |= {"ok": self.ok, "constraints": self.checked.n_constraints, "violated": self._violated}
            facts["soft_cost"] = self.checked.soft_cost
        return facts

    def to_html(self, path: str | Path | None = None, *, title: str | None = None) -> str | None:
        """Write the page of ``--report``, which needs no other file and no JavaScript.

        Parameters
        ----------
        path : str or Path, optional
            Without it, the page is returned as text.
        title : str, optional
            By default, the name of the table's file.
        """
        from knowclust.results.report import render_report

        source = self.table.path
        page = render_report(self, title or (source.name if isinstance(source, Path) else "Clusters"))
        if path is None:
            return page
        write_text(path, page)
        return None

    def write_labels(self, path: str | Path, *, keep_columns: bool = False) -> None:
        """Write the file of ``--output``, with the columns ``id`` and ``cluster``.

        Parameters
        ----------
        path : str or Path
            A CSV file, unless this ends in .xlsx or .parquet.
        keep_columns : bool, default=False
            Write the rows' own table with ``cluster`` added; one that is there becomes ``previous cluster``. If the
            rows came from `read_table`, a file of the same format also keeps its titles, formats and other sheets.
        """
        if keep_columns:
            from knowclust.tables.sheets import write_sheet

            write_sheet(path, self.table, self._label_columns(noise=""))
        else:
            write_table(path, {"id": self.table.ids} | self._label_columns(noise=""))

    def text(self, whole: str = "to_dict()") -> str:
        """Give what `print` shows. Long lists are cut, with a remark that `whole` has the rest."""
        lines = []
        for heading, text in self.notes.items():
            moves = self.facts.get("moves", []) if heading == "Moved" else []
            lines += _listed(f"{heading}: {text}", list(map(_move, moves[:_MOST_MOVES])), len(moves), whole)
        lines += [self._sizes(), *self._described(whole)]
        if self.checked.n_constraints:
            form = "{source}: {constraint}"
            broken = [
                (f"{form}, but {{fault}}" if entry["fault"] else form).format(**entry)
                for entry in self._violated[:_MOST_SHOWN]
            ]
            lines += _listed(self._verdict(), broken, len(self._violated), whole)
        if pairs := self.facts.get("doubtful"):
            heading = f"Look wrong: {counted(len(pairs), 'pair')}, judged by similar rows; likeliest first"
            shown = ["{source}: {a} and {b} {relation} ({chance:.0%})".format(**pair) for pair in pairs[:_MOST_SHOWN]]
            lines += _listed(heading, shown, len(pairs), whole)
        return "\n".join(map(one_line, lines))

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook, and the base keeps its links inside the frame.
        page = str(self.to_html()).replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 36rem; border: 1px solid #ccc; box-sizing: border-box; resize: vertical"
        return f'<iframe title="Summary of the clusters" style="{style}" srcdoc="{html.escape(page)}"></iframe>'

    def cluster_name(self, cluster: int) -> str:
        """Give a cluster's name, or else its number; -1 is "noise"."""
        if cluster < 0:
            return "noise"
        return self.names[cluster] if self.names else str(cluster)

    def moved_from(self, before: np.ndarray) -> np.ndarray:
        """Mark the rows that are not in the cluster that `before` gives them; -1 gives none."""
        stays = self.memberships[np.arange(len(before)), before] if self.overlapping else self.labels == before
        return (before >= 0) & ~stays

    def _label_columns(self, noise: str | None) -> dict[str, Any]:
        """`noise` is what stands among names for a row in no cluster."""
        columns = {
            "cluster": self.labels if self.names is None else np.array([*self.names, noise], object)[self.labels]
        }
        if self.overlapping:
            columns |= {
                membership_column(self.cluster_name(h)): row.astype(int) for h, row in enumerate(self.memberships.T)
            }
        return columns

    def _sizes(self) -> str:
        sizes = [f"{size:,}" for size in self.assignment.totals().tolist()]
        if self.names:
            gap = ": " if any(name[-1:].isdigit() for name in self.names) else " "  # "Room 1 6" is hard to read
            sizes = [f"{name}{gap}{size}" for name, size in zip(self.names, sizes, strict=True)]
        n_noise = int((self.labels < 0).sum())
        placed = f"{counted(len(self.labels) - n_noise, 'row')} in {counted(self.n_clusters, 'cluster')}"
        if n_noise:
            placed += f", and {n_noise:,} left as noise"
        return f"Sizes: {listing(sizes, most=_MOST_SHOWN)} ({placed})"

    def _described(self, whole: str) -> list[str]:
        if (description := self.description) is None:
            return []
        if description.lines is not None:
            heading, count = "From the lowest group to the highest:", len(description.lines)
            form = "{subject}: {lowest} to {highest} (spread {spread}; at random {random_spread})"
            shown, earlier = description.worded_lines(_MOST_DESCRIBED), self.earlier_description
            was = {line["subject"]: line for line in earlier.worded_lines(10**9)} if earlier else {}
            entries = [
                form.format(**line)
                + ("; before, {lowest} to {highest}".format(**old) if (old := was.get(line["subject"])) else "")
                for line in shown
            ]
        else:
            told = [entry for entry in description.clusters if entry["sets_apart"]]
            heading, count, entries = "What sets them apart:", len(told), []
            for entry in told[:_MOST_DESCRIBED]:
                traits = ", ".join(entry["sets_apart"][:_TRAITS_SHOWN])
                typical = f"; typical: {entry['typical'][0]}" if entry["typical"] else ""
                entries.append(f"{self.cluster_name(entry['cluster'])}: {traits}{typical}")
        return _listed(heading, [" ".join(line.split()) for line in entries], count, whole) if entries else []

    @cached_property
    def _violated(self) -> list[dict[str, Any]]:
        """The broken constraints, hard ones first."""
        checked, name = self.checked, self.knowledge.name
        origins = self.knowledge.origins_at(np.flatnonzero(~checked.satisfied))
        broken = [
            {
                "source": origin.label(offset) if origin else repr(single),
                "constraint": single.describe(name),
                "fault": single.fault(checked.assignment, name),
                "soft": isinstance(single, Soft),
            }
            for single, (origin, offset) in zip(checked.violated, origins, strict=True)
        ]
        return sorted(broken, key=lambda entry: entry["soft"])

    def _verdict(self) -> str:
        total, n_broken = self.checked.n_constraints, len(self._violated)
        verdict = f"Constraints: {total - n_broken:,} of {total:,} hold"
        if not n_broken:
            return verdict
        n_soft = sum(entry["soft"] for entry in self._violated)
        hard = "every hard one holds" if self.ok else f"{counted(n_broken - n_soft, 'hard one')} violated"
        soft = f"; {counted(n_soft, 'soft one')} broken, at a cost of {self.checked.soft_cost:g}" if n_soft else ""
        return f"{verdict} ({hard}{soft})"


def _move(entry: dict[str, Any]) -> str:
    text = "{id}: from {from} to {to}".format(**entry)
    for noun in entry.keys() & {"ranks", "ratings"}:
        old, new = ("blank" if rating is None else f"{rating:,.10g}" for rating in entry[noun])
        text += f" ({noun[:-1]} {old}, now {new})"
    return text


def _listed(heading: str, entries: list[str], count: int, whole: str) -> list[str]:
    lines = [heading, *(f"  {entry}" for entry in entries)]
    if count > len(entries):
        lines.append(f"  and {count - len(entries):,} more, which {whole} lists")
    return lines

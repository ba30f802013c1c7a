"""Labels, checked once more against the knowledge, and the forms in which they reach the user."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from knowclust.cli.knowledge import worded
from knowclust.cli.outcome import Exit, Outcome
from knowclust.cli.outputs import Outputs
from knowclust.cli.tables import membership_column
from knowclust.constraints import CheckReport, ConstraintSet, Soft, check
from knowclust.files import KnowledgeFiles, Table, write_table
from knowclust.methods.ensemble.answers import atom_of
from knowclust.wording import counted, listing, one_line

if TYPE_CHECKING:
    from knowclust.description import Description

_MOST_SHOWN, _MOST_DESCRIBED, _TRAITS_SHOWN = 20, 8, 2


class CheckedLabels:
    def __init__(
        self,
        ids: list[str],
        labels: np.ndarray,
        memberships: np.ndarray,
        knowledge: KnowledgeFiles | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.ids, self.labels, self.memberships, self.knowledge = ids, labels, memberships, knowledge
        self.n_clusters = memberships.shape[1]
        self.names = None if names is None else list(map(str, names))  # of the clusters
        self.overlapping = bool(ConstraintSet(knowledge).overlap) or bool(memberships.sum() > len(labels))
        self.notes: dict[str, str] = {}  # for people, by heading
        self.facts: dict[str, Any] = {}  # for --json
        self._doubtful: list[dict[str, Any]] = []
        self._description: Description | None = None

    def note(self, heading: str, text: str, **facts: Any) -> None:
        self.notes[heading] = text
        self.facts |= facts

    def doubt(self, pairs: Any) -> None:
        """Note the pairs of `AutoClusterer.doubtful_`, each with the line that gives it."""
        knowledge: list[Any] = self.knowledge or []
        lines: dict[tuple[Any, ...], str] = {}
        sources = iter(self.knowledge.labels() if self.knowledge and len(pairs) else ())
        for constraint in knowledge if len(pairs) else ():
            own = list(islice(sources, len(constraint)))
            if (atom := atom_of(constraint)) is not None:
                keys = [(*sorted(rows), atom.tree[0]) for rows in atom.points.tolist()]
                lines = dict(zip(keys, own, strict=True)) | lines
        self._doubtful = self.facts["doubtful"] = [
            {
                "source": lines[a, b, relation],
                "a": self.ids[a],
                "b": self.ids[b],
                "relation": relation,
                "chance": chance,
            }
            for a, b, relation, chance in pairs.itertuples(index=False)
        ]

    def explain(self, table: Table, encoder: Any, X: Any, mixed: bool = False) -> None:
        """Describe the clusters by the columns of `encoder` or, without one, by all but ids.

        `X` holds the rows' features. If it is None, there are no typical rows and no silhouette.
        """
        from knowclust.description import Description  # scikit-learn is slow to load
        from knowclust.description.columns import column_encoders
        from knowclust.description.groups import Groups

        encoders, groups = column_encoders(table, encoder), Groups(self.labels, self.n_clusters)
        if mixed:
            description = Description.of_mixed_groups(table, encoders, groups)
        else:
            features = None if X is None else lambda rows: np.asarray(X)[rows]
            description = Description.of_clusters(table, encoders, groups, features, self.ids)
        self._description = description
        if description.quality:
            self.notes["Quality"] = description.quality
        self.facts |= description.scores
        if description.lines is None:
            self.facts["description"] = [
                entry | ({"name": self._name(entry["cluster"])} if self.names else {}) for entry in description.clusters
            ]
        else:
            self.facts["likeness"] = description.lines.to_dict("records")

    def note_interruption(self) -> None:
        self.note("Search", "ended by Ctrl-C; these are the best valid labels so far", interrupted=True)

    @cached_property
    def _checked(self) -> CheckReport:
        return check(self.knowledge, self.memberships if self.overlapping else self.labels, self.n_clusters)

    @property
    def ok(self) -> bool:
        return self._checked.ok

    def warn_of_empty_clusters(self) -> None:
        n_empty = int((~self.memberships.any(axis=0)).sum())
        if n_empty and not ConstraintSet(self.knowledge).expects_empty_clusters:
            message = f"{n_empty:,} of {self.n_clusters:,} clusters stayed empty; the rule `size >= 1` forbids that"
            warnings.warn(message, stacklevel=1)

    def write_labels(self, path: Path) -> None:
        columns: dict[str, Any] = {"id": self.ids, "cluster": self.labels}
        if self.names is not None:
            columns["cluster"] = np.array([*self.names, ""], object)[self.labels].tolist()  # noise is blank
        if self.overlapping:
            columns |= {membership_column(number): row.astype(int) for number, row in enumerate(self.memberships.T)}
        write_table(path, columns)

    def write_report(self, path: Path, title: str, **shown: Any) -> None:
        from knowclust.report.clustering import render_report

        page = render_report(
            title=title,
            ids=self.ids,
            labels=self.labels,
            n_clusters=self.n_clusters,
            constraints=list(self.knowledge or []),
            sources=self.knowledge.labels() if self.knowledge else None,
            memberships=self.memberships if self.overlapping else None,
            facts=self.notes,
            doubtful=self._doubtful,
            names=self.names,
            description=self._description,
            **shown,
        )
        path.write_text(page, encoding="utf-8")

    def outcome(self, outputs: Outputs) -> Outcome:
        sizes, written = self.memberships.sum(axis=0).tolist(), [str(path) for path in outputs.paths.values()]
        lines = [f"{heading}: {text}" for heading, text in self.notes.items()]
        gap = ": " if any(name[-1:].isdigit() for name in self.names or ()) else " "  # "Room 1 6" is hard to read
        named = [f"{name}{gap}" for name in self.names] if self.names else [""] * len(sizes)
        spread = listing([f"{name}{size:,}" for name, size in zip(named, sizes, strict=True)], most=_MOST_SHOWN)
        n_noise = int((self.labels < 0).sum())
        placed = f"{counted(len(self.labels) - n_noise, 'row')} in {counted(self.n_clusters, 'cluster')}"
        lines.append(f"Sizes: {spread} ({placed}{f', and {n_noise:,} left as noise' * bool(n_noise)})")
        lines += self._described()
        facts = self.facts | {"rows": len(self.labels), "clusters": self.n_clusters, "sizes": sizes, "written": written}
        if n_noise:
            facts["noise"] = n_noise
        if self.names is not None:
            facts["names"] = self.names
        if self.knowledge is not None:
            checked, violated = self._checked, self._violated(self.knowledge)
            facts |= {"ok": self.ok, "constraints": checked.n_constraints, "violated": violated}
            facts["soft_cost"] = checked.soft_cost
            lines += self._verdict(violated) if checked.n_constraints else []
        if self._doubtful:
            lines.append(f"Look wrong: {counted(len(self._doubtful), 'pair')}, judged by similar rows; likeliest first")
            lines += _first_of(
                ["{source}: {a} and {b} {relation} ({chance:.0%})".format(**pair) for pair in self._doubtful]
            )
        if written:
            lines.append(f"Wrote {listing(written)}")
        status = Exit.INTERRUPTED if "interrupted" in facts else Exit.DONE if self.ok else Exit.VIOLATED
        return Outcome("\n".join(map(one_line, lines)), facts, status)

    def _name(self, cluster: int) -> str:
        return "noise" if cluster < 0 else self.names[cluster] if self.names else str(cluster)

    def _described(self) -> list[str]:
        if (description := self._description) is None:
            return []
        if description.lines is not None:
            heading, count = "From the lowest group to the highest:", len(description.lines)
            form = "{subject}: {lowest} to {highest} (spread {spread}; at random {random_spread})"
            entries = [form.format(**line) for line in description.worded_lines(_MOST_DESCRIBED)]
        else:
            told = [entry for entry in description.clusters if entry["sets_apart"]]
            heading, count = "What sets them apart:", len(told)
            entries = [
                f"{self._name(entry['cluster'])}: {', '.join(entry['sets_apart'][:_TRAITS_SHOWN])}"
                + f"; typical: {', '.join(entry['typical'][:1])}" * bool(entry["typical"])
                for entry in told[:_MOST_DESCRIBED]
            ]
        more = [f"and {count - len(entries):,} more, which --json lists"] * (count > len(entries))
        return [heading, *(f"  {' '.join(line.split())}" for line in entries + more)] if entries else []

    def _violated(self, knowledge: KnowledgeFiles) -> list[dict[str, Any]]:
        """The broken constraints, hard ones first."""
        checked = self._checked
        sources = knowledge.labels() if checked.n_violated else []
        broken = [
            worded(single, sources[position], knowledge.name)
            | {"fault": single.fault(checked.assignment, knowledge.name), "soft": isinstance(single, Soft)}
            for position, single in zip(np.flatnonzero(~checked.satisfied), checked.violated, strict=True)
        ]
        return sorted(broken, key=lambda entry: entry["soft"])

    def _verdict(self, violated: list[dict[str, Any]]) -> list[str]:
        total, n_soft = self._checked.n_constraints, sum(entry["soft"] for entry in violated)
        if not violated:
            return [f"Constraints: {total:,} of {total:,} hold"]
        hard = "every hard one holds" if self.ok else f"{counted(len(violated) - n_soft, 'hard one')} violated"
        soft = f"; {counted(n_soft, 'soft one')} broken, at a cost of {self._checked.soft_cost:g}" if n_soft else ""
        lines = [f"Constraints: {total - len(violated):,} of {total:,} hold ({hard}{soft})"]
        faults = [f", but {entry['fault']}" if entry["fault"] else "" for entry in violated]
        return lines + _first_of(
            [f"{e['source']}: {e['constraint']}{fault}" for e, fault in zip(violated, faults, strict=True)]
        )


def _first_of(entries: list[str]) -> list[str]:
    more = [f"and {len(entries) - _MOST_SHOWN:,} more, which --json lists"] * (len(entries) > _MOST_SHOWN)
    return [f"  {line}" for line in entries[:_MOST_SHOWN] + more]

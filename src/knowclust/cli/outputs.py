"""How a command ends: its exit status, its words, and its files, which are put in place together."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from knowclust.atomic import atomic_path
from knowclust.cli.progress import cleaning_up_on_sigterm, working

if TYPE_CHECKING:
    from knowclust.results.summary import Summary


class Exit(IntEnum):
    DONE = 0
    VIOLATED = 1
    BAD_INPUT = 2
    OUT_OF_TIME = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130


@dataclass(frozen=True)
class Outcome:
    text: str
    facts: dict[str, Any] = field(default_factory=dict)
    exit_code: int = Exit.DONE

    @classmethod
    def failed(cls, exit_code: Exit, message: str, **facts: Any) -> Self:
        return cls(message, {"status": exit_code.name.lower(), "error": message, **facts}, exit_code)


class Outputs:
    """`paths` maps each option to its file, or to None if it was not given. `kept` is the input of `--keep-columns`."""

    def __init__(
        self, paths: Mapping[str, Path | None], inputs: Iterable[Path | None], kept: Path | None = None
    ) -> None:
        self._keeps_columns = kept is not None
        self.paths = {option: path for option, path in paths.items() if path is not None}
        sources = [source for source in inputs if source is not None]
        for option, path in self.paths.items():
            for source in sources:
                if _same_file(path, source):
                    raise ValueError(f"{option} {path} would overwrite the input {source}; choose another name")
            _refuse_unwritable(option, path)
        for (option, path), (other_option, other) in combinations(self.paths.items(), 2):
            if _same_file(path, other) or _real(path) in _real(other).parents or _real(other) in _real(path).parents:
                raise ValueError(f"{option} {path} and {other_option} {other} clash; give each a name of its own")
        if kept:
            _refuse_to_lose_sheets(self.paths["--output"], kept)

    @contextmanager
    def staged(self) -> Iterator[dict[str, Path]]:
        """A scratch file for each option. None replaces its output unless all have been written."""
        with cleaning_up_on_sigterm(), ExitStack() as stack:
            scratch = {option: stack.enter_context(atomic_path(_real(path))) for option, path in self.paths.items()}
            try:
                yield scratch
            except ValueError as error:
                for option, path in scratch.items():
                    if str(path) in str(error):  # the user has never seen this name
                        raise ValueError(str(error).replace(str(path), str(self.paths[option]))) from error
                raise

    def finish(
        self, summary: "Summary", interrupted: bool = False, others: Mapping[str, Callable[[Path], Any]] | None = None
    ) -> Outcome:
        """Write the labels, the report and the `others`, which have a writer for each option."""
        from knowclust.wording import listing

        if interrupted:
            summary.note("Search", "ended by Ctrl-C; these are the best valid labels so far", interrupted=True)
        text, written = summary.text("--json"), list(map(str, self.paths.values()))
        writers: dict[str, Callable[[Path], Any]] = {
            "--output": partial(summary.write_labels, keep_columns=self._keeps_columns),
            "--report": summary.to_html,
            **(others or {}),
        }
        with self.staged() as scratch, working("Writing"):
            for option, path in scratch.items():
                writers[option](path)
        if written:
            text += f"\nWrote {listing(written)}"
        status = Exit.INTERRUPTED if interrupted else Exit.DONE if summary.ok else Exit.VIOLATED
        return Outcome(text, summary.to_dict() | {"written": written}, status)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same_file(one: Path, other: Path) -> bool:
    return _real(one) == _real(other) or (one.exists() and other.exists() and one.samefile(other))


def _refuse_to_lose_sheets(path: Path, kept: Path) -> None:
    """`--keep-columns` sounds as if it would add to a workbook, but it replaces one."""
    if path.suffix.lower() == ".xlsx" and path.exists():
        from knowclust.tables.workbook_copy import sheet_names
        from knowclust.wording import listing

        sheets, copied = sheet_names(path), sheet_names(kept) if kept.suffix.lower() == ".xlsx" else []
        if len(sheets) > 1 and (lost := [repr(name) for name in sheets if name not in copied]):
            raise ValueError(f"--output {path} would lose what it has in {listing(lost)}; choose another name")


def _refuse_unwritable(option: str, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise ValueError(
            f"{option} must name a file, but {path} is a {'folder' if path.is_dir() else 'device or pipe'}"
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{option} {path} is read-only; choose another name")
    folder = next(parent for parent in _real(path).parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"{option} {path} cannot be written in {folder}: {error.strerror}") from error

"""The `knowclust` command. Each subcommand is a module that imports its heavy parts only when it runs."""

import argparse
import ast
import dis
import json
import os
import re
import shlex
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from knowclust import __version__
from knowclust.cli import assign, check, fit, predict, refine, reproduce, suggest
from knowclust.cli.outputs import Exit, Outcome
from knowclust.cli.progress import tell

COMMANDS = [fit, assign, refine, check, predict, suggest, reproduce]
_EXIT_HELP = (
    "exit status: 0 done; 1 constraints violated or impossible; 2 bad input; 3 out of time with no labels; "
    "4 internal error"
)
# The library names its settings as Python takes them, by `wording.option`. Text in backticks is a user's rule.
_SETTING = re.compile(
    r"`[^`]*`|(?<![^ ])(best|blank|categories|choices|cluster_table|columns|constraints|date_order|exclude|group_size|"
    r"hidden_rows|location|long|method|n_clusters|names|numbers|scale|show|text|text_model|time_limit|weights)="
    r"""(\d+|(?:[\[(]*(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?:, (?=['"]))?)+[\])]*)?(?![^ ,;.:)])"""
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    warned: list[str] = []

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        if (text := with_flags(str(message))) not in warned:
            warned.append(text)
            tell(f"warning: {text}")

    with warnings.catch_warnings():
        warnings.showwarning = warn
        warnings.simplefilter("always", UserWarning)
        outcome = _run(words)
    if "error" in outcome.facts:
        tell(f"knowclust: {outcome.text}")
    try:
        if "--json" in words:
            _show(json.dumps({"exit_code": outcome.exit_code, **outcome.facts, "warnings": warned}))
        elif "error" not in outcome.facts and outcome.text:
            _show(outcome.text)
    except OSError as error:
        # Python would try to write the rest as it exits, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # as after `| head`, which has read all that it wants
            tell(f"knowclust: the result cannot be printed: {error.strerror}")
            return int(Exit.BAD_INPUT)
    if argv is None and any(thread.name == "solver" for thread in threading.enumerate()):
        os._exit(outcome.exit_code)  # all is written, and Python would wait for HiGHS to finish a long step
    return int(outcome.exit_code)


def _show(text: str) -> None:
    from knowclust.wording import printable

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # a console may lack letters that the user's ids have
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="knowclust", description="Clustering that obeys what people know.", epilog=_EXIT_HELP)
    parser.add_argument("--version", action="version", version=f"knowclust {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(commands).set_defaults(run=command.run)
    return parser


def with_flags(message: str) -> str:
    """A message of the library, with its settings as they are typed in a shell. Further lines quote the user.

    >>> with_flags("give scale='none' or exclude=['age', 'home town'], or raise time_limit=")
    "give --scale none or --exclude 'age,home town', or raise --time-limit"
    """
    first, *others = message.split("\n")
    return "\n".join([_SETTING.sub(_flag, first), *others])


def _flag(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    flag = "--" + found[1].removeprefix("n_").replace("_", "-")
    if not found[2]:
        return flag
    value = ast.literal_eval(found[2])
    words = [",".join(e) if isinstance(e, tuple) else str(e) for e in (value if isinstance(value, list) else [value])]
    if not any("," in word for word in words):  # otherwise the flag is repeated
        words = [",".join(words)]
    return " ".join(f"{flag}{'=' if word.startswith('-') else ' '}{shlex.quote(word)}" for word in words)


def _run(words: list[str]) -> Outcome:
    try:
        arguments = build_parser().parse_args(words or ["--help"])
        return arguments.run(arguments)
    except KeyboardInterrupt as error:
        return Outcome.failed(Exit.INTERRUPTED, str(error) or "interrupted")
    except Exception as error:
        return _failure(error)


def _failure(error: Any) -> Outcome:
    message = with_flags(str(error))
    if hasattr(error, "remedies"):
        facts = {"status": "infeasible", "conflict": error.entries, "minimal": error.minimal}
        facts["remedies"] = error.remedy_entries
        return Outcome.failed(Exit.VIOLATED, message, **facts)
    if isinstance(error, TimeoutError):
        default = "time ran out before any labels satisfied the constraints, though some may exist; raise --time-limit"
        return Outcome.failed(Exit.OUT_OF_TIME, message or default, broken=getattr(error, "entries", []))
    if isinstance(error, OSError):
        return Outcome.failed(Exit.BAD_INPUT, f"{error.filename}: {error.strerror}" if error.filename else message)
    if isinstance(error, MemoryError):
        return Outcome.failed(Exit.BAD_INPUT, "memory ran out; use fewer rows, columns or clusters")
    if isinstance(error, ValueError | FloatingPointError) and _is_ours(error):
        return Outcome.failed(Exit.BAD_INPUT, message)
    tell(traceback.format_exc().rstrip())
    message = f"internal error ({type(error).__name__}: {error}); please report it, with the lines above"
    return Outcome.failed(Exit.INTERNAL_ERROR, message)


def _is_ours(error: Any) -> bool:
    """Whether it began at a `raise` of this package, and not in numpy, another library or Python itself."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    is_raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raised and last.tb_frame.f_globals["__name__"].partition(".")[0] == "knowclust"

"""The `knowclust` command. Each subcommand is a module that imports its heavy parts only when it runs."""

import argparse
import json
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from contextvars import copy_context
from typing import NoReturn

from knowclust import __version__
from knowclust.cli import assign, check, fit, predict, refine, reproduce, suggest
from knowclust.cli.outcome import Exit, Failure, Outcome
from knowclust.cli.progress import tell

COMMANDS = [fit, assign, refine, check, predict, suggest, reproduce]
_EXIT_HELP = (
    "exit status: 0 done; 1 constraints violated or impossible; 2 bad input; 3 out of time with no labels; "
    "4 internal error"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    warned: list[str] = []

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in warned:
            warned.append(str(message))
            tell(f"warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = warn
        warnings.simplefilter("always", UserWarning)
        outcome = copy_context().run(_run, words)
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


def _run(words: list[str]) -> Outcome:
    try:
        arguments = build_parser().parse_args(words or ["--help"])
        from knowclust.wording import IN_COMMAND

        IN_COMMAND.set(True)
        return arguments.run(arguments)
    except Failure as failure:
        return failure.outcome
    except TimeoutError:
        message = "time ran out before any labels satisfied the constraints, though some may exist; raise --time-limit"
        return Outcome.failed(Exit.OUT_OF_TIME, message)
    except OSError as error:
        return Outcome.failed(Exit.BAD_INPUT, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, FloatingPointError) as error:
        return Outcome.failed(Exit.BAD_INPUT, str(error))
    except MemoryError:
        return Outcome.failed(Exit.BAD_INPUT, "memory ran out; use fewer rows, columns or clusters")
    except KeyboardInterrupt:
        return Outcome.failed(Exit.INTERRUPTED, "interrupted")
    except Exception as error:
        tell(traceback.format_exc().rstrip())
        message = f"internal error ({type(error).__name__}: {error}); please report it, with the lines above"
        return Outcome.failed(Exit.INTERNAL_ERROR, message)

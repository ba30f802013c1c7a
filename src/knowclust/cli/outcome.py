"""How a command ends: an exit status, words for people and facts for `--json`."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Self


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


class Failure(Exception):
    """Ends a command with a status of its own."""

    def __init__(self, exit_code: Exit, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.outcome = Outcome.failed(exit_code, message, **facts)

"""Settings of a run that are not the papers'."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Departure:
    setting: str
    value: str
    usual: str = ""  # empty if the papers have no such setting

    @property
    def change(self) -> str:
        return f"{self.setting.replace('_', ' ')} {self.value}"

    def __str__(self) -> str:
        return f"{self.change} instead of {self.usual}" if self.usual else self.change


def departure(setting: str, value: Any, usual: Any = None) -> Departure:
    return Departure(setting, shown(value), "" if usual is None else shown(usual))


def shown(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(str, value))
    return value if isinstance(value, str) else str(value).lower()

"""Choosing among recorded presets."""

from collections.abc import Mapping
from pathlib import Path

from knowclust.experiments.archive import read_preset
from knowclust.experiments.records import Record

REAL_PRESETS = ["pilot", "laptop", "thesis"]  # on real data, the closest to the papers last


def read_presets(recorded: Path) -> dict[str, dict[str, list[Record]]]:
    """All records, by preset and experiment."""
    presets = {folder.name: read_preset(folder) for folder in sorted(recorded.glob("*/"))}
    presets = {name: records for name, records in presets.items() if any(records.values())}
    if not presets:
        raise ValueError(f"{recorded} holds no records; run a preset, then `make record PRESET=<name>`")
    return presets


def best_covered(coverage: Mapping[str, tuple[int, ...]]) -> str:
    """The preset that covers most; the first count must be positive to count at all. Real data beats the demo's."""

    def fullness(preset: str) -> tuple[bool, tuple[int, ...], int]:
        real = preset in REAL_PRESETS
        return real and coverage[preset][0] > 0, coverage[preset], REAL_PRESETS.index(preset) if real else -1

    return max(coverage, key=fullness)

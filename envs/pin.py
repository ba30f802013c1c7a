"""Write constraints.txt and environment.yaml from pyproject.toml and the installed versions: `make pins`."""

import tomllib
from collections.abc import Iterable
from importlib.metadata import requires, version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

HERE = Path(__file__).parent
PROJECT = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]
HEADING = "# The tested versions. `make pins` writes this file; the dependencies are listed in pyproject.toml.\n"
# Only Python comes from conda-forge, so that both environments have the same builds and give the same numbers.
CONDA = """\
name: knowclust
channels:
  - conda-forge
dependencies:
  - python=3.11.7
  - pip
  - pip:
"""


def requirements_of(name: str, extra: str) -> list[str]:
    if name == PROJECT["name"]:
        return PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"]
    if name == "torch":  # its GPU libraries depend on the build, which chooses their versions
        return [line for line in requires(name) or [] if not line.startswith(("nvidia", "cuda", "triton"))]
    return requires(name) or []


def needed(*extras: str) -> list[str]:
    """Every package that the project needs with these extras, directly or not."""
    seen, waiting = set(), {(PROJECT["name"], extra) for extra in ("", *extras)}
    while waiting:
        name, extra = waiting.pop()
        seen.add((name, extra))
        for other in map(Requirement, requirements_of(name, extra)):
            if not other.marker or other.marker.evaluate({"extra": extra}):
                waiting |= {(canonicalize_name(other.name), its) for its in ("", *other.extras)} - seen
    return sorted({name for name, _ in seen} - {PROJECT["name"]})


def pins(names: Iterable[str]) -> list[str]:
    """Without local labels such as +cpu, which only one index serves."""
    markers = {line.name: f"; {line.marker}" for line in map(Requirement, PROJECT["dependencies"]) if line.marker}
    return [f"{name}=={Version(version(name)).public}{markers.get(name, '')}" for name in names]


def files() -> dict[Path, str]:
    # Snakemake copies environment.yaml elsewhere before it reads it, so that file cannot refer to the other.
    return {
        HERE / "constraints.txt": HEADING + "".join(f"{pin}\n" for pin in pins(needed("dev"))),
        HERE / "environment.yaml": HEADING + CONDA + "".join(f"      - {pin}\n" for pin in pins(needed())),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)

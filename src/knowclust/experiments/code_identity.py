"""What a user's module rests on: the source of the local modules that it imports, and the versions of installed ones.

Imports are read from the source, so planning runs none of the user's code unless it changes `sys.path`.
"""

import ast
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import invalidate_caches, metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

from knowclust.experiments.fingerprints import fingerprint

# The Snakefile and `knowclust reproduce` list the user's folders here, so that every job finds their modules.
FOLDERS_VARIABLE = "KNOWCLUST_FOLDERS"
# Calls that load code which no import statement names.
_IMPORTERS = {"import_module", "__import__"}
_LOADERS = {*_IMPORTERS, "spec_from_file_location", "SourceFileLoader", "run_path", "run_module", "exec", "attach_stub"}
_PRINT_PATH = r"import json, sys; _, name, *sys.path = sys.argv; __import__(name); print('\n' + json.dumps(sys.path))"


@dataclass(frozen=True)
class Code:
    identity: str  # a hash, or the version of an installed package
    files: Mapping[str, str]  # the hash of each local file, by its path

    def refuse_edits(self) -> None:
        """A job must not give the name of the planned code to the result of other code."""
        for path, planned in self.files.items():
            if _file_hash(Path(path)) != planned:
                raise RuntimeError(f"{path} changed while the pipeline was running; run it again to use the new code")


def user_folders() -> list[Path]:
    return [Path.cwd(), *map(Path, filter(None, os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep)))]


def search_path() -> list[str]:
    return list(dict.fromkeys([*sys.path, *map(str, user_folders())]))


def code_of(module: str) -> Code:
    """The same wherever the files lie. A module that does not exist is left for its import to report."""
    invalidate_caches()
    reached = _Reached(module, search_path())
    if reached.path_hints:
        path = _path_after_importing(module)
        while (wider := list(dict.fromkeys([*path, *reached.path_hints]))) != reached.path:
            reached, path = _Reached(module, wider), wider
    files = {str(path): _file_hash(path) for path in reached.files.values()}
    sources, versions = {name: files[str(path)] for name, path in reached.files.items()}, sorted(reached.versions)
    return Code(fingerprint(sources, versions) if sources else ", ".join(versions), files)


class _Reached:
    """The local files and the installed distributions that importing a module, or calling into it, may load."""

    def __init__(self, module: str, path: Sequence[str]) -> None:
        self.files: dict[str, Path] = {}
        self.versions: set[str] = set()
        self.path_hints: list[str] = []  # the folders that a function may add to sys.path when it is called
        self.path = list(path)
        self._specs: dict[str, ModuleSpec | None] = {}
        self._waiting = [module]
        while self._waiting:
            self._visit(self._waiting.pop())

    def _visit(self, name: str) -> ModuleSpec | None:
        """The spec of a local module, after following it and the packages above it."""
        if name not in self._specs:
            parent, _, last = name.rpartition(".")
            if not parent:
                spec = self._top_level(name)
            elif (package := self._visit(parent)) and package.submodule_search_locations:
                spec = PathFinder.find_spec(last, list(package.submodule_search_locations))
            else:
                spec = None
            self._specs[name] = spec
            if spec and spec.has_location and spec.origin:
                self.files[name] = Path(spec.origin)
                self._waiting += self._imports(name, Path(spec.origin))
        return self._specs[name]

    def _top_level(self, name: str) -> ModuleSpec | None:
        if not name or name == "knowclust" or name in sys.stdlib_module_names:  # ours has its revisions
            return None
        # An editable install may bring a finder of its own.
        specs = (finder.find_spec(name, self.path if finder is PathFinder else None) for finder in sys.meta_path)
        if (spec := next(filter(None, specs), None)) is None:
            return None
        places = list(spec.submodule_search_locations or filter(None, [spec.origin]))
        versions = [_installed(Path(place).absolute().parent).get(name, []) for place in places]
        self.versions.update(*versions)
        return None if all(versions) else spec

    def _imports(self, name: str, file: Path) -> Iterator[str]:
        """Every name that may be a module, wherever in the file it is imported."""
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        try:
            tree = ast.parse(file.read_bytes() if file.suffix == ".py" else "")
        except (SyntaxError, ValueError):  # importing it reports that
            return
        for node in ast.walk(tree):
            match node:
                case ast.Import(names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module, names, level):
                    if module == "sys" and any(alias.name == "path" for alias in names):
                        self.path_hints += _folders_named(file, tree)
                    with suppress(ImportError):
                        base = resolve_name("." * level + (module or ""), package)
                        for alias in names:
                            yield from self._members(base) if alias.name == "*" else [f"{base}.{alias.name}"]
                case ast.Attribute(ast.Name("sys"), "path") | ast.Attribute(_, "addsitedir"):
                    self.path_hints += _folders_named(file, tree)
                case ast.Call(ast.Name(called) | ast.Attribute(_, called), arguments) if called in _LOADERS:
                    match arguments:
                        case [ast.Constant(str(target))] if called in _IMPORTERS and not target.startswith("."):
                            yield target
                        case _:
                            yield from self._candidates(package, file, tree)

    def _members(self, name: str) -> list[str]:
        spec = self._visit(name)
        folders = spec and spec.submodule_search_locations
        return [
            name,
            *(member for folder in folders or [] for member in _names(name, Path(folder).glob("*.py"), folder)),
        ]

    def _candidates(self, package: str, file: Path, tree: ast.AST) -> Iterator[str]:
        """For a name that is computed: the file's package or folder, and the folders in there that its text names."""
        if package:
            top, folder = package.partition(".")[0], file.parents[package.count(".")]
            yield from _names(top, folder.rglob("*.py"), folder)
            return
        named = {text.removeprefix("./").replace("/", ".").partition(".")[0] for text in _texts(tree)}
        yield from _names("", file.parent.glob("*.py"), file.parent)
        for folder in file.parent.glob("*/"):
            if folder.name in named:
                yield from _names(folder.name, folder.rglob("*.py"), folder)


def _texts(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _folders_named(file: Path, tree: ast.AST) -> list[str]:
    """The file's folder and the one above it, and those that its text names from either."""
    places = (os.path.normpath(base / text) for text in ["", *_texts(tree)] for base in list(file.parents)[:2])
    return list(filter(os.path.isdir, places))


def _names(package: str, files: Iterable[Path], folder: str | Path) -> list[str]:
    """The module names of these files, which lie in the package's `folder`."""
    parts = (file.relative_to(folder).with_suffix("").parts for file in files)
    return [".".join(filter(None, [package, *each])).removesuffix(".__init__") for each in parts]


@cache
def _installed(folder: Path) -> dict[str, list[str]]:
    """The distributions that an index put into this folder, by their top-level modules.

    One that came from a folder or a repository changes without a new version, so it counts as local.
    """
    found: dict[str, list[str]] = {}
    for distribution in metadata.distributions(path=[str(folder)]):
        if not (files := distribution.read_text("RECORD")):
            continue
        source = json.loads(distribution.read_text("direct_url.json") or "{}")
        # Conda's packages name the folder in which they were built.
        is_conda = (distribution.read_text("INSTALLER") or "").strip() == "conda"
        if is_conda or not {"dir_info", "vcs_info"} & set(source):
            version = f"{distribution.name} {distribution.version}"
            for top in {line.partition("/")[0].partition(".")[0] for line in files.splitlines()}:
                found.setdefault(top, []).append(version)
    return found


def _path_after_importing(module: str) -> list[str]:
    """In a process of its own, so that one module's change of the path does not reach another's identity."""
    command = [sys.executable, "-B", "-c", _PRINT_PATH, module, *search_path()]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    printed = [line for line in done.stdout.splitlines() if line.startswith(b'["')]
    return json.loads(printed[-1]) if printed and not done.returncode else search_path()


def _file_hash(path: Path) -> str:
    """Line ends do not count, since git changes them from clone to clone."""
    try:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except OSError:
        return ""

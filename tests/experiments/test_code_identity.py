"""Which edits change the identity of a user's module."""

import json
import shutil
import sys
from importlib import metadata
from importlib.util import spec_from_file_location

import pytest

from knowclust.experiments.code_identity import code_of


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("source", "used"),
    [
        ("import helper", {"helper.py": "import deeper, mine", "deeper.py": ""}),
        ("def fit():\n    try:\n        from helper import f\n    except ImportError: pass", {"helper.py": ""}),
        ("import pkg.a as a", {"pkg/__init__.py": "from .b import f", "pkg/a.py": "", "pkg/b.py": ""}),
        ("from pkg.sub import a", {"pkg/sub/a.py": "from .. import b", "pkg/b.py": ""}),
        ("from star import *", {"star/__init__.py": "__all__ = ['a']", "star/a.py": ""}),
        ("import importlib\nimportlib.import_module('helper')", {"helper.py": ""}),
        ("import zoo", {"zoo/__init__.py": "def f(n): import_module('.' + n, 'zoo')", "zoo/nets/a.py": ""}),
        ("import sys, os\nsys.path.append(os.path.abspath('../' + 'lib'))\nimport far", {"../lib/far.py": ""}),
        ("def f():\n    import sys\n    sys.path.insert(0, 'lib')\n    import far", {"lib/far.py": ""}),
        ("import helper", {"helper.py": "not Python ("}),
    ],
)
def test_an_edit_counts_if_the_file_may_be_imported(here, source, used):
    used, unused = used | {"mine.py": source}, {"plots.py": "import mine", "pkg/unused.py": ""}
    write(here, used | unused)
    first = code_of("mine").identity
    for name, text in (used | unused).items():
        write(here, {name: text + "\nx = 1"})
        assert (code_of("mine").identity != first) == (name in used), name
        write(here, {name: text})


def test_a_computed_import_rests_on_its_whole_folder(here):
    write(here, {"mine.py": "def f(n): __import__(f'nets.{n}')", "other.py": "", "nets/a.py": "", "old/b.py": ""})
    assert set(code_of("mine").files) == {str(here / name) for name in ("mine.py", "other.py", "nets/a.py")}


def test_another_clone_has_the_same_identity(here, monkeypatch):
    write(here, {"mine.py": "import helper\nimport knowclust\n", "helper.py": "x = 1\n"})
    first = code_of("mine")
    monkeypatch.chdir(shutil.copytree(here, here.with_name("clone")))
    (here.with_name("clone") / "helper.py").write_bytes(b"x = 1\r\n")
    assert code_of("mine").identity == first.identity and len(first.files) == 2


def install(site, version, source=None):
    info = {"METADATA": f"Name: their-method\nVersion: {version}\n", "RECORD": "theirs/__init__.py,,\n"}
    info |= {"direct_url.json": json.dumps(source)} if source else {}
    write(site, {"theirs/__init__.py": ""} | {f"their_method.dist-info/{name}": text for name, text in info.items()})


def test_an_installed_package_counts_by_its_version(here, tmp_path, monkeypatch):
    write(here, {"mine.py": "import theirs"})
    wrappers = set()
    for version in ("1.0", "1.1"):
        install(tmp_path / version, version)
        monkeypatch.syspath_prepend(tmp_path / version)
        assert code_of("theirs").identity == f"their-method {version}"
        wrappers.add(code_of("mine").identity)
    assert len(wrappers) == 2
    assert code_of("sklearn.cluster").identity == f"scikit-learn {metadata.version('scikit-learn')}"


def test_an_install_from_a_folder_and_an_editable_one_count_by_their_source(tmp_path, monkeypatch):
    class Editable:
        @staticmethod
        def find_spec(name, path, target=None):
            return spec_from_file_location(name, tmp_path / "repo/__init__.py") if name == "edited" else None

    install(tmp_path / "site", "1.0", {"url": "file:///repo", "dir_info": {}})
    write(tmp_path, {"repo/__init__.py": "from . import net", "repo/net.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Editable])
    for module, file in [("theirs", "site/theirs/__init__.py"), ("edited", "repo/net.py")]:
        first = code_of(module).identity
        write(tmp_path, {file: "x = 1"})
        assert code_of(module).identity != first

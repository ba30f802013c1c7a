"""A failed or stopped write leaves the old file and nothing else."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from knowclust.atomic import atomic_path, write_text

STOPPED = """
import signal
from pathlib import Path
from knowclust.cli.outputs import Outputs
with Outputs({"--output": Path("out.csv"), "--save": Path("model")}, []).staged() as scratch:
    scratch["--output"].write_text("half"), scratch["--save"].write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""


def test_sigterm_removes_the_commands_scratch_files_and_still_ends_the_process(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    assert subprocess.run([sys.executable, "-c", STOPPED], cwd=tmp_path, timeout=60).returncode == -signal.SIGTERM
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.parametrize("handler", [signal.SIG_DFL, print])
def test_the_library_leaves_signals_alone(tmp_path, handler):
    earlier = signal.signal(signal.SIGTERM, handler)
    with atomic_path(tmp_path / "out.csv") as scratch:
        scratch.write_text("new")
        assert signal.getsignal(signal.SIGTERM) == handler
    assert signal.signal(signal.SIGTERM, earlier) == handler


@pytest.mark.parametrize("names_scratch", [True, False])
def test_a_failed_write_names_the_output(tmp_path, names_scratch):
    output = tmp_path / "out.csv"
    with pytest.raises(OSError) as caught, atomic_path(output) as outer, atomic_path(outer) as inner:
        inner.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device", inner if names_scratch else None)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(output))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o750])
def test_a_file_keeps_its_mode_and_is_never_more_open_meanwhile(tmp_path, mode):
    output = tmp_path / "out.csv"
    output.touch()
    output.chmod(mode)
    os.utime(output, (0, 0))
    with atomic_path(output) as outer, atomic_path(outer) as inner:
        inner.write_text("new")
        assert inner.stat().st_mode & 0o777 == 0o600
    assert (output.read_text(), output.stat().st_mode & 0o777) == ("new", mode)
    assert output.stat().st_mtime > 0


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "plain").touch()
    write_text(tmp_path / "out.csv", "new")
    assert (tmp_path / "out.csv").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(tmp_path):
    (output := tmp_path / "out.csv").touch()
    os.chown(output, 1234, 5678)
    write_text(output, "new")
    assert (output.stat().st_uid, output.stat().st_gid) == (1234, 5678)


def test_a_link_is_followed_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="device or pipe"):
        write_text(tmp_path / "pipe", "new")
    assert (tmp_path / "pipe").is_fifo()

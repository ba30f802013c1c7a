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
from knowclust.atomic import atomic_path
with atomic_path("out.csv") as one, atomic_path("other.csv") as other:
    one.write_text("half"), other.write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""


def test_sigterm_removes_the_scratch_files_and_still_ends_the_process(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    assert subprocess.run([sys.executable, "-c", STOPPED], cwd=tmp_path, timeout=60).returncode == -signal.SIGTERM
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.parametrize("handler", [signal.SIG_DFL, print])
def test_the_programs_own_handler_is_kept(tmp_path, handler):
    earlier = signal.signal(signal.SIGTERM, handler)
    write_text(tmp_path / "out.csv", "new")
    assert signal.signal(signal.SIGTERM, earlier) == handler


@pytest.mark.parametrize("names_scratch", [True, False])
def test_a_failed_write_names_the_output(tmp_path, names_scratch):
    output = tmp_path / "out.csv"
    with pytest.raises(OSError) as caught, atomic_path(output) as outer, atomic_path(outer) as inner:
        inner.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device", inner if names_scratch else None)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(output))
    assert os.listdir(tmp_path) == []

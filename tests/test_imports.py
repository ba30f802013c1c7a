"""Jobs that need no heavy library must not pay for importing one."""

import subprocess
import sys

SCRIPT = """
import sys
import knowclust as kc

def loaded():
    print(*sorted({"torch", "matplotlib", "sklearn", "pandas", "pulp", "highspy"} & set(sys.modules)))

kc.check(kc.Apart(0, 1), [0, 0])
kc.metrics.accuracy([0, 1], [1, 0]), kc.scores.student_t([[0]], [[1]])
loaded()
kc.refine(kc.Apart(0, 1), cost=[[0, 1], [0, 2]])
loaded()
kc.refine(kc.Apart(0, 1), cost=[[0, 1], [0, 2]], solver="pulp")
loaded()
"""


def test_each_step_loads_only_what_it_needs():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120)
    assert run.stdout.splitlines() == ["", "highspy", "highspy pulp"], run.stderr


def test_compiled_code_runs_where_no_cache_can_be_written():
    # Root can write anywhere, so numba is told instead that it has no place to try.
    script = """
from numba.core.caching import CacheImpl
CacheImpl._locator_classes = []
import numpy as np
from knowclust.postprocess.structured.components import roots
print(roots(np.array([0, 0, 1])).tolist())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert run.stdout.strip() == "[0, 0, 0]", run.stderr

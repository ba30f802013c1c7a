"""Jobs that need no heavy library must not pay for importing one, and no modules import each other."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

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


def test_imports_form_no_circle():
    graph = grimp.build_graph("knowclust", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules  # a circle raises, and is named

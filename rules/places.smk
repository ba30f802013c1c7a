# Where the workflow lies and where it writes, also as a `module` of another workflow.
import os
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.path_modifier import PathModifier

HOME = Path(str(workflow.current_basedir)).parent  # a checkout, or the installed wheel
if not (HOME / "config").is_dir():
    raise WorkflowError("knowclust reads the files beside its Snakefile, so `snakefile:` must be a local path")

# Snakemake puts a module's prefix before every relative input, the user's own tables too, but before no parameter,
# and the jobs find their files through parameters. So `placed` applies the prefix in its stead.
CALLERS_PATHS = workflow.modifier.path_modifier
workflow.modifier.path_modifier = PathModifier(None, None, workflow)


def placed(folder):
    return Path(CALLERS_PATHS.replace_prefix(f"{folder}/"))


if workflow.modifier.is_main_snakefile():  # another workflow's jobs keep their environment
    # Snakemake gives OpenMP and BLAS, and so torch, the job's threads. It does not know of numba.
    os.environ.update(NUMBA_NUM_THREADS="1")
    # `knowclust reproduce` moves Snakemake's cache, which is open by now. The jobs need the user's, with its models.
    if users_cache := os.environ.pop("KNOWCLUST_USER_CACHE", None):
        os.environ.update(XDG_CACHE_HOME=users_cache)

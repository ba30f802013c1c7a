# Rebuilding damaged files, and starting forced jobs afresh.
import shutil

from snakemake.logging import logger

from knowclust.atomic import write_text
from knowclust.experiments.locks import sign_in
from knowclust.experiments.sizes import check_sizes, sizes_file


def damage_mark(*outputs):
    """A parameter that changes whenever one of a job's outputs is found damaged, so that Snakemake runs the job."""
    mark = outputs[0].with_name(f".{outputs[0].name}.damaged")
    for path in outputs:
        if damage := check_sizes(path):
            logger.warning(f"Damaged: {damage}. It is rebuilt for any target that depends on it.")
            # Kept in a file, or the parameter would change back after the repair and run the job once more.
            write_text(mark, str(sizes_file(path).stat().st_mtime_ns))
    return mark.read_text() if mark.exists() else ""


def table_version(source):
    """Snakemake notices only newer inputs, but a user may also put an older table back."""
    tables = raw_files(source).values() if "path" in SETTINGS["datasets"][source] else []
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in tables if path.exists()]


def forget_forced_runs():
    """A job that the user forces must train again, not take up its finished runs."""
    for job in workflow.dag.needrun_jobs():
        forced = job.rule in workflow.dag.forcerules or not workflow.dag.forcefiles.isdisjoint(job.output)
        if forced and job.rule.name in PLAN.jobs and job.rule.name != "constraints":
            for run in PLAN.job(job.rule.name, job.wildcards.job):
                shutil.rmtree(LAYOUT.checkpoints(run), ignore_errors=True)


if workflow.is_main_process:
    sign_in()


onstart:
    if workflow.is_main_process:
        forget_forced_runs()

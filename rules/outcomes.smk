# How far the runs are, and what follows when some of them fail.
from snakemake.logging import logger

from knowclust.experiments.failures import about_failures
from knowclust.experiments.progress import Progress


def retrying_job_of(stage):
    """A job with a failed run succeeds, so that the tables are drawn. Its changed parameter then makes it run again."""
    params = job_of(stage)

    def marked(wildcards):
        failed = history_of(stage, wildcards).failed
        return params["fingerprint"](wildcards) + (f" after {failed} failed" if failed else "")

    return params | {"fingerprint": marked}


def jobs_with_runs(jobs):
    return [job for job in jobs if job.output.get("records") and job.params.get("layout") == LAYOUT]


def show_progress():
    def names(jobs):
        return {run.name for job in jobs_with_runs(jobs) for run in job.params.steps}

    if pending := names(workflow.dag.needrun_jobs()):
        Progress(LAYOUT, names(workflow.dag.jobs), pending).show(logger.info)


def failures_of_targets():
    return about_failures((Path(job.output.records), Path(job.log[0])) for job in jobs_with_runs(workflow.dag.jobs))


def exit_if_runs_failed():
    if workflow.is_main_process and (message := failures_of_targets()):
        logger.error(message)
        raise SystemExit(1)


onsuccess:
    exit_if_runs_failed()


if not workflow.modifier.is_main_snakefile():  # Snakemake does not call a module's handlers
    workflow._onsuccess = lambda log, callers=workflow._onsuccess: (exit_if_runs_failed(), callers(log))


onerror:
    if workflow.is_main_process and (message := failures_of_targets()):
        logger.error(message)

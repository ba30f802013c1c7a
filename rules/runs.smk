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


rule constraints:
    input:
        inputs_of("constraints"),
    output:
        directory(str(LAYOUT.states("constraints", "{job}"))),
    log:
        str(LOGS / "constraints" / "{job}.log"),
    benchmark:
        str(BENCHMARKS / "constraints" / "{job}.tsv")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("constraints"),
    params:
        **job_of("constraints"),
    script:
        "../workflow_scripts/draw_constraints.py"


for stage in ("pretrain", "train", "postprocess", "cardinality"):

    rule:
        name:
            stage
        input:
            inputs_of(stage),
        output:
            records=str(LAYOUT.records(stage, "{job}")),
            states=directory(str(LAYOUT.states(stage, "{job}"))),
        log:
            str(LOGS / stage / "{job}.log"),
        benchmark:
            str(BENCHMARKS / stage / "{job}.tsv")
        conda:
            ENVIRONMENT
        threads: threads_of(stage)
        resources:
            **resources_of(stage),
        params:
            **retrying_job_of(stage),
        script:
            "../workflow_scripts/run_methods.py"


# Any one run as a target: snakemake --cores 1 results/demo/runs/mnist.idec.seed0.jsonl
# Only that run and those that it starts from are made. A later job takes them up.
rule one_run:
    localrule: True
    input:
        records_of_run,
    output:
        str(ROOT / "runs" / "{run}.jsonl"),
    log:
        str(LOGS / "runs" / "{run}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    shell:
        "cp {input:q} {output:q} 2> {log:q}"


rule list_runs:
    """Print the target of each single run."""
    localrule: True
    log:
        str(LOGS / "list_runs.log"),
    conda:
        ENVIRONMENT
    params:
        targets=untracked(lambda _: [ROOT / "runs" / f"{name}.jsonl" for name, step in PLAN.steps.items() if isinstance(step, Run)]),
    script:
        "../workflow_scripts/list_runs.py"

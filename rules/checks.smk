# Mistakes in the configuration stop Snakemake before any job starts, also in a dry run. Forced jobs start afresh.
import shutil

from knowclust.atomic import write_text
from knowclust.experiments.locks import sign_in
from knowclust.experiments.paper.validation import check_references, try_changes

TRIED = Path(".snakemake") / "tried"
# A workflow that uses this one as a module may rename the rules.
TRAINING_RULES = {workflow.modifier.modify_rulename(stage): stage for stage in PLAN.jobs if stage != "constraints"}


def validate():
    check_references(SETTINGS, PLAN, HOME)
    # Trying takes seconds, so it is done once for each configuration that changes more than which parts to run.
    modules = {path: code.identity for step in PLAN.steps.values() for path, code in step.code.items()}
    passed = TRIED / fingerprint(SETTINGS, modules, [table_version(source) for source in PLAN.sources])
    if set(config) - {"preset", "only", "without", "items", "device", "starts", "stages"} and not passed.exists():
        try_changes(SETTINGS, PLAN, HOME, raw_files)
        write_text(passed, "")


def forget_forced_runs():
    """A job that the user forces must train again, not take up its finished runs."""
    for job in workflow.dag.needrun_jobs():
        forced = job.rule in workflow.dag.forcerules or not workflow.dag.forcefiles.isdisjoint(job.output)
        if forced and job.rule.name in TRAINING_RULES:
            for run in PLAN.job(TRAINING_RULES[job.rule.name], job.wildcards.job):
                shutil.rmtree(LAYOUT.checkpoints(run), ignore_errors=True)


if workflow.is_main_process:
    sign_in()
    try:
        validate()
    except ValueError as error:
        raise WorkflowError(str(error)) from None


onstart:
    if workflow.is_main_process:
        forget_forced_runs()
        show_progress()

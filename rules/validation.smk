# Mistakes in the configuration stop Snakemake before any job starts, also in a dry run.
from knowclust.experiments.paper.validation import check_references, try_changes

TRIED = Path(".snakemake") / "tried"


def validate():
    check_references(SETTINGS, PLAN, HOME)
    # Trying takes seconds, so it is done once for each configuration that changes more than which parts to run.
    modules = {str(path): path.stat().st_mtime_ns for folder in FOLDERS for path in folder.glob("*.py") if path.exists()}
    passed = TRIED / fingerprint(SETTINGS, modules, [table_version(source) for source in PLAN.sources])
    if set(config) - {"preset", "only", "without", "device", "starts", "stages"} and not passed.exists():
        try_changes(SETTINGS, PLAN, HOME, raw_files)
        write_text(passed, "")


if workflow.is_main_process:
    try:
        validate()
    except ValueError as error:
        raise WorkflowError(str(error)) from None

import os
from pathlib import Path

from snakemake.exceptions import WorkflowError

from knowclust.experiments.code_identity import FOLDERS_VARIABLE, user_folders
from knowclust.experiments.configuration import ConfigError, load_config, load_protocol, shown_sets
from knowclust.experiments.datasets import locate
from knowclust.experiments.datasets.pretrained import locate_model
from knowclust.experiments.failures import History, read_histories
from knowclust.experiments.fingerprints import fingerprint, source_hash
from knowclust.experiments.plan import Plan, comparison_items
from knowclust.experiments.steps import Layout, Run
from knowclust.experiments.paper.files import PAGE_TEMPLATES, item_files, ledger_files
from knowclust.experiments.paper.ledger.claims import read_claims

# The user's modules and tables may lie beside their configuration file.
FOLDERS = dict.fromkeys([*user_folders(), *(Path(path).resolve().parent for path in workflow.configfiles)])
os.environ.update({FOLDERS_VARIABLE: os.pathsep.join(map(str, FOLDERS))})
try:
    SETTINGS = load_config(HOME / "config", config)
    PROTOCOL = load_protocol(HOME / "config")
    PLAN, PAPERS_PLAN = Plan(SETTINGS, PROTOCOL, beyond=True), Plan(SETTINGS, PROTOCOL)
    COMPARISONS = comparison_items(PLAN, SETTINGS, PROTOCOL)
except ValueError as error:
    raise WorkflowError(str(error)) from None

SETTINGS["paper"] = COMPARISONS | SETTINGS["paper"]
PRESET = SETTINGS["preset"]
PAPER_ITEMS = {name: spec for name, spec in SETTINGS["paper"].items() if not spec.get("beyond")}
ROOT = placed(f"results/{PRESET}")
LAYOUT = Layout(ROOT)
HISTORIES = read_histories(LAYOUT)  # before any job adds to them
LOGS = ROOT / "logs"
BENCHMARKS = ROOT / "benchmarks"
DOWNLOADS = placed("results/downloads")
RECORDED = placed("data/recorded")
PUBLISHED = HOME / "data" / "published"
CLAIMS = HOME / "config" / "claims.yaml"
PAPER_SCRIPTS = HOME / "workflow_scripts" / "paper"
ENVIRONMENT = str(HOME / "envs" / "environment.yaml")
LOCAL_DATA = os.environ.get("KNOWCLUST_DATA") or None


wildcard_constraints:
    job=r"[^/]+",
    run=r"[^/]+",
    source=r"[^/]+",


def raw_files(source):
    files = locate(SETTINGS["datasets"][source], LOCAL_DATA and Path(LOCAL_DATA), DOWNLOADS)
    if "path" not in SETTINGS["datasets"][source]:
        return files
    places = {name: [path, *(folder / path for folder in FOLDERS)] for name, path in files.items()}
    return {name: next(filter(Path.exists, paths), paths[0]) for name, paths in places.items()}


def table_version(source):
    """Snakemake notices only newer inputs, but a user may also put an older table back."""
    tables = raw_files(source).values() if "path" in SETTINGS["datasets"][source] else []
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in tables if path.exists()]


def model_copies(source):
    """The folder with the hub's model that a data set needs, if it needs one."""
    folder = locate_model(SETTINGS["datasets"][source], LOCAL_DATA, DOWNLOADS)
    return [folder] if folder else []


def spec_to_prepare(wildcards):
    spec = SETTINGS["datasets"][wildcards.source]
    if folders := model_copies(wildcards.source):
        return {**spec, "options": {**spec["options"], "model_copy": str(folders[0])}}
    return spec


def downloads_of(source):
    return [path for path in [*raw_files(source).values(), *model_copies(source)] if path.is_relative_to(DOWNLOADS)]


def sources_to_download():
    """Those of `all` and of `beyond`. Another target, such as `pccc`, fetches its own when it is asked for."""
    targets = marked_beyond("experiments")
    wanted = [runs for name, runs in PLAN.experiments.items() if targets.get(name, "beyond") == "beyond"]
    return sorted({run.view.source for runs in wanted for run in runs})


def download_of(wildcards):
    """The data set that a file belongs to, as a user would leave it out, and where the file comes from."""
    for name, spec in SETTINGS["datasets"].items():
        if wildcards.file in spec.get("files", {}):
            return name, spec["files"][wildcards.file]
    raise WorkflowError(f"no data set has a file {wildcards.file}")


def untracked(value_of):
    """A parameter whose change reruns nothing: Snakemake does not track those that it derives from `output`."""
    return lambda wildcards, output: value_of(wildcards)


def job_of(stage):
    """A job's parameters. The fingerprint changes with the settings and revisions behind it."""
    return {
        "fingerprint": lambda wildcards: fingerprint([step.fingerprint for step in PLAN.job(stage, wildcards.job)]),
        "steps": untracked(lambda wildcards: PLAN.job(stage, wildcards.job)),
        "layout": untracked(lambda _: LAYOUT),
        "device": untracked(lambda _: device_of(stage)),
    }


def inputs_of(stage):
    def inputs(wildcards):
        steps = PLAN.job(stage, wildcards.job)
        data = {LAYOUT.data(step.view.source) for step in steps}
        starts = {LAYOUT.states(step.start.stage, step.start.job) for step in steps if step.start}
        draws = {LAYOUT.states("constraints", step.draw.job) for step in steps if isinstance(step, Run) and step.draw}
        stored = {step.stored for step in steps if isinstance(step, Run) and step.stored}
        # None may be `ancient`: when such an input is remade, Snakemake checks no job that follows from it.
        return [str(path) for path in sorted(data | starts | draws | stored)]

    return inputs


def resources_of(stage):
    """A stage's resources. Attempt n gets n times the runtime and memory, as a scheduler may not say which ran out.

    The memory also doubles for each earlier command in which a run of the job ran out of it.
    """
    first = SETTINGS["stages"][stage]["resources"]

    def memory(wildcards, attempt):
        wanted = first["mem_mb"] * attempt * 2 ** history_of(stage, wildcards).out_of_memory
        return max(first["mem_mb"], min(wanted, SETTINGS["largest_memory"]))

    def runtime(wildcards, attempt):
        return min(attempt * first["runtime"], SETTINGS["longest_runtime"])

    return first | {"runtime": runtime} | ({"mem_mb": memory} if isinstance(first.get("mem_mb"), int) else {})


def history_of(stage, wildcards):
    return HISTORIES.get((stage, wildcards.get("job")), History())


def threads_of(stage):
    return SETTINGS["stages"][stage].get("threads", 1)


def device_of(stage):
    """A job that holds a GPU must fail if torch cannot use it, not train on the CPU for hours."""
    resources = SETTINGS["stages"][stage]["resources"]
    has_gpu = resources.get("gpu") or resources.get("gpu_model") or "gpu" in str(resources.get("gres", ""))
    return "cuda" if has_gpu else SETTINGS["device"]


def runs_of(names):
    """The runs that these tables and figures read, by experiment."""
    specs = [SETTINGS["paper"][name] for name in names]
    reads = sorted({experiment for spec in specs for experiment in spec["reads"]})
    return PLAN.runs(reads, {dataset for spec in specs for dataset in spec["datasets"]}, max(map(shown_sets, specs)))


def record_files(experiments):
    return sorted({str(LAYOUT.records(run.stage, run.job)) for runs in experiments.values() for run in runs})


def records_of_run(wildcards):
    try:
        return record_files({"": [PLAN.alone(wildcards.run)]})
    except ConfigError as error:
        raise WorkflowError(error.args[0]) from None


def reading(experiments):
    """The parameters of a job that reads these runs' records."""
    return {"selection": run_names(experiments), "runs": untracked(lambda _: experiments), "layout": untracked(lambda _: LAYOUT)}


def run_names(experiments):
    return fingerprint({experiment: [(run.name, run.label) for run in runs] for experiment, runs in experiments.items()})


def files_of(names):
    folders = {"tables": ROOT / "tables", "figures": ROOT / "figures"}
    return [str(path) for name in names for path in item_files(name, **folders).values()]


def for_report(path):
    """Marks one file of each table and figure for `snakemake --report`."""
    name, category = Path(path).stem, {".csv": "Tables", ".png": "Figures"}.get(Path(path).suffix)
    if category is None:
        return path
    return report(path, category=category, labels={"name": name, "title": SETTINGS["paper"][name]["title"]})


def sources_of(names):
    """The scripts and published numbers behind these tables and figures."""
    scripts = {PAPER_SCRIPTS / f"{SETTINGS['paper'][name]['script']}.py" for name in names}
    options = {name: SETTINGS["paper"][name].get("options", {}) for name in names}
    tables = {options[name].get(key, name) for name in names for key in ("published_in", "published_baseline")}
    published = {path for name in tables if (path := PUBLISHED / f"{name}.csv").exists()}
    return sorted(map(str, scripts | published))


def marked_beyond(section):
    """The entries that `all` leaves out, each with the target that makes it."""
    marks = {name: spec.get("beyond") for name, spec in SETTINGS[section].items()}
    return {name: "beyond" if mark is True else mark for name, mark in marks.items() if mark}


def item_batches(names):
    """Tables and figures that read the same runs are drawn by one job."""
    batches = {}
    for name in names:
        batches.setdefault(run_names(runs_of([name])), []).append(name)
    return list(batches.values())

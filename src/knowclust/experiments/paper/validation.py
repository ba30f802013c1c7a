"""Checking a configuration before anything runs, so that a dry run finds its mistakes."""

import io
import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

from knowclust.experiments.configuration import Config, ConfigError, entry, load_config, load_protocol, not_among
from knowclust.experiments.datasets import Dataset
from knowclust.experiments.datasets.registry import find_loader
from knowclust.experiments.plan import Plan
from knowclust.experiments.steps import Draw, Run, Step
from knowclust.experiments.trial import Trial, sample


def check_references(config: Config, plan: Plan, home: Path) -> None:
    """The checks that need no imports and no data."""
    for name in config["items"]:
        if name not in (items := [*config["paper"], "ledger", "document"]):
            raise not_among(name, "items", items)
    scripts = sorted(path.stem for path in (home / "workflow_scripts" / "paper").glob("*.py"))
    for name, spec in config["paper"].items():
        options = spec.get("options", {})
        for dataset in spec["datasets"]:
            entry(config, "datasets", dataset)
        if spec["script"] not in scripts:
            raise not_among(spec["script"], f"scripts that paper.{name} can use", [*scripts, *config["layouts"]])
        if "published_in" in options and not (home / "data" / "published" / f"{options['published_in']}.csv").exists():
            raise ConfigError(f"paper.{name}: there are no published numbers in {options['published_in']}")
        experiments = plan.runs(spec["reads"], spec["datasets"])
        runs = [run for own in experiments.values() for run in own]
        if (
            runs
            and (method := options.get("baseline_method"))
            and method not in (known := {run.method for run in runs})
        ):
            raise not_among(method, f"methods that paper.{name} reads", sorted(known))
        _check_comparable(name, {run.name: run for run in runs})
    for name, baseline in plan.baselines.items():
        others = plan.experiments.get(baseline.experiment, [])
        if not baseline.method and plan.experiments[name]:
            if len(methods := {run.method for run in others}) > 1 and baseline.experiment not in methods:
                raise ConfigError(f"experiments.{name}.baseline has the methods {', '.join(sorted(methods))}; name one")
            _check_comparable(
                f"experiments.{name} with its baseline", {run.name: run for run in [*others, *plan.experiments[name]]}
            )


def _check_comparable(reader: str, runs: Mapping[str, Run]) -> None:
    views: dict[str, Run] = {}
    rows: dict[tuple[object, ...], Run] = {}
    for run in runs.values():
        if (other := views.setdefault(run.view.dataset, run)).view != run.view:
            raise ConfigError(
                f"{reader} would compare {other.name} with {run.name}; give their experiments the same `rows`"
            )
        row = run.view, run.label, run.draw and (run.draw.knowledge, run.draw.count)
        if (other := rows.setdefault(row, run)).method != run.method:
            raise ConfigError(
                f"{reader} would show {other.method} and {run.method} both as {run.label}; change one `label`"
            )


def try_changes(config: Config, plan: Plan, home: Path, files_of: Callable[[str], Mapping[str, Path]]) -> None:
    """Try every data set, step, table and figure that is not as its preset has it. The tests cover the presets."""
    if config["style"]["rc"]:
        from knowclust.experiments.paper.style import plot_style  # late: it loads matplotlib

        plot_style(config["style"]["rc"])
    preset_config = load_config(home / "config", {"preset": config["preset"]})
    tested = set(map(_recipe, Plan(preset_config, load_protocol(home / "config"), beyond=True).steps.values()))
    stand_ins = load_config(home / "config", {"preset": "demo"})["stand_ins"]

    @cache
    def read(source: str) -> Dataset:
        try:
            return sample(config["datasets"][source], files_of(source))
        except (ValueError, OSError) as error:
            raise ConfigError(f"datasets.{source}: {error}") from error

    def sample_of(step: Step) -> Dataset:
        is_at_hand = "path" in config["datasets"][step.view.source]
        return read(step.view.source if is_at_hand else stand_ins.get(step.view.dataset, "digits"))

    with (
        tempfile.TemporaryDirectory() as scratch,
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        for source in plan.sources:
            if "path" in (spec := config["datasets"][source]):
                read(source)
            elif spec != preset_config["datasets"].get(source):
                find_loader(spec)
        trial = Trial(Path(scratch), sample_of)
        for step in plan.steps.values():
            if _recipe(step) not in tested:
                trial.outcome(step)
        for name, spec in config["paper"].items():
            experiments = plan.runs(spec["reads"], spec["datasets"])
            is_new = spec | {"datasets": []} != preset_config["paper"].get(name, {}) | {"datasets": []}
            if is_new or any(
                _grid(config, each) != _grid(preset_config, each) for each in experiments if experiments[each]
            ):
                records = {experiment: trial.records(runs) for experiment, runs in experiments.items()}
                if None not in records.values():
                    _try_item(name, spec, records, home, Path(scratch))


def _recipe(step: Step) -> str:
    """What makes a step right or wrong, whatever its data, count and seed."""
    if isinstance(step, Draw):
        return repr([step.generator, step.options, bool(step.start)])
    assert isinstance(step, Run)
    inputs = [step.start and (step.start.runner, step.start.estimator), step.draw and step.draw.generator]
    return repr([step.runner, step.estimator, step.settings, step.init_from, step.measures, inputs])


def _grid(config: Config, experiment: str) -> tuple[set[str], set[str]]:
    spec = config["experiments"].get(experiment, {})
    return set(spec.get("methods", ())), set(spec.get("knowledge", ()))


def _try_item(name: str, spec: Config, records: Config, home: Path, scratch: Path) -> None:
    from knowclust.experiments.paper.item import draw_item  # late: the Snakefile loads this module, and needs no pandas

    scripts, published = home / "workflow_scripts" / "paper", home / "data" / "published"
    try:
        draw_item(
            name, spec, records, scripts=scripts, published=published, preset="trial", tables=scratch, figures=scratch
        )
    except ConfigError as error:
        raise ConfigError(f"paper.{name}: {error.args[0]}") from error
    except Exception as error:  # a script may fail in any way on runs that it was not written for
        raise ConfigError(
            f"paper.{name}: its script {spec['script']} cannot draw these runs with these options ({error!r})"
        ) from error

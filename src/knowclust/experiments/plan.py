"""From the configuration to every step of the pipeline. Experiments that ask for the same run share it."""

import difflib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from knowclust.experiments.code_identity import Code, code_of
from knowclust.experiments.configuration import Config, ConfigError, entry, not_among, revision
from knowclust.experiments.datasets.sources import is_supplied
from knowclust.experiments.estimators import short_name
from knowclust.experiments.fingerprints import fingerprint
from knowclust.experiments.method_specs import distinct_labels, one_variant, variants
from knowclust.experiments.starts import stored_model
from knowclust.experiments.steps import Baseline, Departure, Draw, Run, Step, View, departure
from knowclust.experiments.user_code import is_users

ALONE = "only-"  # before a step's name, a job that has no other step
OWN = "own-"  # before a job's name, its part that the user's comparisons need


class Plan:
    """The papers' experiments and, if `beyond`, those that are marked as beyond them."""

    def __init__(self, config: Config, protocol: Config, beyond: bool = False) -> None:
        self._config = config
        # The papers' settings, under which the user's own entries show what they inherit from a preset.
        self._protocol = {section: config[section] | protocol[section] for section in ("methods", "knowledge")}
        self._paper_experiments, self._paper_methods = set(protocol["experiments"]), set(protocol["methods"])
        swept = [name for name in self._paper_methods if "sweep" in entry(self._protocol, "methods", name)]
        self._known_methods = self._paper_methods | {
            each["name"] for name in swept for each in variants(self._protocol, name)
        }
        self.steps: dict[str, Any] = {}
        self._unfinished: list[str] = []
        self._modules: dict[str, Code] = {}
        for name in config["only"]:
            entry(config, "experiments", name)
        for name in [*config["without"], *config["stand_ins"], *config["stand_ins"].values()]:
            entry(config, "datasets", name)
        names = [name for name, spec in config["experiments"].items() if beyond or not spec.get("beyond")]
        self.baselines = {name: baseline for name in names if (baseline := self._baseline(name))}
        self.experiments = {name: list(self._experiment(name)) for name in names}
        self._set_comparisons_apart()
        self.jobs: dict[str, dict[str, list[Step]]] = defaultdict(dict)
        for step in self.steps.values():
            self.jobs[step.stage].setdefault(step.job, []).append(step)
            if step.start and (step.start.stage, step.start.job) == (step.stage, step.job):
                raise ConfigError(f"{step.name} starts from {step.start.name}, so it needs another `job`")
        self.sources = sorted({step.view.source for step in self.steps.values()})
        self.unsupplied = [name for name in config["datasets"] if self._not_supplied(name)]

    def runs(self, experiments: Iterable[str], datasets: Iterable[str], sets: float = math.inf) -> dict[str, list[Run]]:
        """Those on these data sets and on the first `sets` constraint sets."""
        wanted = set(datasets)

        def is_wanted(run: Run) -> bool:
            return run.view.dataset in wanted and (run.draw is None or run.draw.constraint_set < sets)

        for name in experiments:
            entry(self._config, "experiments", name)
        return {name: list(filter(is_wanted, self.experiments[name])) for name in experiments}

    def job(self, stage: str, name: str) -> list[Step]:
        return [self.alone(name.removeprefix(ALONE))] if name.startswith(ALONE) else self.jobs[stage][name]

    def alone(self, name: str) -> Any:
        """A step in a job of its own, as are all that it starts from."""
        if name not in self.steps:
            closest = difflib.get_close_matches(name, self.steps, n=1, cutoff=0)
            raise ConfigError(f"no run is named {name}; the closest is {''.join(closest)}, and `list_runs` prints all")
        step = self.steps[name]
        earlier = {
            field: self.alone(other.name) for field in ("start", "draw") if (other := getattr(step, field, None))
        }
        return replace(step, job=ALONE + name, **earlier)

    def own_experiments(self) -> list[str]:
        """Those that the papers lack, or that have a method which the papers lack."""
        return [name for name, runs in self.experiments.items() if runs and self._is_own(name)]

    def compared(self, experiment: str) -> list[str]:
        """The experiments that the comparison of this one reads."""
        baseline = self._baseline(experiment)
        return list(dict.fromkeys([baseline.experiment if baseline else experiment, experiment]))

    def data_fingerprint(self, source: str) -> str:
        spec = entry(self._config, "datasets", source)
        content = [spec["loader"], spec.get("options") or {}, spec.get("path")]
        return fingerprint(source, content, revision(self._config, "datasets", source))

    def _set_comparisons_apart(self) -> None:
        """Give the steps behind the user's comparisons jobs of their own, so that `compare` makes no other run.

        Those that are marked as beyond count too, so that every plan of one configuration has the same jobs.
        """
        planned = list(self.steps)
        moved: dict[str, Any] = {}

        def move(step: Step) -> Any:
            if step.name not in moved:
                earlier = {field: move(other) for field in ("start", "draw") if (other := getattr(step, field, None))}
                family = isinstance(step, Run) and step.is_own and step.method.partition("-")[0]
                job = step.job if family in step.job.split(".") else OWN + step.job
                moved[step.name] = replace(step, job=job, **earlier)
            return moved[step.name]

        for name in filter(self._is_own, self._config["experiments"]):
            datasets = {run.view.dataset for run in self._experiment(name)}
            for read in self.compared(name):
                for run in self._experiment(read):
                    if run.view.dataset in datasets:
                        move(self.steps[run.name])

        def placed(step: Any) -> Any:
            if step.name in moved:
                return moved[step.name]
            earlier = {field: placed(other) for field in ("start", "draw") if (other := getattr(step, field, None))}
            return replace(step, **earlier)

        self.steps = {name: placed(self.steps[name]) if moved else self.steps[name] for name in planned}
        for runs in self.experiments.values() if moved else []:
            runs[:] = [replace(self.steps[run.name], label=run.label) for run in runs]

    def _is_own(self, experiment: str) -> bool:
        if self._config["only"] and experiment not in self._config["only"]:
            return False
        if experiment not in self._paper_experiments:
            return True
        return not self._methods(experiment).keys() <= self._known_methods

    def _methods(self, experiment: str) -> dict[str, Config]:
        """An experiment's methods and its baseline, by name, with one for each setting of a sweep."""
        baseline = self._baseline(experiment)
        names = [*self._config["experiments"][experiment]["methods"]]
        names += [baseline.method] if baseline and baseline.method else []
        return {method["name"]: method for each in names for method in variants(self._config, each)}

    def _baseline(self, name: str) -> Baseline | None:
        """`baseline` names a method or another experiment. A new experiment without one gets its first known method."""
        experiments = self._config["experiments"]
        spec = experiments[name]
        if "baseline" not in spec:
            if (name in self._paper_experiments and set(spec["methods"]) <= self._paper_methods) or not spec["methods"]:
                return None
            first = min(spec["methods"], key=lambda method: method not in self._paper_methods)
            return Baseline(name, variants(self._config, first)[0]["name"])
        baseline = spec["baseline"]
        is_method = baseline.partition("-")[0] in self._config["methods"]
        if baseline in experiments and baseline not in spec["methods"]:
            shares_data = set(experiments[baseline]["datasets"]) & set(spec["datasets"])
            if shares_data or not is_method or name in self._paper_experiments:
                return Baseline(baseline)
        if not is_method:
            raise not_among(baseline, "methods or experiments", [*self._config["methods"], *experiments])
        return Baseline(name, one_variant(self._config, baseline, f"experiments.{name}.baseline")["name"])

    def _experiment(self, name: str) -> Iterator[Run]:
        if self._config["only"] and name not in self._config["only"]:
            return
        spec = entry(self._config, "experiments", name)
        methods = self._methods(name)
        labels = distinct_labels(list(methods.values()))
        for dataset in dict.fromkeys(spec["datasets"]):
            entry(self._config, "datasets", dataset)
            source = self._config["stand_ins"].get(dataset, dataset)
            if {dataset, source} & set(self._config["without"]) or self._not_supplied(source):
                continue
            view = View(dataset, source, spec.get("rows"))
            grid = (
                (draw, method, seed)
                for draw, method in itertools.product(self._draws(view, spec), methods.values())
                for seed in self._seeds(name, draw)
            )
            runs = (
                self._run(view, method, seed, None if method.get("unconstrained") else draw)
                for draw, method, seed in grid
            )
            for run in {run.name: run for run in runs}.values():
                yield run if run.label == labels[run.method] else replace(run, label=labels[run.method])

    def _seeds(self, experiment: str, draw: Draw | None) -> Iterable[int]:
        """Unless it gives `seeds`, a new experiment has a seed for each set, so that its tests cover both."""
        spec = self._config["experiments"][experiment]
        if draw and "seeds" not in spec and experiment not in self._paper_experiments:
            return [draw.constraint_set]
        return range(spec.get("seeds", 1))

    def _not_supplied(self, source: str) -> bool:
        """A table that nobody has named a file for."""
        return not is_supplied(entry(self._config, "datasets", source))

    def _draws(self, view: View, experiment: Config) -> Iterator[Draw | None]:
        if not experiment.get("knowledge"):
            yield None
        for knowledge, counts in experiment.get("knowledge", {}).items():
            fixed = entry(self._config, "knowledge", knowledge).get("fixed")
            for count, constraint_set in itertools.product(counts, range(1 if fixed else experiment.get("sets", 1))):
                yield self._draw(view, knowledge, count, constraint_set)

    def _draw(self, view: View, knowledge: str, count: int, constraint_set: int) -> Draw:
        fields = {"view": view.name, "knowledge": knowledge, "count": count, "set": constraint_set}
        if _name(fields) in self.steps:
            return self.steps[_name(fields)]
        spec = entry(self._config, "knowledge", knowledge)
        if "generator" not in spec:
            raise ConfigError(f"knowledge.{knowledge} needs a `generator`, or `extends`")
        start = self._start(spec, view, 0, None)
        options, departures = self._settings(spec, entry(self._protocol, "knowledge", knowledge), view)
        recipe = [_module("generators", spec["generator"]), revision(self._config, "knowledge", knowledge), options]
        if code := self._code([spec["generator"]], [start]):
            recipe.append({path: each.identity for path, each in code.items()})
        draw = Draw(
            **self._placed("constraints", fields, spec, always="knowledge"),
            view=view,
            start=start,
            departures=[*(start.departures if start else []), *departures],
            fingerprint=fingerprint(fields, recipe, self.data_fingerprint(view.source), start and start.fingerprint),
            revision=[*revision(self._config, "knowledge", knowledge), *(start.revision if start else [])],
            code=code,
            knowledge=knowledge,
            count=count,
            constraint_set=constraint_set,
            generator=spec["generator"],
            options=options,
        )
        return self.steps.setdefault(draw.name, draw)

    def _run(self, view: View, spec: Config, seed: int, draw: Draw | None) -> Run:
        drawn = {"knowledge": draw.knowledge, "count": draw.count, "set": draw.constraint_set} if draw else {}
        fields = {"view": view.name, "method": spec["name"], **drawn, "seed": seed}
        if _name(fields) in self.steps:
            return self.steps[_name(fields)]
        start = self._start(spec, view, seed, draw)
        papers = (
            entry(self._protocol, "methods", spec["family"])
            if spec["family"] in self._paper_methods
            else one_variant(self._protocol, spec["name"], "")
        )
        settings, departures = self._settings(spec, papers, view)
        asked = entry(self._config, "knowledge", draw.knowledge).get("measures", []) if draw else []
        measures = {
            _module("measures", name): self._config["measure_revisions"].get(name, 1)
            for name in [*spec.get("measures", []), *asked]
        }
        estimator = spec.get("estimator") and short_name(spec["estimator"])
        recipe = [
            _module("runners", spec["runner"]),
            estimator,
            spec["revision"],
            settings,
            measures,
            spec.get("keep", False),
        ]
        if init_from := spec.get("init_from"):
            recipe.append(init_from)
        earlier = [step for step in (start, draw) if step]
        if code := self._code([estimator or "", *measures], earlier):
            recipe.append({path: each.identity for path, each in code.items()})
        run = Run(
            **self._placed(spec["stage"], fields, spec, always="method"),
            view=view,
            start=start,
            departures=list(dict.fromkeys([*(each for step in earlier for each in step.departures), *departures])),
            fingerprint=fingerprint(
                fields, recipe, self.data_fingerprint(view.source), [step.fingerprint for step in earlier]
            ),
            method=spec["name"],
            label=spec["label"],
            is_own=spec["family"] not in self._paper_methods,
            code=code,
            source_title=self._config["datasets"][view.source]["title"],
            reads_own_table="path" in self._config["datasets"][view.source],
            revision=[
                *spec["revision"],
                *(each for each in measures.values() if each != 1),
                *revision(self._config, "datasets", view.source),
                *(each for step in earlier for each in step.revision),
            ],
            runner=spec["runner"],
            estimator=estimator,
            settings=settings,
            init_from=init_from,
            measures=list(measures),
            keep=spec.get("keep", False),
            time_limit=spec.get("time_limit"),
            seed=seed,
            draw=draw,
        )
        if self._config["starts"] and (stored := stored_model(Path(self._config["starts"]), run)):
            run = replace(run, stored=stored, start=None)
        return self.steps.setdefault(run.name, run)

    def _code(self, paths: Iterable[str], earlier: Iterable[Step | None]) -> dict[str, Code]:
        """What the user's among these names rest on, and the same for the earlier steps."""
        modules = {path: path.rpartition(".")[0] for path in paths if is_users(path)}
        for module in set(modules.values()) - set(self._modules):
            self._modules[module] = code_of(module)
        inherited = {path: code for step in earlier if step for path, code in step.code.items()}
        return inherited | {path: self._modules[module] for path, module in modules.items()}

    def _start(self, spec: Config, view: View, seed: int, draw: Draw | None) -> Run | None:
        """The run that a step starts from: seed 0 without knowledge, unless the step shares its own."""
        if not spec.get("start"):
            return None
        if spec["start"] in self._unfinished:
            raise ConfigError(f"methods.{spec['start']} starts from itself")
        method, shares = one_variant(self._config, spec["start"], "a `start`"), spec.get("start_shares", [])
        self._unfinished.append(spec["start"])
        start = self._run(view, method, seed if "seed" in shares else 0, draw if "knowledge" in shares else None)
        self._unfinished.pop()
        if not start.keep:
            raise ConfigError(f"other steps start from methods.{spec['start']}, so it needs `keep: true`")
        return start

    def _settings(self, spec: Config, papers_spec: Config, view: View) -> tuple[dict[str, Any], list[Departure]]:
        """A step's settings, and those that are not the papers'."""
        for dataset in spec.get("settings_for", {}):
            entry(self._config, "datasets", dataset)
        ours, papers = (
            {**each.get("settings", {}), **each.get("settings_for", {}).get(view.dataset, {})}
            for each in (spec, papers_spec)
        )
        return ours, [departure(key, value, papers.get(key)) for key, value in ours.items() if value != papers.get(key)]

    def _placed(self, stage: str, fields: Mapping[str, Any], spec: Config, always: str) -> dict[str, Any]:
        apart = {always, *self._config["stages"][stage]["job_for_each"]}
        shared = {**fields, always: spec.get("job", fields[always])}
        job = _name({field: value for field, value in shared.items() if field in apart})
        return {"name": _name(fields), "job": job, "stage": stage}


def _name(fields: Mapping[str, Any]) -> str:
    return ".".join(f"{field}{value}" if field in ("set", "seed") else str(value) for field, value in fields.items())


@cache
def _module(package: str, name: str) -> str:
    """`name`, if it is the user's function or that package of `experiments` has such a module."""
    if is_users(name):
        return name
    known = sorted(path.stem for path in Path(__file__).with_name(package).glob("[!_]*.py"))
    if name not in known:
        error = not_among(name, package, known)
        hint = "" if package == "runners" else f" (your own needs its module, as in my_module.{name})"
        raise ConfigError(error.args[0] + hint)
    return name


def comparison_items(plan: Plan, config: Config, protocol: Config) -> dict[str, Config]:
    """The table and the figure that each of the user's experiments gets, unless the user has written its entry."""
    items = {}
    for experiment in plan.own_experiments():
        spec, baseline = config["experiments"][experiment], plan.baselines.get(experiment)
        options = {}
        if baseline:
            options = {"baseline_method": baseline.method} if baseline.method else {"baseline": baseline.experiment}
        for kind, script in (("table", "method_table"), ("figure", "curves")):
            name = f"{kind}_{experiment}"
            if name in protocol["paper"]:
                raise ConfigError(f"the experiment {experiment} needs another name, as {name} is taken")
            items[name] = config["paper"].get(name) or {
                "script": script,
                "title": spec.get("title", f"The methods of the experiment {experiment}"),
                "reads": plan.compared(experiment),
                "datasets": list(dict.fromkeys(run.view.dataset for run in plan.experiments[experiment])),
                "beyond": spec.get("beyond", False),
                "options": options,
            }
    return items

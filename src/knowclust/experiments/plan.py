"""From the configuration to every step of the pipeline. Experiments that ask for the same run share it."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from knowclust.experiments.configuration import Config, entry
from knowclust.experiments.datasets.sources import is_supplied
from knowclust.experiments.departures import departure
from knowclust.experiments.fingerprints import code_hash, fingerprint
from knowclust.experiments.steps import Draw, Run, Step, View


class Plan:
    """The papers' experiments and, if `beyond`, those that are marked as beyond them."""

    def __init__(self, config: Config, protocol: Config, beyond: bool = False) -> None:
        self._config, self._protocol = config, protocol
        self._steps: dict[str, Any] = {}
        for name in config["only"]:
            entry(config, "experiments", name)
        for name in [*config["without"], *config["stand_ins"], *config["stand_ins"].values()]:
            entry(config, "datasets", name)
        names = [name for name, spec in config["experiments"].items() if beyond or not spec.get("beyond")]
        self.experiments = {name: list(self._experiment(name)) for name in names}
        self.jobs: dict[str, dict[str, list[Step]]] = defaultdict(dict)
        for step in self._steps.values():
            self.jobs[step.stage].setdefault(step.job, []).append(step)
            if step.start and (step.start.stage, step.start.job) == (step.stage, step.job):
                raise ValueError(f"configuration: {step.name} starts from {step.start.name}, so it needs another `job`")
        self.sources = sorted({step.view.source for step in self._steps.values()})
        self.unsupplied = [name for name in config["datasets"] if self._not_supplied(name)]

    def runs(self, experiments: Iterable[str], datasets: Iterable[str]) -> dict[str, list[Run]]:
        wanted = set(datasets)
        for name in experiments:
            entry(self._config, "experiments", name)
        return {name: [run for run in self.experiments[name] if run.view.dataset in wanted] for name in experiments}

    def data_fingerprint(self, source: str) -> str:
        spec = entry(self._config, "datasets", source)
        content = {key: value for key, value in spec.items() if key != "files"}
        return fingerprint(content, code_hash("experiments.datasets", f"experiments.datasets.{spec['loader']}"))

    def _experiment(self, name: str) -> Iterator[Run]:
        if self._config["only"] and name not in self._config["only"]:
            return
        spec = entry(self._config, "experiments", name)
        for dataset in dict.fromkeys(spec["datasets"]):
            source = self._config["stand_ins"].get(dataset, dataset)
            if {dataset, source} & set(self._config["without"]) or self._not_supplied(source):
                continue
            view = View(dataset, source, spec.get("rows"))
            for draw, method, seed in itertools.product(
                self._draws(view, spec), spec["methods"], range(spec.get("seeds", 1))
            ):
                yield self._run(view, method, seed, draw)

    def _not_supplied(self, source: str) -> bool:
        """A table that nobody has named a file for."""
        return not is_supplied(entry(self._config, "datasets", source))

    def _draws(self, view: View, experiment: Config) -> Iterator[Draw | None]:
        if "knowledge" not in experiment:
            yield None
        for knowledge, counts in experiment.get("knowledge", {}).items():
            fixed = entry(self._config, "knowledge", knowledge).get("fixed")
            for count, constraint_set in itertools.product(counts, range(1 if fixed else experiment.get("sets", 1))):
                yield self._draw(view, knowledge, count, constraint_set)

    def _draw(self, view: View, knowledge: str, count: int, constraint_set: int) -> Draw:
        fields = {"view": view.name, "knowledge": knowledge, "count": count, "set": constraint_set}
        if _name(fields) in self._steps:
            return self._steps[_name(fields)]
        spec = entry(self._config, "knowledge", knowledge)
        start = self._start(spec, view, 0, None)
        options, notes = self._settings("knowledge", knowledge, view)
        modules = [f"experiments.generators.{spec['generator']}", "experiments.drawing"]
        upstream = [self.data_fingerprint(view.source), start and start.fingerprint]
        draw = Draw(
            **self._placed("constraints", fields, spec, always="knowledge"),
            view=view,
            start=start,
            notes=[*(start.notes if start else []), *notes],
            modules=modules,
            fingerprint=fingerprint(fields, options, code_hash(*modules), upstream),
            knowledge=knowledge,
            count=count,
            constraint_set=constraint_set,
            generator=spec["generator"],
            options=options,
        )
        return self._steps.setdefault(draw.name, draw)

    def _run(self, view: View, method: str, seed: int, draw: Draw | None) -> Run:
        drawn = {"knowledge": draw.knowledge, "count": draw.count, "set": draw.constraint_set} if draw else {}
        fields = {"view": view.name, "method": method, **drawn, "seed": seed}
        if _name(fields) in self._steps:
            return self._steps[_name(fields)]
        spec = entry(self._config, "methods", method)
        if missing := [key for key in ("label", "stage", "runner") if key not in spec]:
            raise ValueError(f"configuration: methods.{method} needs {', '.join(missing)}, or `extends`")
        start = self._start(spec, view, seed, draw)
        settings, notes = self._settings("methods", method, view)
        asked = entry(self._config, "knowledge", draw.knowledge).get("measures", []) if draw else []
        measures = list(dict.fromkeys([*spec.get("measures", []), *asked]))
        modules = [
            "experiments.running",
            f"experiments.runners.{spec['runner']}",
            *(f"experiments.measures.{measure}" for measure in measures),
            *([spec["estimator"].rpartition(".")[0]] if "estimator" in spec else []),
            *(["postprocess"] if settings.get("enforce") else []),
        ]
        earlier = [step for step in (start, draw) if step]
        upstream = [self.data_fingerprint(view.source), *(step.fingerprint for step in earlier)]
        run = Run(
            **self._placed(spec["stage"], fields, spec, always="method"),
            view=view,
            start=start,
            notes=list(dict.fromkeys([*(note for step in earlier for note in step.notes), *notes])),
            modules=modules,
            fingerprint=fingerprint(
                fields, spec["label"], spec.get("keep"), settings, modules, code_hash(*modules), upstream
            ),
            label=spec["label"],
            runner=spec["runner"],
            estimator=spec.get("estimator"),
            settings=settings,
            measures=measures,
            keep=spec.get("keep", False),
            seed=seed,
            draw=draw,
        )
        return self._steps.setdefault(run.name, run)

    def _start(self, spec: Config, view: View, seed: int, draw: Draw | None) -> Run | None:
        """The run that a step starts from: seed 0 without knowledge, unless the step shares its own."""
        if not spec.get("start"):
            return None
        shares = spec.get("start_shares", [])
        start = self._run(view, spec["start"], seed if "seed" in shares else 0, draw if "knowledge" in shares else None)
        if not start.keep:
            raise ValueError(f"configuration: other steps start from methods.{spec['start']}, so it needs `keep: true`")
        return start

    def _settings(self, section: str, name: str, view: View) -> tuple[dict[str, Any], list[str]]:
        """A step's settings, and a note for each that is not the papers'."""

        def read(config: Config) -> dict[str, Any]:
            spec = entry(config, section, name)
            return {**spec.get("settings", {}), **spec.get("settings_for", {}).get(view.dataset, {})}

        ours = read(self._config)
        papers = read(self._protocol) if name in self._protocol[section] else ours
        return ours, [departure(key, value, papers.get(key)) for key, value in ours.items() if value != papers.get(key)]

    def _placed(self, stage: str, fields: Mapping[str, Any], spec: Config, always: str) -> dict[str, Any]:
        apart = {always, *self._config["stages"][stage]["job_for_each"]}
        shared = {**fields, always: spec.get("job", fields[always])}
        job = _name({field: value for field, value in shared.items() if field in apart})
        return {"name": _name(fields), "job": job, "stage": stage}


def _name(fields: Mapping[str, Any]) -> str:
    return ".".join(f"{field}{value}" if field in ("set", "seed") else str(value) for field, value in fields.items())

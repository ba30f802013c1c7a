"""The pipeline's configuration: the papers' protocol, a preset over it, and the user's overrides over that."""

import difflib
import math
import re
from collections.abc import Collection, Mapping
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

Config = dict[str, Any]

_PROTOCOL_FILES = ("config", "chapter_4", "chapter_5", "counts", "datasets", "paper", "beyond", "studies", "pccc")
_TEXT_KEYS = {"preset", "starts", "title", "label", "path", "equals", "sha256", "sha256_decompressed", "md5"}
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None, "None": None, "True": True, "False": False}


class ConfigError(ValueError):
    """A mistake in the pipeline's configuration."""

    def __str__(self) -> str:
        return f"configuration: {super().__str__()}"


def load_protocol(folder: Path) -> Config:
    """The papers' own settings, which every preset is compared with."""
    return reduce(merged, (read_yaml(folder / f"{name}.yaml") for name in _PROTOCOL_FILES))


def load_config(folder: Path, overrides: Mapping[str, Any]) -> Config:
    """The validated configuration of a run; a ValueError names the key that is wrong."""
    protocol = load_protocol(folder)
    presets = sorted(path.stem for path in (folder / "presets").glob("*.yaml"))
    preset = overrides.get("preset", protocol["preset"])
    if preset not in presets:
        raise ConfigError(f"preset must be one of {', '.join(presets)}, not {preset!r}")
    config = merged(merged(protocol, read_yaml(folder / "presets" / f"{preset}.yaml")), _typed(dict(overrides)))
    for key in ("without", "only", "items"):
        if isinstance(config[key], str):
            config[key] = config[key].replace(",", " ").split()
    error = best_match(Draft202012Validator(read_yaml(folder / "schema.yaml")).iter_errors(config))
    if error:
        raise ConfigError(f"at {'.'.join(map(str, error.absolute_path)) or 'the top'}: {error.message}")
    _add_default_experiment(config, protocol)
    for stage, spec in config["stages"].items():
        config["stages"][stage] = {**spec, "resources": _one_gpu_request(stage, spec["resources"])}
    _add_datasets(config)
    config["paper"] = {name: with_layout(spec, config["layouts"]) for name, spec in config["paper"].items()}
    for name, spec in config["datasets"].items():
        if "files" in spec:
            config["datasets"][name] = {**spec, "files": _each_file(spec["files"])}
    return config


def _one_gpu_request(stage: str, resources: Mapping[str, Any]) -> dict[str, Any]:
    """Let a `gres` that asks for GPUs replace `gpu`; a ValueError says where the two disagree.

    The Slurm plugin offers them as alternatives, but given both it sends both --gres and --gpus.
    """
    where = f"configuration, at stages.{stage}.resources"
    gres, count, model = str(resources.get("gres", "")), resources.get("gpu"), resources.get("gpu_model")
    kind, *details = gres.split(":")
    if kind != "gpu":
        if model and count == 0:
            raise ValueError(f"{where}: gpu_model={model} with gpu=0 asks for no GPU; remove one of them")
        return dict(resources)
    asked = int(details.pop()) if details and details[-1].isdecimal() else 1
    if model and [str(model)] != details:
        raise ValueError(f"{where}: gres={gres} clashes with gpu_model={model}; name the model in gres alone")
    # config/gpu.yaml sets gpu to 1, and a file merged over it cannot remove a key.
    if count not in (None, 0, 1, asked):
        raise ValueError(f"{where}: gres={gres} clashes with gpu={count}; give the number in gres alone")
    return {name: value for name, value in resources.items() if name not in ("gpu", "gpu_model")}


def _each_file(files: Config) -> Config:
    """An entry with `for_each` stands for a file for each combination of those values, which fill its braces."""
    found = {}
    for name, spec in files.items():
        if "for_each" not in spec:
            found[name] = spec
            continue
        rest = {key: value for key, value in spec.items() if key != "for_each"}
        for values in product(*spec["for_each"].values()):
            try:
                found |= _filled({name: rest}, dict(zip(spec["for_each"], values, strict=True)))
            except (LookupError, ValueError) as error:
                raise ConfigError(f"the `for_each` of the file {name} cannot fill its braces: {error!r}") from None
    return found


def _filled(value: Any, fields: Config) -> Any:
    if isinstance(value, Mapping):
        return {_filled(key, fields): _filled(inner, fields) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, fields) for inner in value]
    return value.format(**fields) if isinstance(value, str) else value


def _add_default_experiment(config: Config, protocol: Config) -> None:
    """Compare the user's estimators that nothing else names, on the user's own data sets and generators, if any."""
    named = {
        name.partition("-")[0]
        for spec in config["experiments"].values()
        for name in [*spec["methods"], spec.get("baseline", "")]
    }
    for spec in [*config["methods"].values(), *config["knowledge"].values()]:
        named |= {spec.get("start"), spec.get("extends")}
    own = [name for name in config["methods"] if name not in protocol["methods"] and name not in named]
    if unused := [name for name in own if "estimator" in entry(config, "methods", name)]:
        default = config["default_experiment"]
        datasets = [name for name in config["datasets"] if name not in protocol["datasets"]] or default["datasets"]
        experiment = default | {"datasets": datasets, "methods": [*default["methods"], *unused]}
        named |= {kind for spec in config["experiments"].values() for kind in spec.get("knowledge", {})}
        generated = [name for name, spec in config["knowledge"].items() if "." in spec.get("generator", "")]
        if kinds := [name for name in generated if name not in named]:
            counts = next(iter(default.get("knowledge", {}).values()), [0])
            experiment["knowledge"] = dict.fromkeys(kinds, counts)
        config["experiments"] = {"comparison": experiment} | config["experiments"]


def _add_datasets(config: Config) -> None:
    """Put the data sets of `also` into their experiments, and into the tables and figures that read those."""
    for experiment, names in config["also"].items():
        for name in names:
            entry(config, "datasets", name)
        added = [name for name in names if name not in entry(config, "experiments", experiment)["datasets"]]
        readers = [("paper", name) for name, item in config["paper"].items() if experiment in item["reads"]]
        for section, name in [("experiments", experiment), *readers]:
            datasets = list(dict.fromkeys([*config[section][name]["datasets"], *added]))
            config[section] = merged(config[section], {name: {"datasets": datasets}})


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Config:
    """Mappings merge key by key; anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_mappings else value
    return result


def lineage(config: Config, section: str, name: str) -> list[Config]:
    """A named entry of a section, after the one that it `extends`, and so on."""
    names = [name]
    while True:
        if names[-1] not in config[section]:
            raise not_among(names[-1], section, config[section])
        parent = config[section][names[-1]].get("extends")
        if parent in names:
            raise ConfigError(f"{section}.{parent} extends itself")
        if parent is None:
            return [config[section][ancestor] for ancestor in reversed(names)]
        names.append(parent)


def with_layout(item: Config, layouts: Config) -> Config:
    """An entry of `paper`, with the script and the options of the layout that it names, if it names one."""
    layout = layouts.get(item["script"])
    return merged(layout, item) | {"script": layout["script"]} if layout else item


def shown_sets(item: Mapping[str, Any]) -> float:
    """How many constraint sets an entry of `paper` shows."""
    return item.get("sets", math.inf)


def entry(config: Config, section: str, name: str) -> Config:
    """A named entry of a section, completed by those that it extends."""
    return reduce(merged, lineage(config, section, name), {})


def revision(config: Config, section: str, name: str) -> list[int]:
    """The raised revisions of an entry and of those that it extends, so that raising any of them counts."""
    return [spec["revision"] for spec in lineage(config, section, name) if spec.get("revision", 1) != 1]


def not_among(name: str, what: str, known: Collection[str]) -> ConfigError:
    close = difflib.get_close_matches(name, known, n=1)
    return ConfigError(
        f"{name!r} is not among the {what}" + (f"; did you mean {close[0]}?" if close else f": {', '.join(known)}")
    )


def read_yaml(path: Path) -> Config:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _typed(value: Any, key: str = "") -> Any:
    """Snakemake hands over nested `--config` values as text, and YAML reads 1e-3 as text."""
    if isinstance(value, Mapping):
        return {name: _typed(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner, key) for inner in value]
    if not isinstance(value, str) or key in _TEXT_KEYS:
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("-").isdigit() else float(value)
    return _WORDS.get(value, value)

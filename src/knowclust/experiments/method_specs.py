"""The configuration's methods, completed: defaults filled in, sweeps expanded, and labels that tell them apart."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from knowclust.experiments.configuration import Config, ConfigError, entry, lineage, not_among, revision
from knowclust.experiments.fingerprints import fingerprint
from knowclust.experiments.steps import shown

# What a method needs besides its `estimator`. This stage batches a method's runs on a data set into one job.
_ESTIMATOR_DEFAULTS = {"stage": "postprocess", "runner": "fit"}
# Other values of `runner`, each of which is `fit` with these keys.
_FITTING: dict[str, Config] = {
    **{name: {} for name in ("cop_kmeans", "fit_codes", "fit_compiled", "fit_components", "from_counts")},
    "mse_kmeans": {"init_from": "centres"},
}


def variants(config: Config, name: str) -> list[Config]:
    """One entry for each setting of a method's sweep, or just the one that `name` picks, as in "mine-shrink-0p5"."""
    family = name.partition("-")[0]
    spec = entry(config, "methods", family)
    if "estimator" in spec:
        spec = {**_ESTIMATOR_DEFAULTS, "label": spec["estimator"].rpartition(".")[2], **spec}
    if missing := [key for key in ("label", "stage", "runner") if key not in spec]:
        raise ConfigError(f"methods.{family} needs an `estimator`, or `extends`, or else {', '.join(missing)}")
    if spec["runner"] in _FITTING:
        spec = {**_FITTING[spec["runner"]], **spec, "runner": "fit"}
    spec = {"job": family, "settings": {}, "settings_for": {}, **spec}
    spec |= {"family": family, "revision": revision(config, "methods", family)}
    sweep = _sweep(config, family)
    found = [_variant(spec, dict(zip(sweep, values, strict=True))) for values in itertools.product(*sweep.values())]
    names = [variant["name"] for variant in found]
    if len(set(names)) < len(names):
        raise ConfigError(f"methods.{family}.sweep lists a value twice: {sweep}")
    if name != family and name not in names:
        raise not_among(name, f"settings of {family}", names)
    return [variant for variant in found if name in (family, variant["name"])]


def one_variant(config: Config, name: str, role: str) -> Config:
    found = variants(config, name)
    if len(found) > 1:
        raise ConfigError(
            f"{role} is {name}, which has a sweep; name one of {', '.join(each['name'] for each in found)}"
        )
    return found[0]


def distinct_labels(methods: Sequence[Config]) -> dict[str, str]:
    """A label for each method by name. Where several have the same, the settings that differ are added, or the name."""
    labels = {}
    for method in methods:
        namesakes = [other["settings"] for other in methods if other["label"] == method["label"]]
        own = {
            key: value
            for key, value in method["settings"].items()
            if any(key not in other or other[key] != value for other in namesakes)
        }
        labels[method["name"]] = (
            _labelled(method["label"], own) if len(own) <= 3 else f"{method['label']} ({method['name']})"
        )
    counts = Counter(labels.values())
    return {name: label if counts[label] == 1 else f"{label} ({name})" for name, label in labels.items()}


def _sweep(config: Config, family: str) -> dict[str, list[Any]]:
    """A method inherits a sweep, except over the settings that it fixes itself."""
    sweep: dict[str, list[Any]] = {}
    for spec in lineage(config, "methods", family):
        sweep = {key: values for key, values in sweep.items() if key not in spec.get("settings", {})}
        sweep |= spec.get("sweep", {})
    return sweep


def _variant(spec: Config, swept: Mapping[str, Any]) -> Config:
    return spec | {
        "name": "-".join([spec["family"], *(f"{key}-{_name_part(value)}" for key, value in sorted(swept.items()))]),
        "label": _labelled(spec["label"], swept),
        "settings": {**spec["settings"], **swept},
        "settings_for": {dataset: {**own, **swept} for dataset, own in spec["settings_for"].items()},
    }


def _labelled(label: str, settings: Mapping[str, Any]) -> str:
    return f"{label} ({', '.join(f'{key}={shown(value)}' for key, value in settings.items())})" if settings else label


def _name_part(value: Any) -> str:
    """A value as part of a run's name, in which dots separate the fields: -0.5 becomes m0p5."""
    text = value if isinstance(value, str) else json.dumps(value, default=str).replace(".", "p").replace("-", "m")
    return text if re.fullmatch(r"\w{1,24}", text, re.ASCII) else fingerprint(value)[:6]

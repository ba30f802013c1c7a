"""Finding the estimator that a method names, which may be ours or anybody's."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import knowclust
from knowclust.experiments.configuration import ConfigError, not_among
from knowclust.experiments.user_code import find


def short_name(path: str) -> str:
    """The bare name for one of our public estimators, so that moving its file changes no run's fingerprint."""
    module, _, name = path.rpartition(".")
    return name if module.partition(".")[0] == "knowclust" and name in knowclust.__all__ else path


def find_estimator(path: str) -> Callable[..., Any]:
    module, _, name = short_name(path).rpartition(".")
    if not module and name not in knowclust.__all__:
        raise ConfigError(
            f"the estimator {path} is not one of knowclust's; name its module too, as in my_module.{path}"
        )
    return find(short_name(path), "estimator")


def build(path: str, offered: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
    """The estimator with these `settings`, and with those of the `offered` ones that it has parameters for."""
    factory = find_estimator(path)
    parameters = inspect.signature(factory).parameters
    nested = {key: value for key, value in settings.items() if "__" in key}
    arguments = {key: value for key, value in offered.items() if key in parameters}
    arguments |= {key: value for key, value in settings.items() if key not in nested}
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if not takes_any and (unknown := [key for key in arguments if key not in parameters]):
        raise not_among(unknown[0], f"settings of {path}", list(parameters))
    try:
        estimator = factory(**arguments)
        if hasattr(estimator, "get_params"):  # a function may have returned a Pipeline, whose steps need them too
            left = {key: value for key, value in offered.items() if key not in parameters and key != "n_components"}
            inner = {key: left[name] for key in estimator.get_params() if (name := key.rpartition("__")[2]) in left}
            nested = inner | nested
        estimator = estimator.set_params(**nested) if nested else estimator
    except (ValueError, AttributeError) as error:
        raise ConfigError(f"the estimator {path} cannot be built: {error}") from error
    if not hasattr(estimator, "fit"):
        raise ConfigError(f"the estimator {path} has no `fit` method")
    return estimator

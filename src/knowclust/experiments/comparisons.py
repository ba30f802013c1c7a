"""The table and the figure that each of the user's experiments gets without asking."""

from knowclust.experiments.configuration import Config, ConfigError
from knowclust.experiments.plan import Plan

_SCRIPTS = {"table": "method_table", "figure": "method_curves"}


def comparison_items(plan: Plan, config: Config, protocol: Config) -> dict[str, Config]:
    """Entries for the `paper` section, except those that the user has written."""
    items = {}
    for experiment in plan.own_experiments():
        spec, baseline = config["experiments"][experiment], plan.baselines.get(experiment)
        options = {}
        if baseline:
            options = {"baseline_method": baseline.method} if baseline.method else {"baseline": baseline.experiment}
        for kind, script in _SCRIPTS.items():
            name = f"{kind}_{experiment}"
            if name in protocol["paper"]:
                raise ConfigError(f"the experiment {experiment} needs another name, as {name} is taken")
            items[name] = config["paper"].get(name) or {
                "script": script,
                "title": spec.get("title", f"The methods of the experiment {experiment}"),
                "reads": list(dict.fromkeys([baseline.experiment if baseline else experiment, experiment])),
                "datasets": list(dict.fromkeys(run.view.dataset for run in plan.experiments[experiment])),
                "beyond": spec.get("beyond", False),
                "options": options,
            }
    return items

"""What a plan will cost in jobs, core time and disk, without its data, and how much of that remains.

It prices a run from nothing on one core of this machine, and does not price GPUs.

- A network's speed is the median of five training steps on noise, for each shape and precision in the plan.
- The kernels skip zeros, so those steps have the share of non-zero activations that is typical of MNIST and Fashion:
  0.4 in pretraining, 0.3 in the first 30 clustering epochs, and 0.15 after them or from a start that has clustered.
- Pretraining passes over rows x (layer epochs + whole epochs).
- Training passes over epoch cap x (7/6 rows + half the rows that constraints name); the sixth is the target's update.
- Other runs take the seconds under ``costs`` in config/config.yaml, for each 10,000 rows or each clause. Those of
  methods are rounded from records made on an AMD EPYC (Zen 5), or from the demo. ``other``, the seconds for a job and a
  draw, and the size of the Reuters download are guesses.
- Disk is the downloads, 4 bytes for each prepared value and kept weight, and 128 for each row of a kept run. A running
  job's checkpoint adds about three times its weights.

Training that converges stops before its cap, so the hours lean high. The model does not suit tiny networks such as the
demo's, where the constraints' losses and the set-up cost more than the layers.
"""

import statistics
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from knowclust.experiments.configuration import Config, ConfigError
from knowclust.experiments.plan import Plan
from knowclust.experiments.steps import Draw, Run, Step
from knowclust.methods.deep import sizing
from knowclust.methods.deep.engine_choice import choose_engine
from knowclust.methods.deep.hardware import CPU, denormals_flushed, one_thread
from knowclust.methods.deep.network import Autoencoder
from knowclust.methods.deep.optimizers import Adam

# Training seconds for each row, from the widths (input to code), the batch size, the precision, whether the fit
# pretrains, and the share of the activations that is not zero.
Rate = Callable[[tuple[int, ...], int, str, bool, float], float]

STAGES = ("download", "data", "constraints", "pretrain", "train", "postprocess", "cardinality", "paper")
# Shares of a training step, which is a forward and a twice as costly backward pass through encoder and decoder.
_ENCODING, _TRAINING_THE_ENCODER = 1 / 6, 1 / 2
_PRETRAINING_DENSITY, _EARLY_DENSITY, _LATE_DENSITY, _EARLY_EPOCHS = 0.4, 0.3, 0.15, 30
_FLOAT_BYTES, _KEPT_ROW_BYTES, _POINT_BYTES, _RECORD_BYTES = 4, 128, 8, 1500


@dataclass(frozen=True)
class Cost:
    seconds: float = 0.0
    size: float = 0.0  # bytes

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.size + other.size)


@cache
def measured_rate(widths: tuple[int, ...], batch_size: int, precision: str, pretrains: bool, density: float) -> float:
    """The core seconds for each row in a few training steps on noise, here and now."""
    network, rows = thinned_network(widths, batch_size, density)
    seconds = []
    with one_thread(), denormals_flushed():
        engine = choose_engine(network, CPU, precision, pretrains)
        optimizer = Adam(network.parameters(), 0.0)  # so that the density stays
        for _ in range(7):
            began = time.process_time()
            mse_loss(engine.run(network, rows), rows).backward()
            engine.step(optimizer)
            seconds.append(time.process_time() - began)
    return statistics.median(seconds[2:]) / batch_size  # the first steps compile and allocate


@torch.no_grad()
def thinned_network(widths: Sequence[int], n_rows: int, density: float) -> tuple[Autoencoder, Tensor]:
    """A random network and rows. This share of the rows' entries, and of each ReLU's outputs, is not zero."""
    network = Autoencoder(widths)
    values = rows = (torch.rand(n_rows, widths[0]) - (1 - density)).relu()
    for layer, following in pairwise([*network.encoder, *network.decoder]):
        if isinstance(layer, nn.Linear) and isinstance(following, nn.ReLU):
            layer.bias.sub_(layer(values).kthvalue(max(round((1 - density) * n_rows), 1), dim=0).values)
        values = layer(values)
    return network, rows


def job_costs(plan: Plan, config: Config, n_paper_jobs: int, rate: Rate = measured_rate) -> dict[str, list[Cost]]:
    """The cost of each job of each stage, from nothing."""
    costs, start = config["costs"], Cost(config["costs"]["job_seconds"])
    if unknown := [source for source in plan.sources if source not in costs["datasets"]]:
        raise ConfigError(
            f"the estimate needs the size of {', '.join(unknown)}; "
            f"add costs: {{datasets: {{{unknown[0]}: {{rows: 5000, features: 40}}}}}} with its own numbers"
        )
    jobs: dict[str, list[Cost]] = {stage: [] for stage in STAGES}
    for source in plan.sources:
        shape, files = costs["datasets"][source], config["datasets"][source].get("files", {})
        jobs["download"] += [Cost(0, shape.get("download_mb", 0) * 1e6 / len(files)) for _ in files]
        jobs["data"].append(start + Cost(shape.get("seconds", 0), _FLOAT_BYTES * shape["rows"] * shape["features"]))
    for stage, planned in plan.jobs.items():
        jobs[stage] = [sum((step_cost(step, costs, rate) for step in steps), start) for steps in planned.values()]
    jobs["paper"] = [start + Cost(0, costs["paper_mb"] * 1e6 / n_paper_jobs)] * n_paper_jobs
    return jobs


def step_cost(step: Step, costs: Config, rate: Rate = measured_rate) -> Cost:
    shape = costs["datasets"][step.view.source]
    rows = min(shape["rows"], step.view.rows or shape["rows"])
    if isinstance(step, Draw):
        return Cost(costs["draw_seconds"] * rows / 10_000, _POINT_BYTES * _points(step, costs))
    assert isinstance(step, Run)
    stored = Cost(0, _RECORD_BYTES + step.keep * _KEPT_ROW_BYTES * rows)
    if step.stored:
        return stored
    if step.runner == "fit" and step.stage in ("pretrain", "train"):
        return stored + _training(step, rows, shape["features"], costs, rate)
    method = step.method
    if step.draw and method in costs["clause_seconds"]:
        return stored + Cost(costs["clause_seconds"][method] * step.draw.count)
    figures = costs["run_seconds"]
    return stored + Cost(figures.get(method, figures.get(step.runner, figures["other"])) * rows / 10_000)


def _training(run: Run, rows: int, features: int, costs: Config, rate: Rate) -> Cost:
    first = run
    while first.start:
        first = first.start
    hidden = first.settings.get("hidden_layers") or sizing.hidden_layers(rows, features)
    widths = (features, *hidden, first.settings.get("code_size") or 10)
    settings, trained_rows = run.settings, dict[float, float]()  # by density
    if not run.start:  # an epoch of each single layer adds up to one of the whole network
        pretraining = settings.get("pretrain_epochs") or costs["unset_epochs"]
        trained_rows[_PRETRAINING_DENSITY] = rows * ((settings.get("layer_epochs") or 0) + pretraining)
    if run.stage == "train":
        epoch = rows * (1 + _ENCODING) + _TRAINING_THE_ENCODER * (_points(run.draw, costs) if run.draw else 0)
        epochs = settings.get("max_epochs") or costs["unset_epochs"]
        early = 0 if run.start and run.start.stage == "train" else min(epochs, _EARLY_EPOCHS)
        trained_rows |= {_EARLY_DENSITY: epoch * early, _LATE_DENSITY: epoch * (epochs - early)}
    network = widths, settings.get("batch_size") or sizing.batch_size(rows), settings.get("precision", "auto")
    seconds = sum(count * rate(*network, not run.start, density) for density, count in trained_rows.items() if count)
    return Cost(seconds, run.keep * _FLOAT_BYTES * _n_weights(widths))


def _points(draw: Draw, costs: Config) -> int:
    return draw.count * costs["points"].get(draw.generator, costs["points"]["other"])


def _n_weights(widths: Sequence[int]) -> int:
    return 2 * sum(inputs * outputs for inputs, outputs in pairwise(widths))


def summary(jobs: Mapping[str, Sequence[Cost]], config: Config) -> str:
    lines = [
        f"The {config['preset']} preset from nothing, at the speed of one core of this machine.",
        "Every network is counted to its epoch cap; one that converges stops sooner.",
        "",
        f"{'stage':<12}{'jobs':>6}{'core-hours':>12}{'longest job (min)':>19}{'disk (MB)':>11}",
    ]
    warnings = []
    for stage, costs in {**jobs, "total": list(chain(*jobs.values()))}.items():
        total, longest = sum(costs, Cost()), max((cost.seconds for cost in costs), default=0) / 60
        lines.append(
            f"{stage:<12}{len(costs):>6}{total.seconds / 3600:>12,.2f}{longest:>19,.1f}{total.size / 1e6:>11,.0f}"
        )
        if stage in jobs and longest > (limit := config["stages"][stage]["resources"]["runtime"]):
            warnings.append(f"Without a GPU, a {stage} job may outlast its {limit} minutes and need another attempt.")
    return "\n".join([*lines, *warnings])


def remaining(plan: Plan, config: Config, finished: Collection[str], rate: Rate = measured_rate) -> str:
    """The runs that are not among the `finished`. One that has failed or is under way counts in full."""
    stages = {stage: list(chain(*plan.jobs[stage].values())) for stage in STAGES if stage in plan.jobs}
    stages.pop("constraints", None)
    lines = ["What remains:", "", f"{'':<20}{'runs':>8}{'finished':>10}{'left':>8}{'core-hours left':>17}"]
    for stage, runs in {**stages, "all": list(chain(*stages.values()))}.items():
        left = [run for run in runs if run.name not in finished]
        hours = sum(step_cost(run, config["costs"], rate).seconds for run in left) / 3600
        lines.append(f"{f'{stage} runs':<20}{len(runs):>8,}{len(runs) - len(left):>10,}{len(left):>8,}{hours:>17,.2f}")
    return "\n".join(lines)

import re

import pytest
from torch import nn
from workflow import REPOSITORY, Workspace, plan

from knowclust.experiments.configuration import load_config
from knowclust.experiments.estimate import job_costs, measured_rate, remaining, step_cost, summary, thinned_network
from knowclust.methods.deep.network import Autoencoder


def config(**overrides):
    return load_config(REPOSITORY / "config", overrides)


def cost(name, rate=lambda *_: 1.0, **overrides):
    steps = {step.name: step for jobs in plan(**overrides).jobs.values() for job in jobs.values() for step in job}
    return step_cost(steps[name], config(**overrides)["costs"], rate)


def test_a_network_costs_its_rows_times_its_epochs():
    assert cost("mnist.sdae.seed0", preset="pilot").seconds == 60_000 * (2 + 20)
    assert cost("mnist.idec.seed0", preset="pilot").seconds == pytest.approx(70_000 * 12)
    assert cost("mnist.lk_b.pairs.1000.set0.seed0", preset="pilot").seconds == pytest.approx(71_000 * 12)
    assert cost("mnist-10000.sdae.seed0", preset="laptop", only=["pretraining"]).seconds == 10_000 * 22


def test_a_run_is_priced_and_stored_as_the_network_that_it_starts_from():
    asked = []
    size = cost("mnist.idec.seed0", lambda *network: asked.append(network) or 1, preset="pilot").size
    assert [network[:4] for network in asked] == [((784, 500, 500, 2000, 10), 256, "auto", False)]
    weights = sum(weight.numel() for weight in Autoencoder(asked[0][0]).parameters())
    assert size == pytest.approx(4 * weights + 60_000 * (3 * 10 * 4 + 8), rel=0.01)  # three arrays, and the labels


def test_the_rate_is_measured():
    assert measured_rate((8, 4, 2), 16, "float32", True, 0.4) > 0


def test_epochs_are_priced_at_the_density_of_their_stage():
    def seconds(name):
        return cost(name, lambda *network: network[-1], preset="thesis").seconds

    assert seconds("mnist.sdae.seed0") == pytest.approx(60_000 * 800 * 0.4)
    assert seconds("mnist.idec.seed0") == pytest.approx(70_000 * (30 * 0.3 + 170 * 0.15))


@pytest.mark.parametrize("density", [0.15, 0.4])
def test_the_timed_network_has_the_density_asked_for(density):
    network, values = thinned_network((50, 80, 120, 10), 200, density)
    shares = [(values != 0).float().mean().item()]
    for layer in [*network.encoder, *network.decoder]:
        values = layer(values)
        if isinstance(layer, nn.ReLU):
            shares.append((values != 0).float().mean().item())
    assert shares == pytest.approx([density] * 5, abs=0.03)


def test_a_data_set_of_unknown_size_is_named_with_the_fix():
    mine = {"datasets": {"mine": {"loader": "table", "title": "Mine", "path": "mine.csv"}}, "also": {"idec": ["mine"]}}
    with pytest.raises(ValueError, match="size of mine; add costs"):
        job_costs(plan(**mine), config(**mine), 1, lambda *_: 1)
    mine["costs"] = {"datasets": {"mine": {"rows": 1000, "features": 40}}}
    assert cost("mine.sdae.seed0", **mine).seconds == 1000 * (5 + 40)


@pytest.mark.parametrize(("seconds", "warned"), [(1e-5, False), (1.0, True)])
def test_a_job_that_may_outlast_its_runtime_is_pointed_out(seconds, warned):
    jobs = job_costs(plan(preset="pilot"), config(preset="pilot"), 1, lambda *_: seconds)
    assert ("a pretrain job may outlast its 600 minutes" in summary(jobs, config(preset="pilot"))) == warned


def test_finished_runs_are_no_part_of_what_remains():
    planned, settings = plan(preset="pilot"), config(preset="pilot")

    def row(stage, finished):
        text = remaining(planned, settings, finished, lambda *_: 1.0)
        return [float(cell.replace(",", "")) for cell in re.search(rf"^{stage} runs (.*)", text, re.M)[1].split()]

    hours = 60_000 * (2 + 20) / 3600
    before, after = row("all", []), row("all", ["mnist.sdae.seed0"])
    assert [new - old for old, new in zip(before, after, strict=True)] == pytest.approx([0, 1, -1, -hours], abs=0.01)
    assert row("train", []) == row("train", ["mnist.sdae.seed0"])
    assert row("all", planned.steps) == [before[0], before[0], 0, 0]


def test_the_estimate_counts_the_jobs_that_snakemake_would_run_and_needs_no_data(tmp_path):
    workspace = Workspace(tmp_path)
    printed = workspace.snakemake("estimate", "--quiet", "all", config={"preset": "pilot"})
    planned = workspace.snakemake("--dry-run", config={"preset": "pilot"})

    def jobs(row, output):
        return int(re.search(rf"^{row} +(\d+)", output, re.MULTILINE)[1])

    for stage, rule in {"download": "download_file", "data": "prepare_data", "train": "train"}.items():
        assert jobs(stage, printed) == jobs(rule, planned)
    assert jobs("total", printed) == jobs("total", planned) - 1  # the target `all` is no work
    assert re.search(r"^all runs +(\d+) +0 +\1 ", printed, re.MULTILINE)
    assert not (workspace.work / "results" / "downloads").exists()

"""The cost of training the thesis's network at full scale, beside a plain dense torch loop.

    python benchmarks/training.py --data "$KNOWCLUST_DATA" epochs pretraining dcc
    python benchmarks/training.py --data "$KNOWCLUST_DATA" whole

Times are CPU seconds on one thread, or wall seconds in the part `threads`. Rivals take turns, so that a busy machine
slows all, and each gives its median. A clustering epoch includes its pass for the next target.

To compile the kernels for AVX2 alone, set NUMBA_CPU_NAME=znver3 and
NUMBA_CPU_FEATURES=+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt.
"""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn.functional import kl_div, mse_loss

import knowclust as kc
from knowclust.experiments.configuration import entry, load_config, load_protocol
from knowclust.experiments.datasets import Dataset, locate, prepare
from knowclust.experiments.generators import pairs, triplets
from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.engine_choice import choose_engine
from knowclust.methods.deep.hardware import CPU, denormals_flushed
from knowclust.methods.deep.inputs import Inputs
from knowclust.methods.deep.loop import Trainer
from knowclust.methods.deep.network import log_assignment, log_target
from knowclust.methods.deep.pretraining import Pretraining

ROOT = Path(__file__).parents[1]
N_CONSTRAINTS = 1000
TITLES = {"mnist": "MNIST", "fashion": "Fashion", "rcv1_standin": "RCV1 stand-in"}


@cache
def dataset(folder: Path, name: str) -> Dataset:
    spec = load_config(ROOT / "config", {"preset": "thesis"})["datasets"][name]
    return prepare(spec, locate(spec, folder, folder))


def settings_of(method: str, **changes: Any) -> dict[str, Any]:
    return entry(load_protocol(ROOT / "config"), "methods", method)["settings"] | {"random_state": 0} | changes


def stored(name: str, method: str) -> Any:
    return kc.load(ROOT / "data" / "starts" / "thesis" / f"{name}.{method}.seed0.knowclust")


def epoch_seconds(
    model: Any, data: Dataset, knowledge: Any = None, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """Fits `model`, and gives the time of each clustering epoch."""
    with model.scoring_epochs(lambda _: {"time": clock()}) as scores:
        model.fit(data.X, constraints=knowledge)
    return [later["time"] - earlier["time"] for earlier, later in pairwise(scores)]


def our_epoch(data: Dataset, start: Any, precision: str = "float32", **options: Any) -> float:
    settings = settings_of("idec", max_epochs=1, n_init=1, precision=precision)
    return epoch_seconds(kc.IDEC(data.n_clusters, init=start, **settings), data, **options)[0]


def plain_epoch(data: Dataset, start: Any, onednn: bool = False) -> float:
    """IDEC's epoch in dense float32 torch, with its fused Adam and without denormal numbers.

    torch multiplies with MKL, which leaves out AVX-512 on AMD's processors. Its oneDNN tensors do not.
    """
    settings, network, X = settings_of("idec"), deepcopy(start.network_), torch.from_numpy(data.X)
    centres = nn.Parameter(torch.tensor(start.cluster_centers_))
    optimizer = torch.optim.Adam([*network.parameters(), centres], settings["learning_rate"], fused=True)

    def run(layers: nn.Module, rows: Tensor) -> Tensor:
        return layers(rows.to_mkldnn()).to_dense() if onednn else layers(rows)

    def assign(codes: Tensor) -> Tensor:
        return log_assignment(codes, centres, settings["exponent"])

    with denormals_flushed():
        began = time.process_time()
        with torch.no_grad():
            target = log_target(torch.cat([assign(run(network.encoder, rows)) for rows in X.split(1024)]))
        for rows, own in zip(X.split(settings["batch_size"]), target.split(settings["batch_size"]), strict=True):
            codes = run(network.encoder, rows)
            divergence = kl_div(assign(codes), own, reduction="batchmean", log_target=True)
            loss = mse_loss(run(network.decoder, codes), rows) + settings["clustering_weight"] * divergence
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return time.process_time() - began


def medians(rounds: int, *rivals: Callable[[], float]) -> list[float]:
    turns = [[rival() for rival in rivals] for _ in range(rounds)]
    return list(map(statistics.median, zip(*turns, strict=True)))


def print_row(*cells: Any) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in cells), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def text_start(data: Dataset) -> Any:
    """No start is stored for text, so this is a short pretraining."""
    settings = settings_of("sdae", layer_epochs=2, pretrain_epochs=10, pretrain_optimizer="adam", pretrain_rate=1e-3)
    return kc.SDAEKMeans(data.n_clusters, **settings | {"precision": "float32"}).fit(data.X)


def compare_epochs(folder: Path, rounds: int) -> None:
    print_head("An IDEC epoch from", "Plain torch", "With oneDNN", "Ours", "Speed-up", "Over oneDNN", "bfloat16")
    starts = [(name, method) for method in ("idec", "sdae") for name in ("mnist", "fashion")]
    for name, method in [*starts, ("rcv1_standin", "sdae")]:
        data = dataset(folder, name)
        start = stored(name, method) if (name, method) in starts else text_start(data)
        rivals = plain_epoch, partial(plain_epoch, onednn=True), our_epoch, partial(our_epoch, precision="bfloat16")
        plain, onednn, ours, halved = medians(rounds, *(partial(rival, data, start) for rival in rivals))
        print_row(f"{TITLES[name]}, {method.upper()}", plain, onednn, ours, plain / ours, onednn / ours, halved)


def pretraining_epochs(data: Dataset, start: Any, precision: str | None) -> list[float]:
    """An epoch of each phase, from the weights of `start`. With no `precision`, on torch's float32 operations."""
    network, settings = deepcopy(start.network_), settings_of("sdae")
    engine = choose_engine(network, CPU, precision, pretrains=True) if precision else Engine(CPU)
    inputs = Inputs(data.X, start.offset_, start.factor_, CPU)
    inputs.keep_dense()
    # At the rate with which pretraining ended, so that the weights stay those of a trained network.
    schedule = Pretraining(1, 1, settings["batch_size"], "sgd", 1e-5, None, settings["noise"], settings["dropout"])
    seconds = []
    for phase in schedule.phases(network, inputs, engine):
        stamps: list[float] = []
        phase.prepare = partial(_then_stamp, phase.prepare, stamps)
        Trainer(network, 0, False, None, engine=engine).train([phase])
        seconds.append(time.process_time() - stamps[0])
    return seconds


def _then_stamp(function: Callable[[], Any], stamps: list[float]) -> Any:
    result = function()
    stamps.append(time.process_time())
    return result


def compare_pretraining(folder: Path, rounds: int) -> None:
    print_head("A pretraining epoch", "torch, float32", "Ours", "Speed-up", "bfloat16")
    for name in ("mnist", "fashion"):
        run = partial(pretraining_epochs, dataset(folder, name), stored(name, "sdae"))
        seconds = np.median([list(map(run, (None, "float32", "bfloat16"))) for _ in range(rounds)], axis=0)
        for title, own in {"the four layers alone": seconds[:, :-1].sum(axis=1), "whole": seconds[:, -1]}.items():
            print_row(f"{TITLES[name]}, {title}", own[0], own[1], own[0] / own[1], own[2])


def compare_with_dcc(folder: Path, rounds: int) -> None:
    data, start = dataset(folder, "mnist"), stored("mnist", "sdae")
    cases = {
        "pairs": (pairs.generate(data, N_CONSTRAINTS, 0, None, first_seed=0), "lk_b", "dcc"),
        "triplets": (triplets.generate(data, N_CONSTRAINTS, 0, None), "lk_b_triplets", "dcc_triplets"),
    }

    def epoch(estimator: Any, method: str, knowledge: Any) -> float:
        settings = settings_of(method, max_epochs=1, n_init=1, precision="float32")
        return epoch_seconds(estimator(data.n_clusters, init=start, **settings), data, knowledge.constraints)[0]

    print_head("An epoch from MNIST's SDAE", "IDEC-LK-B", "DCC", "Ratio")
    for kind, (drawn, lk, dcc) in cases.items():
        ours, theirs = medians(rounds, partial(epoch, kc.IDECLK, lk, drawn), partial(epoch, kc.DCC, dcc, drawn))
        print_row(f"{N_CONSTRAINTS:,} {kind}", ours, theirs, ours / theirs)


def compare_whole_run(folder: Path, rounds: int) -> None:
    """Ours runs whole. A dense epoch costs the same whatever the weights, so a few of IDEC's stand for all."""
    data, start = dataset(folder, "mnist"), stored("mnist", "sdae")
    knowledge = pairs.generate(data, N_CONSTRAINTS, 0, None, first_seed=0).constraints
    model = kc.IDECLK(data.n_clusters, init=start, **settings_of("lk_b", tol=None, precision="float32"))
    began = time.process_time()
    epochs = epoch_seconds(model, data, knowledge)
    ours, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    rivals = plain_epoch, partial(plain_epoch, onednn=True), partial(our_epoch, precision="bfloat16")
    others = medians(rounds, *(partial(rival, data, start) for rival in rivals))
    print_head(f"IDEC-LK-B, {N_CONSTRAINTS:,} pairs, {len(epochs)} epochs", "Minutes", "Over ours")
    print_row("Ours", ours / 60, 1.0)
    for title, epoch in zip(["Plain torch", "With oneDNN", "bfloat16"], others, strict=True):
        print_row(f"{title}, an epoch x {len(epochs)}", epoch * len(epochs) / 60, epoch * len(epochs) / ours)
    print("\nSeconds of", ", ".join(f"epoch {n}: {epochs[n - 1]:.2f}" for n in (1, 3, 10, 30, 100, len(epochs))))
    print(f"ACC {kc.metrics.accuracy(data.y, model.labels_):.4f}; peak memory of the process so far {peak:.2f} GB")


def compare_threads(folder: Path, rounds: int, count: int = 2) -> None:
    def epoch(start: Any, threads: int) -> float:
        torch.set_num_threads(threads)
        try:
            return our_epoch(dataset(folder, "mnist"), start, clock=time.perf_counter)
        finally:
            torch.set_num_threads(1)

    print_head("An IDEC epoch from", "One thread", f"{count} threads", "Speed-up")
    for method in ("idec", "sdae"):
        one, more = medians(rounds, *(partial(epoch, stored("mnist", method), threads) for threads in (1, count)))
        print_row(f"MNIST, {method.upper()}", one, more, one / more)


def main() -> None:
    parts = {
        "epochs": compare_epochs,
        "pretraining": compare_pretraining,
        "dcc": compare_with_dcc,
        "whole": compare_whole_run,
        "threads": compare_threads,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds mnist/ and the others")
    parser.add_argument("--rounds", type=int, default=3, help="the turns of each rival")
    parser.add_argument("--threads", type=int, default=2, help="in the part `threads`")
    arguments = parser.parse_args()
    parts["threads"] = partial(compare_threads, count=arguments.threads)
    torch.set_num_threads(1)
    threadpool_limits(1)
    our_epoch(dataset(arguments.data, "mnist").head(512), stored("mnist", "idec"))  # compiles
    for part in arguments.parts:
        parts[part](arguments.data, arguments.rounds)


if __name__ == "__main__":
    main()

"""An IDEC epoch on a GPU: a plain torch loop, beside our fit alone and several of them side by side.

    python benchmarks/gpu_training.py --data "$KNOWCLUST_DATA"

All go on from MNIST's stored IDEC, on 60,000 rows. Times are wall-clock, and an epoch includes the pass for its target.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from threading import Barrier

import numpy as np
import torch
from torch.nn.functional import kl_div, mse_loss

import knowclust as kc
from knowclust.experiments.configuration import load_protocol
from knowclust.experiments.datasets import locate, prepare
from knowclust.methods.deep.network import log_assignment, log_target

ROOT = Path(__file__).parents[1]
UNTIMED = 2  # epochs, which compile and capture
BATCH = 256


def plain_seconds(start: kc.IDEC, X: np.ndarray) -> float:
    network, rows = deepcopy(start.network_).cuda(), torch.from_numpy(X).cuda()
    centres = torch.tensor(start.cluster_centers_, device="cuda", requires_grad=True)
    optimizer = torch.optim.Adam([*network.parameters(), centres], 1e-3)
    for _ in range(UNTIMED):
        began = time.perf_counter()
        with torch.no_grad():
            target = log_target(log_assignment(network.encoder(rows), centres, 2))
        for batch, wanted in zip(rows.split(BATCH), target.split(BATCH), strict=True):
            codes = network.encoder(batch)
            divergence = kl_div(log_assignment(codes, centres, 2), wanted, reduction="batchmean", log_target=True)
            optimizer.zero_grad()
            (mse_loss(network.decoder(codes), batch) + 0.1 * divergence).backward()
            optimizer.step()
        torch.cuda.synchronize()
    return time.perf_counter() - began


def our_seconds(start: kc.IDEC, X: np.ndarray, precision: str, n_fits: int, epochs: int) -> float:
    """For each epoch of each fit."""
    starts, together = [], Barrier(n_fits)

    def fit(seed: int) -> float:
        stamps: list[float] = []

        def stamp(labels: np.ndarray) -> dict[str, float]:
            if len(stamps) == UNTIMED:
                together.wait()
                starts.append(time.perf_counter())
            stamps.append(time.perf_counter())
            return {}

        settings = dict(max_epochs=UNTIMED + epochs, tol=None, batch_size=BATCH, shuffle=False, precision=precision)
        model = kc.IDEC(start.n_clusters, init=start, device="cuda", random_state=seed, **settings)
        with model.scoring_epochs(stamp):
            model.fit(X)
        return stamps[-1]

    with ThreadPoolExecutor(n_fits) as pool:
        end = max(pool.map(fit, range(n_fits)))
    return (end - min(starts)) / (n_fits * epochs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--start", type=Path, default=ROOT / "data/starts/thesis/mnist.idec.seed0.knowclust")
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()
    spec = load_protocol(ROOT / "config")["datasets"]["mnist"]
    X, start = prepare(spec, locate(spec, options.data, options.data)).X, kc.load(options.start)
    plain = plain_seconds(start, X)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\nplain torch loop, float32: {plain * 1e3:.0f} ms")
    for precision, n_fits in [("float32", 1), ("bfloat16", 1), ("bfloat16", 12)]:
        seconds = our_seconds(start, X, precision, n_fits, options.epochs)
        print(f"{n_fits} at a time, {precision}: {seconds * 1e3:.1f} ms, {plain / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()

"""The thesis's Algorithm 5.1 in plain torch, to tell a fault of our trainer from a property of the method.

    python benchmarks/plain_idec_lk.py --data "$KNOWCLUST_DATA" --weights 0.01 1

It trains on all of Fashion with the first set of 1,000 pairs. It shares only these and the stored autoencoder with
`IDECLK`: a pair's score is the closed form of formulation B, and the layers and Adam are torch's.
"""

import argparse
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from training import N_CONSTRAINTS, dataset, print_head, print_row, settings_of, stored

import knowclust as kc
from knowclust.experiments.generators import pairs


def violations(
    X: Tensor, start: Any, ends: Tensor, together: Tensor, weight: float, rate: float, epochs: int
) -> Iterator[int]:
    """The number of violated pairs after each epoch."""
    settings, network = settings_of("lk_b"), deepcopy(start.network_)
    centres = nn.Parameter(torch.tensor(start.cluster_centers_))
    optimizer = torch.optim.Adam([*network.parameters(), centres], rate, fused=True)

    def run(layers: nn.Module, rows: Tensor) -> Tensor:
        return layers(rows.to_mkldnn()).to_dense()

    def assign(codes: Tensor) -> Tensor:
        kernel = (1 + (codes[:, None] - centres).double().square().sum(dim=2)) ** -settings["exponent"]
        return kernel / kernel.sum(dim=1, keepdim=True)

    @torch.no_grad()
    def assign_all() -> Tensor:
        return torch.cat([assign(run(network.encoder, rows)) for rows in X.split(1024)])

    def step(loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    order, S = torch.randperm(len(ends), generator=torch.Generator().manual_seed(0)), assign_all()
    for _ in range(epochs):
        target = S**2 / S.sum(dim=0)
        target /= target.sum(dim=1, keepdim=True)
        for batch in order.split(settings["constraint_batch_size"]):
            first, second = (assign(run(network.encoder, X[rows])) for rows in ends[batch].T)
            shared = (first * second).sum(dim=1)
            step(-weight * torch.where(together[batch], shared, 1 - shared).log().sum())
        for rows, own in zip(X.split(settings["batch_size"]), target.split(settings["batch_size"]), strict=True):
            codes = run(network.encoder, rows)
            divergence = (own * (own / assign(codes)).log()).sum(dim=1).mean()
            step((run(network.decoder, codes) - rows).square().mean() + settings["clustering_weight"] * divergence)
        S = assign_all()
        first, second = S.argmax(dim=1)[ends].T
        yield int(((first == second) != together).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds fashion/")
    parser.add_argument("--weights", type=float, nargs="+", required=True, help="the values of λe")
    parser.add_argument("--rate", type=float, default=settings_of("lk_b")["learning_rate"], help="of Adam")
    parser.add_argument("--epochs", type=int, default=50)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    data, start = dataset(arguments.data, "fashion"), stored("fashion", "sdae")
    drawn = pairs.generate(data, N_CONSTRAINTS, 0, None, first_seed=0).constraints
    ends = torch.from_numpy(np.concatenate([each.points for each in drawn]))
    together = torch.cat([torch.full((len(each),), isinstance(each, kc.Together)) for each in drawn])
    print_head("λe", "Violated pairs, every tenth epoch", "Median of the last ten")
    for weight in arguments.weights:
        counts = list(
            violations(torch.from_numpy(data.X), start, ends, together, weight, arguments.rate, arguments.epochs)
        )
        print_row(f"{weight:g}", ", ".join(map(str, counts[9::10])), f"{np.median(counts[-10:]):g}")


if __name__ == "__main__":
    main()

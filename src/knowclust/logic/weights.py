"""From a network's output to the weight of putting each point in each cluster."""

import math
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor

from knowclust.arguments import numeric_array

LOG_ZERO = -1000.0  # stands for log 0: below the log of every positive float, yet float32 resolves it to 1e-4
_MASKED = -1e7  # a log below this, such as -1e9 or finfo.min, is a mask for 0: sums of them would overflow
_SLACK = 1e-3  # how far rounding may lift a probability above 1
_NEAR_ONE = math.log(0.999)


def probability_table(P: Any, n_clusters: int, log: bool) -> Tensor:
    """`P` as a floating-point tensor, checked in one pass."""
    P = _tensor("P", P)
    if P.ndim != 2 or P.shape[1] != n_clusters:
        raise ValueError(f"P must have a row for each point and {n_clusters} columns, not shape {tuple(P.shape)}")
    if not P.is_floating_point():
        P = P.float()
    if P.numel():
        low, high = (-math.inf, _SLACK) if log else (0.0, 1 + _SLACK)
        least, most = torch.aminmax(P.detach())
        if not (low <= least.item() and most.item() <= high):
            row, column = (~((low <= P) & (high >= P))).nonzero()[0].tolist()
            value = P[row, column].item()
            rule = (
                "with log=True it must hold log-probabilities, such as log_softmax gives"
                if log
                else "it must hold probabilities, such as softmax gives (for their logs pass log=True)"
            )
            raise ValueError(f"P has {'NaN' if math.isnan(value) else value} in row {row}, column {column}: {rule}")
    return P


def allowed_table(allowed: Any, P: Tensor) -> Tensor:
    mask = _tensor("allowed", allowed)
    if mask.dtype != torch.bool:
        raise TypeError(f"allowed must hold booleans, such as P >= 0.01, not {mask.dtype}")
    if mask.shape != P.shape:
        raise ValueError(f"allowed must have the shape of P, {tuple(P.shape)}, not {tuple(mask.shape)}")
    return mask.to(P.device)


def _tensor(name: str, value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        return torch.from_numpy(numeric_array(name, value).copy())
    if value.is_complex() or value.layout != torch.strided:
        raise TypeError(f"{name} must be a dense tensor of real numbers, not {value.dtype} with layout {value.layout}")
    return value


def widened(P: Tensor) -> Tensor:
    """`P` in at least float32. A gradient of 1 / P can pass float16's range, so it is kept within that of `P`."""
    if P.dtype in (torch.float32, torch.float64):
        return P
    wide, most = P.float(), torch.finfo(P.dtype).max / 4
    if wide.requires_grad:
        wide.register_hook(lambda gradient: None if gradient is None else gradient.clamp(-most, most))
    return wide


class Weights:
    """w = S in formulation B, and w_ij = S_ij * prod(1 - S_il, l != j) in A. Each form is computed when first used."""

    def __init__(self, P: Tensor, log: bool, allowed: Tensor | None, formulation: str) -> None:
        self._P, self._is_log, self._allowed, self._formulation = widened(P), log, allowed, formulation
        self._given_type = P.dtype

    @cached_property
    def linear(self) -> Tensor:
        if self._formulation == "A":
            return self.log.exp()
        table = self._P.exp() if self._is_log else self._P
        return table if self._allowed is None else table * self._allowed

    @cached_property
    def log(self) -> Tensor:
        """Finite everywhere."""
        logs = self._P.masked_fill(self._P < _MASKED, LOG_ZERO) if self._is_log else _FlooredLog.apply(self._P)
        if self._formulation == "A":
            logs = logs + sum_of_others(_log_complement(logs, self._given_type))
        return logs if self._allowed is None else torch.where(self._allowed, logs, logs + LOG_ZERO)

    @cached_property
    def literals(self) -> tuple[Tensor, Tensor | None]:
        """The log weights of each point's literals (points x 2k), and any factor of the point that they leave out."""
        if self._formulation == "A":
            # Exactly one variable of a point is true in every model, so that one can carry the whole product.
            return torch.stack([self.log, torch.zeros_like(self.log)], dim=2).flatten(1), None
        # Dividing by the mass that remains makes a variable's weights sum to 1, so a circuit may skip it.
        remaining = self.log.flip(1).logcumsumexp(1).flip(1)
        passed = remaining.roll(-1, 1) - remaining  # wraps round for the last cluster, whose variable B never reads
        return torch.stack([self.log - remaining, passed], dim=2).flatten(1), remaining[:, 0]


def sum_of_others(table: Tensor) -> Tensor:
    """For each entry, the sum of the rest of its row. Subtracting it from the total would cancel."""
    return table @ _off_diagonal(table.shape[1], table.dtype, table.device)


@lru_cache(maxsize=8)
@torch.inference_mode(False)  # a tensor first made for inference could not serve training later
def _off_diagonal(k: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.ones(k, k, dtype=dtype, device=device).fill_diagonal_(0)


def _log_complement(logs: Tensor, given_type: torch.dtype) -> Tensor:
    """log(1 - S). Rounding ruins 1 - S near 1, but in a row that sums to 1 the other entries still hold it."""
    complement = -logs.expm1()
    sharp = logs > _NEAR_ONE
    if not sharp.any():
        return complement.log()
    info = torch.finfo(logs.dtype)
    sharp &= logs.detach().logsumexp(1, keepdim=True).abs() < max(16 * info.eps, torch.finfo(given_type).eps)
    others = logs.masked_fill(sharp, info.min).logsumexp(1, keepdim=True)
    return torch.where(sharp, others, _FlooredLog.apply(complement))


class _FlooredLog(torch.autograd.Function):
    """log x, with LOG_ZERO and no gradient at 0, and a gradient that stays finite just above it."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        context.save_for_backward(x)
        return x.clamp_min(0).log_().clamp_min_(LOG_ZERO)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (x,) = context.saved_tensors
        most = torch.finfo(x.dtype).max / 4
        return (gradient / x.masked_fill(x <= 0, math.inf)).clamp(-most, most)

"""The probability that weighted sums over independent draws lie within bounds, by the saddle-point method.

The rows are tilted until the expected sums are within the bounds. The price of that tilt is the Chernoff exponent,
which is right to first order however far away the bounds are. A normal law for the tilted sums gives the rest.

Shapes: `logs` is tallies x rows x clusters, `weights` is tallies x rows x sums, and bounds and tilts are
tallies x (sums * clusters).
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.special import log_ndtr

_RIDGE = 1e-9  # makes the best tilt unique and finite
_TOLERANCE = 1e-11  # on the expected sums, for each row
_MOST_STEPS = 300  # any tilt gives an upper bound and a bounded gradient, so stopping early is safe
_STEEPEST = 8.0  # a steeper slope would add little to the correction but rounding error
_LEAST_DEVIATION = 0.05  # in steps
_FAR = 40.0  # deviations, beyond which no mass is left


class _Tilted(NamedTuple):
    exponent: Tensor
    means: Tensor
    covariance: Tensor


def log_probability(logs: Tensor, weights: Tensor, low: Tensor, high: Tensor, steps: Tensor) -> Tensor:
    """`logs` has normalised rows. `steps` separate the values that each sum can take, and weights are near 1."""
    with torch.no_grad():
        tilts = _best_tilts(logs, weights, low, high)
    tilted = _tilted(logs, weights, low, high, tilts)
    pinned = low == high
    active = pinned | (tilts != 0)
    if tilted.means.requires_grad:
        # A Newton step of length 0 gives the tilts their derivative.
        tilts = tilts - _solve(tilted.covariance.detach(), tilted.means - tilted.means.detach(), active, _RIDGE)
        tilted = tilted._replace(**_moments((logs + _shifts(weights, tilts)).softmax(2), weights))
    means = torch.where(active, torch.where(tilts > 0, low, high), tilted.means)
    # Between whole values an exponential would overshoot, so its slope levels off.
    steepest = (2 / steps).clamp_max(_STEEPEST)
    slopes = (steepest * (tilts / steepest).tanh()).masked_fill(pinned, 0)
    return tilted.exponent + _log_box_mass(tilted.covariance, low - means, high - means, slopes, steps)


def _shifts(weights: Tensor, tilts: Tensor) -> Tensor:
    return weights @ tilts.unflatten(1, (weights.shape[2], -1))


def _moments(proba: Tensor, weights: Tensor) -> dict[str, Tensor]:
    terms = (weights[..., None] * proba[:, :, None]).flatten(2)
    same_cluster = torch.eye(proba.shape[2], dtype=proba.dtype, device=proba.device).repeat(weights.shape[2], 1)
    squares = ((weights.mT @ terms)[:, :, None] * same_cluster.T).flatten(1, 2)
    return {"means": terms.sum(1), "covariance": squares - terms.mT @ terms}


def _tilted(logs: Tensor, weights: Tensor, low: Tensor, high: Tensor, tilts: Tensor) -> _Tilted:
    shifted = logs + _shifts(weights, tilts)
    bounds = torch.where(tilts > 0, low, high).masked_fill(tilts == 0, 0)
    exponent = shifted.logsumexp(2).sum(1) - (tilts * (bounds - _RIDGE / 2 * tilts)).sum(1)
    return _Tilted(exponent, **_moments(shifted.softmax(2), weights))


def _solve(covariance: Tensor, excess: Tensor, active: Tensor, ridge: Tensor | float) -> Tensor:
    """The Newton step in the active tilts alone."""
    ridges = (~active).to(excess.dtype) + ridge + 1e-12 * covariance.diagonal(dim1=1, dim2=2).abs()
    return torch.linalg.solve(covariance * (active[:, None] & active[..., None]) + ridges.diag_embed(), excess * active)


def _best_tilts(logs: Tensor, weights: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Minimise the convex exponent by damped Newton steps. It has a kink where a tilt is 0, and steps stop there."""
    best, unsolved = torch.zeros_like(low), torch.arange(len(low), device=low.device)
    tilts, damping = best.clone(), torch.full_like(low[:, :1], 0.1)
    now = _tilted(logs, weights, low, high, tilts)
    for _ in range(_MOST_STEPS):
        aims = torch.where(tilts == 0, now.means.clamp(low, high), torch.where(tilts > 0, low, high))
        excess = now.means - aims + _RIDGE * tilts
        worst = excess.abs().amax(1, keepdim=True)
        going = worst[:, 0] > _TOLERANCE * logs.shape[1]
        if not going.any():
            break
        if not going.all():
            unsolved, logs, weights, low, high, tilts, damping, excess, worst, *fields = (
                part[going] for part in (unsolved, logs, weights, low, high, tilts, damping, excess, worst, *now)
            )
            now = _Tilted(*fields)
        sides = torch.where(tilts == 0, -excess, tilts).sign()
        trial = tilts - _solve(now.covariance, excess, (sides != 0) | (low == high), _RIDGE + damping * worst)
        trial = trial.masked_fill((trial * sides < 0) & (low < high), 0)
        then = _tilted(logs, weights, low, high, trial)
        rounding = 1e-15 * logs.shape[1] * (1 + tilts.abs().amax(1))
        better = then.exponent <= now.exponent + rounding
        tilts[better] = trial[better]
        for kept, new in zip(now, then, strict=True):
            kept[better] = new[better]
        damping = torch.where(better[:, None], (damping / 4).clamp_min(1e-6), damping * 8)
        best[unsolved] = tilts
    return best


def _log_box_mass(covariance: Tensor, low: Tensor, high: Tensor, slopes: Tensor, steps: Tensor) -> Tensor:
    """log E[exp(-slopes . x), where low <= x <= high], for each of a batch of centred x that move in `steps`.

    It takes one side at a time, matching moments after each (Mendell and Elston's method).
    """
    n_values = ((high - low).detach() / steps).round() + 1
    discreteness = 1 - n_values**-2  # the variance of so many even values, over that of the interval they fill
    # Finite, so that no gradient is 0 times infinity.
    low, high = (low - steps / 2).clamp(-1e12, 1e12), (high + steps / 2).clamp(-1e12, 1e12)
    means, total = torch.zeros_like(low), torch.zeros_like(low[:, 0])
    for side in range(low.shape[1]):
        column, mean, slope = covariance[:, side], means[:, side], slopes[:, side]
        variance = column[:, side].clamp_min(0) + (_LEAST_DEVIATION * steps[:, side]) ** 2
        deviation, centre = variance.sqrt(), mean - slope * variance
        log_mass, shift, narrowing = _truncated(
            (low[:, side] - centre) / deviation, (high[:, side] - centre) / deviation
        )
        total = total + log_mass - slope * (mean + centre) / 2
        means = means + column * (shift / deviation - slope)[:, None]
        lost = (1 - narrowing * discreteness[:, side]) / variance
        covariance = covariance - column[:, None] * column[..., None] * lost[:, None, None]
    return total


def _truncated(low: Tensor, high: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The log mass, mean and variance of a standard normal between two bounds."""
    mirrored = low + high > 0  # the lower tail keeps its precision
    low, high = torch.where(mirrored, -high, low), torch.where(mirrored, -low, high).clamp_max(_FAR)
    ends = torch.stack([torch.maximum(low, high.clamp_max(0) - _FAR), high])
    below, up_to = log_ndtr(ends)
    log_mass = up_to + (-(below - up_to).clamp_max(-1e-300).expm1()).log()
    densities = (-(ends**2) / 2 - math.log(2 * math.pi) / 2 - log_mass).exp()
    mean, moments = densities[0] - densities[1], ends * densities
    return log_mass, torch.where(mirrored, -mean, mean), (1 + moments[0] - moments[1] - mean**2).clamp(0, 1)

"""torch's fused optimiser steps without its Optimizer classes, whose first use imports all of torch's compiler."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd


class Optimizer(ABC):
    """`state` is all that resuming needs: for each quantity kept, one tensor for each weight."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        self._weights, self.rate = list(weights), rate
        self.state = [list(kept) for kept in zip(*map(self._fresh_state, self._weights), strict=True)]
        self._state_of = dict(zip(map(id, self._weights), zip(*self.state, strict=True), strict=True))

    def state_of(self, weight: Tensor) -> tuple[Tensor, ...]:
        """What is kept for one weight, laid out as the weight is."""
        return self._state_of[id(weight)]

    def count_step(self, weights: Iterable[Tensor]) -> None:  # noqa: B027
        """Called before other kernels than torch's move these weights."""

    def restore(self, state: list[list[Tensor]]) -> None:
        for ours, theirs in zip(self.state, state, strict=True):
            for tensor, saved in zip(ours, theirs, strict=True):
                tensor.copy_(saved)

    @torch.no_grad()
    def step(self) -> None:
        """Move the weights that have a gradient, and clear it."""
        gradients = {index: weight.grad for index, weight in enumerate(self._weights) if weight.grad is not None}
        if not gradients:
            return
        weights, *state = ([tensors[index] for index in gradients] for tensors in (self._weights, *self.state))
        self._update(weights, list(gradients.values()), state)
        for weight in weights:
            weight.grad = None

    @abstractmethod
    def _fresh_state(self, weight: Tensor) -> list[Tensor]: ...

    @abstractmethod
    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: list[list[Tensor]]) -> None: ...


class Adam(Optimizer):
    """Keeps the running means of the gradient and of its square, and the number of steps."""

    BETAS, EPSILON = (0.9, 0.999), 1e-8

    def count_step(self, weights: Iterable[Tensor]) -> None:
        torch._foreach_add_([self.state_of(weight)[2] for weight in weights], 1)

    def _fresh_state(self, weight: Tensor) -> list[Tensor]:
        return [torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(())]

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: list[list[Tensor]]) -> None:
        means, squares, steps = state
        adam(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=self.BETAS[0],
            beta2=self.BETAS[1],
            lr=self.rate,
            weight_decay=0.0,
            eps=self.EPSILON,
            maximize=False,
        )


class MomentumSGD(Optimizer):
    """Keeps the velocity."""

    MOMENTUM = 0.9

    def _fresh_state(self, weight: Tensor) -> list[Tensor]:
        return [torch.zeros_like(weight)]

    def _update(self, weights: list[Tensor], gradients: list[Tensor], state: list[list[Tensor]]) -> None:
        sgd(
            weights,
            gradients,
            list(state[0]),
            fused=True,
            weight_decay=0.0,
            momentum=self.MOMENTUM,
            lr=self.rate,
            dampening=0.0,
            nesterov=False,
            maximize=False,
        )

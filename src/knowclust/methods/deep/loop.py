"""The one training loop. A method is a list of phases, and a phase says which losses make up an epoch."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from knowclust.methods.deep.checkpoint import Checkpoint
from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.hardware import denormals_flushed, is_small, one_thread, seeded
from knowclust.methods.deep.optimizers import Optimizer

Score = Callable[[np.ndarray], dict[str, float]]  # of the rows' labels


class Phase(ABC):
    """A stretch of training with one optimiser. So that it can resume, all that it learns is in the trained weights."""

    name: str
    epochs: int
    rate_argument: str  # what to lower if the loss diverges

    def initialise(self, seed: int) -> None:  # noqa: B027
        """Set weights before the first epoch. Not called on resuming."""

    @abstractmethod
    def prepare(self) -> Optimizer:
        """Work out what the epochs need from the weights as they are, and return a new optimiser."""

    @abstractmethod
    def losses(self, epoch: int) -> Iterator[Tensor]:
        """The losses of one epoch. The optimiser steps after each, before the next is computed."""

    def has_converged(self) -> bool:
        """Called after each epoch."""
        return False

    def labels(self) -> Tensor | None:
        """The cluster of each row before the next epoch, if the phase clusters them."""
        return None

    def release(self) -> None:  # noqa: B027
        """Drop what `prepare` kept."""


@dataclass
class Progress:
    """How far a fit has come: for each phase begun, its epochs' mean losses and its seconds."""

    seed: int
    losses: dict[str, list[float]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    finished: list[str] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)  # by epoch, if the trainer has a `score`


class Trainer:
    """Trains `weights` phase by phase. Each epoch has its own seed, so a resumed fit repeats an unbroken one."""

    def __init__(
        self,
        weights: nn.Module,
        seed: int,
        verbose: bool,
        checkpoint: Checkpoint | None,
        score: Score | None = None,
        engine: Engine | None = None,
        check_time: Callable[[], None] = lambda: None,
    ) -> None:
        self._weights, self._verbose, self._checkpoint, self._score = weights, verbose, checkpoint, score
        self._device = next(weights.parameters()).device
        self._engine, self._check_time = engine or Engine(self._device), check_time
        self._progress, self._optimizer_state = Progress(seed), None
        if checkpoint and (state := checkpoint.read()):
            weights.load_state_dict(state["weights"])
            self._progress, self._optimizer_state = Progress(**state["progress"]), state["optimizer"]

    def train(self, phases: Sequence[Phase]) -> Progress:
        threads = one_thread() if self._engine.has_own_threads or is_small(self._weights) else nullcontext()
        with torch.enable_grad(), threads:
            for phase in phases:
                if phase.name not in self._progress.finished:
                    self._train_phase(phase)
        return self._progress

    def _train_phase(self, phase: Phase) -> None:
        progress, began = self._progress, time.perf_counter()
        resumed = phase.name in progress.losses
        if not resumed:
            phase.initialise(progress.seed)
        optimizer = phase.prepare()
        if resumed and self._optimizer_state:
            optimizer.restore(self._optimizer_state)
        losses = progress.losses.setdefault(phase.name, [])
        earlier_seconds = progress.seconds.get(phase.name, 0.0)
        if not resumed:
            began += self._score_epoch(phase, 0)
        shown = self._verbose and phase.epochs
        with tqdm(desc=phase.name, total=phase.epochs, initial=len(losses), unit="epoch", disable=not shown) as bar:
            while len(losses) < phase.epochs:
                self._check_time()
                losses.append(self._train_epoch(phase, optimizer, len(losses)))
                bar.set_postfix(loss=f"{losses[-1]:.4g}", refresh=False)
                bar.update()
                converged = phase.has_converged()
                began += self._score_epoch(phase, len(losses))
                if converged:
                    break
                progress.seconds[phase.name] = earlier_seconds + time.perf_counter() - began
                self._keep(optimizer)
        phase.release()
        progress.seconds[phase.name] = earlier_seconds + time.perf_counter() - began
        progress.finished.append(phase.name)

    def _train_epoch(self, phase: Phase, optimizer: Optimizer, epoch: int) -> float:
        losses = []
        with seeded(self._device, self._progress.seed, phase.name, epoch), denormals_flushed():
            for loss in phase.losses(epoch):
                loss.backward()
                self._engine.step(optimizer)
                losses.append(loss.detach())
        # Checked once an epoch, since each look makes a GPU wait. The last step shows only in the weights.
        mean = torch.stack(losses).mean()
        if not (mean + sum(weight.detach().sum() for weight in self._weights.parameters())).isfinite():
            raise FloatingPointError(
                f"the loss became NaN or infinite in epoch {epoch + 1} of the phase {phase.name!r}; "
                f"lower {phase.rate_argument}, or scale the data with scale='auto'"
            )
        return mean.item()

    def _score_epoch(self, phase: Phase, epoch: int) -> float:
        """Score the labels after `epoch` epochs, and return the seconds that this took, which are not the fit's."""
        if self._score is None or (clusters := phase.labels()) is None:
            return 0.0
        labels = clusters.cpu().numpy().copy()  # waits for a GPU's work, which is the fit's
        began = time.perf_counter()
        self._progress.scores.append({"epoch": epoch} | {name: float(n) for name, n in self._score(labels).items()})
        return time.perf_counter() - began

    def _keep(self, optimizer: Optimizer) -> None:
        if self._checkpoint and self._checkpoint.is_due():
            state = {"weights": self._weights.state_dict(), "optimizer": optimizer.state}
            self._checkpoint.write({**state, "progress": vars(self._progress)})

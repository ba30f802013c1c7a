"""When a solver must stop: at a time, after an amount of branching, or when it is told to."""

import atexit
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Thread

from knowclust.compiled import clock

_POLL_SECONDS = 0.02


@dataclass
class Interruption:
    """Lets a program end every search as if its time were up, so that Ctrl-C still gives the best labels so far."""

    asked: Event = field(default_factory=Event)
    listeners: int = 0  # the searches under way that would then return their labels

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.listeners += 1
        try:
            yield
        finally:
            self.listeners -= 1


INTERRUPTION = Interruption()


class Deadline:
    """A moment `seconds` from now, not counting any compiling; with None it never comes, unless it is stopped."""

    def __init__(self, seconds: float | None = None) -> None:
        self.limit = seconds  # as the user gave it, for messages
        self._end = math.inf if seconds is None else clock() + seconds
        self._stops = [INTERRUPTION.asked, Event()]
        self.nodes: int | None = None  # an integer program that needs more branching than this stops the deadline

    @property
    def remaining(self) -> float:
        return 0.0 if any(stop.is_set() for stop in self._stops) else max(self._end - clock(), 0.0)

    @property
    def is_timed(self) -> bool:
        return self._end < math.inf

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    def within(self, seconds: float) -> "Deadline":
        """This deadline or `seconds` from now, whichever comes first. Stopping either stops both."""
        sooner = Deadline(min(self.remaining, seconds))
        sooner._stops, sooner.nodes, sooner.limit = self._stops, self.nodes, self.limit
        return sooner

    def branch(self, nodes: int | None = None) -> "Deadline":
        """The same deadline for one part of the work, which can be stopped alone."""
        part = self.within(math.inf)
        part._stops, part.nodes = [*self._stops, Event()], nodes
        return part

    def stop(self) -> None:
        self._stops[-1].set()


class Background:
    """Runs a call in another thread, so that the caller can keep its time limit and see Ctrl-C during native code."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._call, self._error = call, list[BaseException]()
        self.finished = Event()

    def start(self) -> None:
        Thread(target=self._work, name="solver", daemon=True).start()

    def _work(self) -> None:
        # Native code must not be cut off by the interpreter's exit.
        atexit.register(self.finished.wait)
        try:
            self._call()
        except BaseException as error:
            self._error.append(error)
        finally:
            atexit.unregister(self.finished.wait)
            self.finished.set()

    def wait(self, seconds: float, unless: Callable[[], bool] = bool) -> bool:
        """Whether the call has ended within `seconds`, which leave out any compiling. Raises what it raised."""
        end = clock() + seconds
        while not self.finished.wait(min(_POLL_SECONDS, seconds)) and seconds > 0 and not unless():
            seconds = max(end - clock(), 0)
        if self._error:
            raise self._error[0]
        return self.finished.is_set()

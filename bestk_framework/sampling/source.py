"""Where a run's samples come from."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..model.sampler import Batch, Stopped
from ..model.vocabulary import Ints
from .streams import Streams

if TYPE_CHECKING:
    import anyio

    from ..engine.run import Run


class Source(abc.ABC):
    @abc.abstractmethod
    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        """The batch, short where an arm has run out. Raises `Stopped` when the run must end."""

    @abc.abstractmethod
    def received(self) -> Ints:
        """How many samples each arm has given, used or not."""

    def commit(self) -> None:  # noqa: B027
        """Put what has arrived on disk."""

    def notify(self) -> None:  # noqa: B027
        """Have a waiting `fetch` look again."""


class StreamSource(Source):
    """Serves the journal's samples first, and waits only for those that it lacks.

    That is all there is to resuming: the algorithm runs again, over the same streams.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.streams = Streams(
            len(run.names),
            budget=run.problem.budget,
            ahead=run.settings.ahead or 0,
            seed=run.settings.seed,
        )
        self._changed: anyio.Event | None = None
        if run.journal:
            self.streams.load(run.journal.read())
            if self.streams.room <= 0:  # With budget left, an arm that ran out is asked again.
                self.streams.load_ends(run.journal.get("ends") or ())

    @abc.abstractmethod
    async def fill(self) -> None:
        """Return when `is_over()`."""

    def is_over(self) -> bool:
        """Whether the request is met, or never will be."""
        streams = self.streams
        spent = streams.room <= 0 and not streams.in_flight
        return not streams.missing or spent or self.run.stopping is not None

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        self.streams.request(arms, counts)
        if not self.is_over():
            await self.fill()
        self.commit()
        if self.streams.missing:
            raise Stopped(self.run.stopping or "budget", self.streams.take_all())
        return self.streams.take(arms, counts)

    def received(self) -> Ints:
        return self.streams.received()

    def notify(self) -> None:
        if self._changed and self.is_over():
            self._changed.set()

    async def wait(self, done: Callable[[], bool]) -> None:
        import anyio

        while not done():
            self._changed = anyio.Event()
            await self._changed.wait()

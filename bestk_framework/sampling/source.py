"""Where a run's samples come from."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

import attrs
import numpy as np

from ..model.algorithm import Problem
from ..model.board import OPEN, Board
from ..model.errors import SampleError
from ..model.noise import Noise
from ..model.sampler import Batch, Row, Stopped
from ..model.settings import Settings
from ..model.slots import SlotMap
from ..model.vocabulary import Ints
from ..stats.person_means import PersonMeans
from ..storage.journal import Journal
from .budget import Budget
from .control import Control
from .ledger import CallLedger
from .prefetch import PrefetchPolicy
from .stand_ins import StandIns
from .streams import Streams

if TYPE_CHECKING:
    import anyio


@attrs.frozen(kw_only=True)
class RunTerms:
    """All that a source knows of its run."""

    slot_map: SlotMap
    settings: Settings
    noise: Noise
    problem: Problem
    budget: Budget
    #: Whether the slots of a row must be drawn at the same time.
    together: bool
    #: Whether drawing ahead is held to a share of the samples needed.
    adaptive_prefetch: bool
    stand_ins: StandIns
    control: Control
    ledger: CallLedger
    journal: Journal | None
    #: To be read only.
    board: Board

    def fail(self, error: str | SampleError) -> None:
        if isinstance(error, SampleError):
            self.ledger.note_bad_sample(error)
        self.control.fail(error)


class Source(abc.ABC):
    @abc.abstractmethod
    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        """The batch, short where an arm has run out. Raises `Stopped` when the run must end."""

    @abc.abstractmethod
    def received(self) -> tuple[Ints, int]:
        """The samples that each arm has given or had a part in, used or not; and their number."""

    async def row(self) -> Row:
        raise TypeError("This run's rows are not people. Draw its samples with Sampler.draw.")

    def limit(self, stream: int, end: int) -> None:  # noqa: B027
        """Between requests: draw no slot of this stream from `end` on, until told otherwise."""

    def under_way(self) -> int:
        """How many calls have started and not ended."""
        return 0

    def people(self) -> int | None:
        """How many have finished, if rows are people."""
        return None

    def person_means(self) -> PersonMeans | None:
        """Of everyone who has finished, used or not, if rows are people."""
        return None

    def is_held_back(self) -> bool:
        """Whether people have finished whom the algorithm cannot be given yet."""
        return False

    def warnings(self) -> Iterator[str]:
        return iter(())

    def doubts(self) -> Iterator[str]:
        """Each is a reason why the result is not proven."""
        return iter(())

    def commit(self) -> None:  # noqa: B027
        """Put what has arrived on disk."""

    def notify(self) -> None:  # noqa: B027
        """Have whatever waits look again."""

    async def wind_down(self) -> None:  # noqa: B027
        """Give the calls under way the time that they may have."""

    def close(self) -> None:
        """Nothing more will arrive."""
        self.commit()


class WaitingSource(Source):
    def __init__(self, terms: RunTerms) -> None:
        self.terms = terms
        self._changed: anyio.Event | None = None

    def notify(self) -> None:
        if self._changed:
            self._changed.set()

    async def wait(self, done: Callable[[], bool]) -> None:
        import anyio

        while not done():
            self._changed = anyio.Event()
            await self._changed.wait()


class StreamSource(WaitingSource):
    """Serves the journal's samples first, and waits only for those that it lacks.

    That is all there is to resuming: the algorithm runs again, over the same streams.
    """

    def __init__(self, terms: RunTerms) -> None:
        super().__init__(terms)
        journal = terms.journal
        self._prefetch = (
            PrefetchPolicy(terms.settings.concurrency or 1, self._is_open)
            if terms.adaptive_prefetch
            else None
        )
        self.streams = Streams(
            budget=terms.budget,
            ahead=terms.settings.ahead or 0,
            seed=terms.settings.seed,
            size=terms.slot_map.size,
            prefetch=self._prefetch,
            marks=terms.stand_ins.marks,
        )
        if journal:
            self.streams.load(journal.read())
            if (
                not terms.budget.affords_any()
            ):  # With budget left, an arm that ran out is asked again.
                self.streams.load_ends(journal.get("ends") or ())

    @abc.abstractmethod
    async def fill(self) -> None:
        """Return when `is_over()`."""

    def limit(self, stream: int, end: int) -> None:
        self.streams.limit(stream, end)

    def is_over(self) -> bool:
        """Whether the request is met, or never will be."""
        streams = self.streams
        spent = not streams.in_flight and streams.is_out_of_budget()
        return not streams.missing or spent or self.terms.control.stopping is not None

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        self.streams.request(arms, counts)
        if not self.is_over():
            await self.fill()
        self.commit()
        if self.streams.missing:
            raise Stopped(self.terms.control.stopping or "budget", self.streams.take_all())
        return self.streams.take(arms, counts)

    def received(self) -> tuple[Ints, int]:
        slot_map = self.terms.slot_map
        by_arm, total = np.zeros(len(slot_map.names), dtype=np.int64), 0
        for by_stream in self._values():
            by_arm += slot_map.by_arm(by_stream)
            total += sum(by_stream.values())
        return by_arm, total

    def _is_open(self, stream: int) -> bool:
        """Whether the run may ask for this stream again."""
        arms, state = self.terms.slot_map.arms_of(stream), self.terms.board.state
        return stream in self.streams.requested or any(state[arm] == OPEN for arm in arms)

    def _values(self) -> list[Mapping[int, int]]:
        """Counts by stream, which together are all that were paid for."""
        return [self.streams.received(), self.terms.ledger.set_aside]

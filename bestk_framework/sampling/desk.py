"""Slots as offers: whoever comes by takes one, and answers in their own time."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Set
from typing import Any

from ..model.arms import Draw, checked_value
from ..model.errors import InputError
from ..model.sampler import Batch
from ..model.slots import Place
from ..model.vocabulary import Ints
from ..storage.journal import Journal
from .offers import MOST_LEAD, Offers
from .source import RunTerms, StreamSource


class Desk:
    """The counter between a run and the people or jobs that answer it.

    An offer costs nothing, and concurrency, timeout and retries do not apply to it. Only a lease
    reserves budget. Leases live in memory: a backend that keeps them renews them on a restart,
    in `ArmSet.attend`. Call the desk from the run's event loop. The run must have a journal.
    With `duels`, each offer has a `rival`.
    """

    def __init__(self, duels: bool = False) -> None:
        self.duels = duels
        self._source: DeskSource | None = None

    def offers(self, barred: Set[str] = frozenset()) -> Iterator[Draw]:
        """The slots that can be leased now: those that the run waits for, then those ahead.

        The arms in `barred` have none. Under drift, nor has an arm that is ahead of the others.
        """
        source = self._open
        return (source.terms.slot_map.draw(*place) for place in source.on_offer(barred))

    def offer(self, barred: Set[str]) -> Draw | None:
        """The first of `offers` for a taker who may not answer for the arms in `barred`.

        Within the draw-ahead limit, and without drift, it may also be of an active arm that the
        run is not asking for now.
        """
        source = self._open
        place = next(source.on_offer(barred), None) or source.unrequested(barred)
        return place and source.terms.slot_map.draw(*place)

    def active(self) -> Set[str]:
        """The arms of which the run may still want samples."""
        return self._open.active()

    async def ready(self) -> None:
        """Wait until the run has acted on what it was told: it has new offers, or has ended."""
        import anyio

        source = self._open
        while source.is_over() and not source.terms.control.ended:
            await anyio.sleep(0.001)

    def is_offered(self, draw: Draw) -> bool:
        """Whether this slot is free, within the budget and within the draw-ahead limit."""
        return self._open.streams.may_claim(*self._place(draw))

    def is_needed(self, draw: Draw) -> bool:
        """Whether the run cannot take its next step without this slot."""
        return self._open.streams.is_needed(*self._place(draw))

    def lease(self, draw: Draw) -> bool:
        """Reserve a slot and its budget. False if it is taken or answered, or no budget is left."""
        source, place = self._open, self._place(draw)
        if source.streams.is_free(*place) and source.terms.budget.affords([place[0]]):
            source.offers.lease(place)
            return True
        return False

    def release(self, draw: Draw) -> None:
        """End a lease, so that the slot is offered again.

        Like a timeout, this leaves the result to be about the answers that come in time.
        """
        if self._open.streams.is_claimed(*(place := self._place(draw))):
            self._open.offers.release(place)

    def tell(
        self, draw: Draw, value: float, meta: Mapping[str, Any] | None = None, repeats: int = 0
    ) -> bool:
        """Store a leased slot's value. False, with nothing stored, if the slot is not leased.

        `repeats` says how often a stop cut an earlier taker of this slot off.

        The value is on disk on return or, inside `Journal.transaction`, when that ends; the run
        sees it only then. Raises `SampleError` for a value that is off the scale.
        """
        source, place = self._open, self._place(draw)
        number = checked_value(draw.arm, value, source.terms.noise)
        if not source.streams.is_claimed(*place):
            return False
        with source.journal.transaction():
            stored = source.journal.append([(*place, number, time.time(), meta)])
            if repeats:
                source.terms.ledger.repeated.add(place)
                source.terms.ledger.save()
            source.journal.on_commit(source.catch_up)
        return bool(stored)

    def attach(self, source: DeskSource) -> None:
        """The core calls this when the run is ready."""
        self._source = source

    def _place(self, draw: Draw) -> Place:
        return self._open.terms.slot_map.place(draw)

    @property
    def _open(self) -> DeskSource:
        if self._source is None:
            raise RuntimeError("This desk belongs to no run yet.")
        return self._source


class DeskSource(StreamSource):
    """Waits until the request's slots are answered. All of them are on offer meanwhile."""

    most_lead = MOST_LEAD

    def __init__(self, terms: RunTerms, desk: Desk | None = None) -> None:
        if terms.journal is None:
            raise InputError("Answers that are waited for need a journal. Give --journal FILE.")
        self.journal: Journal = terms.journal
        self._last_row = self.journal.last_row()
        super().__init__(terms)
        self.offers = Offers(self.streams, terms.together, self.most_lead)
        for _ in self.offers.answered(self.journal.read()):
            pass
        self._active: frozenset[str] | None = None
        self._requested: list[int] = []
        if desk:
            desk.attach(self)

    def on_offer(self, barred: Set[str] = frozenset()) -> Iterator[Place]:
        if not self._takes_answers() or (barred and self.active() <= barred):
            return iter(())
        return self.offers.places(self._allowed(self._requested, barred) if barred else None)

    def unrequested(self, barred: Set[str]) -> Place | None:
        if not self._takes_answers() or self.terms.slot_map.duels:
            return None
        active = [self.terms.slot_map.index[name] for name in self.active()]
        return self.offers.unrequested(self._allowed(active, barred), set(active))

    def active(self) -> frozenset[str]:
        if self._active is None:  # Arms are settled only between requests.
            slot_map, board = self.terms.slot_map, self.terms.board
            asked = (arm for stream in self._requested for arm in slot_map.arms_of(stream))
            self._active = frozenset(board.names([*board.active, *asked]))
        return self._active

    async def fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        self._requested, self._active = arms.tolist(), None
        self.offers.restart()
        batch = await super().fetch(arms, counts, sums_only)
        self.offers.restart()
        return batch

    def catch_up(self) -> None:
        """Take in what the journal has gained."""
        seen, self._last_row = self._last_row, self.journal.last_row()
        self.streams.load(self.offers.answered(self.journal.read(after=seen)))
        self.notify()

    async def fill(self) -> None:
        await self.wait(self.is_over)

    def _takes_answers(self) -> bool:
        control = self.terms.control
        return not (control.stopping or control.ended or self.streams.is_out_of_budget())

    def _allowed(self, streams: list[int], barred: Set[str]) -> set[int]:
        names, arms_of = self.terms.slot_map.names, self.terms.slot_map.arms_of
        return {s for s in streams if not any(names[arm] in barred for arm in arms_of(s))}

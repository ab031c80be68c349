"""Many requests, one write to the disk."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import attrs

from bestk_framework.plugin import Journal

from .dispatch import Dispatcher

T = TypeVar("T")

#: How often leases are looked at when no request comes, in seconds.
_IDLE = 0.25


class Unavailable(Exception):
    """The server is going down, and nothing was stored. The caller should try again later."""


@attrs.define
class _Change:
    make: Callable[[], Any]
    settled: anyio.Event = attrs.Factory(anyio.Event)
    stored: bool = False
    result: Any = None


class Committer:
    """Makes all waiting changes in one transaction, so a slow disk costs latency and not rate.

    If a transaction fails, memory no longer mirrors the journal. So the error ends the run.
    """

    def __init__(self, journal: Journal, dispatcher: Dispatcher) -> None:
        self._journal, self._dispatcher = journal, dispatcher
        self._waiting: list[_Change] = []
        self._wake = anyio.Event()
        self._closed = False

    async def commit(self, make: Callable[[], T]) -> T:
        """What `make` returns, once what it did is on disk."""
        change = _Change(make)
        if not self._closed:
            self._waiting.append(change)
            self._wake.set()
            await change.settled.wait()
        if not change.stored:
            raise Unavailable
        result: T = change.result
        return result

    async def serve(self) -> None:
        try:
            while True:
                with anyio.move_on_after(_IDLE):
                    await self._wake.wait()
                await self._dispatcher.supply.ready()
                if self._dispatcher.is_going_down:
                    return
                with self._journal.transaction():
                    self._dispatcher.tidy()
                    for change in self._waiting:
                        change.result = change.make()
                self._settle(stored=True)
        finally:
            self._closed = True
            self._settle(stored=False)

    def _settle(self, stored: bool) -> None:
        for change in self._waiting:
            change.stored = stored
            change.settled.set()
        self._waiting, self._wake = [], anyio.Event()

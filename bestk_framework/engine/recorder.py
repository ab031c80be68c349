"""Writing a run's events and standings to its journal."""

from __future__ import annotations

from ..model.events import Event
from ..results.result import Result
from ..storage.journal import Journal


class Recorder:
    """An observer that keeps the events that the journal does not have yet."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._saved = 0
        self._unsaved: list[Event] = []

    def on_event(self, event: Event) -> None:
        if event.name != "heartbeat":
            self._unsaved.append(event)

    def save(self, standings: Result) -> None:
        self._journal.save(standings, self._unsaved, self._saved)
        self._saved += len(self._unsaved)
        self._unsaved.clear()

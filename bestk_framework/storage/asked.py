"""The journal's table of a study's unanswered questions."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.slots import Place
from .journal import Journal


class Asked:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def unanswered(self) -> dict[Place, float]:
        """Each with the Unix time at which its lease ends."""
        with self._journal.transaction() as db:
            return {(arm, slot): ends for arm, slot, ends in db.execute("SELECT * FROM asked")}

    def ask(self, places: Iterable[Place], expires: float) -> None:
        with self._journal.transaction() as db:
            rows = ((*place, min(expires, 1e18)) for place in places)
            db.executemany("REPLACE INTO asked VALUES (?, ?, ?)", rows)

    def close(self, place: Place) -> bool:
        """False if it was not open."""
        with self._journal.transaction() as db:
            return bool(db.execute("DELETE FROM asked WHERE arm = ? AND slot = ?", place).rowcount)

    def expire(self, place: Place) -> bool:
        """End its lease now. False if it is not open."""
        with self._journal.transaction() as db:
            query = "UPDATE asked SET expires = 0 WHERE arm = ? AND slot = ?"
            return bool(db.execute(query, place).rowcount)

    def has_late_answer(self, arm: str, slot: int, value: float) -> bool:
        with self._journal.transaction() as db:
            query = "SELECT 1 FROM answers WHERE arm = ? AND slot = ? AND value = ?"
            return bool(db.execute(query, (arm, slot, value)).fetchone())

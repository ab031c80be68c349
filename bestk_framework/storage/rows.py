"""The journal's table of rows that are people, mirrored in memory."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping

import attrs
import numpy as np

from ..model.events import plain
from ..model.sampler import Row
from ..model.vocabulary import Floats, Ints
from .journal import Journal

_TABLE = (
    "CREATE TABLE IF NOT EXISTS rows (number INTEGER PRIMARY KEY, state TEXT NOT NULL,"
    " time REAL NOT NULL, json TEXT)"
)


class StoredRows:
    """A row's state is `open`, `finished` or `dropped`. Numbers run from 0 with no gap."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.count = 0
        self.under_way: set[int] = set()
        self.finished: dict[int, Row] = {}
        #: For each finished row, its values for each further question by name.
        self.further: dict[int, dict[str, Floats]] = {}
        with journal.transaction() as db:
            journal.need_format(2)
            db.execute(_TABLE)
            query = "SELECT number, state, json FROM rows ORDER BY number"
            for number, state, stored in db.execute(query):
                self.count = number + 1
                if state == "open":
                    self.under_way.add(number)
                elif state == "finished":
                    self._take_in(number, stored)

    def is_dropped(self, number: int) -> bool:
        return number not in self.under_way and number not in self.finished

    def blocking(self) -> int | None:
        """The first row under way, if a later one has finished."""
        first = min(self.under_way, default=self.count)
        return first if first < max(self.finished, default=-1) else None

    def ratings(self, n: int) -> tuple[Ints, int]:
        """How many the finished rows hold: of each of the `n` arms, and in all."""
        by_arm, total = np.zeros(n, dtype=np.int64), 0
        for row in self.finished.values():
            given = ~np.isnan(row.values)
            total += int(given.sum())
            for arms in row.arms, row.rivals:
                if arms is not None:
                    np.add.at(by_arm, arms[given], 1)
        return by_arm, total

    def begin(self) -> int:
        with self._journal.transaction() as db:
            db.execute("INSERT INTO rows VALUES (?, 'open', ?, NULL)", (self.count, time.time()))
        self.under_way.add(self.count)
        self.count += 1
        return self.count - 1

    def end(self, number: int, row: Row | None, further: Mapping[str, Floats] = {}) -> None:
        """Finish a row or, with None, drop it and forget what it held."""
        state = "dropped" if row is None else "finished"
        more = {"further": further} if further else {}
        stored = row and json.dumps(plain(attrs.asdict(row, recurse=False) | more))
        with self._journal.transaction() as db:
            query = "UPDATE rows SET state = ?, time = ?, json = ? WHERE number = ?"
            db.execute(query, (state, time.time(), stored, number))
        self.under_way.discard(number)
        self.finished.pop(number, None)
        if stored:
            self._take_in(number, stored)

    def _take_in(self, number: int, stored: str) -> None:
        fields = json.loads(stored)
        rivals, further = fields["rivals"], fields.get("further", {})
        self.finished[number] = Row(
            np.array(fields["arms"], dtype=np.int64),
            np.array(fields["values"], dtype=float),
            np.array(fields["contents"], dtype=np.int64),
            None if rivals is None else np.array(rivals, dtype=np.int64),
        )
        self.further[number] = {name: np.array(x, dtype=float) for name, x in further.items()}

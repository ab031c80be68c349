"""What a journal holds of a run: its settings, samples, events and latest standings."""

from __future__ import annotations

import heapq
import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import attrs
import numpy as np

from ..model.errors import InputError
from ..model.events import Event, plain
from ..model.records import restored
from ..model.settings import Settings
from ..model.slots import Place, SlotMap
from ..model.vocabulary import Floats
from ..results.result import Result
from .calls import Calls, failure_scores
from .cases import labels as labelled
from .journal_file import JournalFile
from .lists import read_known, read_orders

_FORMAT_2_SETTINGS = (
    *("cases", "paired", "generalize", "approximate", "by", "order", "versus"),
    *("failure_score", "trust_repeats"),
)
_FORMAT_3_SETTINGS = ("question_options", "cost", "max_cost", "resident")
#: A sample: the stream, the slot, the value, the Unix time and any notes.
Record = tuple[int, int, float, float, Mapping[str, Any] | None]


@attrs.frozen
class Answer:
    """A row of the export."""

    arm: str
    slot: int | None
    value: float | None
    status: Literal["counted", "late", "check", "excluded"]
    rater: str | None = None
    stimulus: str | None = None
    time: float = attrs.Factory(time.time)
    meta: Mapping[str, Any] | None = None
    #: The other arm of a duel, and the case's index in the list. Both follow from the slot.
    rival: str | None = None
    case_index: int | None = None


class Journal(JournalFile):
    """An open journal, as a context manager. Any number may be open on one file."""

    @cached_property
    def names(self) -> Sequence[str]:
        """The arms, in the order that their indices refer to."""
        names: Sequence[str] = self.get("arms")
        return names

    def settings(self) -> Settings:
        """Cases that JSON could not hold come back as their indices."""
        settings = self._plain_settings()
        return attrs.evolve(settings, cases=self._cases) if self._cases else settings

    def put_settings(self, settings: Settings) -> None:
        stored, declared = settings.to_dict(), settings.declared()
        for name in _FORMAT_2_SETTINGS:
            if name in declared:
                self.need_format(2)
            else:
                del stored[name]
        if any(name in declared for name in _FORMAT_3_SETTINGS):
            self.need_format(3)
        self.put("settings", stored)

    def _plain_settings(self) -> Settings:
        return Settings.from_dict(self.get("settings"))

    @cached_property
    def _cases(self) -> Sequence[Any] | None:
        listed = self.get("case_list")
        return tuple(listed["cases"]) if listed and listed["cases"] else None

    @cached_property
    def slot_map(self) -> SlotMap:
        """What the streams and slots stand for, with the cases by their labels."""
        listed = self.get("case_list")
        labels = listed and (listed["labels"] or labelled(listed["cases"]))
        settings = self._plain_settings()
        paired = bool(labels) or (settings.has_rows and not self.get("duels"))
        duels, known, orders = bool(self.get("duels")), read_known(self), read_orders(self)
        return SlotMap(self.names, settings.seed, paired, labels, duels, known, orders)

    @property
    def lineup(self) -> SlotMap:
        """The released name of `slot_map`."""
        return self.slot_map

    def calls(self) -> Calls:
        return restored(Calls, self.get("calls") or {}, "account of calls")

    def append(self, records: Iterable[Record]) -> int:
        """Store samples, and say how many were new. A slot's first value stands."""
        with self.transaction() as db:
            return db.executemany(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                (row if row[4] is None else (*row[:4], _dump(row[4])) for row in records),
            ).rowcount

    def read(self, after: int = 0) -> Iterator[tuple[int, int, float]]:
        """The arm, slot and value of each sample that was stored after `last_row()` was `after`."""
        return self._db.execute("SELECT arm, slot, value FROM samples WHERE id > ?", (after,))

    def scores_to_reuse(self) -> dict[str, Floats]:
        """On a list: each arm's score on each case, known ones included, with NaN for a gap.

        A score that was filled in for a call that failed is a gap.
        """
        if self.slot_map.cases is None or self.get("duels") or self.get("kind") == "simulation":
            raise InputError(
                f"{self.path.name} has no scores to reuse: only a run of live arms on a list of "
                "--cases keeps them."
            )
        samples, failed, slot_map = [*self.read()], {*failure_scores(self)}, self._latest_slot_map()
        gaps = np.full(len(slot_map.cases or ()), np.nan)
        columns = [slot_map.known.get(arm, gaps).copy() for arm in range(len(self.names))]
        for arm, slot, value in samples:
            if (arm, slot) not in failed:
                columns[arm][slot_map.cases_of(arm)[slot]] = value
        return dict(zip(self.names, columns, strict=True))

    def _latest_slot_map(self) -> SlotMap:
        """Call it after reading samples: a run may be adding to the orders."""
        self.slot_map.orders.update(read_orders(self))
        return self.slot_map

    def last_row(self) -> int:
        return self._db.execute("SELECT max(id) FROM samples").fetchone()[0] or 0

    def value(self, arm: int, slot: int) -> float | None:
        query = "SELECT value FROM samples WHERE arm = ? AND slot = ?"
        row = self._db.execute(query, (arm, slot)).fetchone()
        return row[0] if row else None

    def note(self, answer: Answer) -> int:
        """Add a row to the export, and give its ID.

        `counted` rows stand there in place of their slot's sample.
        """
        if answer.rival is not None:
            answer = attrs.evolve(answer, meta={**(answer.meta or {}), "rival": answer.rival})
        cells = (_storable(cell) for cell in attrs.astuple(answer, recurse=False)[:7])
        with self.transaction() as db:
            query = "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            return db.execute(query, (*cells, _dump(answer.meta))).lastrowid or 0

    def set_aside(self, places: Iterable[Place], reason: str) -> None:
        """Free these slots. Their samples stay in the export, as excluded."""
        with self.transaction() as db:
            for place in places:
                query = "SELECT value, time, meta FROM samples WHERE arm = ? AND slot = ?"
                answer = self._answer(place, *db.execute(query, place).fetchone())
                meta = {**(answer.meta or {}), "reason": reason}
                self.note(attrs.evolve(answer, status="excluded", meta=meta))
                db.execute("DELETE FROM samples WHERE arm = ? AND slot = ?", place)

    def answers(self) -> Iterator[Answer]:
        """Every answer, counted or not, by time."""
        query = "SELECT arm, slot, value, status, rater, stimulus, time, meta FROM answers"
        noted = [
            Answer(*(*row[:-1], row[-1] and json.loads(row[-1])))
            for row in self._db.execute(f"{query} ORDER BY time, id")
        ]
        standing_in = {(answer.arm, answer.slot) for answer in noted if answer.status == "counted"}
        query = "SELECT arm, slot, value, time, meta FROM samples ORDER BY time, id"
        samples = (self._answer(row[:2], *row[2:]) for row in self._db.execute(query))
        self._latest_slot_map()
        own = (answer for answer in samples if (answer.arm, answer.slot) not in standing_in)
        return heapq.merge(map(self._with_case, noted), own, key=lambda answer: answer.time)

    def _answer(self, place: Place, value: float, time: float, meta: str | None) -> Answer:
        draw, notes = self.slot_map.draw(*place), meta and json.loads(meta)
        who, what = (notes.get(key) if notes else None for key in ("rater", "stimulus"))
        return Answer(
            *(draw.arm, draw.slot, value, "counted", who, what, time, notes or None),
            rival=draw.rival,
            case_index=draw.case_index,
        )

    def _with_case(self, answer: Answer) -> Answer:
        slot_map = self.slot_map
        index = None if answer.slot is None else slot_map.case_at(answer.slot)
        rival = answer.meta.get("rival") if slot_map.duels and answer.meta else None
        return attrs.evolve(answer, rival=rival, case_index=index)

    def add_failure(self, arm: int, slot: int, cause: str) -> None:
        with self.transaction() as db:
            row = arm, slot, time.time(), _storable(cause)
            db.execute("INSERT INTO failures VALUES (?, ?, ?, ?)", row)

    def failures(self) -> dict[int, int]:
        return dict(self._db.execute("SELECT arm, count(*) FROM failures GROUP BY arm"))

    def save(self, standings: Result, events: Sequence[Event], first: int) -> None:
        """Store the standings, and the events from number `first` on in place of any there."""
        with self.transaction() as db:
            self.put("standings", standings.to_dict())
            db.execute("DELETE FROM events WHERE id >= ?", (first,))
            db.executemany(
                "INSERT INTO events VALUES (?, ?, ?)",
                (
                    (i, event.name, json.dumps(event.fields))
                    for i, event in enumerate(events, first)
                ),
            )

    def events(self) -> list[Event]:
        rows = self._db.execute("SELECT name, json FROM events ORDER BY id")
        return [Event(name, json.loads(fields)) for name, fields in rows]

    def first_event(self) -> Event | None:
        row = self._db.execute("SELECT name, json FROM events WHERE id = 0").fetchone()
        return row and Event(row[0], json.loads(row[1]))

    def result(self) -> Result:
        """The latest standings, with every stored sample counted. Nothing is replayed."""
        alive = self.get("kind") == "study" or self._is_locked()
        result, calls = Result.from_dict(self.get("standings") or {}), self.calls()
        if result.status == "running" and not alive:
            result = attrs.evolve(result, status="interrupted", calls_unfinished=calls.unfinished)
        counts = Counter(dict(self._db.execute("SELECT arm, count(*) FROM samples GROUP BY arm")))
        counts.update(calls.set_aside)
        if not counts:
            return result
        samples, by_arm = counts.total(), self.slot_map.by_arm(counts).tolist()
        return attrs.evolve(
            result,
            samples=samples,
            samples_unused=result.samples_unused + samples - result.samples,
            arms=[attrs.evolve(arm, samples=by_arm[i]) for i, arm in enumerate(result.arms)],
        )


def _storable(cell: object) -> object:
    """SQLite takes only valid Unicode, and no lists or mappings."""
    if cell is None or isinstance(cell, int | float):
        return cell
    return str(cell).encode(errors="backslashreplace").decode()


def _dump(meta: Mapping[str, Any] | None) -> str | None:
    return None if meta is None else json.dumps(plain(meta))

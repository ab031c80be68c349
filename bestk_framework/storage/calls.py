"""The journal's record of calls that gave no ordinary sample."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs

from ..model.slots import Place
from .journal_file import JournalFile


def _places(places: Iterable[Sequence[int]]) -> list[Place]:
    return sorted((stream, slot) for stream, slot in places)


def _by_stream(counts: Mapping[Any, Any]) -> dict[int, Any]:
    return {int(stream): count for stream, count in counts.items()}


@attrs.frozen(kw_only=True)
class Calls:
    #: Started, and never stored.
    unfinished: int = 0
    #: The slots whose first call was cut off.
    repeated: list[Place] = attrs.field(factory=list, converter=_places)
    #: By stream: values that were paid for and do not count.
    set_aside: dict[int, int] = attrs.field(factory=dict, converter=_by_stream)
    #: Slots that got the declared score, since every attempt failed.
    failure_scores: int = 0
    #: Rows that had to be drawn in pieces.
    split_rows: int = 0
    #: By stream: how many more calls than samples cost the declared price. It may be negative.
    surplus: dict[int, int] = attrs.field(factory=dict, converter=_by_stream)
    #: By stream: the money that calls reported, in place of that price.
    reported: dict[int, float] = attrs.field(factory=dict, converter=_by_stream)

    def with_report(self, stream: int, cost: float) -> Calls:
        """After one more call of this stream has said what it cost."""
        money = float(Decimal(repr(self.reported.get(stream, 0))) + Decimal(repr(cost)))
        surplus = self.surplus | {stream: self.surplus.get(stream, 0) - 1}
        return attrs.evolve(self, surplus=surplus, reported=self.reported | {stream: money})

    def store(self, journal: JournalFile) -> None:
        stored = attrs.asdict(self)
        if self.surplus or self.reported:
            journal.need_format(3)
        else:
            del stored["surplus"], stored["reported"]
        journal.put("calls", stored)


def failure_scores(journal: JournalFile) -> list[Place]:
    """The slots whose sample is the declared score."""
    if not (journal.get("calls") or {}).get("failure_scores"):
        return []
    return journal.query(
        "SELECT arm, slot FROM samples WHERE json_type(meta, '$.failed') = 'text'"
        " AND (arm, slot) IN (SELECT arm, slot FROM failures)"
    )


def delete_samples(journal: JournalFile, places: Iterable[Place]) -> None:
    with journal.transaction() as db:
        db.executemany("DELETE FROM samples WHERE arm = ? AND slot = ?", places)

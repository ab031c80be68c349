"""Changes to what a journal already holds. A backend makes them here, and never by SQL.

Each is one transaction, or part of the caller's. A run does not notice a change to its samples or
rows, so make those while holding `Journal.lock`, and then call `void_standings`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ..model.errors import InputError
from ..results.result import ArmResult
from .journal import Journal
from .rows import StoredRows


def count_answers(journal: Journal, ids: Iterable[int], slot: int) -> None:
    """Make these answers, by the IDs that `Journal.note` gave, the counted ones of a slot."""
    with journal.transaction() as db:
        db.executemany(
            "UPDATE answers SET status = 'counted', slot = ?, meta = json_remove(meta, '$.reason')"
            " WHERE id = ?",
            ((slot, id) for id in ids),
        )


def remove_answers(journal: Journal, ids: Iterable[int]) -> None:
    with journal.transaction() as db:
        db.executemany("DELETE FROM answers WHERE id = ?", ((id,) for id in ids))


def exclude_answers_by(journal: Journal, rater: str, reason: str) -> None:
    """Keep a rater's counted and late answers in the export, as excluded."""
    with journal.transaction() as db:
        db.execute(
            "UPDATE answers SET status = 'excluded', slot = NULL,"
            " meta = json_set(coalesce(meta, '{}'), '$.reason', ?)"
            " WHERE rater = ? AND status IN ('counted', 'late')",
            (reason, rater),
        )


def change_reason(journal: Journal, rater: str, old: str, new: str) -> None:
    """Give another reason for those of a rater's answers that are excluded for `old`."""
    with journal.transaction() as db:
        db.execute(
            "UPDATE answers SET meta = json_set(meta, '$.reason', ?)"
            " WHERE rater = ? AND json_extract(meta, '$.reason') = ?",
            (new, rater, old),
        )


def remove_answers_by(journal: Journal, rater: str) -> None:
    with journal.transaction() as db:
        db.execute("DELETE FROM answers WHERE rater = ?", (rater,))


def remove_sample(journal: Journal, arm: str, slot: int) -> None:
    """The arm's later samples and answers move up by one: a gap would hold the run back."""
    index = journal.names.index(arm)
    with journal.transaction() as db:
        db.execute("DELETE FROM samples WHERE arm = ? AND slot = ?", (index, slot))
        # By way of negative numbers, since no two samples may share a slot even for a moment.
        db.execute("UPDATE samples SET slot = -slot WHERE arm = ? AND slot > ?", (index, slot))
        db.execute("UPDATE samples SET slot = -slot - 1 WHERE arm = ? AND slot < 0", (index,))
        db.execute("UPDATE answers SET slot = slot - 1 WHERE arm = ? AND slot > ?", (arm, slot))
        calls = journal.calls()
        if calls.repeated:
            kept = (place for place in calls.repeated if place != (index, slot))
            moved = [(stream, at - (stream == index and at > slot)) for stream, at in kept]
            journal.put("calls", attrs.asdict(attrs.evolve(calls, repeated=moved)))


def remove_row(journal: Journal, number: int) -> None:
    """Forget what a person's row held. It is then like any row that was dropped."""
    StoredRows(journal).end(number, None)


def void_standings(journal: Journal) -> None:
    """Take back all that was concluded, until a resumed run has gone through what is left."""
    old = journal.result()
    counts, people, samples = np.zeros(len(old.arms), dtype=np.int64), None, 0
    if old.people is not None:
        rows = StoredRows(journal)
        (counts, samples), people = rows.ratings(len(old.arms)), len(rows.finished)
    question = old.question
    if question:  # What was asked stays, without the words on its answer.
        asked = question["description"]["asked"]
        unsaid: Any = {"claim": None, "guess": "", "tie": None, "details": [], "alternatives": []}
        question = question | {
            "description": question["description"] | unsaid | {"headline": asked}
        }
    blank = attrs.evolve(
        old,
        status="void",
        guarantee="approximate",
        epsilon=None,
        rounds=0,
        samples=samples,
        samples_unused=samples,
        people=people,
        reference=None,
        cycle=None,
        question=question,
        further={},
        warnings=["`bestk resume` gives the result without the ratings that were removed."],
        remarks=[],
        facts={},
        arms=[
            ArmResult(arm.name, arm.selected, "open", count, 0, None, None, None)
            for arm, count in zip(old.arms, counts.tolist(), strict=True)
        ],
    )
    journal.save(blank, [], 1)  # The first event holds only the settings.


def copy_journal(journal: Journal, target: Path) -> None:
    with closing(sqlite3.connect(journal.path)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


def scrub(journal: Journal) -> None:
    """Rewrite the file and empty its log, so that neither holds a byte of what was removed.

    Call it outside any transaction.
    """
    journal.query("PRAGMA temp_store = MEMORY")  # Or the rewriting would leave a copy of its own.
    journal.query("VACUUM")
    ((busy, _, _),) = journal.query("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        raise InputError(
            f"Another program is reading {journal.path}, so its files may still hold what was "
            "removed. Close that program, and try again."
        )

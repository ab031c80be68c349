"""The journal's tables for a list of cases: the known scores, and each arm's own order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..model.vocabulary import Floats, Ints
from .journal_file import JournalFile


def put_known(journal: JournalFile, known: Mapping[int, Floats]) -> None:
    with journal.transaction() as db:
        journal.need_format(3)
        db.execute("CREATE TABLE known (arm INTEGER PRIMARY KEY, scores BLOB NOT NULL)")
        rows = ((arm, scores.astype("<f8").tobytes()) for arm, scores in known.items())
        db.executemany("INSERT INTO known VALUES (?, ?)", rows)


def read_known(journal: JournalFile) -> dict[int, Floats]:
    """By arm: a score for each case of the list, with NaN for a gap."""
    rows = _rows(journal, "known", "SELECT arm, scores FROM known ORDER BY arm")
    return {arm: np.frombuffer(scores, "<f8") for arm, scores in rows}


def extend_orders(journal: JournalFile, pieces: Iterable[tuple[int, Ints]]) -> None:
    """Each piece is an arm, and the indices of the cases that its next slots stand for."""
    with journal.transaction() as db:
        journal.need_format(3)
        db.execute(
            "CREATE TABLE IF NOT EXISTS orders"
            " (id INTEGER PRIMARY KEY, arm INTEGER NOT NULL, cases BLOB NOT NULL)"
        )
        rows = ((arm, cases.astype("<u4").tobytes()) for arm, cases in pieces)
        db.executemany("INSERT INTO orders VALUES (NULL, ?, ?)", rows)


def read_orders(journal: JournalFile) -> dict[int, list[int]]:
    orders: dict[int, list[int]] = {}
    for arm, cases in _rows(journal, "orders", "SELECT arm, cases FROM orders ORDER BY id"):
        orders.setdefault(arm, []).extend(np.frombuffer(cases, "<u4").tolist())
    return orders


def _rows(journal: JournalFile, table: str, select: str) -> list[Any]:
    exists = journal.query("SELECT 1 FROM sqlite_master WHERE name = ?", table)
    return journal.query(select) if exists else []

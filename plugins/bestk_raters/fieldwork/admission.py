"""Which IDs may open a session."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from pathlib import Path
from typing import Literal

import attrs

from bestk_framework.plugin import Journal
from bestk_reading.tables import fold, read_table

from .roster import GUEST, Roster

Refusal = Literal["no_id", "unfilled_id", "excluded"]

#: What panels put in a link for the ID to go in, such as {{%PROLIFIC_PID%}} or ${e://Field/PID}.
_PLACEHOLDER = re.compile(r"\$?\{.*\}|\[%.*%\]|%.*%")
_LISTS = (".txt", ".csv", ".tsv", ".xlsx")
#: Our own list of people, and Prolific's.
_ID_COLUMNS = ("rater", "participant id")


@attrs.frozen
class Admission:
    require_id: bool = False
    kept_out: Set[str] = frozenset()

    def refusal(self, id: str, is_known: bool) -> Refusal | None:
        """Whoever has a session may go on with it, unless their ID is everyone's."""
        if _PLACEHOLDER.fullmatch(id):
            return "unfilled_id"
        if is_known:
            return None
        if self.require_id and (not id or id.startswith(GUEST)):
            return "no_id"
        return "excluded" if id in self.kept_out else None


def read_ids(paths: Iterable[str]) -> set[str]:
    """Those who were shown a task in these journals, and those in these lists."""
    ids: set[str] = set()
    for path in map(Path, paths):
        if path.suffix.lower() in _LISTS:
            ids |= _listed(path)
        else:
            with Journal(path) as journal:
                ids |= {rater.id for rater in Roster(journal).raters.values() if rater.seen}
    return ids


def _listed(path: Path) -> set[str]:
    rows = [cells for _, cells in read_table(path, header_row=0)]
    for number, cells in enumerate(rows):
        if named := [place for place, cell in enumerate(cells) if fold(cell) in _ID_COLUMNS]:
            return {row[named[0]] for row in rows[number + 1 :]} - {""}
    return {id.strip() for cells in rows for cell in cells for id in cell.split(",")} - {""}

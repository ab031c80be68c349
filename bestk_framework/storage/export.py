"""Every answer in a journal, as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import json
from datetime import UTC, datetime
from typing import TextIO

from .journal import Journal

COLUMNS = ("arm", "slot", "value", "status", "rater", "stimulus", "time", "meta")


def write_export(journal: Journal, file: TextIO) -> None:
    """Write the export to a file that was opened with `newline=""`."""
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for answer in journal.answers():
        writer.writerow(
            (
                _as_text(answer.arm),
                answer.slot,
                answer.value,
                answer.status,
                _as_text(answer.rater),
                _as_text(answer.stimulus),
                datetime.fromtimestamp(answer.time, UTC).isoformat(timespec="milliseconds"),
                _as_text(json.dumps(answer.meta, ensure_ascii=False) if answer.meta else None),
            )
        )


def _as_text(cell: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = "" if cell is None else str(cell)
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text

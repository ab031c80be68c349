"""Every answer in a journal, as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import TextIO

import attrs

from .journal import Answer, Journal

COLUMNS = ("arm", "slot", "value", "status", "rater", "stimulus", "time", "meta")
#: What a study with raters notes of a rating. Each is a column too, if any rating has it.
RATING_NOTES = ("content", "question", "role")


def write_export(journal: Journal, file: TextIO) -> None:
    """Write the export to a file that was opened with `newline=""`.

    Duels add the column `rival`, and a list of cases adds `case_index` and `case`. Where
    those were not taken at random, `picked_from` has the length of the list. A run under drift adds
    `under_drift`, and a study that left out raters by hand `raters_excluded`.
    """
    slot_map, writer = journal.slot_map, csv.writer(file)
    cases = slot_map.cases
    is_study = journal.get("kind") in ("desk", "people")
    noted = _rating_notes(journal) if is_study else []
    # A study allows for drift unasked, so there it is no sign of any.
    biases = {
        "picked_from": slot_map.picked_from,
        "raters_excluded": len((journal.get("raters") or {}).get("excluded") or ()),
        "under_drift": not is_study and journal.settings().drift,
    }
    biases = {name: value for name, value in biases.items() if value}
    added = [*["rival"] * slot_map.duels, *["case_index", "case"] * bool(cases), *noted]
    writer.writerow([*COLUMNS, *added, *biases])
    for answer in chain(_known(journal), journal.answers()):
        row = [
            spreadsheet_text(answer.arm),
            answer.slot,
            answer.value,
            answer.status,
            spreadsheet_text(answer.rater),
            spreadsheet_text(answer.stimulus),
            _when(answer.time),
            spreadsheet_text(json.dumps(answer.meta, ensure_ascii=False) if answer.meta else None),
            *[spreadsheet_text(answer.rival)] * slot_map.duels,
        ]
        if cases:
            index = answer.case_index
            row += [index, None if index is None else spreadsheet_text(cases[index])]
        row += (spreadsheet_text((answer.meta or {}).get(name)) for name in noted)
        writer.writerow([*row, *biases.values()])


def _rating_notes(journal: Journal) -> list[str]:
    found = {name for answer in journal.answers() for name in answer.meta or ()}
    return [name for name in RATING_NOTES if name in found]


def _known(journal: Journal) -> Iterator[Answer]:
    """Known scores have no slot and no time."""
    for arm, scores in journal.slot_map.known.items():
        for index, score in enumerate(scores.tolist()):
            if not math.isnan(score):
                answer = Answer(journal.names[arm], None, score, "counted", time=math.nan)
                yield attrs.evolve(answer, meta={"known": True}, case_index=index)


def _when(time: float) -> str:
    if math.isnan(time):
        return ""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def spreadsheet_text(cell: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = "" if cell is None else str(cell).encode(errors="backslashreplace").decode()
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text

"""A header and rows of text, from CSV, TSV, JSON, a workbook or a data frame."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import iadd

from bestk_framework import InputError

from .file_types import Source, open_grid
from .grids import Grid, Row
from .header import count_qualtrics_rows, find_header, has_second_header, join_headers
from .numbers import is_missing, is_number

_HEAD_ROWS = 200
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def _clean(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


def tidy(text: str) -> str:
    """A name on one line, without stray spaces or invisible characters."""
    return " ".join(_clean(text).split())


def fold(text: str) -> str:
    """The form in which names are compared: spacing and letter case do not count."""
    return tidy(text).casefold()


class Table:
    """Iterating gives `(line, cells)` for each row that is not blank, a cell for each column.

    `header` holds the columns' names, which are their numbers if the file has no header.
    `notes` says, in sentences, what was skipped.
    """

    def __init__(self, grid: Grid, header_row: int | None, column: str | None = None) -> None:
        self._grid = grid
        self.name = grid.name
        self.delimiter = grid.delimiter
        self.notes = list(grid.notes)
        #: In a table that was joined from several files, the column that names them.
        self.file_column: str | None = None
        head = list(islice(grid.rows(), (header_row or 0) + _HEAD_ROWS))
        rows = [[tidy(cell) for cell in cells] for _, cells in head]
        if not any(map(any, rows)):
            raise InputError(f"{self.name} is empty. Save or export it again.")

        #: Whether the header had to be found, so that it may be another row.
        self.has_free_form = not grid.is_records
        #: Whether a row of items stands under a row of questions, as in SurveyMonkey's exports.
        self.has_two_headers = False
        if grid.is_records:
            if header_row not in (None, 1):
                raise InputError(f"{self.name} names its own columns. Leave out --header-row.")
            header_row = 1
        elif header_row is None and has_second_header(rows):
            header_row = 1
        elif header_row is None:
            naming = (i for i, row in enumerate(rows) if column and column in map(fold, row))
            header_row = next(naming, find_header(rows)) + 1
        self.header_row = header_row
        self._start = self.header_row
        if self.header_row == 0:
            self.header = tuple(str(n + 1) for n in range(max(map(len, rows))))
        elif 0 < self.header_row <= len(rows) and any(rows[self.header_row - 1]):
            self.header = tuple(rows[self.header_row - 1])
            if titles := sum(map(any, rows[: self.header_row - 1])):
                self.notes.append(
                    f"The header is row {self.header_row}; skipped the {titles} above it."
                )
            if extra := count_qualtrics_rows(self.header, rows[self._start :]):
                self._start += extra
                self.notes.append("Skipped the extra header rows of a Qualtrics export.")
            elif self.has_free_form and has_second_header(rows[self._start - 1 :]):
                self.header = join_headers(self.header, rows[self._start])
                self.has_two_headers = True
                self._start += 1
                self.notes.append("Joined the two header rows of a SurveyMonkey export.")
        else:
            raise InputError(
                f"{self.name} has nothing in row {header_row}. Give --header-row the number of "
                "the row that names the columns, or 0 if there is none."
            )
        #: The row below the header, counting from 1.
        self.first_row = self._start + 1
        last = [row[len(self.header) - 1] for row in rows[self._start :] if self._spans(row)]
        self._ends_in_numbers = sum(map(is_number, last)) > len(last) / 2
        if next(iter(self), None) is None:
            raise InputError(f"{self.name} has a header and no rows. Save or export it again.")

    def place(self, line: int) -> str:
        """How a message names a row: `ratings.csv, line 14`."""
        return f"{self.name}, {self._grid.unit} {line - self._grid.is_records}"

    def find(self, name: str) -> int | None:
        """The index of the column of this name, whatever its spacing and letter case."""
        found = [i for i, each in enumerate(self.header) if each == tidy(name)] or [
            i for i, each in enumerate(self.header) if fold(each) == fold(name)
        ]
        if len(found) > 1:
            raise InputError(
                f'{self.name}: columns {found[0] + 1} and {found[1] + 1} are both named "{name}". '
                "Give the number of the one that you mean."
            )
        return found[0] if found else None

    def __iter__(self) -> Iterator[Row]:
        for line, raw in islice(self._grid.rows(), self._start, None):
            cells = [_clean(cell) for cell in raw]
            if not any(cells):
                continue
            if (fitted := self._fit(cells)) is None:
                raise InputError(
                    f"{self.place(line)} has {len(cells)} cells, and the header "
                    f'{len(self.header)}. Put quotes around a cell that holds a "{self.delimiter}"'
                    ", or name every column in the header."
                )
            yield line, fitted

    def chunks(self) -> Iterator[list[str]]:
        """For a large file: the cells of many rows at a time, end to end and not cleaned.

        Some of the rows may be blank.
        """
        try:
            yield from self._grid.chunks(self._start, len(self.header), self._flatten)
        except csv.Error:
            deque(self, maxlen=0)  # The slow pass meets the same fault, and names its line.
            raise

    def _flatten(self, rows: list[list[str]]) -> list[str]:
        if set(map(len, rows)) == {len(self.header)}:
            return reduce(iadd, rows, [])
        cells: list[str] = []
        for row in filter(None, rows):
            if (fitted := self._fit(row)) is None:
                raise csv.Error
            cells += fitted
        return cells

    def _spans(self, cells: list[str]) -> bool:
        return len(cells) >= len(self.header) and not is_missing(cells[len(self.header) - 1])

    def _fit(self, cells: list[str]) -> list[str] | None:
        """The row at the header's width, or None if a stray delimiter may have shifted it."""
        width = len(self.header)
        if len(cells) <= width:
            return cells + [""] * (width - len(cells))
        if extra := [cell for cell in map(_clean, cells[width:]) if cell]:
            # A shift would have pushed the last column's number out. Words are only a remark.
            if not self._ends_in_numbers or any(is_number(c) or is_missing(c) for c in extra):
                return None
            note = "Skipped remarks to the right of the last column."
            if note not in self.notes:
                self.notes.append(note)
        return cells[:width]


def read_table(
    path: Source,
    header_row: int | None = None,
    *,
    sheet: str | None = None,
    column: str | None = None,
) -> Table:
    """Open a CSV, TSV, JSON, Parquet or xlsx file, or a pandas data frame.

    `header_row` counts from 1, and 0 means that there is no header. By default it is found below
    any title, or is the first row with a `column` of this lower-case name. `sheet` names a
    workbook's sheet.
    """
    return Table(open_grid(path, sheet), header_row, column)

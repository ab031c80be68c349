"""A file as a grid of text cells, before anything is known of its header."""

from __future__ import annotations

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from bestk_framework import InputError

from .numbers import is_number

if TYPE_CHECKING:
    from _csv import Reader

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

Flatten = Callable[[list[list[str]]], list[str]]
"""Brings rows to one width, and lays their cells end to end."""

# Small enough that a chunk stays in the processor's cache and seldom wakes the garbage collector.
_CHUNK_ROWS = 400
_CHUNK_CHARACTERS = 16_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_WHITESPACE = " "
#: The detector's time grows with the square of a cell's length, which tells it nothing.
_LONG_RUN = re.compile(r"""([^,;\t|"'\n]{60})[^,;\t|"'\n]+""")


class TextGrid:
    """Delimited text. It is parsed anew on each pass, so that no pass holds all the cells."""

    def __init__(self, name: str, text: str, *, is_records: bool = False) -> None:
        self.name = name
        self.is_records = is_records
        self.unit = "record" if is_records else "line"
        self.notes: list[str] = []
        declared = _SEPARATOR_LINE.match(text)
        self._data = text[declared.end() if declared else 0 :].encode()
        known = "," if is_records else declared and declared[1]
        self.delimiter = known or _detect_delimiter(self._sample())

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8", newline="")

    def _sample(self) -> list[str]:
        lines, size = [], 0
        for line in islice(filter(str.strip, self._lines()), 60):
            lines.append(line.strip("\r\n")[:20_000])
            size += len(line)
            if size > 8_000 and len(lines) >= 6:
                break
        return lines

    def _reader(self, lines: Iterator[str]) -> Reader:
        if self.delimiter == _WHITESPACE:
            lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def chunks(self, start: int, width: int, flatten: Flatten) -> Iterator[list[str]]:
        """The cells after `start` rows, end to end. On a `csv.Error`, `rows` can name the line."""
        if b'"' in self._data or self.delimiter == _WHITESPACE:
            yield from _in_chunks(self._reader(self._lines()), start, flatten)
            return
        # Without quotes a line is a row, and splitting many at once makes no list for each.
        text = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8")
        deque(islice(text, start), maxlen=0)
        while block := text.read(_CHUNK_CHARACTERS) + text.readline():
            rows = block.count("\n")
            cells = block.replace("\n", "\n".center(3, self.delimiter)).split(self.delimiter)
            ends = slice(width, None, width + 1)
            is_whole = block.endswith("\n") and len(cells) == rows * (width + 1) + 1
            if is_whole and cells[ends].count("\n") == rows:
                del cells[-1], cells[ends]
                yield cells
            else:
                yield flatten(list(self._reader(iter(block.split("\n")))))

    def rows(self) -> Iterator[Row]:
        reader, line = self._reader(self._lines()), 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {line}: a quotation mark is not closed at the end of its cell, "
                f'or the cell is too long ({error}). Put the whole cell in quotes, and write "" '
                "for a quotation mark inside it."
            ) from error


def _detect_delimiter(lines: list[str]) -> str:
    sample = "\n".join(lines)
    if all("," in line for line in lines) and not re.search(r"[;\t|]", sample):
        return ","  # There is nothing to choose, and importing clevercsv takes half a second.
    from clevercsv import Detector

    dialect = Detector().detect(_LONG_RUN.sub(r"\1", sample), delimiters=",;\t|")
    found = dialect.delimiter if dialect else None
    if (not found or found == "\t") and _is_spaced_table(lines):
        return _WHITESPACE
    return found or ","


def _is_spaced_table(lines: list[str]) -> bool:
    """Whether words stand in columns with numbers, under a header that has no tab."""
    width = len(lines[-1].split()) if lines else 0
    table = list(takewhile(lambda line: len(line.split()) == width, reversed(lines)))[::-1]
    return (
        width > 1
        and len(table) > max(1, len(lines) / 2)
        and "\t" not in table[0]
        and any(map(is_number, table[1].split()))
    )


class ListGrid:
    """Cells that are in memory already. They are iterated once for each pass."""

    def __init__(
        self,
        name: str,
        cells: Iterable[list[str]],
        *,
        notes: Sequence[str] = (),
        is_records: bool = False,
    ) -> None:
        self.name, self.notes, self._cells = name, notes, cells
        #: Whether the first row is known to be the header.
        self.is_records = is_records
        self.unit = "record" if is_records else "row"
        self.delimiter = None

    def chunks(self, start: int, width: int, flatten: Flatten) -> Iterator[list[str]]:
        return _in_chunks(iter(self._cells), start, flatten)

    def rows(self) -> Iterator[Row]:
        return enumerate(self._cells, 1)


Grid = TextGrid | ListGrid


def _in_chunks(rows: Iterator[list[str]], start: int, flatten: Flatten) -> Iterator[list[str]]:
    deque(islice(rows, start), maxlen=0)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield flatten(chunk)


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value)

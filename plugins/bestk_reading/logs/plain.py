"""Plain tables that are many or large. Unless cells are wanted `whole`, long ones are cut."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bestk_framework import InputError

from ..options import Reading
from ..tables import Table, read_table
from ..tables.grids import ListGrid
from ..tables.records import MOST_KEYS, flattened, json_text
from ..wording import listed
from .parsing import records
from .rows import RowWriter, shortened

#: JSON takes several times its size when it is parsed whole, though that is faster.
_LARGE = 20_000_000


def open_table(path: Path, reading: Reading, *, whole: bool) -> Table:
    # What is no list of records in UTF-8 is left to the usual way, which can name the fault.
    with suppress(OSError, ValueError, RecursionError):
        if path.stat().st_size > _LARGE and (grid := _stream(path, whole)):
            return Table(grid, reading.header_row)
    return read_table(path, reading.header_row, sheet=reading.sheet)


def _stream(path: Path, whole: bool) -> ListGrid | None:
    writer = RowWriter()
    for record in records(path):
        if not isinstance(record, dict) or len(record) > MOST_KEYS or writer.width > MOST_KEYS:
            return None
        cells = {key: json_text(value) for key, value in flattened(record)}
        writer.add(cells if whole else {key: shortened(text) for key, text in cells.items()})
    return ListGrid(str(path), writer.finish(), is_records=True) if writer.size > 1 else None


def join_tables(name: str, tables: Iterable[Table], labels: Sequence[str], *, whole: bool) -> Table:
    """One table, in which columns of one name are one column, and another names the file."""
    writer = RowWriter()
    notes: dict[str, None] = {}
    headers: list[list[str]] = []
    for table, label in zip(tables, labels, strict=True):
        times = Counter(table.header)
        header = [
            each if times[each] == 1 else f"{each} (column {number})".strip()
            for number, each in enumerate(table.header, 1)
        ]
        if headers and not set(header) & set(headers[0]):
            raise InputError(
                f"{table.name} has none of the columns of the files before it, such as "
                f"{listed(headers[0], 3)}. Name only the files that belong together."
            )
        headers.append(header)
        column = "source file" if "file" in map(str.casefold, headers[0]) else "file"
        for _, row in table:
            writer.add(
                dict(zip(header, row if whole else map(shortened, row), strict=True))
                | {column: label}
            )
        notes |= dict.fromkeys(table.notes)
    notes[f'Joined {len(labels):,} files, which the column "{column}" names.'] = None
    if len(set(map(frozenset, headers))) > 1:
        notes["The files do not all have the same columns."] = None
    stacked = Table(ListGrid(name, writer.finish(), notes=list(notes), is_records=True), None)
    stacked.delimiter, stacked.file_column = table.delimiter, column
    return stacked

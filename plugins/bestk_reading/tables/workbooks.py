"""One sheet of a workbook, as a grid of text cells."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from bestk_framework import InputError

from .grids import ListGrid, cell_text
from .text import check_size

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

#: A sheet is loaded as a full rectangle, so beyond this many cells it must not be nearly empty.
_ANY_SHAPE = 2_000_000
_LEAST_FILLED = 1 / 50
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]{0,200}?\br="([A-Z]{1,3})(\d{1,9})"[^>/]{0,200}>')
#: The library gives such a cell as blank.
_ERROR_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[^>]{0,200}\bt="e")\s[^>]{0,200}?\br="([A-Z]{1,3})(\d{1,9})"[^>/]{0,200}>'
    rb"(?:<(?:\w+:)?f\b[^<]{0,9999}(?:</(?:\w+:)?f>)?)?<(?:\w+:)?v>(#[^<]{1,20})<"
)
_BLOCK = 1 << 22


def read_sheet(path: Path, data: bytes, wanted: str | None) -> ListGrid:
    """The sheet that is named, or else the first visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            about.name
            for about in book.sheets_metadata
            if (wanted is None and about.visible == SheetVisibleEnum.Visible)
            or (wanted is not None and about.name.casefold() == wanted.strip().casefold())
        ]
        if not names:
            raise InputError(
                f'{path} has no sheet "{wanted}". Its sheets are: {", ".join(book.sheet_names)}.'
            )
        sheets: list[CalamineSheet] = []
        for name in names:
            if archive and (part := _part_of(archive, name)):
                _check_extent(f'{path}, sheet "{name}"', archive, part)
            sheets.append(book.get_sheet_by_name(name))
            if min(sheets[-1].height, sheets[-1].width) >= 2:
                break
        chosen = max(sheets, key=lambda each: (min(each.height, each.width, 2), each.height > 0))
        cells = _texts(f'{path}, sheet "{chosen.name}"', chosen, len(data))
        if archive and (part := _part_of(archive, chosen.name)):
            for letters, row, error in chain.from_iterable(_search(archive, part, _ERROR_CELL)):
                with suppress(IndexError):
                    cells[int(row) - 1][_column_number(letters) - 1] = error.decode()
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Save it again as xlsx or CSV, "
            "without a password. If it is a zip archive, unpack it."
        ) from error
    others = ", ".join(f'"{name}"' for name in names if name != chosen.name)
    name = f'{path}, sheet "{chosen.name}"' if others or wanted else str(path)
    return ListGrid(name, cells, notes=[f"Skipped the other sheets: {others}."] * bool(others))


def _texts(place: str, sheet: CalamineSheet, size: int) -> list[list[str]]:
    rows, columns = (end + 1 for end in sheet.end or (0, 0))
    if rows * columns > _ANY_SHAPE and rows * columns * _LEAST_FILLED > size:
        raise _too_sparse(place, f"row {rows:,} and column {columns:,}")
    return [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The file within an xlsx workbook that holds this sheet."""
    indexes = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not set(indexes) <= set(archive.namelist()):
        return None
    book, links = (ElementTree.fromstring(archive.read(name)) for name in indexes)
    sheets = (each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    ids = {value for each in sheets for key, value in each.items() if key.endswith("}id")}
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    parts = (str(PurePosixPath("/xl", target))[1:] for target in targets)
    return next((part for part in parts if part in archive.namelist()), None)


def _check_extent(place: str, archive: zipfile.ZipFile, part: str) -> None:
    """Refuse a far stray cell before the library makes room for all that lies between."""
    filled, last_row, letters = 0, 0, {b"A"}
    for found in _search(archive, part, _FILLED_CELL):
        columns, rows = zip(*found, strict=True)
        filled += len(found)
        last_row = max(last_row, *map(int, set(rows)))
        letters.update(columns)
    last = max(letters, key=lambda name: (len(name), name))
    if last_row * _column_number(last) > max(_ANY_SHAPE, filled / _LEAST_FILLED):
        raise _too_sparse(place, f"{last.decode()}{last_row}")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _search(
    archive: zipfile.ZipFile, part: str, cell: re.Pattern[bytes]
) -> Iterator[list[tuple[bytes, ...]]]:
    with archive.open(part) as file:
        overlap = b""
        while block := file.read(_BLOCK):
            text = overlap + block
            if (cell is _FILLED_CELL or b't="e"' in text) and (found := cell.findall(text)):
                yield found
            overlap = block[-(500 if cell is _FILLED_CELL else 11_000) :]


def _too_sparse(place: str, corner: str) -> InputError:
    return InputError(
        f"{place} reaches to {corner} and is nearly empty, so a stray cell lies far from the "
        "table. Delete that cell, or copy the table to a new workbook."
    )

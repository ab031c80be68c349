"""Telling a file's format by its contents, since exports are often misnamed."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Protocol

from bestk_framework import InputError
from bestk_framework.plugin import decode

from .grids import Grid, TextGrid
from .parquet import read_parquet
from .records import is_json, read_json
from .text import read_bytes
from .workbooks import read_sheet


class Frame(Protocol):
    """A pandas data frame."""

    def to_csv(self) -> str: ...


Source = str | os.PathLike[str] | Frame

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CODE_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)
_SAVE = "Save the table as CSV, xlsx or JSON Lines."
_UNPACK = "Unpack it first."
_UNREAD = {
    rb"SQLite format 3\0": ("a SQLite database", f"For a journal, use `bestk export`. {_SAVE}"),
    rb"ARROW1\0|FEA1\0|\xff{4}[^\xff]": ("an Arrow or Feather file", _SAVE),
    rb"\x89HDF": ("an HDF5 file", _SAVE),
    rb"\x93NUMPY": ("a NumPy array", _SAVE),
    rb"\x80[\x02-\x05]": ("a Python pickle", _SAVE),
    rb"\$FL[23]": ("an SPSS file", _SAVE),
    rb"<stata_dta>|[qrs][\x01\x02]\x01\0": ("a Stata file", _SAVE),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", _SAVE),
    rb"RD[XAB][23]\n|X\n\0\0\0": ("an R data file", _SAVE),
    rb"%PDF-": ("a PDF document", _SAVE),
    rb"\{\\rtf": ("an RTF document", _SAVE),
    rb"\x89PNG|\xff\xd8\xff": ("an image", _SAVE),
    rb"\x1f\x8b": ("compressed with gzip", f"{_UNPACK} From R's .rds or .RData, save CSV."),
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": ("a compressed file", _UNPACK),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|head|meta)\b": ("a web page", _SAVE),
    rb"(\xef\xbb\xbf)?<\?xml": ("an XML document", _SAVE),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file with `git lfs pull`."),
}


def unfenced(text: str) -> str:
    """Without the marks of a Markdown code block around it."""
    return _CODE_FENCE.sub("", text) if text.startswith("```") else text


def open_grid(source: Source, sheet: str | None) -> Grid:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        data = read_bytes(path)
        if data.startswith(_WORKBOOKS):
            return read_sheet(path, data, sheet)
        if data.startswith(b"PAR1\x15") and sheet is None:
            return read_parquet(path, data)
        for signature, (kind, way_out) in _UNREAD.items():
            if re.match(signature, data):
                raise InputError(f"{path} is {kind}, which bestk does not read. {way_out}")
        text = unfenced(decode(path, data))
        grid: Grid = read_json(str(path), text) if is_json(text) else TextGrid(str(path), text)
    elif hasattr(source, "to_csv"):
        grid = TextGrid("the data frame", source.to_csv(), is_records=True)
    else:
        raise InputError(f"Give a file's path or a pandas data frame, not {type(source).__name__}.")
    if sheet is not None:
        raise InputError(f"{grid.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    return grid

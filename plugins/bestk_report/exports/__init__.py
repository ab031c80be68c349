"""A result for a pull request or a paper. A file's ending says in which form."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from pathlib import Path

from bestk_framework import InputError

from ..record import Record
from . import figure, markdown, methods, tables

Writer = Callable[[Path, Record], None]

_FIGURES = (".svg", ".pdf", ".png")
_WRITERS: dict[str, Writer] = {
    ".md": markdown.write,
    ".tex": tables.write_latex,
    ".csv": tables.write_csv,
    ".txt": methods.write,
    **dict.fromkeys(_FIGURES, figure.write),
}
#: These promise a form that is not offered. Any other ending gets the page.
_NOT_OFFERED = (".docx", ".doc", ".xlsx", ".pptx", ".odt", ".json", ".eps", ".jpg", ".jpeg", ".tsv")


def writer_for(path: Path) -> Writer | None:
    """None for the HTML page. Raises `InputError` at once if the form cannot be written."""
    ending = path.suffix.lower()
    if ending in _NOT_OFFERED:
        raise InputError(f"A report cannot be a {ending} file. Use .html, {', '.join(_WRITERS)}.")
    if ending in _FIGURES and importlib.util.find_spec("matplotlib") is None:
        raise InputError(
            f'A {ending} figure needs matplotlib. In a clone of bestk, run: pip install ".[plot]"'
        )
    return _WRITERS.get(ending)

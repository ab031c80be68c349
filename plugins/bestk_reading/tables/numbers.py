"""Numbers as people write them: with a decimal point or comma, and with grouped thousands."""

from __future__ import annotations

import math
import os
import re
import unicodedata

from bestk_framework import InputError

from .text import read_text

_MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "none", "null", "nan", "<na>", "-", "–"})

_OTHER = {".": ",", ",": "."}
_PLAIN = re.compile(r"[+-]?(?:\d++([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")


def is_missing(text: str) -> bool:
    """Whether this is one of the usual ways to write "no value"."""
    return text.strip().casefold() in _MISSING


def is_number(text: str) -> bool:
    text = _normal(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


class NumberReader:
    """Reads the numbers of one file, and notices when they can be read in two ways.

    `1,234` alone may be a fraction or a thousand. Unless `decimal` names the decimal mark, it is
    read as a fraction, and `doubtful()` then tells whether the rest of the file bore that out.
    """

    def __init__(self, decimal: str | None = None, *, comma_is_usual: bool = False) -> None:
        self._decimal = decimal
        self._comma_is_usual = comma_is_usual
        #: The decimal marks that the file was seen to use beyond doubt.
        self._marks: set[str] = set()
        self._guessed: dict[str, str] = {}
        self._saw_hundreds = False

    def read(self, text: str) -> float | None:
        """The finite number that `text` spells, if it spells one."""
        digits = _normal(text)
        plain, grouped = _PLAIN.fullmatch(digits), _GROUPED.fullmatch(digits)
        if grouped and not (plain and self._decimal != _OTHER[grouped[1]]):
            digits = digits.replace(grouped[1], "")
            mark = grouped[2] or _OTHER.get(grouped[1])
        elif plain and grouped:
            self._guessed.setdefault(grouped[1], text)
            mark = None
        elif plain:
            mark = plain[1] or plain[2]
            self._saw_hundreds |= not mark and len(digits.lstrip("+-")) >= 3
        else:
            return None
        if mark:
            self._marks.add(mark)
        value = float(digits.replace(",", "."))
        return value + 0.0 if math.isfinite(value) else None  # + 0.0 turns -0 into 0

    def usual_mark(self) -> str | None:
        """The decimal mark of the numbers so far, if they have had just one."""
        marks = {*self._marks, *self._guessed, *filter(None, [self._decimal])}
        return marks.pop() if len(marks) == 1 else None

    def doubtful(self) -> str | None:
        """A text that was read as a fraction and may as well mean thousands."""
        if self._decimal:
            return None
        for mark, text in self._guessed.items():
            if self._marks:
                settled = self._marks == {mark}
            elif self._comma_is_usual:
                settled = len(self._guessed) == 1 and not self._saw_hundreds
            else:
                settled = mark == "."
            if not settled:
                return text
        return None


def read_numbers(path: str | os.PathLike[str]) -> list[float]:
    """The numbers in a file that has one a line, under a heading or not.

    Blank lines and lines that start with `#` are skipped.
    """
    reader = NumberReader()
    cells = [
        (line, cell)
        for line, text in enumerate(read_text(path).splitlines(), 1)
        if (cell := text.strip().rstrip(",;").strip('"')) and not re.match(r"#(?![A-Z/0]+\b)", cell)
    ]
    if cells and re.fullmatch(r"[^\W\d]\D*", heading := cells[0][1]):
        is_value = is_missing(heading) or heading.casefold() in ("inf", "infinity")
        cells = cells if is_value else cells[1:]
    values = []
    for line, cell in cells:
        if (value := reader.read(cell)) is None:
            raise InputError(
                f'{path}, line {line}: "{cell[:60]}" is not a number. Write one number a line.'
            )
        values.append(value)
    if not values:
        raise InputError(f"{path} holds no numbers. Write one number a line.")
    if doubtful := reader.doubtful():
        line = next(line for line, cell in cells if cell == doubtful)
        raise InputError(
            f'{path}, line {line}: "{doubtful}" may be a fraction or thousands. '
            "Write numbers with a decimal point and no thousands separator."
        )
    return values

"""Rows from many files, kept small: each cell is the number of a text that is stored once."""

from __future__ import annotations

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

_BLOCK = 10_000


def shortened(text: str, most: int = 200) -> str:
    """Texts that differ still do."""
    if len(text) <= most:
        return text
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"{text[: most - 13]}…{digest[:12]}"


@attrs.frozen(eq=False)
class Coded:
    """A column."""

    codes: NDArray[Any]
    texts: Sequence[str]

    def distinct(self) -> list[str]:
        return [self.texts[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist()]

    def is_among(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        wanted = set(texts)
        is_wanted: NDArray[np.bool_] = np.array([each in wanted for each in self.texts])[self.codes]
        return is_wanted

    def paired(self, other: Coded) -> tuple[NDArray[Any], list[tuple[str, str]]]:
        """The pairs of texts that occur in a row, and each row's index among them."""
        width = len(other.texts)
        pairs, codes = np.unique(self.codes * np.int64(width) + other.codes, return_inverse=True)
        return codes, [(self.texts[n // width], other.texts[n % width]) for n in pairs.tolist()]

    @classmethod
    def merged(cls, codes: NDArray[Any], texts: Sequence[str]) -> Coded:
        """From texts that may repeat."""
        known: dict[str, int] = {}
        numbers = [known.setdefault(text, len(known)) for text in texts]
        return cls(np.array(numbers, dtype=np.int32)[codes], list(known))


def varied(arms: Coded, tasks: Coded, others: Coded) -> set[str]:
    """The arms that have several of the `others` within one task."""
    codes, runs = arms.paired(tasks)
    pairs = np.unique(codes * np.int64(len(others.texts)) + others.codes)
    return {runs[run][0] for run in np.flatnonzero(np.bincount(pairs // len(others.texts)) > 1)}


@attrs.frozen(eq=False)
class Rows:
    """Iterating gives the header, and then each row's texts."""

    columns: Mapping[str, Coded]
    size: int

    def __getitem__(self, name: str) -> Coded:
        """A column that no row has is blank."""
        return self.columns.get(name) or Coded(np.zeros(self.size, dtype=np.int32), [""])

    def keep(self, is_kept: NDArray[np.bool_]) -> Rows:
        if is_kept.all():
            return self
        columns = {name: Coded(c.codes[is_kept], c.texts) for name, c in self.columns.items()}
        return Rows(columns, int(is_kept.sum()))

    def __iter__(self) -> Iterator[list[str]]:
        yield list(self.columns)
        for start in range(0, self.size, _BLOCK):
            parts = (
                map(column.texts.__getitem__, column.codes[start : start + _BLOCK].tolist())
                for column in self.columns.values()
            )
            yield from map(list, zip(*parts, strict=True))


class RowWriter:
    def __init__(self) -> None:
        self.size = 0
        self._columns: dict[str, tuple[array[int], dict[str, int]]] = {}

    @property
    def width(self) -> int:
        return len(self._columns)

    def add(self, row: Mapping[str, str]) -> None:
        for name, text in row.items():
            if name not in self._columns:
                self._columns[name] = array("i"), defaultdict(count(1).__next__, {"": 0})
            codes, known = self._columns[name]
            if len(codes) < self.size:
                self._pad(codes)
            codes.append(known[text])
        self.size += 1

    def _pad(self, codes: array[int]) -> array[int]:
        codes.frombytes(bytes(codes.itemsize * (self.size - len(codes))))
        return codes

    def finish(self) -> Rows:
        columns = {
            name: Coded(np.frombuffer(self._pad(codes), dtype=np.intc), list(known))
            for name, (codes, known) in self._columns.items()
        }
        return Rows(columns, self.size)

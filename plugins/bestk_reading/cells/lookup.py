"""Turning many texts into numbers, with no Python code run for each."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from operator import itemgetter

import numpy as np

from bestk_framework.plugin import Floats, Ints

from ..tables import tidy

_MARKS = bytes([*range(1, 33), ord("."), 127])
#: Repeats mostly show within so many chunks of a file.
_EARLY_LOOK = 50


def _fetch(known: Mapping[str, float], texts: Sequence[str], code: str) -> bytes:
    """One `itemgetter` and one `struct.pack` take half the time of `np.fromiter`."""
    numbers = itemgetter(*texts)(known) if len(texts) > 1 else [known[texts[0]]]
    return struct.pack(f"{len(texts)}{code}", *numbers)


def look_up(known: dict[str, float], texts: Sequence[str], learn: Callable[[str], float]) -> Floats:
    """Each text's number. `learn` gives those that `known` lacks, which then keeps them."""
    try:
        return np.frombuffer(_fetch(known, texts, "d"))
    except KeyError:
        for text in texts:
            if text not in known:
                known[text] = learn(text)
        return np.frombuffer(_fetch(known, texts, "d"))


class Coder:
    """Numbers the texts of a column, from 0, in the order in which they first appear."""

    def __init__(self) -> None:
        self._known: dict[str, int] = defaultdict(count().__next__)
        self._codes = bytearray()

    def add(self, texts: Sequence[str]) -> None:
        self._codes += _fetch(self._known, texts, "q")

    def finish(self) -> tuple[Ints, list[str]]:
        """Each cell's number, and each number's text. Spacing makes no difference."""
        codes, texts = np.frombuffer(self._codes, dtype=np.int64), list(self._known)
        joined = "|".join(["", *texts, ""])
        is_plain = joined.isascii() and joined.isprintable()
        if is_plain and not any(space in joined for space in ("  ", " |", "| ")):
            return codes, texts
        return merge(codes, texts, tidy)


def merge(codes: Ints, texts: list[str], form: Callable[[str], str]) -> tuple[Ints, list[str]]:
    """With one number for the texts that have the same form."""
    forms = list(map(form, texts))
    if len(set(forms)) == len(forms):
        return codes, forms
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(each, len(numbers)) for each in forms]
    return np.array(merged, dtype=np.int64)[codes], list(numbers)


class Texts:
    """A column's cells, set aside cheaply. Numbering many distinct ones is slow."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def add(self, texts: Sequence[str]) -> None:
        part = "\0".join(texts)
        self._parts.append(part if part.count("\0") < len(texts) else "\0".join(map(tidy, texts)))

    def first_rows(self) -> Ints | None:
        """For each cell, the first that is the same but for letter case, spaces and full stops.

        None unless the cells are ASCII, filled and nearly all different. Then `coded` is slowest.
        """
        packed = bytearray()
        for number, part in enumerate(self._parts, 1):
            if not part.isascii():
                return None
            texts = part.encode().translate(None, _MARKS).lower().split(b"\0")
            packed += struct.pack(f"{len(texts)}q", *map(hash, texts))
            if number in (_EARLY_LOOK, len(self._parts)):
                hashes = np.frombuffer(bytes(packed), dtype=np.int64)
                ordered = np.sort(hashes)
                repeats = ordered[1:][ordered[1:] == ordered[:-1]]
                if len(repeats) > 1 + len(hashes) // 100 or hash(b"") in ordered:
                    return None
        firsts = np.arange(len(hashes))
        if len(repeats):
            rows = np.flatnonzero(repeats.take(repeats.searchsorted(hashes), mode="clip") == hashes)
            _, first, places = np.unique(hashes[rows], return_index=True, return_inverse=True)
            firsts[rows] = rows[first[places]]
        return firsts

    def coded(self) -> tuple[Ints, list[str]]:
        coder = Coder()
        for part in self._parts:
            coder.add(part.split("\0"))
        return coder.finish()

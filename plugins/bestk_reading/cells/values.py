"""From the text of cells to ratings."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from bestk_framework.plugin import Floats

from ..options import DECIMAL_MARKS, Reading
from ..tables import NumberReader, Table, fold, is_missing, is_number, tidy
from ..wording import listed, typed
from . import labels
from .lookup import look_up

#: With more distinct texts than this, the ratings are measurements and a look-up does not pay.
_REMEMBERED = 2_000
#: More unknown texts than this are prose, and not a scale's labels.
_MOST_LABELS = 40
#: More numbers than this are measurements, and no hint lists them one by one.
MOST_NUMBERS_HINTED = 7
#: A hint gives a longer text by its beginning and a `*`.
_LONGEST_HINT = 300
#: Where labels outnumber the numbers by this much, a number is more likely a slip than a rating.
_STRAY = 5
#: The sign tells a cell that says there is no rating from an empty one, at no cost in time.
_DECLINED = math.copysign(math.nan, -1)
_WITH_UNIT = re.compile(r"\W{0,2}\d[\d.,]*\s?(\W.*|[^\W\d]{1,7})?")
_ONE_GROUP = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class BadCell(Exception):
    """A cell that gives no rating. The caller finds its line."""

    def __init__(self, text: str, fault: str) -> None:
        self.text = tidy(text)
        self.fault = fault


def missing_hint(texts: Iterable[str]) -> str:
    cut = (text if len(text) <= _LONGEST_HINT else f"{text[:40]}*" for text in texts)
    return " ".join(f"--missing {typed(text)}" for text in cut)


def label_hint(texts: Iterable[str]) -> str:
    short = [text for text in texts if len(text) <= _LONGEST_HINT] or ["TEXT"]
    return " ".join(f"--label {typed(f'{text}=NUMBER')}" for text in short)


class Cells:
    """Reads each cell's rating, or NaN if it has none. Raises `BadCell`."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self._numbers = NumberReader(
            DECIMAL_MARKS.get(reading.decimal or ""), comma_is_usual=table.delimiter == ";"
        )
        # A workbook's own numbers reach us with a point, whatever its texts use.
        self._has_true_points = table.delimiter is None and reading.decimal == "comma"
        self._given = {fold(text): value for text, value in reading.labels.items()}
        self._missing = {fold(text) for text in reading.missing}
        self._missing_starts = tuple(
            text[:-1] for text in self._missing if re.fullmatch(r".+\*", text)
        )
        self._missing_numbers = [NumberReader().read(text) for text in reading.missing]
        self._has_codes = any(map(is_number, self._given))
        self._scale: dict[str, float] = {}
        self._labels: dict[str, str] = {}
        self._unknown: dict[str, str] = {}
        self._numbered: dict[str, float] = {}
        self._plain: dict[float, str] = {}
        self._known: dict[str, float] = {}
        self._is_stale = False
        #: The texts that were taken to mean no rating.
        self.blanks: dict[str, None] = {}

    def start_over(self) -> bool:
        """Whether a late label changed what earlier ones are worth, so that all must be reread."""
        was_stale, self._is_stale = self._is_stale, False
        if was_stale:
            self._known.clear()
        return was_stale

    def means_nothing(self, text: str) -> bool:
        folded = fold(text)
        if folded in self._given:
            return False
        is_declared = folded in self._missing or folded.startswith(self._missing_starts)
        return (
            is_declared or is_missing(text) or (not is_number(text) and labels.is_no_answer(text))
        )

    def is_label(self, text: str) -> bool:
        is_known = fold(text) in self._given or labels.standard_form(text) in labels.KNOWN
        return is_known or labels.split_number(text) is not None

    def read_all(self, texts: list[str]) -> Floats:
        if len(self._known) < _REMEMBERED:
            return look_up(self._known, texts, self._read)
        values = self._read_measurements(texts)
        return look_up({}, texts, self._read) if values is None else values

    def _read_measurements(self, texts: list[str]) -> Floats | None:
        """At the speed of `float`, if the cells hold nothing that it would read differently."""
        joined, size = "\n".join(texts), len(texts)
        usual = self._numbers.usual_mark()
        if self._has_codes or any(mark in joined and mark != usual for mark in ".,_"):
            return None
        if "," in joined:
            texts = joined.replace(",", ".").split("\n")
        with suppress(ValueError):
            try:
                values = np.array(texts, dtype=float)
            except ValueError:
                gaps = {text: "-nan" if text else "nan" for text in self.blanks}
                values = np.array(list(map(gaps.get, texts, texts)), dtype=float)
            if len(values) == size and not np.isinf(values).any():
                for code in self._missing_numbers:
                    values[values == code] = _DECLINED
                return values
        return None

    def _read(self, text: str) -> float:
        if (value := self._given.get(fold(text))) is not None:
            return value
        if not self.means_nothing(text):
            if self._has_true_points and _ONE_GROUP.fullmatch(text) and "." in text:
                raise BadCell(
                    text,
                    "may be a number, or a text that means thousands. Convert the workbook's "
                    "texts to numbers, and leave out --decimal.",
                )
            if (value := self._numbers.read(tidy(text))) is None:
                return self._read_label(text)
            if value not in self._missing_numbers:
                if len(self._plain) < _REMEMBERED:
                    self._plain.setdefault(value, text)
                return value
        self.blanks[tidy(text)] = None
        return _DECLINED if tidy(text) else math.nan

    def _read_label(self, text: str) -> float:
        if numbered := labels.split_number(text):
            return self._numbered.setdefault(tidy(text), numbered[0])
        label = labels.standard_form(text)
        if label not in self._scale:
            scale = labels.scale_with({*self._labels, label})
            if scale is None:
                self._unknown.setdefault(fold(text), tidy(text))
                if len(self._unknown) > _MOST_LABELS:
                    raise self._unknown_labels()
                return math.nan
            if any(scale[each] != self._scale[each] for each in self._labels):
                self._is_stale = True
            self._scale = scale
        self._labels.setdefault(label, tidy(text))
        return self._scale[label]

    def _unknown_labels(self) -> BadCell:
        first, *others = texts = list(self._unknown.values())
        fault = "is not a number" + " or on the scale of the other labels" * bool(self._labels)
        if len(measures := list(filter(_WITH_UNIT.fullmatch, texts))) > 3:
            return BadCell(
                measures[0],
                f"is a number with other marks, like {listed(measures[1:], 2)}. Save the numbers "
                "alone and in one unit, or name other columns with --columns or --value.",
            )
        if len(texts) > _MOST_LABELS:
            fault += (
                f", and neither are {_MOST_LABELS} or more others, such as {listed(others[:3])}"
            )
            return BadCell(first, f"{fault}. Name the ratings with --columns or --value.")
        if others:
            fault += (
                f". Nor {'are' if others[1:] else 'is'} {listed(others, _MOST_LABELS)}. For each "
                f"that means no rating, add {missing_hint(texts)}. For each that is a rating"
            )
        else:
            fault += f". If it means no rating, add {missing_hint(texts)}. If it is a rating"
        known = f" The other labels count as {', '.join(self.legend())}." * bool(self._labels)
        return BadCell(first, f"{fault}, add {label_hint(texts)}.{known}")

    def check(self, count_texts: Callable[[], Counter[str]]) -> None:
        """Refuse what could be read in two ways, now that the whole file has been seen."""
        if self._unknown:
            raise self._unknown_labels()
        if doubtful := self._numbers.doubtful():
            raise BadCell(
                doubtful,
                "may be a fraction or thousands. Say which mark the file uses for decimals, "
                "with --decimal point or --decimal comma.",
            )
        if self._labels:
            self._check_scale()
        if self._plain and (self._labels or self._given) and not self._has_codes:
            self._check_strays(count_texts())

    def _check_scale(self) -> None:
        """Every other rating must fit the usual scale that the known labels were read on."""
        texts, points = list(self._labels.values()), self._scale.values()
        for text, value in (self._given | self._numbered).items():
            words = numbered[1] if (numbered := labels.split_number(text)) else text
            usual = self._scale.get(labels.standard_form(words), value)
            if usual != value or not min(points) <= value <= max(points):
                raise BadCell(
                    texts[0],
                    f'has no --label, and "{text}" as {value:g} does not fit its usual scale. '
                    f"Add {label_hint(texts)}.",
                )
        if off := [text for value, text in self._plain.items() if value not in points]:
            code = f"If it means no rating, add {missing_hint(off)}. Otherwise choose"
            raise BadCell(
                off[0],
                f'is not on the scale of "{texts[0]}" and the other labels. '
                f"{code if len(off) <= 3 else 'Choose'} the ratings with --columns or --value, "
                f"or give the labels their numbers: {label_hint(texts)}.",
            )

    def _check_strays(self, counts: Counter[str]) -> None:
        """A scale may have words at its ends only, so numbers between those are no strays."""
        worth = {*self._given.values(), *(self._scale[label] for label in self._labels)}
        numbers = sum(n for text, n in counts.items() if is_number(text))
        if _STRAY * numbers >= sum(n for text, n in counts.items() if self.is_label(text)):
            return
        is_between = {value: min(worth) < value < max(worth) for value in self._plain}
        strays = [
            tidy(text)
            for value, text in self._plain.items()
            if self._labels or value in worth or not is_between[value]
        ]
        if len(strays) > MOST_NUMBERS_HINTED:
            raise BadCell(
                strays[0],
                f"is one of {len(strays):,} numbers among labels. Choose the ratings with "
                "--columns, --value or --where.",
            )
        if strays:
            raise BadCell(
                strays[0],
                f"is a number among labels. If it is a slip, add {missing_hint(strays)}. "
                f"If it is a rating, add {label_hint(strays)}.",
            )

    def legend(self) -> list[str]:
        """What the labels that were known already were taken to be worth."""
        ranked = sorted((self._scale[label], text) for label, text in self._labels.items())
        return [f'"{text}" = {value:g}' for value, text in ranked]


class Counts(Cells):
    """Cells that say how many ratings there are."""

    def read_all(self, texts: list[str]) -> Floats:
        return look_up(self._known, texts, self._read)

    def _read(self, text: str) -> float:
        if self.means_nothing(text):
            return math.nan
        value = self._numbers.read(tidy(text))
        # 1.000 passes for a whole number, though in a count it more likely means a thousand.
        if _ONE_GROUP.fullmatch(tidy(text)) and 0 < (value or 0) < 1000:
            raise BadCell(
                text,
                "may be a fraction or thousands. If the file groups thousands so, add "
                f"--decimal {'point' if ',' in text else 'comma'}; else write whole numbers.",
            )
        if value is None or value < 0 or value % 1 or value > 1e12:
            raise BadCell(
                text,
                f"is not a count up to 10¹². If it means none, add {missing_hint([tidy(text)])}.",
            )
        return value

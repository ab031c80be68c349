"""Whose each rating is: its rater's and its case's. This is worked out only when it is needed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import compress

import attrs
import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Ints

from .cells.lookup import Texts, merge
from .columns.describe import Column
from .columns.groups import NOBODY, GroupColumns, is_plain_id
from .columns.names import loosely
from .responses import Grouping, Responses
from .wording import counted, typed

#: Fewer ratings than this are often in order by chance.
_SORTED_BY_CHANCE = 8
#: Beyond this, people who have a row each go by its number, which saves keeping their names.
_MANY_ROWS = 100_000
#: An address, or an ID such as "U7", is one person's even if it fills the column.
_SOMEONE = re.compile(r"@|[^\W\d].*\d")


@attrs.frozen(eq=False, slots=False)
class Authors:
    #: Without raters or cases.
    bare: Responses
    columns: GroupColumns = attrs.Factory(GroupColumns)
    #: Those columns' cells. They may go on below the ratings.
    texts: Mapping[Column, Texts] = attrs.Factory(dict)
    #: The axis of the cells along which each place is one rater's, if no column says otherwise.
    axis: int | None = None

    @cached_property
    def found(self) -> tuple[Responses, list[str]]:
        """The responses with their raters and cases, and notes on those."""
        notes: list[str] = []
        raters = self._group(self.columns.rater, "person", "--rater", notes)
        cases = self._group(self.columns.case, "case", "--case", notes)
        if raters is None and cases is None and self.axis is not None:
            cells = self.bare.cells
            if _is_sorted(cells.T if self.axis else cells):
                notes.append("Each item's ratings are sorted, so they were not paired by place.")
            else:
                places = np.arange(size := cells.shape[self.axis])
                raters = Grouping(np.expand_dims(places, 1 - self.axis), range(1, size + 1))
        return attrs.evolve(self.bare, raters=raters, cases=cases), notes

    def _group(
        self, column: Column | None, noun: str, option: str, notes: list[str]
    ) -> Grouping | None:
        if column is None:
            return None
        size = len(self.bare.cells)
        is_large = noun == "person" and size > _MANY_ROWS
        if is_large and (firsts := self.texts[column].first_rows()) is not None:
            notes.append(f"{column} names another person in nearly every row.")
            return Grouping(firsts[:size, None], range(1, size + 1), str(column))
        codes, names = self.texts[column].coded()
        if noun == "person":  # "Ann" is "ann", and to merge two people only proves less.
            codes, names = merge(
                codes, names, _person if column in self.columns.guessed else loosely
            )
        codes, is_guess = codes[:size], column in self.columns.guessed
        is_filled = ~np.isnan(self.bare.cells).all(axis=1)
        is_used = np.bincount(codes[is_filled], minlength=len(names)) > 0
        number = int(is_used.sum())
        if not any(compress(names, is_used)):
            if not is_guess:
                raise InputError(f"{option} names {column}, which is empty. Give {option} none.")
            return None
        is_alone = noun == "person" and number == 1
        if is_guess and is_alone and not _SOMEONE.search(names[is_used.argmax()]):
            notes.append(
                f"Skipped {column}, which has one value and so tells no raters apart. If one "
                f"person gave all of these, add --rater {typed(column.name)}."
            )
            return None
        if is_guess and noun == "case" and (number == 1 or self._is_no_case(column, codes)):
            notes.append(f"Skipped {column}, which names no cases that the items share.")
            return None
        if "" in names and is_used[blank := names.index("")]:
            blanks = np.flatnonzero(is_filled & (codes == blank))
            if self.axis == 0:
                codes = codes.copy()
                codes[blanks] = len(names) + np.arange(len(blanks))
                names, number = [*names, *[""] * len(blanks)], number + len(blanks) - 1
            else:  # As one, they can only prove less.
                notes.append(f"Took {counted(len(blanks), 'row')} with no {column} as one {noun}.")
        if is_guess:
            way_out = f"{option} COL or {option} none overrules that"
            notes.append(f"{column} names {counted(number, noun)}; {way_out}.")
        return Grouping(codes[:, None], names, str(column))

    def _is_no_case(self, column: Column, codes: Ints) -> bool:
        """A plain ID may number the rows or the items, and then no two items share one."""
        if not is_plain_id(column):
            return False
        items = self.bare.items[:, 0]
        item_of = np.zeros(codes.max() + 1, dtype=np.int64)
        item_of[codes] = items
        return bool((item_of[codes] == items).all())


def _person(name: str) -> str:
    return "" if NOBODY.fullmatch(name) else loosely(name)


def _is_sorted(values: Floats) -> bool:
    """Whether each column was sorted by itself, so that a row is nobody's."""
    if len(values) < _SORTED_BY_CHANCE:
        return False
    steps = np.diff(values[:: max(len(values) // 1000, 1)], axis=0)
    rises, falls = (steps > 0).any(axis=0), (steps < 0).any(axis=0)
    return bool((rises | falls).sum() > 1 and not (rises & falls).any())

"""Which columns say who rated, and on which case."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework import InputError
from bestk_framework.plugin import Ints
from bestk_kit.tables import Table, fold

from ..wording import counted
from .columns import CASES, PEOPLE, Column, find_column
from .options import Reading
from .responses import Grouping, Responses

_SUFFIX = r"s?( ?(id|uuid|name|no|nr|num|number|code|idx|index))?"
#: In each list, a column that fits an earlier pattern is the better guess.
_RATERS = [
    re.compile(rf"(.+ )?({PEOPLE}) ?(id|uuid)"),
    re.compile(rf"({PEOPLE}){_SUFFIX}|(prolific )?pid|uid"),
    re.compile(rf"(session|response|assignment|submission) ?(id|uuid)|session{_SUFFIX}"),
    re.compile(r"(.+ )?e ?mail( address)?|who"),
]
_CASES = [
    re.compile(rf"((input|meta|metadata) )?({CASES}){_SUFFIX}|qid"),
    re.compile(r"(doc|document|sample|prompt|input|test|trial|hit|image|text) ?(id|idx|index)"),
    re.compile(r"id|idx"),
]


@attrs.frozen
class GroupColumns:
    rater: Column | None = None
    case: Column | None = None

    @property
    def columns(self) -> list[Column]:
        return list(filter(None, [self.rater, self.case]))


def find_groups(
    table: Table, reading: Reading, columns: Sequence[Column], used: Collection[Column | None]
) -> GroupColumns:
    """As the options say, or else by the columns' usual names."""
    rater, case = (
        None if name is None or is_declined(name) else columns[find_column(table, name, option)]
        for name, option in ((reading.rater, "--rater"), (reading.case, "--case"))
    )
    if any(column and column in used for column in (rater, case)) or (rater and rater is case):
        raise InputError(
            f"The options give {rater or case} of {table.name} two uses. Name the ratings' own "
            "columns with --value or --columns, and another with --rater or --case."
        )
    free = [column for column in columns if column not in (*used, rater, case)]
    if reading.rater is None:
        rater = _first_match(_RATERS, free)
    if reading.case is None:
        case = _first_match(_CASES, free)
        # A plain ID beside several items' columns only numbers the rows.
        if case and len(used) > 2 and _CASES[-1].fullmatch(case.words):
            case = None
    return GroupColumns(rater, case)


def is_declined(name: str | None) -> bool:
    return name is not None and fold(name) == "none"


def _first_match(patterns: list[re.Pattern[str]], columns: list[Column]) -> Column | None:
    found = (c for pattern in patterns for c in columns if pattern.fullmatch(c.words))
    return min(found, key=lambda column: not column.texts, default=None)


def group_by_columns(
    responses: Responses,
    reading: Reading,
    groups: GroupColumns,
    coded: Mapping[Column, tuple[Ints, list[str]]],
) -> tuple[Responses, list[str]]:
    """The responses with their raters and cases, and a note on each column that was guessed."""
    is_wide = responses.cells.shape[1] > 1
    is_filled = ~np.isnan(responses.cells).all(axis=1)
    found: dict[str, Grouping] = {}
    notes = []
    for field, noun, column, option, name in (
        ("raters", "person", groups.rater, "--rater", reading.rater),
        ("cases", "case", groups.case, "--case", reading.case),
    ):
        if column is None:
            continue
        codes, names = coded[column]
        is_used = np.bincount(codes[is_filled], minlength=len(names)) > 0
        if not any(compress(names, is_used)):
            if name is not None:
                raise InputError(f"{option} names {column}, which is empty. Give {option} none.")
            continue
        if name is None and noun == "case" and _is_no_case(responses, column, codes, is_used):
            continue
        number = counted(int(is_used.sum()), noun)
        if "" in names and is_used[blank := names.index("")]:
            blanks = np.flatnonzero(is_filled & (codes == blank))
            if is_wide:
                codes = codes.copy()
                codes[blanks] = len(names) + np.arange(len(blanks))
                names = [*names, *[""] * len(blanks)]
                number = counted(int(is_used.sum()) + len(blanks) - 1, noun)
            else:  # As one, they can only prove less.
                notes.append(
                    f"Counted {counted(len(blanks), 'row')} with no {column} as one {noun}."
                )
        found[field] = Grouping(codes[:, None], names, str(column))
        if name is None:
            notes.append(f"{column} names {number}; {option} COL or {option} none overrules that.")
    return attrs.evolve(responses, raters=found.get("raters"), cases=found.get("cases")), notes


def _is_no_case(
    responses: Responses, column: Column, codes: Ints, is_used: NDArray[np.bool_]
) -> bool:
    """Whether a column that is only named like one of cases turns out to be something else."""
    if np.count_nonzero(is_used) == 1:
        return True
    if not _CASES[-1].fullmatch(column.words):
        return False
    # A plain ID may number the rows or the items, and then no two items share one.
    items = responses.items[:, 0]
    item_of = np.zeros(len(is_used), dtype=np.int64)
    item_of[codes] = items
    return bool((item_of[codes] == items).all())

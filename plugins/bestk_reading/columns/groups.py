"""Which columns say who rated, and on which case."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import attrs

from bestk_framework import InputError

from ..options import Reading
from ..tables import Table, fold
from .describe import CASES, PEOPLE, Column, find_column

_PLAIN_ID = re.compile("id|idx")
_MODEL = re.compile(r"gpt|^\W*(claude-|gemini|llama|mistral|qwen|deepseek)", re.IGNORECASE)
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
    _PLAIN_ID,
]


@attrs.frozen
class GroupColumns:
    rater: Column | None = None
    case: Column | None = None
    #: Those of the two that no option named.
    guessed: Collection[Column | None] = ()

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
        rater = _first_match(_RATERS, [column for column in free if not _names_models(column)])
    if reading.case is None:
        case = _first_match(_CASES, free)
    if case in free and case and is_plain_id(case) and len(used) > 2:
        # Beside several items' columns, it says whose row this is.
        rater, case = rater or (case if reading.rater is None else None), None
    return GroupColumns(rater, case, [column for column in (rater, case) if column in free])


def _names_models(column: Column) -> bool:
    """Models that judge are no sample of people."""
    return bool(column.texts) and all(map(_MODEL.search, column.texts))


def is_plain_id(column: Column) -> bool:
    return bool(_PLAIN_ID.fullmatch(column.words))


def is_declined(name: str | None) -> bool:
    return name is not None and fold(name) == "none"


def _first_match(patterns: list[re.Pattern[str]], columns: list[Column]) -> Column | None:
    found = (c for pattern in patterns for c in columns if pattern.fullmatch(c.words))
    return min(found, key=lambda column: not column.texts, default=None)

"""Finding a table's header among the titles and export details that surround it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from .numbers import is_missing, is_number

_SEARCHED_ROWS = 30
_PLAIN_ANSWERS = frozenset({"Response", "Open-Ended Response"})
_QUALTRICS_COLUMNS = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}


def find_header(rows: Sequence[list[str]]) -> int:
    """The index of the header in the first rows of a file, of which one at least has text."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    widths = sorted(_named(rows[index]) for index in filled)
    usual = max(widths[len(widths) // 2], min(widths[-1], 2))
    # The corner above a column of row names is often left blank.
    first = next(i for i in filled if _named(rows[i]) + (not rows[i][0]) >= usual)
    if first > _SEARCHED_ROWS:
        return filled[0]

    above = rows[first - 1] if first else []
    if _numbers(rows[first]) and _named(above) > 1 and _is_words(above):
        return first - 1  # a header that leaves some columns unnamed

    # Export details can be as wide as the table, and then a blank row sets them apart.
    gap = next((i for i in range(first, min(len(rows), _SEARCHED_ROWS)) if not any(rows[i])), None)
    after = [index for index in filled if gap is not None and index > gap][:2]
    if len(after) == 2 and _is_words(rows[after[0]]) and _named(rows[after[0]]) >= usual:
        numeric = _numbers(rows[after[1]])
        details = rows[first + 1 : gap]
        if numeric and not (details and all(numeric & _numbers(row) for row in details)):
            return after[0]
    return first


def count_qualtrics_rows(header: Sequence[str], below: Sequence[list[str]]) -> int:
    """How many of the rows below the header are the question texts and IDs that Qualtrics adds."""
    for count, row in enumerate(below[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return count
    return int(bool(below) and not _QUALTRICS_COLUMNS.isdisjoint(zip(header, below[0])))  # noqa: B905


def has_second_header(rows: Sequence[list[str]]) -> bool:
    """Whether the first two rows are SurveyMonkey's: questions, and under them their items."""
    if len(rows) < 3 or not rows[0] or not rows[0][0] or _named(rows[0]) < 2:
        return False
    questions, items = rows[:2]
    if [cell.replace(" ", "") for cell in questions[:2]] == ["RespondentID", "CollectorID"]:
        return not any(items[:2])
    marks = [q for q, item in zip(questions, items, strict=False) if item in _PLAIN_ANSWERS]
    return bool(marks) and all(marks) and _PLAIN_ANSWERS.isdisjoint(rows[2])


def join_headers(questions: Sequence[str], items: Sequence[str]) -> tuple[str, ...]:
    """`Question - item`, where a question stands only above the first of its items."""
    names, question = [], ""
    for above, item in zip_longest(questions, items, fillvalue=""):
        question = above or (question if item else "")
        names.append(question if item in ("", "Response") else f"{question} - {item}")
    return tuple(names)


def _named(row: list[str]) -> int:
    return sum(map(bool, row))


def _numbers(row: list[str]) -> set[int]:
    return {column for column, cell in enumerate(row) if is_number(cell)}


def _is_words(row: list[str]) -> bool:
    return not any(is_number(cell) or is_missing(cell) for cell in row if cell)

"""Which columns say who rated, and on which case."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import groupby

import attrs

from bestk_framework import InputError

from ..options import Reading
from ..tables import Table, fold
from ..wording import typed
from .describe import CASES, PEOPLE, Column, find_column

OVERLAP = (
    "The folds of a cross-validation share their training data, so they are not independent. "
    "The result is approximate, and about this data set."
)
#: What forms write in place of a name.
NOBODY = re.compile(r"anon(ym(ous|e)?)?|an[oó]nimo|anoniem|unknown|guest", re.IGNORECASE)
_RUNS = re.compile(
    r"(fold|split|task|seed|dataset|benchmark|run) ?(\d+( .+)?|id|name|no|idx|index)?"
)
_ID_NAME = re.compile(r"(.+ )?(id|uuid|hash|ip( address)?)|.{2,}(?<![aeiour])(?<!val)id")
_ID_TEXT = re.compile(r"\D{0,12}\d+|[\da-fA-F-]{8,}|[A-Z\d]{8,}")
_CODE = re.compile(r"[A-Za-z]{1,4}[-_ ]?\d+")
_NAME = re.compile(r"((full|first|last|nick|your) ?)?name|initials")
_SETTING = re.compile(
    r".*\b(trial|block|round|batch|epoch|step|iter\w*|rep\w*|size|year|age|temp(erature)?|layers?"
    r"|depth|length|level|shots?|threads)\b.*"
)
#: These may well group the rows, but they are nobody.
_THING = re.compile(
    r".*\b(run|exp(eriment)?|job|[cg]pu|host|config\w*|commit|version|category|genre|class|group"
    r"|model|system|product|item|stimulus|file|day|week|month)\b.*"
)
#: With fewer values, a column of IDs is asked about.
_FEWEST_PEOPLE = 5
#: So many rows in a row with one value are no accident.
_BLOCK = 4
_PLAIN_ID = re.compile("id|idx")
MODEL = re.compile(r"gpt|^\W*(claude-|gemini|llama|mistral|qwen|deepseek)", re.IGNORECASE)
_SUFFIX = r"s?( ?(id|uuid|name|no|nr|num|number|code|idx|index))?"
#: In each list, a column that fits an earlier pattern is the better guess.
_RATERS = [
    re.compile(rf"(.+ )?({PEOPLE}) ?(id|uuid)"),
    re.compile(rf"({PEOPLE}){_SUFFIX}|(prolific )?pid|uid|(sub|part|resp|pp) ?(id|n[or])"),
    re.compile(r"sid|sub|ppt|ppn?|turk ?id"),
    re.compile(rf"(session|response|assignment|submission) ?(id|uuid)|session{_SUFFIX}"),
    re.compile(r"(.+ )?e ?mail( address)?|who"),
]
_CASES = [
    re.compile(rf"((input|meta|metadata) )?({CASES}){_SUFFIX}|qid"),
    re.compile(
        r"(doc|document|sample|prompt|input|test|trial|hit|image|text|clip|audio|video|article"
        r"|passage|story|conversation|dialog(ue)?|pair|scenario) ?(id|idx|index)"
    ),
    _PLAIN_ID,
]


@attrs.frozen
class GroupColumns:
    rater: Column | None = None
    case: Column | None = None
    #: Those of the two that no option named.
    guessed: Collection[Column | None] = ()
    #: Questions about a column that may name the raters, and was not taken to.
    doubts: Sequence[str] = ()

    @property
    def columns(self) -> list[Column]:
        return list(filter(None, [self.rater, self.case]))


def find_groups(
    table: Table,
    reading: Reading,
    columns: Sequence[Column],
    used: Collection[Column | None],
    items: Column | None,
) -> GroupColumns:
    """As the options say, or else by the columns' usual names, or by how they group the rows."""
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
        rater = _first_match(_RATERS, [column for column in free if _may_be_people(column)])
    if reading.case is None:
        case = _first_match(_CASES, free)
    if case in free and case and is_plain_id(case) and len(used) > 2:
        # Beside several items' columns, it says whose row this is.
        rater, case = rater or (case if reading.rater is None else None), None
    doubts = []
    if items and not rater and reading.rater is None and (not case or is_plain_id(case)):
        found = [column for column in free if column is not case and _groups(column, items)]
        rater = next(filter(_looks_like_ids, found), None)
        doubts = [
            f"{column} groups the rows, which were taken as independent. If it says who answered, "
            f"give --rater {typed(column.name)}; if it names cases, --case; if neither, "
            "--rater none."
            for column in found[: not rater]
        ]
    return GroupColumns(rater, case, [c for c in (rater, case) if c in free], doubts)


def noun_of(groups: GroupColumns, sources: Sequence[Column]) -> str:
    """What the independent rows are, if the columns say that they are not people."""
    if groups.rater or (groups.case and is_plain_id(groups.case)):
        return ""
    if groups.case:
        is_varied = len(set(groups.case.texts)) > 1
        return (run[1] if (run := _RUNS.fullmatch(groups.case.words)) else "case") * is_varied
    runs = {run[1] if (run := _RUNS.fullmatch(column.words)) else "" for column in sources}
    return runs.pop() if len(runs) == 1 < len(sources) else ""


def _groups(column: Column, items: Column) -> bool:
    """Whether its values repeat apart from the items, and come in blocks or look like IDs."""
    texts, values = column.texts, set(column.texts)
    is_setting = column.is_derived or column.is_housekeeping or _SETTING.fullmatch(column.words)
    if is_setting or len(values) < 2 or not column.name or not _may_be_people(column):
        return False
    if len(texts) == len(items.texts):
        pairs = set(zip(texts, items.texts, strict=True))
        # Each value may span several items, or each item have several values of its own.
        if len(pairs) < 1.5 * len(values) and len(values) < 2 * len(set(items.texts)):
            return False
    is_coded = len(values) >= _FEWEST_PEOPLE and all(map(_CODE.fullmatch, values))
    if is_coded or _ID_NAME.fullmatch(column.words) or _NAME.fullmatch(column.words):
        return 2 * len(values) <= len(texts)
    blocks = sum(1 for _ in groupby(texts))
    return len(values) > 2 and blocks == len(values) and _BLOCK * blocks <= len(texts)


def _looks_like_ids(column: Column) -> bool:
    values = set(column.texts)
    if len(values) < _FEWEST_PEOPLE or _THING.fullmatch(column.words):
        return False
    return all(map(_ID_TEXT.fullmatch, values)) or bool(_ID_NAME.fullmatch(column.words))


def _may_be_people(column: Column) -> bool:
    """Models that judge are no sample of people, and "anonymous" is nobody's name."""
    tests = MODEL.search, NOBODY.fullmatch
    return not column.texts or not any(all(map(test, column.texts)) for test in tests)


def is_plain_id(column: Column) -> bool:
    return bool(_PLAIN_ID.fullmatch(column.words))


def is_declined(name: str | None) -> bool:
    return name is not None and fold(name) == "none"


def _first_match(patterns: list[re.Pattern[str]], columns: list[Column]) -> Column | None:
    found = (c for pattern in patterns for c in columns if pattern.fullmatch(c.words))
    return min(found, key=lambda column: not column.texts, default=None)

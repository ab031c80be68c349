"""What a plugin gives to have another tool's files read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import attrs


@attrs.frozen
class Metric:
    """One of the things that a log measures."""

    name: str
    #: Whether less is better, as for times. None if the log does not say.
    minimize: bool | None = None
    #: The lowest and the highest value, if the tool guarantees them.
    scale: tuple[float, float] | None = None
    unit: str = ""
    #: False for a side figure, such as latency beside a score, which is read only if named.
    is_main: bool = True


@attrs.define
class Score:
    """One row of a log: what one arm scored, by one metric."""

    #: Empty if the user has to name a field with `--item`.
    arm: str
    #: A text is read like a table's cell. None if there is no score.
    value: float | str | None
    #: None for a row that stands for every metric, as a failed run may.
    metric: Metric | str | None = attrs.field(default="score", kw_only=True)
    #: The ID of the test case, the same for every arm and every repeat. If there is a field
    #: "task", it need be unique only within that.
    case: str | None = attrs.field(default=None, kw_only=True)
    #: The case itself, as text or as JSON's values. It finds the case in a list without IDs.
    content: object = attrs.field(default=None, kw_only=True)
    #: Who gave the score, if a person did.
    rater: str | None = attrs.field(default=None, kw_only=True)
    #: Why there is no score, if the run failed.
    error: str | None = attrs.field(default=None, kw_only=True)
    #: Further columns, for `--where`, `--item`, `--case` and `--rater`.
    fields: Mapping[str, object] = attrs.field(factory=dict, kw_only=True)


@attrs.frozen(kw_only=True)
class _Tool:
    name: str
    help: str
    #: What the tool calls a case, or one run if there are no cases: "task", "fold", "run".
    noun: str = ""
    #: Fields whose values must not be averaged. If one has several, the user has to choose.
    choices: Sequence[str] = ()
    #: Fields that tell apart arms of one name, such as a prompt. They join the name if they vary.
    variants: Sequence[str] = ()
    #: Why its rows are not independent, if they are not. The result is then approximate.
    caveat: str = ""
    #: How to make the tool keep each score, for a file that has only summaries.
    advice: str = ""
    #: Whether a skipped question has a row, so that one without a row was never asked.
    lists_skips: bool = False


@attrs.frozen(kw_only=True)
class Format(_Tool):
    """The files that one tool writes."""

    #: Gets a file's path and its first 64,000 characters.
    recognises: Callable[[Path, str], bool]
    #: Yields a file's scores one by one, and any remarks on it as sentences.
    read: Callable[[Path], Iterable[Score | str]]


@attrs.frozen(kw_only=True)
class TableFormat(_Tool):
    """A tool that exports a table, whether as CSV, xlsx, JSON, Parquet or a data frame."""

    #: Gets the columns' names in lower-case words: `RespondentID` is "respondent id".
    #: A name that asks a question ends in "?".
    recognises: Callable[[Sequence[str]], bool]
    #: Gets the rows, as texts by column. Without it, the table is read like any other.
    read: Callable[[Iterable[Mapping[str, str]]], Iterable[Score | str]] | None = None
    #: A regular expression for the columns that the tool adds, in the same words.
    housekeeping: str = "(?!)"
    #: Whether each row is one person's answers to all the questions.
    is_survey: bool = False
    #: The column that marks rows which should not count, and those marks in lower case.
    status: str | None = None
    marks: frozenset[str] = frozenset()
    #: Whether marked rows are left out. Otherwise they count, with a remark.
    drops_marked: bool = False


@attrs.frozen
class Reader:
    """Reads whole files of scores. `known=PATH` uses the one named "files"."""

    name: str
    help: str
    #: Called as `read(paths, registry)`. Returns the scores, and sentences on what was read.
    read: Callable[..., tuple[Sequence[Score], Sequence[str]]]

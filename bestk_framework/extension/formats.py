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
    #: Whether the tool itself ranks by this one, so that it is read when no metric is named.
    is_main: bool = False


@attrs.define
class Score:
    """One row of a log: what one arm scored, by one metric."""

    arm: str
    #: None if the run failed or was not scored.
    value: float | str | None
    #: None for a row that stands for every metric, as a failed run may.
    metric: Metric | str | None = attrs.field(default="score", kw_only=True)
    #: The ID of the test case, the same for every arm and every repeat.
    case: str | None = attrs.field(default=None, kw_only=True)
    #: The case's own text, such as its question. It finds the case in a list that has no IDs.
    content: str | None = attrs.field(default=None, kw_only=True)
    #: Who gave the score, if a person did.
    rater: str | None = attrs.field(default=None, kw_only=True)
    #: Why the run failed, if it did.
    error: str | None = attrs.field(default=None, kw_only=True)
    #: Further columns, for `--where`, `--item` and `--case`.
    fields: Mapping[str, object] = attrs.field(factory=dict, kw_only=True)


@attrs.frozen(kw_only=True)
class Format:
    """The files that one tool writes."""

    name: str
    help: str
    #: Gets a file's path and up to 64 KB from its start, as text.
    recognises: Callable[[Path, str], bool]
    #: Yields a file's scores one by one, and any remarks on it as sentences.
    read: Callable[[Path], Iterable[Score | str]]
    #: What the tool calls a case, or one run if there are no cases: "task", "fold", "run".
    noun: str = "case"
    #: Fields whose values must never be averaged. If one has several, the user must choose.
    choices: Sequence[str] = ()


@attrs.frozen(kw_only=True)
class TableFormat:
    """A tool whose export is an ordinary table, with some columns and rows that are not data."""

    name: str
    help: str
    #: Gets the columns' names in lower-case words: `RespondentID` is "respondent id".
    #: A name that asks a question ends in "?".
    recognises: Callable[[Sequence[str]], bool]
    #: A regular expression for the columns that the tool adds, in the same words.
    housekeeping: str
    #: Whether each row is one person's answers to all the questions.
    is_survey: bool = False
    #: The column that marks rows which should not count, and those marks in lower case.
    status: str | None = None
    marks: frozenset[str] = frozenset()
    #: A pattern for the other rows, to offer the user. Without one, marked rows never count.
    keep: str | None = None
    #: The columns of items and of ratings, if they are always the same.
    item: str | None = None
    value: str | None = None
    #: Whether a skipped question has a row, so that one without a row was never asked.
    lists_skips: bool = False


@attrs.frozen
class Reader:
    """Reads whole files of scores. `known=PATH` uses the one named "files"."""

    name: str
    help: str
    #: Called as `read(paths, registry)`. Returns the scores, and sentences on what was read.
    read: Callable[..., tuple[Sequence[Score], Sequence[str]]]

"""How the user asks for a file to be read, from Python and from the command line."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import attrs
import click

from bestk_framework import InputError

DECIMAL_MARKS = {"point": ".", "comma": ","}

T = TypeVar("T")


def _texts(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str, [given] if isinstance(given, str | int) else given))


def _items(given: Mapping[str, T] | None) -> Iterable[tuple[str, T]]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"`counts`, `labels` and `where` take a mapping, and {given!r} is none.")
    return (given or {}).items()


def _numbers(given: Mapping[str, float] | None) -> dict[str, float]:
    numbers = {}
    for text, number in _items(given):
        try:
            numbers[str(text)] = float(number)
        except (TypeError, ValueError):
            numbers[str(text)] = math.nan
        if not math.isfinite(numbers[str(text)]):
            raise InputError(f'"{text}" must stand for a finite number, not "{number}".')
    return numbers


def _globs(given: Mapping[str, str | Iterable[str]] | None) -> dict[str, tuple[str, ...]]:
    return {str(column): _texts(globs) for column, globs in _items(given)}


@attrs.frozen(kw_only=True)
class Reading:
    """The keywords of `Replay` that say how to read the file."""

    item: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    value: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    rater: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    case: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    votes: bool = False
    columns: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    rows: bool = False
    counts: dict[str, float] = attrs.field(default=None, converter=_numbers)
    where: dict[str, tuple[str, ...]] = attrs.field(default=None, converter=_globs)
    labels: dict[str, float] = attrs.field(default=None, converter=_numbers)
    missing: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    header_row: int | None = None
    min_ratings: int = 1
    sheet: str | None = None
    decimal: str | None = None
    metric: str | None = None
    item_pattern: str | None = None
    #: What a run that failed, or has no score, counts as.
    failure_score: float | None = None
    #: Further plugins, for their formats.
    plugins: Any = ()

    def __attrs_post_init__(self) -> None:
        shapes = {
            "--value": self.value is not None,
            "--rows" if self.rows else "--columns": self.rows or bool(self.columns),
            "--counts": bool(self.counts),
        }
        given = [flag for flag, is_given in shapes.items() if is_given]
        if self.votes:
            if self.rows or self.counts or self.item is not None:
                raise InputError(
                    "--votes takes the two items' columns from --columns, and the winner's from "
                    "--value. Leave out --item, --rows and --counts."
                )
        elif len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} describe different shapes. Give one.")
        if given == ["--columns"] and self.item is not None:
            raise InputError(
                "With --columns each column is an item, so --item has no use. "
                "Leave it out, or add --rows if each row is an item."
            )
        if (self.rows or self.counts) and {self.rater, self.case} - {None, "none"}:
            raise InputError(
                "With --rows or --counts each row is an item, so no column names raters or cases. "
                "Leave out --rater and --case."
            )
        if self.metric is not None and self.value not in (None, self.metric):
            raise InputError("--metric and --value both name the scores. Give one.")
        try:
            re.compile(self.item_pattern or "")
        except re.error as error:
            raise InputError(
                f"--item-pattern takes a regular expression, such as '([^/]+)/': {error}."
            ) from error
        if self.failure_score is not None and not math.isfinite(self.failure_score):
            raise InputError(f"--failure-score must be finite, not {self.failure_score}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"--header-row must be 0 or more, not {self.header_row}.")
        if self.min_ratings < 1:
            raise InputError(f"--min-ratings must be 1 or more, not {self.min_ratings}.")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f'--decimal must be point or comma, not "{self.decimal}".')


def reading_params() -> list[click.Parameter]:
    def option(*names: str, metavar: str, help: str, **more: Any) -> click.Option:
        return click.Option(names, metavar=metavar, help=help, **more)

    return [
        click.Argument(["file"], nargs=-1, required=True, metavar="FILE..."),
        option("--item", metavar="COL", help="The column that names the items."),
        option("--item-pattern", metavar="REGEX", help="Name each item by this part of its name."),
        option("--metric", metavar="NAME", help="Which of a log's scores to read."),
        option("--value", metavar="COL", help="One row a rating: the column that holds it."),
        option(
            "--columns",
            metavar="GLOB|16-29",
            multiple=True,
            help="One column an item: these columns, by name or number. Repeat for more.",
        ),
        click.Option(["--rows"], is_flag=True, help="One row an item."),
        option("--counts", metavar="COL=RATING,…", help="Columns that count each level's ratings."),
        click.Option(["--votes"], is_flag=True, help="A log of votes, or a matrix of wins."),
        option("--rater", metavar="COL", help="The column that says who rated, or none."),
        option("--case", metavar="COL", help="The column that names the shared cases, or none."),
        option("--where", metavar="COL=GLOB", multiple=True, help="Keep only these rows."),
        option("--label", metavar="TEXT=NUMBER", multiple=True, help="What a text is worth."),
        option("--missing", metavar="TEXT", multiple=True, help="A text that means no rating."),
        option("--header-row", metavar="N", type=int, help="The row of column names; 0 for none."),
        option(
            "--min-ratings",
            metavar="N",
            type=int,
            default=1,
            help="Leave out items with fewer ratings.",
        ),
        option("--sheet", metavar="NAME", help="A workbook's sheet [the first with a table]."),
        option("--decimal", metavar="point|comma", help="The decimal mark, if 1,234 is unclear."),
    ]


def reading_keywords(
    *, counts: str | None, where: Iterable[str], label: Iterable[str], **others: Any
) -> dict[str, Any]:
    """The keywords of `Reading`, from the values of `reading_params` other than the file."""
    globs: dict[str, list[str]] = {}
    for condition in where:
        column, equals, glob = condition.partition("=")
        if not equals:
            raise InputError(f'--where takes COL=GLOB, as in "age=18-*", not "{condition}".')
        globs.setdefault(column, []).append(glob)
    levels = [] if counts is None else counts.strip().removesuffix(",").split(",")
    return others | {
        "counts": _pairs(levels, "--counts takes COL=RATING, as in bad=1,fair=2,good=3"),
        "labels": _pairs(label, '--label takes TEXT=NUMBER, as in "Very good=4"'),
        "where": globs,
    }


def _pairs(given: Iterable[str], usage: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        text, equals, number = pair.rpartition("=")
        if not equals:
            raise InputError(f'{usage}, not "{pair}".')
        if text.strip() in pairs:
            raise InputError(f'{usage}, and "{text}" only once.')
        pairs[text.strip()] = number
    return pairs

"""Which of a survey's columns ask the same question, each of another item."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

import attrs

from .describe import Column

#: How survey tools join a question and an item: `Q [item]`, `Q - item`, `Q? item` and `Q5_1`.
_QUESTION = re.compile(r"(.{2,}?) ?\[.+\]|(.{8,}) - .+|(.{8,}\?) .+|(Q[\d.]+)_\d+")
#: Four first words in common are a question too.
_OPENING = re.compile(r"([^\W\d]+,? ){4}")


@attrs.frozen
class Battery:
    """Columns that look like ratings of several items on one scale."""

    columns: Sequence[Column]
    #: Whether their names spell out a question, rather than merely looking alike.
    is_question: bool


def find_batteries(columns: Sequence[Column]) -> list[Battery]:
    """The largest first. If none stands out, all the columns on the usual scale are one."""
    by_stem: dict[tuple[str, bool], list[Column]] = defaultdict(list)
    times = Counter(column.name for column in columns)
    for column in columns:
        is_repeated = column.name and times[column.name] > 1
        by_stem[(column.name, True) if is_repeated else _stem(column)].append(column)
    batteries = [
        Battery(group if is_question else on_one_scale(group), is_question)
        for (_, is_question), group in by_stem.items()
    ]
    batteries = [battery for battery in batteries if len(battery.columns) > 1]
    found = sorted(batteries, key=lambda battery: (not battery.is_question, -len(battery.columns)))
    is_most = found and (found[0].is_question or 2 * len(found[0].columns) > len(columns))
    return found if is_most else [Battery(on_one_scale(columns), is_question=False)]


def _stem(column: Column) -> tuple[str, bool]:
    if asked := _QUESTION.fullmatch(column.name[:500]):
        return next(filter(None, asked.groups())), True
    if opening := _OPENING.match(column.name):
        return opening[0], True
    words = column.words.split()
    is_prefixed = len(words) > 1 and not column.name[-1].isdigit()
    return words[0] if is_prefixed else re.sub(r"\d+$", "#", "".join(words)), False


def on_one_scale(columns: Sequence[Column]) -> list[Column]:
    """Without the columns that reach far beyond a short scale which most of them share."""
    tops = {column: max(column.numbers) for column in columns if column.numbers}
    usual = median(tops.values()) if len(tops) > 2 else 0
    short = [number for c, top in tops.items() if top <= usual for number in set(c.numbers)]
    if not 3 <= usual <= 11 or any(number % 1 for number in short):
        return list(columns)
    return [column for column in columns if tops.get(column, usual) < max(2 * usual, 8)]


def as_option(columns: Sequence[Column]) -> str:
    spans: list[list[int]] = []
    for number in (column.index + 1 for column in columns):
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    return "--columns " + ",".join("-".join(map(str, span)) for span in spans)

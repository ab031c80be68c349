"""The columns of a result's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import attrs

from ..model.result_data import ArmResult, ResultData
from ..questions.measures import measure_of
from ..questions.question import Description
from ..questions.words import money


@attrs.frozen
class Column:
    heading: str
    cell: Callable[[ArmResult], str]


def columns_of(
    result: ResultData,
    rows: Sequence[ArmResult],
    description: Description,
    is_chosen: Callable[[ArmResult], bool],
    state: Callable[[ArmResult], str],
) -> Iterator[Column]:
    is_choice = not (result.order and rows[-1].selected)
    yield Column("", lambda arm: "✓" * (is_choice and is_chosen(arm)))
    name = Column("arm", lambda arm: arm.name)
    rank = Column("rank", lambda arm: _span(arm.rank_best or 1, arm.rank_worst or len(rows)))
    if result.order:
        place = {arm.name: number for number, arm in enumerate(rows, 1)}
        yield from (Column("#", lambda arm: str(place[arm.name])), name, rank)
        yield Column("beats", lambda arm: spans(place[name] for name in arm.beats or ()))
    else:
        yield from (name, Column("state", state), *[rank] * _has(rows, "rank_best"))
    yield _figures(measure_of(result).heading, "mean")
    if description.differences_from:
        yield _figures("difference", "difference", "+", blank=result.baseline)
        yield _figures("lower", "difference_lower", "+", blank=result.baseline)
        yield _figures("upper", "difference_upper", "+", blank=result.baseline)
    elif result.by == "mean" or _has(rows, "lower"):
        yield from (_figures("lower", "lower"), _figures("upper", "upper"))
    yield Column(result.unit, lambda arm: f"{arm.samples * result.sample_cost:,}")
    if result.samples_known:
        yield Column("known", lambda arm: f"{arm.known or 0:,}")
    if any(arm.failures for arm in rows):
        yield Column("failures", lambda arm: f"{arm.failures:,}")
    if _has(rows, "price"):
        yield Column("price", lambda arm: money(arm.price or 0))
    if _has(rows, "cost"):
        yield Column("cost", lambda arm: money(arm.cost or 0))


def legend_of(
    result: ResultData, rows: Sequence[ArmResult], description: Description, noun: str
) -> Iterator[str]:
    measure = measure_of(result)
    if result.order:
        yield (
            f"rank: where the {noun} may truly stand. beats: the rows (#) that it is shown to "
            f"beat. If neither of two {noun}s beats the other, they are not shown to differ."
        )
    elif _has(rows, "rank_best"):
        yield f"rank: where the {noun} may truly stand."
    if description.differences_from:
        shared = f", on the {result.rows} that both have" * bool(result.rows)
        shared *= not (result.is_analysis and result.by == "mean")
        yield (
            f"difference: {measure.difference} {description.differences_from}{shared}. "
            "lower and upper are its bounds."
        )
    elif not description.weighs_prices and _is_out_of_order(result, rows):
        met = "rivals" if result.duels else result.rows or "samples"
        cause = f"each {noun}'s figure is from its own {met}"
        if result.by == "wins" and not result.duels:
            cause = "it goes by wins"
        yield f"The answer does not follow the column {measure.heading}, since {cause}."


def spans(numbers: Iterable[int]) -> str:
    """Such as "2, 4–7"."""
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    listed = ([number for _, number in run] for _, run in runs)
    return ", ".join(_span(run[0], run[-1]) for run in listed)


def _is_out_of_order(result: ResultData, rows: Sequence[ArmResult]) -> bool:
    sign = -1 if result.minimize else 1
    means = [sign * float(f"{arm.mean:.4g}") for arm in rows if arm.mean is not None]
    return any(first < second for first, second in pairwise(means))


def _has(rows: Sequence[ArmResult], field: str) -> bool:
    return any(getattr(arm, field) is not None for arm in rows)


def _figures(heading: str, field: str, sign: str = "", blank: str | None = None) -> Column:
    def cell(arm: ArmResult) -> str:
        number = getattr(arm, field)
        return "" if number is None or arm.name == blank else f"{number:{sign}#.4g}".rstrip(".")

    return Column(heading, cell)


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"

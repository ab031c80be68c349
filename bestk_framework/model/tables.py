"""A result as a table: of text for a terminal, of HTML for a notebook, or a data frame."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import attrs

from .findings import ArmResult, Findings
from .wording import effort, summary

ROWS_SHOWN = 20

Column = tuple[str, Callable[[ArmResult], str]]


def table(result: Findings) -> tuple[list[str], list[list[str]], int]:
    ranked = result.ranked()
    shown = ranked[: max(ROWS_SHOWN, len(result.selected) + 5)]
    headings, cells = zip(*_columns(result, ranked), strict=True)
    rows = [[cell(arm) for cell in cells] for arm in shown]
    return list(headings), rows, len(ranked) - len(shown)


def legend(result: Findings, noun: str) -> Iterator[str]:
    """What the columns mean, where their headings cannot say it."""
    if result.order:
        yield (
            f"rank: where the {noun} may truly stand. beats: the rows (#) that it is shown to "
            f"beat. If neither of two {noun}s beats the other, they are not shown to differ."
        )
    if result.versus is not None:
        measure = "the mean less that of"
        if result.duels:
            measure = "wins less losses, as a share of the duels with"
        elif result.by == "wins":
            measure = "the share of higher scores less that of lower ones, against"
        yield f'difference: {measure} "{result.versus}". lower and upper are its bounds.'


def spans(numbers: Iterable[int]) -> str:
    """Such as "2, 4–7"."""
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    listed = ([number for _, number in run] for _, run in runs)
    return ", ".join(_span(run[0], run[-1]) for run in listed)


def notebook_html(result: Findings) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

    headings, rows, hidden = table(result)
    lines = [f"… and {hidden:,} more."] * bool(hidden)
    lines += [*legend(result, "arm"), f"{result.status}: {effort(result)}.", summary(result, "arm")]
    lines += [*result.remarks, *result.warnings]
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore"><table>'
        f"<thead>{row('th', headings)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
        f"{''.join(f'<p>{html.escape(line)}</p>' for line in lines)}</div>"
    )


def frame(result: Findings) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_frame() needs pandas: pip install pandas") from error

    arms = pd.DataFrame([attrs.asdict(arm, recurse=False) for arm in result.ranked()])
    differences = ["difference", "difference_lower", "difference_upper"]
    arms = arms.astype(dict.fromkeys(["mean", "lower", "upper", *differences], float))
    unasked = ["rank_best", "rank_worst", "beats"] * (not result.order)
    return arms.drop(columns=unasked + differences * (result.reference is None))


def _columns(result: Findings, ranked: Sequence[ArmResult]) -> Iterator[Column]:
    is_choice = result.status != "cycle" and not (result.order and ranked[-1].selected)
    is_ticked = is_choice and (result.samples or result.epsilon is not None)
    yield "", lambda arm: "✓" if arm.selected and is_ticked else ""
    if result.order:
        place = {arm.name: number for number, arm in enumerate(ranked, 1)}
        yield "#", lambda arm: str(place[arm.name])
        yield "arm", lambda arm: arm.name
        yield "rank", lambda arm: _span(arm.rank_best or 1, arm.rank_worst or len(ranked))
        yield "beats", lambda arm: spans(place[name] for name in arm.beats or ())
    else:
        yield "arm", lambda arm: arm.name
        yield "state", lambda arm: "reference" if arm.name == result.versus else arm.state
    yield _figures("won" if result.duels else "mean", "mean")
    if result.versus is not None:
        yield _figures("difference", "difference", "+", blank=result.versus)
        yield _figures("lower", "difference_lower", "+", blank=result.versus)
        yield _figures("upper", "difference_upper", "+", blank=result.versus)
    elif result.by == "mean" or any(arm.lower is not None for arm in ranked):
        yield _figures("lower", "lower")
        yield _figures("upper", "upper")
    yield result.unit, lambda arm: f"{arm.samples * result.sample_cost:,}"
    if any(arm.failures for arm in ranked):
        yield "failures", lambda arm: f"{arm.failures:,}"


def _figures(heading: str, field: str, sign: str = "", blank: str | None = None) -> Column:
    def cell(arm: ArmResult) -> str:
        number = getattr(arm, field)
        return "" if number is None or arm.name == blank else f"{number:{sign}#.4g}"

    return heading, cell


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"

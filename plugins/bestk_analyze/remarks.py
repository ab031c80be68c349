"""The sentences that follow an analysis's verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from bestk_framework import Result
from bestk_framework.plugin import Claims, Ints
from bestk_reading import Ratings
from bestk_reading.wording import about, counted, plural, quoted

from .blanks import Blanks
from .finding import Finding
from .method import MOST_PAIRED, Method
from .panel import Panel


def on_rows(
    result: Result, ratings: Ratings, panel: Panel | None, *, is_tested: bool
) -> Iterator[str]:
    """Who counted, and how they were compared."""
    one = result.unit.removesuffix("s")
    if panel is None:
        if not ratings.noun:
            yield (
                f"Each {one} counted as another person's. If a column says whose it is, give "
                "--rater."
            )
    else:
        noun = panel.noun
        total = counted(result.samples, one)
        yield f"Read {total} from {counted(panel.size, noun)}. Each {noun} counted once."
        cases = panel.responses.cases
        if panel.shared_cases and result.cases:
            these = "this one case" if result.cases == 1 else f"these {result.cases:,} cases"
            yield f"The result is about such people on {these}, and says nothing of other cases."
        if panel.kind == "cases" and panel.responses.raters:
            yield "One rater gave them all, so the result is about that rater's judgement."
        elif cases and len(cases.names) > panel.size + 1 and result.status == "exhausted":
            yield (
                f"For a result about these raters only, compared on the cases of {cases.column}, "
                "give --rater none."
            )
    if len(result.arms) > MOST_PAIRED and (panel or is_tested):
        yield f"With over {MOST_PAIRED:,} items, they were compared by their own intervals alone."
    elif is_tested:
        proof = "Leave out --approximate" if result.by == "wins" else "Give --scale alone"
        yield (
            f"The verdicts are those of {_tests(result)} under Holm's correction, which hold for "
            f"one look at a finished file. {proof} for bounds that assume less."
        )


def _tests(result: Result) -> str:
    return "paired t-tests" if result.rows or result.duels else "t-tests"


def on_t_tests(result: Result, proven: Finding, tested: Finding) -> Iterator[str]:
    """One line, if the usual test would settle more."""
    is_whole = tested.claims.tolerance <= result.epsilon_requested
    is_whole &= not len(tested.claims.cycle)
    if is_whole:
        gain = "settle it"
    elif tested.settled > proven.settled:
        others = result.versus is not None
        gain = (
            f"settle {tested.settled - others:,} of the {len(result.arms) - others:,} items, "
            f"against {proven.settled - others:,} here"
        )
    elif result.order and tested.wins > proven.wins:
        gain = f"part {counted(tested.wins, 'pair')}, against {proven.wins:,} here"
    else:
        return
    yield f"With --approximate, {_tests(result)} under Holm's correction would {gain}."


def on_going_on(
    result: Result,
    more: list[int] | None,
    rows: int | None,
    by: Method,
    claims: Claims,
    noun: str,
) -> Iterator[str]:
    firsts, seconds = claims.needed(result.epsilon_requested)
    if more is None:
        yield _obstacle(result, by, firsts, seconds)
        return
    items = counted(sum(map(bool, more)), "item")
    number = rows or math.ceil(sum(more) / (1 + result.duels))
    needed = f"{about(number)} more {plural(number, noun)}, {'for' if rows else 'of'} {items},"
    stay = "the means stay where" if result.by == "mean" else "the shares of wins stay as"
    way_out = "" if result.epsilon_requested else " A difference allowed by --epsilon takes fewer."
    yield f"About {needed} would settle it if {stay} they are.{way_out}"


def _obstacle(result: Result, by: Method, firsts: Ints, seconds: Ints) -> str:
    def pair(place: np.intp) -> str:
        return " and ".join(quoted(result.arms[side[place]].name) for side in (firsts, seconds))

    if by.met is not None and not (met := by.met[firsts, seconds]).all():
        return f"{pair(met.argmin())} never met, and only their own wins can settle that pair."
    is_tie = not abs(by.scores[firsts] - by.scores[seconds]).min()
    if is_tie and result.versus is None and not result.order:
        tie = f"Two items tie for place {len(result.selected)}"
    else:
        tie = "Some items that the answer must part are level"
    return (
        f"{tie}, so no number of {result.unit} is likely to settle it. Give --epsilon, the "
        "difference that is too small to matter."
    )


def on_blanks(
    ratings: Ratings, panel: Panel | None, blanks: Blanks | None, *, is_charged: bool
) -> Iterator[str]:
    """A warning on ratings that are missing from within a row, or from a file with no rows."""
    risk = "That misleads if what is missing would have been higher or lower."
    if blanks:
        row = blanks.panel.noun
        said = f"Some ratings are missing ({len(blanks.items):,}) where the same {row} has others"
        if (item := blanks.overrepresented) is not None:
            said += f", and {quoted(ratings.names[item])} has more than its share of them"
        if is_charged:
            yield f"{said}. The bounds hold whatever they would have been."
        else:
            yield f"{said}. They were left out, so the result is approximate. {risk}"
    elif not panel and not ratings.are_votes and (responses := ratings.responses):
        is_blank = np.isnan(responses.cells)
        if (is_blank if is_blank.shape[1] == 1 else is_blank & ~responses.is_unasked).any():
            yield f"Some ratings are missing, so an item's mean is that of the rest. {risk}"


def on_halves(panel: Panel) -> str:
    return (
        f"Some ratings are missing, so two items are compared among the {plural(2, panel.noun)} "
        "that have both. Those may be unlike the rest, so the result is approximate."
    )

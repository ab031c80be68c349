"""The sentences that follow an analysis's verdict."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator

from bestk_framework import Estimated, Result
from bestk_reading import Ratings
from bestk_reading.wording import about, counted, listed, plural

from .method import MOST_PAIRED
from .panel import Panel
from .verdicts import Verdicts

TRY_A_MODEL = (
    "--model bradley-terry lets a chain of wins stand in for a pair, and so ranks more. It is "
    "approximate."
)
#: With fewer, no exact test could reach the usual δ.
_FEWEST_CASES = 6


def on_rows(
    result: Result,
    ratings: Ratings,
    panel: Panel | None,
    given: Collection[str],
    *,
    is_tested: bool,
) -> Iterator[str]:
    """Who counted, and how they were compared. `given` names the user's options."""
    one, is_crossed = result.unit.removesuffix("s"), False
    if panel:
        total, noun = counted(result.samples, one), panel.noun
        yield f"Read {total} from {counted(panel.size, noun)}. Each {noun} counted once."
        is_crossed = bool(panel.shared_cases and not result.cases)
        if panel.kind == "cases" and panel.responses.raters:
            yield "One rater gave them all, so the result is about that rater's judgement."
        elif (panel.shared_cases or 0) >= _FEWEST_CASES and not is_crossed:
            yield "For a result about other such cases too, give --generalize. It is approximate."
        if panel.inner and len(panel.inner.names) > panel.size + 1 and result.status == "exhausted":
            yield (
                "For a result about these raters only, compared on the cases of "
                f"{panel.inner.column}, give --rater none."
            )
    elif not ratings.noun:
        way_out = " If a column says whose it is, give --rater." * ("rater" not in given)
        yield f"Each {one} counted as another person's.{way_out}"
    if len(result.arms) > MOST_PAIRED and (panel or is_tested):
        yield f"With over {MOST_PAIRED:,} items, they were compared by their own intervals alone."
    elif result.model:
        yield (
            "Strengths are on the Elo scale: they average 1,000, and 400 points are odds of 10 "
            "to 1. A tie is half a win. The ranks hold together, for one look at a finished file."
        )
    elif is_tested:
        steps = ["leave out --approximate"] * ("approximate" in given)
        steps += ["give --scale"] * (result.by == "mean" and result.noise == Estimated())
        proof = f" For bounds that assume less, {' and '.join(steps)}."
        yield (
            f"The verdicts are those of {_tests(result)}, which hold for one look at a finished "
            f"file.{proof * (not is_crossed)}"
        )


def _tests(result: Result) -> str:
    paired = "paired " * bool(result.rows or result.duels)
    return f"{paired}t-tests" + " under Holm's correction" * (not result.question)


def on_t_tests(result: Result, proven: Verdicts, tested: Verdicts) -> Iterator[str]:
    """One line, if the usual test would settle more."""
    if tested.status == "certified":
        gain = "settle it"
    elif tested.settled > proven.settled:
        items = len(result.arms) - (proven.goal.reference is not None)
        gain = f"settle {tested.settled:,} of the {items:,} items, against {proven.settled:,} here"
    elif proven.goal.ordered and tested.wins > proven.wins:
        gain = f"part {counted(tested.wins, 'pair')}, against {proven.wins:,} here"
    else:
        return
    yield f"With --approximate, {_tests(result)} would {gain}."


def on_going_on(
    result: Result,
    verdicts: Verdicts,
    more: list[int] | None,
    rows: int | None,
    noun: str,
    *,
    is_charged: bool,
) -> Iterator[str]:
    """What it would take to settle it."""
    method, needed = verdicts.method, verdicts.claims.beyond(result.epsilon_requested)
    if more is not None:
        items = counted(sum(map(bool, more)), "item")
        number = rows or math.ceil(sum(more) / (1 + result.duels))
        wanted = f"{about(number)} more {plural(number, noun)}, {'for' if rows else 'of'} {items},"
        figures = "strengths" if result.model else "means" if result.by == "mean" else "shares won"
        way_out = " A difference allowed by --epsilon takes fewer." * (not result.epsilon_requested)
        yield f"About {wanted} would settle it if the {figures} stay where they are.{way_out}"
    elif is_charged:
        yield "To leave the missing ratings out, at the risk of a bias, give --approximate."
    elif method.met is not None and not (met := method.met[needed.firsts, needed.seconds]).all():
        pair = [result.arms[side[met.argmin()]].name for side in (needed.firsts, needed.seconds)]
        yield f"{listed(pair)} never met, and only more {result.unit} can settle that pair."
    else:
        tie = "Some items that the answer must part are level"
        if verdicts.goal.is_top and (method.leads(needed.firsts, needed.seconds) == 0).any():
            tie = f"Two items tie for place {len(result.selected)}"
        way_out = " Give --epsilon, the difference that is too small to matter."
        way_out *= not result.epsilon_requested
        yield f"{tie}, so no number of {result.unit} is likely to settle it.{way_out}"

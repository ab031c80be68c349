"""What a result is worth, in words for someone who did not run it."""

from __future__ import annotations

import decimal
from collections.abc import Iterator

import attrs

from bestk_framework import Bounded, Estimated, Result
from bestk_framework.cli import rounded_up

from .record import Record

_STATUS = {
    "budget": "Ended early: budget spent",
    "exhausted": "Ended early: out of {}",
    "interrupted": "Ended early: interrupted",
    "failed": "Ended early: failed",
    "running": "Still running",
}


@attrs.frozen
class Caveat:
    label: str
    text: str
    grave: bool = False


@attrs.frozen
class Figure:
    label: str
    value: str
    caption: str


def is_guaranteed(result: Result) -> bool:
    return result.has_claim and result.guarantee != "heuristic"


def headline(result: Result) -> str:
    k, n = len(result.selected), len(result.arms)
    if result.status == "cycle":
        return "No answer: the options beat each other in a cycle"
    if k == n and not result.order:
        return f"All {n:,} are selected"
    how = " head to head" * (result.by == "wins")
    if result.versus is not None:
        if not result.samples:
            return f"No {result.unit} yet to compare with “{result.versus}”"
        better = f"{k:,} of {n - 1:,} {'is' if k == 1 else 'are'}" if k else "nothing is"
        is_strict = all(arm.differs for arm in result.arms if arm.selected)
        better += " better than" if is_strict else " at least as good as"
        claim = f"{better} “{result.versus}”{how}"
        if not is_guaranteed(result):
            return f"A guess: {claim}"
        return claim[0].upper() + claim[1:] + " so far" * (result.status != "certified")
    best = "lowest" if result.minimize and result.by == "mean" else "best"
    place = f"order of all {n:,}" if k == n else f"{best} {f'{k:,} ' * (k > 1)}of {n:,}"
    place += how
    in_order = ", in order" * (result.order and 1 < k < n)
    if not result.samples:
        return f"No {result.unit} yet for the {place}"
    if not is_guaranteed(result):
        return f"A guess at the {place}{in_order}"
    return f"The {place}{' so far' * (result.status != 'certified')}{in_order}"


def figures(record: Record) -> Iterator[Figure]:
    """The numbers at the top of the page."""
    result = record.result
    yield _confidence(result)
    yield _tolerance(result)
    if people := result.facts.get("People", result.people and f"{result.people:,}"):
        yield Figure("People", people, "whose answers count")
    yield _spent(result)
    yield _settled(result)


def other_facts(record: Record) -> dict[str, str]:
    """What the backend says of the study, less what the title and the figures say already."""
    said = {(figure.label, figure.value) for figure in figures(record)}
    facts = record.result.facts.items()
    return {label: x for label, x in facts if x and label != "Title" and (label, x) not in said}


def caveats(record: Record, backend: str | None) -> Iterator[Caveat]:
    """Everything that makes this less than a proven and finished answer about the world."""
    result = record.result
    if result.status == "cycle":
        yield Caveat(
            "Cycle",
            "In any answer, some option would beat one that is placed above it. The table "
            "shows how each did overall, which certifies nothing.",
        )
    elif result.status != "certified":
        label = _STATUS[result.status].format("cases" if result.cases else result.unit)
        label = "Not settled" if record.history.one_look else label
        yield Caveat(label, _shortfall(result), grave=result.status == "failed")
    if result.scope == "file":
        yield Caveat(
            "Rehearsal",
            "The samples were drawn again and again from the "
            f"{'votes' if result.duels else 'ratings'} in one file. "
            "Neither the confidence nor the intervals apply to anyone outside it.",
        )
    if backend == "gaussian":
        yield Caveat("Simulation", "The samples were made up by a computer, around given means.")
    if result.guarantee == "heuristic":
        yield Caveat("No guarantee", "Nothing on this page has a proven chance of being right.")
    elif result.guarantee == "approximate" and result.has_claim:
        text = "The confidence is not proven."
        if result.by == "mean" and (
            isinstance(result.noise, Estimated) or record.settings.approximate
        ):
            text += (
                " The spread was estimated from the samples, so a rare extreme value that was "
                "never seen is not allowed for."
            )
        yield Caveat("Approximate", text)


def _shortfall(result: Result) -> str:
    if result.epsilon is None:
        return "Nothing is certified."
    if not result.has_claim:
        return "Nothing is certified: the error could still be as large as the whole scale."
    wrong = "out of order" if result.order else "on the wrong side of the boundary"
    aim = f"{result.epsilon_requested:g}" if result.epsilon_requested else _exact(result)
    return f"An option may be {wrong} by up to {rounded_up(result.epsilon)}. The aim was {aim}."


def _exact(result: Result) -> str:
    return "the exact order" if result.order else "the exact set"


def _confidence(result: Result) -> Figure:
    if not is_guaranteed(result):
        return Figure("Confidence", "none", "nothing is guaranteed")
    percent = f"{(100 * (1 - decimal.Decimal(repr(result.delta)))).normalize():f}%"
    only = {"file": ", for this file only", "cases": ", for this list only"}.get(result.scope, "")
    value = percent if result.guarantee == "proven" else f"about {percent}"
    return Figure("Confidence", value, result.guarantee + only)


def _tolerance(result: Result) -> Figure:
    if result.epsilon is None or not result.has_claim:
        return Figure("Tolerance", "none", "no limit to the error")
    if not result.epsilon:
        return Figure("Tolerance", "0", _exact(result))
    scale = f", {result.noise}" * isinstance(result.noise, Bounded)
    unit = ", in the share of wins less that of losses" if result.by == "wins" else scale
    return Figure("Tolerance", rounded_up(result.epsilon), f"the most it may be off{unit}")


def _spent(result: Result) -> Figure:
    lost = {
        "failed attempt": sum(arm.failures for arm in result.arms),
        "unfinished call": result.calls_unfinished,
    }
    parts = [f"of {result.calls_in_full:,} for the whole list"] if result.calls_in_full else []
    parts += [f"and {count:,} {what}{'s' * (count > 1)}" for what, count in lost.items() if count]
    count = f"{result.samples:,}" if result.samples < 10**10 else f"{result.samples:.3g}"
    caption = ", ".join(parts) or f"over {len(result.arms):,} options"
    return Figure(result.unit.capitalize(), count, caption)


def _settled(result: Result) -> Figure:
    arms = [arm for arm in result.arms if arm.name != result.versus]
    if result.order:
        arms = [arm for arm in arms if arm.selected]
        settled = sum(arm.rank_best is not None and arm.rank_best == arm.rank_worst for arm in arms)
        caption = "with a rank that is certain"
    else:
        settled, caption = sum(arm.state != "open" for arm in arms), "decided as in or out"
    if settled < len(arms) and result.status == "certified" and is_guaranteed(result):
        within = f"to within {rounded_up(result.epsilon)}" if result.epsilon else "but for ties"
        settled, caption = len(arms), f"{within}, as asked; {settled or 'none'} of them outright"
    return Figure("Settled", f"{settled:,} of {len(arms):,}", caption)

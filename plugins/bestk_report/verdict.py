"""The figures and the caveats at the top of the page."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from bestk_framework import Estimated
from bestk_framework.cli import money, rounded_up
from bestk_framework.plugin import ResultData, View

from .record import Record

_STATUS = {
    "budget": "Ended early: budget spent",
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


def figures(view: View) -> Iterator[Figure]:
    """The numbers at the top of the page."""
    result = view.result
    yield _confidence(view)
    yield _tolerance(view)
    if people := result.facts.get("People", result.people and f"{result.people:,}"):
        yield Figure("People", people, "whose answers count")
    yield _spent(result)
    if result.cost is not None:
        in_full = result.cost_in_full and f"of {money(result.cost_in_full)} for the whole list"
        yield Figure("Cost", money(result.cost), in_full or "in the prices' own unit")
    yield _settled(view)


def other_facts(view: View) -> dict[str, str]:
    """What the backend says of the study, less what the title and the figures say already."""
    said = {(figure.label, figure.value) for figure in figures(view)}
    facts = view.result.facts.items()
    return {
        label: x
        for label, x in facts
        if x and label not in ("Title", "Methods") and (label, x) not in said
    }


def caveats(view: View, record: Record, backend: str | None) -> Iterator[Caveat]:
    """Everything that makes this less than a proven and finished answer about the world."""
    result = view.result
    if result.status == "cycle":
        yield Caveat(
            "Cycle",
            "In any answer, some option would beat one that is placed above it. The table "
            "shows how each did overall, which certifies nothing.",
        )
    elif view.ending:
        label = "Not settled" if result.is_analysis else _STATUS.get(result.status, view.ending)
        label = view.ending if result.status == "budget" and result.people is not None else label
        yield Caveat(label, _shortfall(view), grave=result.status == "failed")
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
    elif result.guarantee == "approximate" and view.has_claim:
        text = "The confidence is not proven."
        if result.by == "mean" and (
            isinstance(result.noise, Estimated) or record.settings.approximate
        ):
            text += (
                " The spread was estimated from the samples, so a rare extreme value that was "
                "never seen is not allowed for."
            )
        yield Caveat("Approximate", text)


def _shortfall(view: View) -> str:
    result = view.result
    if view.description.judges_each and view.has_claim:
        return "The options that are undecided may belong on either side."
    if result.epsilon is None or view.description.judges_each:
        return "Nothing is certified."
    if not result.has_claim:
        return "Nothing is certified: the error could still be as large as the whole scale."
    wrong = "out of order" if result.order else "on the wrong side of the boundary"
    aim = f"{result.epsilon_requested:g}" if result.epsilon_requested else view.exact
    return f"An option may be {wrong} by up to {rounded_up(result.epsilon)}. The aim was {aim}."


def _confidence(view: View) -> Figure:
    if not view.is_guaranteed:
        return Figure("Confidence", "none", "nothing is guaranteed")
    only = {"file": ", for this file only", "cases": ", for this list only"}
    caption = view.result.guarantee + only.get(view.result.scope, "")
    return Figure("Confidence", view.confidence, caption)


def _tolerance(view: View) -> Figure:
    result = view.result
    if result.epsilon is None or not (result.has_claim and view.has_claim):
        return Figure("Tolerance", "none", "no limit to the error")
    if not result.epsilon:
        return Figure("Tolerance", "0", view.exact)
    unit = view.tolerance_unit and f",{view.tolerance_unit}"
    return Figure("Tolerance", rounded_up(result.epsilon), f"the most it may be off{unit}")


def _spent(result: ResultData) -> Figure:
    others = {
        "known score": result.samples_known,
        "failed attempt": sum(arm.failures for arm in result.arms),
        "unfinished call": result.calls_unfinished,
    }
    parts = [f"of {result.calls_in_full:,} for the whole list"] if result.calls_in_full else []
    parts += [f"and {count:,} {what}{'s' * (count > 1)}" for what, count in others.items() if count]
    count = f"{result.samples:,}" if result.samples < 10**10 else f"{result.samples:.3g}"
    caption = ", ".join(parts) or f"over {len(result.arms):,} options"
    return Figure(result.unit.capitalize(), count, caption)


def _settled(view: View) -> Figure:
    result = view.result
    arms = [arm for arm in result.arms if view.state(arm) != "reference"]
    if result.order:
        arms = [arm for arm in arms if arm.selected]
        settled = sum(arm.rank_best is not None and arm.rank_best == arm.rank_worst for arm in arms)
        caption = "with a rank that is certain"
    else:
        settled, caption = sum(arm.state != "open" for arm in arms), "decided as in or out"
    if settled < len(arms) and view.is_finished:
        within = f"to within {rounded_up(result.epsilon)}" if result.epsilon else "but for ties"
        settled, caption = len(arms), f"{within}, as asked; {settled or 'none'} of them outright"
    return Figure("Settled", f"{settled:,} of {len(arms):,}", caption)

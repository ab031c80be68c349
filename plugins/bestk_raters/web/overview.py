"""The figures on the dashboard."""

from __future__ import annotations

import math
from typing import Any

import attrs

from bestk_framework import Bounded
from bestk_framework.plugin import View

from ..fieldwork.dispatch import Dispatcher
from ..fieldwork.roster import COUNTS, Rater
from ..results.payroll import ids_to_approve, note, totals
from ..results.review import margin

#: Fewer people than this say too little to forecast from.
_FEWEST = 10


def overview(dispatcher: Dispatcher) -> dict[str, Any]:
    roster, result = dispatcher.roster, dispatcher.run.standings()
    if result.status == "running" and dispatcher.run.stopping:  # It takes a moment to wind down.
        result = attrs.evolve(result, status=dispatcher.run.stopping)
    view, going = View(result, "item"), not dispatcher.is_over
    present = set(dispatcher.present())
    at_work = {rater for rater in present if rater.turn or rater.task}
    paused = going and roster.state["paused"]
    minutes = min(max(dispatcher.clock() - dispatcher.started, 5), 60) / 60
    return {
        "status": result.status,
        "paused": paused,
        "needs_raters": going and not paused and dispatcher.lacks_raters(),
        "waiting": _waiting(dispatcher) if going else None,
        "recruit": _recruit(dispatcher, view) if going else None,
        "summary": view.summary,
        "guarantee": result.guarantee,
        "warnings": view.warnings,
        "has_claim": result.has_claim,
        "epsilon": result.epsilon,
        "epsilon_requested": result.epsilon_requested,
        "budget": dispatcher.run.settings.budget,
        "people": result.people,
        "stops_early": dispatcher.supply.stops_early,
        "places": dispatcher.supply.places,
        **{count: roster.tally[count] for count in COUNTS},
        "per_minute": len(dispatcher.recent) / minutes,
        "present": len(at_work),
        "idle": len(present - at_work),
        "outcomes": totals(roster),
        "views": [_rendered(each) for each in view.with_further()],
        "items": [
            attrs.asdict(arm, filter=lambda field, _: field.name != "beats")
            | {"state": view.state(arm), "ratings": roster.counts[arm.name]}
            for arm in view.rows
        ],
        "approve": ids_to_approve(roster)[0],
        "raters": [
            {
                "id": rater.id,
                "state": _standing(dispatcher, rater, rater in at_work, rater in present),
                "code": rater.code,
                "note": note(roster, rater),
                **{count: rater.tally[count] for count in COUNTS},
            }
            for rater in roster.raters.values()
        ],
    }


def _rendered(view: View) -> dict[str, Any]:
    """A view's words and cells, and for each row the three figures to draw."""
    noise, is_relative = view.result.noise, bool(view.description.differences_from)
    figures = [
        (arm.difference_lower, arm.difference, arm.difference_upper)
        if is_relative
        else (arm.lower, arm.mean, arm.upper)
        for arm in view.rows
    ]
    assert isinstance(noise, Bounded)
    reach = max((abs(x) for row in figures for x in row if x), default=1)
    return {
        "title": view.title,
        "headline": view.headline,
        "notes": [view.summary, *view.result.remarks],
        "warnings": view.warnings,
        "legend": view.legend,
        "headings": [column.heading for column in view.columns],
        "axis": [-reach, reach] if is_relative else [noise.low, noise.high],
        "is_relative": is_relative,
        "rows": [
            {"cells": cells, "state": view.state(arm), "chosen": view.is_chosen(arm), "plot": plot}
            for arm, cells, plot in zip(view.rows, view.cells(len(figures)), figures, strict=True)
        ],
    }


def _standing(dispatcher: Dispatcher, rater: Rater, is_at_work: bool, is_here: bool) -> str:
    if rater.id in dispatcher.roster.state["excluded"]:
        return "excluded"
    return rater.outcome or ("present" if is_at_work else "waiting" if is_here else "away")


def _waiting(dispatcher: Dispatcher) -> dict[str, Any] | None:
    """Of those without whom the run cannot go on, the one who has been silent longest."""
    leases = dispatcher.leases
    turn = next(filter(dispatcher.supply.is_awaited, leases.held()), None)
    if turn is None:
        return None
    silent = dispatcher.clock() - leases.signs[turn.rater]
    return {
        "rater": turn.rater.id,
        "item": turn.item or None,
        "silent": round(silent),
        "lease_left": max(math.ceil(leases.seconds - silent), 0),
    }


def _recruit(dispatcher: Dispatcher, view: View) -> dict[str, Any]:
    """How many more people can take part, and about how many it will take. Either may be None.

    The margin is known to within some width, and the study ends when that is down to the margin
    itself, plus the tolerance that was asked for. The width shrinks as the root of the number of
    people. A proof from sessions is faster: most of its width is for rare people not yet seen.
    """
    most, budget = dispatcher.free_places(), dispatcher.run.settings.budget
    if not dispatcher.supply.stops_early:
        return {"about": most, "most": most}
    result, here = view.result, len(dispatcher.present())
    unsettled = [arm.samples for arm in result.arms if arm.state == "open"]
    so_far = min(unsettled, default=0) if result.people is None else result.people
    if result.people is None and budget:  # Sessions shrink, to a block for each open item.
        each = dispatcher.design.ratings_per_rater or math.inf
        least = min(2 * dispatcher.design.block_size, each)
        most = min(most, math.ceil((budget - dispatcher.roster.tally["counted"]) / least))
    means = {arm.name: arm.mean for arm in result.arms if arm.mean is not None}
    gap, about = margin(result, means), None
    is_top = not (result.order or result.question or view.description.judges_each)
    is_plain = is_top and result.by == "mean"
    if is_plain and so_far >= _FEWEST and result.epsilon and gap + result.epsilon_requested > 0:
        used = so_far * (1 - result.samples_unused / result.samples)
        power = 1 if result.people and result.guarantee == "proven" else 2
        needed = used * ((gap + result.epsilon) / (gap + result.epsilon_requested)) ** power
        about = min(max(math.ceil(needed - so_far) - here, int(not here)), most)
    return {"about": about, "most": None if math.isinf(most) else most}

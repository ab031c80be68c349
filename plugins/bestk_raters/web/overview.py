"""The figures on the dashboard."""

from __future__ import annotations

import math
from typing import Any

import attrs

from bestk_framework import Result

from ..fieldwork.dispatch import Dispatcher
from ..fieldwork.roster import COUNTS, Rater
from ..results.payroll import note, totals
from ..results.review import margin

#: Fewer people than this say too little to forecast from.
_FEWEST = 10


def overview(dispatcher: Dispatcher) -> dict[str, Any]:
    roster, result = dispatcher.roster, dispatcher.run.standings()
    if result.status == "running" and dispatcher.run.stopping:  # It takes a moment to wind down.
        result = attrs.evolve(result, status=dispatcher.run.stopping)
    present, going = set(dispatcher.present()), not dispatcher.is_over
    paused = going and roster.state["paused"]
    minutes = min(max(dispatcher.clock() - dispatcher.started, 5), 60) / 60
    # The run's own means stand still while it waits for one person.
    means = {item: roster.sums[item] / count for item, count in roster.counts.items()}
    return {
        "status": result.status,
        "paused": paused,
        "needs_raters": going and not paused and dispatcher.lacks_raters(),
        "waiting": _waiting(dispatcher) if going else None,
        "recruit": _recruit(dispatcher, result, means) if going else None,
        "summary": result.summary("item"),
        "guarantee": result.guarantee,
        "warnings": result.warnings,
        "has_claim": result.has_claim,
        "epsilon": result.epsilon,
        "epsilon_requested": result.epsilon_requested,
        "budget": dispatcher.run.settings.budget,
        "people": result.people,
        "places": dispatcher.supply.places,
        **{count: roster.tally[count] for count in COUNTS},
        "per_minute": len(dispatcher.recent) / minutes,
        "present": len(present),
        "outcomes": totals(roster),
        "items": [
            attrs.asdict(arm, filter=lambda field, _: field.name != "beats")
            | {"mean": means.get(arm.name), "ratings": roster.counts[arm.name]}
            for arm in _with_means(result, means).ranked()
        ],
        "raters": [
            {
                "id": rater.id,
                "state": _standing(dispatcher, rater, rater in present),
                "code": rater.code,
                "note": note(roster, rater),
                **{count: rater.tally[count] for count in COUNTS},
            }
            for rater in roster.raters.values()
        ],
    }


def _with_means(result: Result, means: dict[str, float]) -> Result:
    arms = [attrs.evolve(arm, mean=means.get(arm.name)) for arm in result.arms]
    return attrs.evolve(result, arms=arms)


def _standing(dispatcher: Dispatcher, rater: Rater, present: bool) -> str:
    if rater.id in dispatcher.roster.state["excluded"]:
        return "excluded"
    return rater.outcome or ("present" if present else "away")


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


def _recruit(dispatcher: Dispatcher, result: Result, means: dict[str, float]) -> dict[str, Any]:
    """How many more people can take part, and about how many it will take. Either may be None.

    The margin is known to within some width, and the study ends when that is down to the margin
    itself, plus the tolerance that was asked for. The width shrinks as the root of the number of
    people. A proof from sessions is faster: most of its width is for rare people not yet seen.
    """
    most, budget = dispatcher.free_places(), dispatcher.run.settings.budget
    at_work = len(dispatcher.present())
    unsettled = [arm.samples for arm in result.arms if arm.state == "open"]
    so_far = min(unsettled, default=0) if result.people is None else result.people
    if result.people is None and budget:  # Sessions shrink, to a block for each open item.
        each = dispatcher.design.ratings_per_rater or math.inf
        least = min(2 * dispatcher.design.block_size, each)
        most = min(most, math.ceil((budget - dispatcher.roster.tally["counted"]) / least))
    gap, about = margin(result, means), None
    is_plain = result.by == "mean" and not result.order and result.versus is None
    if is_plain and so_far >= _FEWEST and result.epsilon and gap + result.epsilon_requested > 0:
        used = so_far * (1 - result.samples_unused / result.samples)
        power = 1 if result.people and result.guarantee == "proven" else 2
        needed = used * ((gap + result.epsilon) / (gap + result.epsilon_requested)) ** power
        about = min(max(math.ceil(needed - so_far) - at_work, int(not at_work)), most)
    return {"about": about, "most": None if math.isinf(most) else most}

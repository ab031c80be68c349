"""What a run spent and saved, and which limit ended it, in words."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.noise import Estimated
from ..model.result_data import ResultData
from ..questions.words import MOST_NAMES, counted, joined, money


def effort(result: ResultData) -> str:
    spent = f"{result.samples * result.sample_cost:,} {result.unit}"
    if result.people is not None:
        spent += f" from {counted(result.people, 'person')}"
    if result.calls_unfinished:
        spent += f", and {counted(result.calls_unfinished, 'call')} left unfinished"
    return spent if result.cost is None else f"{spent}, costing {money(result.cost)}"


def savings(result: ResultData) -> Iterator[str]:
    if reused := [f'{arm.known:,} of "{arm.name}"' for arm in result.arms if arm.known]:
        if len(reused) > MOST_NAMES:
            reused[MOST_NAMES - 1 :] = [f"those of {len(reused) - MOST_NAMES + 1:,} more"]
        yield f"Known scores were reused: {joined(reused)}. Those arms must not have changed."
    if not result.seed_given:
        yield f"The cases came in an order drawn with the seed {result.seed}."
    calls = result.samples * result.sample_cost + result.calls_unfinished
    if not (calls and (in_full := result.calls_in_full)):
        if result.cost is not None:
            yield f"It cost {money(result.cost)}."
        return
    took, whole = f"It took {counted(calls, 'call')}", f"the whole list takes {in_full:,}"
    spent, full, shown = float(calls), float(in_full), f"{in_full - calls:,}"
    if result.cost is not None:
        took += f" and cost {money(result.cost)}"
    if result.cost is not None and result.cost_in_full:
        spent, full = result.cost, result.cost_in_full
        whole, shown = f"{whole} and costs {money(full)}", f"{money(full - spent)} in money"
    if result.status != "certified" or spent >= full:
        yield f"{took}, where {whole}."
    else:
        yield f"{took}, where {whole}: that saved {shown} ({int(100 * (full - spent) // full)}%)."


def limit_reached(result: ResultData) -> str:
    if result.people is not None:
        return "The limit on people was reached"
    if result.max_cost is not None and result.cost is not None:
        dearest = max((arm.price or 0 for arm in result.arms), default=0)
        if result.cost + dearest * len(result.arms) >= result.max_cost:
            return "The money ran out"
    return "The budget ran out"


def supply_ended(result: ResultData) -> str:
    if result.is_analysis:
        return f"These {result.unit} do not settle it"
    seen = max(arm.samples + (arm.known or 0) for arm in result.arms)
    if result.cases and seen >= result.cases:
        return "The cases ran out"
    if result.rows == "people" or result.duels:
        return f"The {result.unit} that could settle it ran out"
    # With no noise model, a run on pairs also gives up on two arms that never differ.
    may_give_up = result.reference is not None and isinstance(result.noise, Estimated)
    return "The run could get no further" if result.rows or may_give_up else "The samples ran out"

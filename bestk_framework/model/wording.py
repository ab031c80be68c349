"""A result in plain words, which claim what was shown and no more."""

from __future__ import annotations

import decimal
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .findings import ArmResult, Findings

#: A sentence names up to this many arms, and gives the differences of half as many.
MOST_NAMES = 6

_ENDINGS = {
    "budget": "The budget ran out",
    "exhausted": "The samples ran out",
    "interrupted": "The run was interrupted",
    "failed": "The run failed",
    "running": "The run is still going",
}


def summary(result: Findings, noun: str) -> str:
    return " ".join([_verdict(result, noun), *_details(result, noun)])


def effort(result: Findings) -> str:
    """What was spent, in the unit of the budget."""
    spent = f"{result.samples * result.sample_cost:,} {result.unit}"
    if result.people is not None:
        spent += f" from {_people(result.people)}"
    if result.calls_unfinished:
        spent += f", and {_counted(result.calls_unfinished, 'call')} left unfinished"
    return spent


def rounded_up(tolerance: float) -> str:
    """Three figures, never fewer than is certified."""
    context = decimal.Context(prec=3, rounding=decimal.ROUND_CEILING)
    return f"{float(context.create_decimal(repr(tolerance))):g}"


def _verdict(result: Findings, noun: str) -> str:
    if result.status == "cycle":
        return _cycle(result.cycle or [], noun)
    if len(result.selected) == len(result.arms) and not result.order:
        return f"All {len(result.arms):,} {noun}s are selected, so no sample was needed."
    ending = _ending(result)
    if not result.has_claim:
        ending = ending or "The tolerance allows any answer"
        return f"{ending}, and nothing is certified: {_guess(result, noun)}."
    percent = f"{(100 - 100 * decimal.Decimal(repr(result.delta))).normalize():f}%"
    confidence = {
        "proven": f"with {percent} confidence",
        "approximate": f"with about {percent} confidence (approximate, not proven)",
        "heuristic": f"by a rule that aims at {percent} confidence and guarantees nothing",
    }[result.guarantee]
    claim = f"{confidence}, {_claim(result, noun)}{_grounds(result, noun)}."
    return f"{ending}; {claim}" if ending else claim[0].upper() + claim[1:]


def _ending(result: Findings) -> str | None:
    if result.status == "exhausted" and (result.rows or result.duels):
        return f"The {'cases' if result.rows == 'cases' else result.unit} ran out"
    return _ENDINGS.get(result.status)


def _cycle(cycle: Sequence[str], noun: str) -> str:
    steps = zip(cycle, [*cycle[1:], *cycle[:1]], strict=True)
    shown = _joined([f'"{winner}" beats "{loser}"' for winner, loser in steps])
    return f"No answer can be certified, since the {noun}s beat each other in a cycle: {shown}."


def _guess(result: Findings, noun: str) -> str:
    if not result.samples:
        return "there is no guess"
    if result.versus is not None:
        return f"the best guess so far is that {_better_ones(result, noun, 'better than')}"
    if _is_ordered(result):
        return f"the best guess so far is {_selected(result, noun)}, {_in_order(result)}"
    return f"the best guess so far is {_selected(result, noun)}"


def _claim(result: Findings, noun: str) -> str:
    if result.versus is not None:
        return _claim_against_one(result, noun)
    k, n, names = len(result.selected), len(result.arms), _selected(result, noun)
    best = "lowest" if result.minimize and result.by == "mean" else "best"
    how = " head to head" * (result.by == "wins")
    if k == n:
        order = f"as {names}" if n <= MOST_NAMES else "in the order given"
        place = f"the {n:,} {noun}s rank{how} {order}, {best} first"
    else:
        place = f"{names} {f'is the {best}' if k == 1 else f'are the {best} {k:,}'} of {n:,}{how}"
        place += f", {_in_order(result)}" * _is_ordered(result)
    if result.by == "mean":
        return place + _within(result, "," * _is_ordered(result))
    if _is_ordered(result):
        rivals = f"every {noun} below it"
    else:
        rivals = f"every other {noun}" if k == 1 else f"every {noun} that is left out"
    wins = f"{'it' if k == 1 else 'each'} wins at least as often as it loses against {rivals}"
    return f"{place}: {wins}{_within(result, ',')}"


def _claim_against_one(result: Findings, noun: str) -> str:
    chosen = [arm for arm in result.arms if arm.selected]
    is_strict = all(arm.differs for arm in chosen)
    claim = _better_ones(result, noun, "better than" if is_strict else "at least as good as")
    claim += " head to head" * (result.by == "wins")
    if chosen and len(chosen) < len(result.arms) - 1:
        claim += f", and no other {noun} is better than it"
    return claim + _within(result, ",")


def _better_ones(result: Findings, noun: str, relation: str) -> str:
    if not result.selected:
        return f'no {noun} is better than "{result.versus}"'
    verb = "is" if len(result.selected) == 1 else "are"
    return f'{_selected(result, noun)} {verb} {relation} "{result.versus}"'


def _within(result: Findings, comma: str) -> str:
    if not result.epsilon:
        return ""
    unit = " in the share of wins less the share of losses" * (result.by == "wins")
    return f"{comma} to within {rounded_up(result.epsilon)}{unit}"


def _grounds(result: Findings, noun: str) -> str:
    """What the claim is about and what it assumes, as the end of its sentence."""
    if result.scope == "file":
        means = " by their means in this file" if result.by == "mean" else ", in this file"
        data = "votes" if result.duels else "ratings"
        return (
            f"{means}: this is a rehearsal on resampled {data}, and says nothing about people "
            "outside the file"
        )
    if result.rows is None and not result.duels:
        steady = f"any drift moves all {noun}s alike" if result.drift else _no_drift(noun)
        return f", provided that the samples are independent and {result.noise}, and {steady}"
    assumed = list(_assumptions(result, noun))
    provided = f", provided that {_joined(assumed)}" * bool(assumed)
    if result.scope == "cases":
        cases = "this one case" if result.cases == 1 else f"these {result.cases:,} cases"
        return f", on {cases}{provided}. That is about this list, and says nothing of other cases"
    return provided


def _assumptions(result: Findings, noun: str) -> Iterator[str]:
    if result.by == "mean":
        yield f"the {'ratings' if result.rows == 'people' else 'scores'} are {result.noise}"
    if result.scope == "cases":
        return
    if result.rows == "people":
        who = "people" if result.people is None else _people(result.people)
        yield f"the {who} counted are a random sample of the crowd in question"
        yield f"nobody's answers depend on which other {noun}s they were given"
    elif result.rows == "moments":
        yield "each round of samples is independent of the others"
        yield f"any drift moves the {noun}s of a round alike"
    elif result.cases:
        yield f"the {result.cases:,} cases are a random sample of all those in question"
    elif result.duels and result.unit == "votes":
        yield "the votes are independent"
    elif result.duels:
        yield "the duels are independent"
        yield "the judge does not drift"
    else:
        yield "each seed gives an independent case"
        yield _no_drift(noun) if result.by == "mean" else "the chances of winning do not drift"


def _no_drift(noun: str) -> str:
    return f"no {noun}'s mean drifts"


def _details(result: Findings, noun: str) -> Iterator[str]:
    """The sentences that follow the verdict."""
    if result.by == "wins" and not result.duels:
        where = {"people": "from one person", "moments": "in one round"}.get(result.rows or "")
        better = "lower" if result.minimize else "higher"
        yield f"A win is the {better} score {where or 'on one case'}."
    if result.versus is not None and result.guarantee != "heuristic":
        yield from _differences(result)
    if tie := _tie(result):
        yield f'"{tie[0].name}" and "{tie[1].name}" have the same mean on this list.'
    if result.calls_in_full and result.samples:
        yield _saving(result, result.calls_in_full)


def _differences(result: Findings) -> Iterator[str]:
    known = [
        f'"{arm.name}" {arm.difference:+.3g} ({arm.difference_lower:+.3g} to '
        f"{arm.difference_upper:+.3g})"
        for arm in result.ranked()
        if arm.selected and None not in (arm.difference, arm.difference_lower, arm.difference_upper)
    ]
    if 0 < len(known) <= MOST_NAMES // 2:
        by_wins = "Losses less wins against" if result.minimize else "Wins less losses against"
        measure = by_wins if result.by == "wins" else "Difference from"
        yield f'{measure} "{result.versus}": {", ".join(known)}.'


def _tie(result: Findings) -> tuple[ArmResult, ArmResult] | None:
    """Two arms that the answer parts, though the whole list scores them alike."""
    if result.scope != "cases" or result.by != "mean":
        return None
    whole = [arm for arm in result.ranked() if arm.samples == result.cases]
    for first, second in pairwise(whole):
        is_parted = first.selected and (result.order or not second.selected)
        if is_parted and math.isclose(first.mean or 0, second.mean or 0, rel_tol=1e-12):
            return first, second
    return None


def _saving(result: Findings, in_full: int) -> str:
    calls = result.samples * result.sample_cost + result.calls_unfinished
    took = f"It took {_counted(calls, 'call')}, where the whole list takes {in_full:,}"
    if result.status != "certified" or calls >= in_full:
        return f"{took}."
    return f"{took}: that saved {in_full - calls:,} ({100 * (in_full - calls) // in_full}%)."


def _is_ordered(result: Findings) -> bool:
    return result.order and len(result.selected) > 1


def _in_order(result: Findings) -> str:
    return "in that order" if len(result.selected) <= MOST_NAMES else "in the order given"


def _selected(result: Findings, noun: str) -> str:
    if len(result.selected) > MOST_NAMES:
        return f"the {len(result.selected):,} selected {noun}s"
    return _joined([f'"{name}"' for name in result.selected])


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"

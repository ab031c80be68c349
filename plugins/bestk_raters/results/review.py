"""What a result says of the raters. It may be mailed, so nothing here holds a rater's ID."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from statistics import StatisticsError, correlation, fmean

from bestk_framework import Result
from bestk_framework.plugin import ResultData

from ..design.roles import ROLES
from ..fieldwork.roster import Rater, Roster

#: Ratings that were skipped, and turns that were left, are worth a warning from this share on.
NOTABLE_LOSS = 0.05
#: Late ratings put the result in doubt if they would take this share of its margin away.
NOTABLE_SHIFT = 0.1
#: Tastes are compared among this many of the most rated items on each side of the answer.
_CONTENDERS = 5
#: In standard errors. By chance, one of 25 pairs goes this far in under 1% of studies.
_OPPOSED = -3.5


def remarks(roster: Roster, result: Result) -> Iterator[str]:
    lost = sum(turn.state in ("lapsed", "dropped") for turn in roster.turns.values())
    if result.people is not None and lost:
        why = "left, failed the checks or were excluded"
        yield f"Sessions that do not count, since their people {why}: {lost:,}."
    for role in map(str.capitalize, ROLES):
        if role in result.facts:
            yield f"{role}, on every screen: {result.facts[role]}."
    if screened := sum(rater.screened for rater in roster.raters.values()):
        yield f"People screened out by their ratings of the hidden reference: {screened:,}."


def conduct_warnings(roster: Roster, result: Result) -> Iterator[str]:
    failed = (rater for rater in roster.raters.values() if rater.outcome == "failed")
    if counted := sum(rater.tally["counted"] for rater in failed):
        yield (
            f"{counted:,} counted ratings are by raters who later failed the checks. The guarantee "
            "is for the crowd as it was, with them in it. `bestk export --raters` lists them, and "
            "`bestk resume --exclude-rater ID` gives a result without them."
        )
    tally = roster.tally
    shown = tally["ratings"] + tally["skipped"]
    if tally["skipped"] > NOTABLE_LOSS * shown:
        yield (
            f"Raters skipped {tally['skipped']:,} of {shown:,} tasks. The guarantee covers the "
            "ratings that were given, which may differ from those that were not."
        )
    left = tally["late"] + sum(turn.state == "lapsed" for turn in roster.turns.values())
    if result.people is None and left > NOTABLE_LOSS * (shown + left):
        yield (
            f"Tasks that were abandoned or answered late: {left:,}. The guarantee covers the "
            "ratings that come within the lease, and slower ones may differ. If people need more "
            "time, give a longer --lease."
        )
    if result.people is None and result.status != "running":
        yield from _opposed_tastes(roster, result)


def doubts(roster: Roster, result: Result) -> Iterator[str]:
    """Each reason for the label `approximate` that shows only as the study goes."""
    if withdrawn := roster.state["withdrawn_counted"]:
        yield (
            f"People whose counted ratings were erased: {withdrawn:,}. The proof holds only if who "
            "withdrew had nothing to do with the results, so the result is approximate."
        )
    if roster.state["out_of_step"]:
        yield (
            "Raters skipped some items so often that the others went ahead without them. So a "
            "change in the crowd need not cancel, and the result is approximate."
        )
    if roster.state["skips_left_out"]:
        yield (
            "Skipped tasks were given to other raters, with no allowance for what the first would "
            "have said. People may skip what they dislike, so the result is approximate."
        )
    if result.people is not None:
        yield from _cut_sessions(roster, result)
        return
    yield from _shared_raters(roster)
    if result.status != "running":
        yield from _displaced_ratings(roster, result)


def _shared_raters(roster: Roster) -> Iterator[str]:
    first: dict[Rater, str] = {}
    counted = (turn for turn in roster.turns.values() if turn.state == "counted")
    if any(first.setdefault(turn.rater, turn.item) != turn.item for turn in counted):
        yield (
            "Some raters rated several items, and their ratings are taken as independent. That "
            "fails if fans of one item dislike another, so the result is approximate. A study "
            "with --people or --session allows for it."
        )


def _cut_sessions(roster: Roster, result: Result) -> Iterator[str]:
    """Those at work at an end are the slow ones. That matters once a run has gone past them."""
    turns, stranded = roster.turns.values(), set(roster.state["stranded"])
    lost = (turn for turn in turns if turn.slot in stranded and turn.state != "held")
    cut = {turn.slot for turn in (*roster.cut_earlier, *lost)}
    if not cut:
        return
    first = min(cut)
    earlier = (turn for turn in turns if turn.state == "counted" and turn.slot < first)
    before = sum(x is not None and not of.role for turn in earlier for of, x in turn.ratings())
    if result.samples - result.samples_unused > before:
        yield (
            f"Sessions that a stop or an outage cut short before the study went on: {len(cut):,}. "
            "Slower people may rate differently, so the result is approximate."
        )


def _displaced_ratings(roster: Roster, result: Result) -> Iterator[str]:
    """A lease that ends swaps a slow rating for a faster one. Would the slow ones say the same?"""
    turns = roster.turns.values()
    counted = {(t.item, t.slot): fmean(t.values()) for t in turns if t.state == "counted"}
    shifts: dict[str, float] = defaultdict(float)
    for turn in turns:
        is_late = turn.state == "dropped" and any(task.state == "late" for task in turn.tasks)
        if is_late and (turn.item, turn.slot) in counted:
            slow = fmean(value for task in turn.tasks for value in task.given())
            shifts[turn.item] += slow - counted.pop((turn.item, turn.slot))
    means = {arm.name: arm.mean for arm in result.arms if arm.mean is not None}
    shifted = {
        arm.name: arm.mean + shifts[arm.name] / arm.samples
        for arm in result.arms
        if arm.mean is not None
    }
    before, after = (margin(result, each) + (result.epsilon or 0) for each in (means, shifted))
    if after < before - NOTABLE_SHIFT * abs(before):
        yield (
            "Ratings that came after their lease were replaced by faster ones, and they favour the "
            "answer less than those do. So the result is approximate. Give a longer --lease."
        )


def margin(result: ResultData, means: Mapping[str, float]) -> float:
    """By how much the worst selected item leads the best of the others, going by these means."""
    sign, selected = -1 if result.minimize else 1, set(result.selected)
    chosen = [sign * mean for name, mean in means.items() if name in selected]
    others = [sign * mean for name, mean in means.items() if name not in selected]
    return min(chosen) - max(others) if chosen and others else 0.0


def _opposed_tastes(roster: Roster, result: Result) -> Iterator[str]:
    """Comparing two items is noisier than the algorithm allows if fans of one dislike the other."""
    given: dict[str, dict[str, float]] = defaultdict(dict)
    for turn in roster.turns.values():
        if turn.state == "counted":
            given[turn.item][turn.rater.id] = fmean(turn.values())
    most_rated = sorted(result.arms, key=lambda arm: -arm.samples)
    sides = [[arm.name for arm in most_rated if arm.selected is side] for side in (True, False)]
    for one, other in product(*(side[:_CONTENDERS] for side in sides)):
        both = list(given[one].keys() & given[other].keys())
        try:
            r = correlation(*([given[item][who] for who in both] for item in (one, other)))
        except StatisticsError:  # Too few raters, or no spread.
            continue
        if r * math.sqrt(len(both)) < _OPPOSED:
            yield (
                f'Raters who like "{one}" dislike "{other}" (correlation {r:.2f} over '
                f"{len(both):,} raters), so the samples are not independent. Trust this result "
                "only as a guess."
            )
            return

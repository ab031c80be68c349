"""What the questions share that hold each arm against a bar, and select however many pass."""

from __future__ import annotations

import abc
from collections.abc import Iterator

import numpy as np

from ..model.board import ACCEPTED, OPEN, REJECTED
from ..model.result_data import ResultData
from ..model.vocabulary import Floats, Ints
from ..stats.goals import Claims, Goal, best_first
from ..stats.pairs import PairBounds
from .measures import measure_of, within
from .question import Description
from .words import MOST_NAMES, is_or_are, joined, named

#: A lead that is within this part of the level is at the level, but for rounding.
ROUNDING = 1e-9
#: A claim that needs a bound above 0, and has one of exactly 0, is off by this much.
BARELY = 1e-100


class EachArmGoal(Goal):
    """An arm is accepted once it is shown to be over the bar, and rejected once it is under.

    The bar is `level`, plus the mean of the `reference` if there is one.
    """

    #: Whether an arm that is exactly at the bar passes. With None it may fall on either side.
    passes_at_bar: bool | None = False

    def __init__(self, n: int, reference: int | None = None, level: float = 0.0) -> None:
        super().__init__(n, 0)
        self.reference, self.level = reference, level
        if reference is not None:
            self.state[reference] = REJECTED

    @abc.abstractmethod
    def leads(self, bounds: PairBounds, arms: Ints) -> tuple[Floats, Floats]:
        """Lower bounds on how far these arms are over the bar, and on how far they are under."""

    def rounded(self, leads: Floats) -> Floats:
        """With 0 for a lead that is only rounding, as at the end of a list."""
        return np.where(abs(leads) <= ROUNDING * abs(self.level), 0, leads)

    def read(self, bounds: PairBounds, scores: Floats) -> Claims:
        arms = self._arms(OPEN)
        others = arms if self.reference is None else np.full(len(arms), self.reference)
        over, under = self.leads(bounds, arms)
        # Each arm is placed on the side that leaves the less doubt.
        passes = np.where(over == under, scores[arms] > scores[others], over > under) & (under < 0)
        self.state[arms[over > 0]] = ACCEPTED
        self.state[arms[under > 0]] = REJECTED
        if self.passes_at_bar:
            self.state[arms[over == 0]] = ACCEPTED
            passes, under = passes | (over == 0), np.where(under == 0, -BARELY, under)
        elif self.passes_at_bar is not None:
            self.state[arms[under == 0]] = REJECTED
            over = np.where(over == 0, -BARELY, over)
        claims = Claims(
            best_first(np.union1d(self._arms(ACCEPTED), arms[passes]), scores),
            np.where(passes, arms, others),
            np.where(passes, others, arms),
            -np.where(passes, over, under),
            levels=np.where(passes, self.level, -self.level) * (self.reference is not None),
        )
        return claims.beyond(0)

    def error(self, selected: Ints, truth: PairBounds) -> float:
        arms = np.flatnonzero(np.arange(self.n) != self.reference)
        return float(-np.where(np.isin(arms, selected), *self.leads(truth, arms)).min(initial=0))

    def in_play(self, bounds: PairBounds) -> Ints:
        arms = self._arms(OPEN)
        return arms if self.reference is None else np.union1d(arms, [self.reference])


def describe_each(
    result: ResultData,
    noun: str,
    passing: str,
    failing: str,
    origin: str | None = None,
    bar: float = 0.0,
) -> Description:
    """`passing` and `failing` follow "is", as in 'better than "main"' and 'worse than "main"'.

    `origin` is what the differences are from, if that is not just the reference. `bar` is the
    difference that an arm must reach.
    """
    if origin is None and result.baseline is not None:
        origin = f'"{result.baseline}"'
    arms = [arm for arm in result.arms if arm.name != result.baseline]
    is_finished = result.status == "certified" and result.has_claim
    passed = [a.name for a in arms if (a.selected if is_finished else a.state == "accepted")]
    failed = [a.name for a in arms if (not a.selected if is_finished else a.state == "rejected")]
    sides = (passed, passing, "selected"), (failed, failing, "rejected")
    verdicts = [
        f"{named(names, noun, kind)} {is_or_are(len(names))} {words}"
        for names, words, kind in sides
        if names
    ]
    undecided = len(arms) - len(passed) - len(failed)
    is_shown = verdicts and (result.has_claim or result.guarantee != "heuristic")
    likely = result.selected
    if origin and not is_shown:  # The bounds' least doubtful side may not be the estimate's.
        sign = -1 if result.minimize else 1
        likely = [
            a.name for a in arms if a.difference is not None and sign * (a.difference - bar) > 0
        ]
    guess = those_that_are(likely, noun, passing)
    if not likely and passing.startswith("no "):  # Or it would be "no arm is no more".
        guess = f"every other {noun} is {failing}"
    return Description(
        asked=f"which {noun}s are {passing}",
        headline=_headline(result, len(arms), passed, failed, passing, failing)
        if len(arms) > 1 or undecided
        else verdicts[0],
        claim=", and ".join(verdicts) + within(result, ",") * is_finished if is_shown else None,
        guess=f"that {guess}",
        details=[
            *[f"The other {undecided:,} {is_or_are(undecided)} undecided."]
            * bool(is_shown and undecided),
            *(_differences(result, origin) if origin else ()),
        ],
        judges_each=True,
        differences_from=origin,
        bar=bar,
    )


def those_that_are(names: list[str], noun: str, relation: str) -> str:
    if not names:
        return f"no {noun} is {relation}"
    return f"{named(names, noun)} {is_or_are(len(names))} {relation}"


def _headline(
    result: ResultData, n: int, passed: list[str], failed: list[str], passing: str, failing: str
) -> str:
    undecided = n - len(passed) - len(failed)
    if not undecided:
        share = f"{len(passed):,} of {n:,} {is_or_are(len(passed))}" if passed else "nothing is"
        return f"{share} {passing}"
    shown = "proven" if result.guarantee == "proven" else "shown to be"
    parts = [
        f"{len(names):,} of {n:,} {is_or_are(len(names))} {shown} {words}"
        for names, words in ((passed, passing), (failed, failing))
        if names
    ]
    return f"{joined(parts)}. The other {undecided:,} {is_or_are(undecided)} undecided"


def _differences(result: ResultData, origin: str) -> Iterator[str]:
    """Of the selected arms, or of the only one."""
    arms = [arm for arm in result.ranked() if arm.name != result.baseline]
    known = [
        f'"{arm.name}" {arm.difference:+.3g} ({arm.difference_lower:+.3g} to '
        f"{arm.difference_upper:+.3g})"
        for arm in arms
        if (
            arm.state == "accepted"
            or (arm.selected and result.status == "certified")
            or len(arms) == 1
        )
        and None not in (arm.difference, arm.difference_lower, arm.difference_upper)
    ]
    if result.guarantee != "heuristic" and 0 < len(known) <= MOST_NAMES // 2:
        yield f"{measure_of(result).lead_over(result)} {origin}: {', '.join(known)}."

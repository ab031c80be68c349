"""The arms of one simulated study: from guessed means, a pilot's ratings or a list of cases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from bestk_framework import Bounded, InputError, SubGaussian
from bestk_framework.plugin import (
    ArmSet,
    Flags,
    Floats,
    Ints,
    Noise,
    Registry,
    case_order,
    counter_rng,
    read_known,
)

from ..marking import all_scores
from ..terminal import say
from .pilot import ALL_THE_SAME, Pilot

NO_SIMULATOR = (
    "plan only simulates, and never draws a real sample. Give it a pilot's ratings with "
    "`bestk plan replay FILE`, or guessed means with `bestk plan gaussian --means A,B,…`."
)
MOST_SCORES = 20_000_000


class Worlds(Protocol):
    #: How many ratings the pilot has. None if the means were given.
    pilot_ratings: int | None
    #: The scale of the tolerances that are worth showing.
    spread: float
    #: Where a study is given up, unless the user says. Time grows with the samples.
    limit: int
    #: What the forecast rests on, as a sentence.
    basis: str

    def draw(self, rng: np.random.Generator) -> ArmSet: ...


def known_cells(
    source: str, arm_set: ArmSet, cases: Sequence[Any] | None, registry: Registry
) -> Flags:
    """For each arm, the cases of the list on which its score is known."""
    if isinstance(cases, range) or arm_set.cases is None:
        raise InputError(
            "Known scores are matched to the cases of a list. Give a pilot and the list itself, "
            "as in `bestk plan replay PILOT --cases FILE`, or leave out --known."
        )
    cases = cases or arm_set.cases
    known = read_known(source, cases, registry)
    if strangers := [name for name in known.scores if name not in arm_set.names]:
        raise InputError(
            f'{source} has scores of "{strangers[0]}", and the pilot has none to simulate it '
            "from. Add that arm to the pilot, or take it out of the known scores."
        )
    say([*known.notes, *known.warnings])
    unknown = np.full(len(cases), np.nan)
    return ~np.isnan([known.scores.get(name, unknown) for name in arm_set.names])


def worlds_of(
    arm_set: ArmSet, noise: Noise | None, cases: int | None, known: Flags | None
) -> Worlds:
    """`cases` is the length of a list of which the backend's own is a pilot."""
    if arm_set.simulator is None or (arm_set.means is None and not arm_set.observed):
        raise InputError(NO_SIMULATOR)
    if arm_set.cases is not None:
        return Lists(arm_set, cases, known)
    if cases:
        raise InputError(
            "To plan for a list of cases, plan needs every arm's scores on some of them: "
            "`bestk plan replay FILE --cases N`. For guessed means, leave out --cases."
        )
    return Populations(arm_set, noise) if arm_set.observed else Guessed(arm_set, noise)


class Guessed:
    pilot_ratings: int | None = None
    basis = "The given means are taken as true."

    def __init__(self, arm_set: ArmSet, noise: Noise | None) -> None:
        if isinstance(noise, Bounded) and isinstance(arm_set.noise, SubGaussian):
            raise InputError(
                "These simulated samples keep to no --scale. Give --sigma, your guess at the "
                "standard deviation of one sample."
            )
        self._arm_set, self.spread = arm_set, float(getattr(noise, "sigma", 1.0))
        self.limit = _usual_limit(arm_set)

    def draw(self, rng: np.random.Generator) -> ArmSet:
        return self._arm_set


class Populations:
    def __init__(self, arm_set: ArmSet, noise: Noise | None) -> None:
        assert arm_set.observed
        self._names = arm_set.names
        self._pilot = Pilot(list(map(arm_set.observed.ratings, range(len(self._names)))), noise)
        self.pilot_ratings: int | None = int(self._pilot.sizes.sum())
        self.spread, self.limit = self._pilot.spread, _usual_limit(arm_set)
        self.basis = f"Each draws true means that fit the pilot's {self.pilot_ratings:,} ratings."

    def draw(self, rng: np.random.Generator) -> ArmSet:
        population = self._pilot.population(rng)
        return ArmSet(names=self._names, simulator=population, means=population.means)


class Lists:
    """The file's own cases, or a list of another length that is drawn from them.

    Whole cases are drawn, so arms that agree in the pilot agree in the list. Their chances are
    random, as in the Bayesian bootstrap, since the pilot's means are not exact.
    """

    def __init__(self, arm_set: ArmSet, length: int | None, known: Flags | None) -> None:
        assert arm_set.simulator
        assert arm_set.cases is not None
        self._names, self._length, own = arm_set.names, length, len(arm_set.cases)
        self._scores = all_scores(arm_set.simulator, len(self._names), own, 0)
        self._known = known if known is None or length else known[:, case_order(own, 0)]
        self.pilot_ratings: int | None = self._scores.size
        # A list ends, so it affords finer tolerances than endless samples do.
        self.spread = float(self._scores.std()) / 5
        self.limit = len(self._names) * (length or own)
        if not self.spread:
            raise InputError(ALL_THE_SAME)
        if length and self.limit > MOST_SCORES:
            raise InputError(f"plan simulates at most {MOST_SCORES:,} scores. Give fewer --cases.")
        self.basis = (
            f"Each draws its {length:,} cases from the pilot's {own:,}."
            if length
            else f"Each takes the file's {own:,} cases in a new order. If they are a pilot of a "
            f"longer list, give {'its length with --cases N' if known is None else '--cases FILE'}."
        )

    def draw(self, rng: np.random.Generator) -> ArmSet:
        own = self._scores.shape[1]
        picks = rng.permutation(own)
        if self._length:
            picks = rng.choice(own, self._length, p=rng.dirichlet(np.ones(own)))
        known = self._known
        if known is not None:
            known = known[:, rng.permutation(len(picks)) if self._length else picks]
        scored = Scored(self._scores[:, picks], known)
        return ArmSet(names=self._names, simulator=scored, cases=range(len(picks)))


@attrs.frozen(eq=False)
class Scored:
    """A row for each arm. The cases are in a random order already."""

    scores: Floats
    is_known: Flags | None

    def known(self, names: Sequence[str], seed: int) -> dict[str, Floats] | None:
        """The option `known` of a run with this seed, which takes them in the list's order."""
        if self.is_known is None:
            return None
        slots = case_order(self.scores.shape[1], seed).argsort()
        scores = np.where(self.is_known, self.scores, np.nan)[:, slots]
        return dict(zip(names, scores, strict=True))

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        return self.scores[counter_rng.slots_of(arms, starts, counts)]


def _usual_limit(arm_set: ArmSet) -> int:
    return max(100_000, 200 * len(arm_set.names))

"""Simulated studies, and what they say of the real one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bestk_framework import Bounded, Event, InputError, Result, SubGaussian, select
from bestk_framework.plugin import ArmSet, Floats, Noise, Registry, Settings, Simulator

from .figures import Need, Outlook, ladder
from .marking import miss
from .pilot import Pilot

DEFAULT = "bilateral-race"
#: For a fixed budget. Only the default can allow for drift.
_RIVALS = (DEFAULT, "sar", "top-two", "uniform")

NO_SIMULATOR = (
    "plan only simulates, and never draws a real sample. Give it a pilot's ratings with "
    "`bestk plan replay FILE`, or guessed means with `bestk plan gaussian --means A,B,…`."
)


class Forecaster:
    """Simulation i has the same arms and the same seed for every algorithm."""

    def __init__(self, arm_set: ArmSet, settings: Settings, registry: Registry) -> None:
        self._arm_set, self._settings, self._registry = arm_set, settings, registry
        self.noise: Noise | None = settings.noise or arm_set.noise
        simulator, observed, n = arm_set.simulator, arm_set.observed, len(arm_set.names)
        self.pilot = Pilot(list(map(observed.ratings, range(n))), self.noise) if observed else None
        if self.pilot is None and (simulator is None or arm_set.means is None):
            raise InputError(NO_SIMULATOR)
        if isinstance(self.noise, Bounded) and isinstance(arm_set.noise, SubGaussian):
            raise InputError(
                "These simulated samples keep to no --scale. Give --sigma, your guess at the "
                "standard deviation of one sample."
            )
        is_cheap = isinstance(self.noise, SubGaussian) and hasattr(simulator, "sums")
        #: Where a simulated study is given up, unless the user says. Time grows with the samples.
        self.limit = 10**9 if is_cheap and not self.pilot else max(100_000, 200 * n)
        spread = self.pilot.spread if self.pilot else getattr(self.noise, "sigma", 1.0)
        self.pilot_ratings = int(self.pilot.sizes.sum()) if self.pilot else None
        self._tolerances = ladder(spread, settings.epsilon)
        self._milestones: list[Floats] = []
        #: For each study within the budget, its true tolerance and the one that it certified.
        self._marks: dict[str, list[tuple[float, float]]] = {name: [] for name in _RIVALS}
        self._guarantees: dict[str, str] = {}

    async def simulate(self, limit: int) -> None:
        """One more study. Its requests do not depend on ε, so it passes each tolerance."""
        milestones = _Milestones(self._tolerances)
        i = len(self._milestones)
        await self._study(i, DEFAULT, epsilon=0.0, budget=limit, observers=[milestones])
        self._milestones.append(milestones.samples)
        if self._settings.budget:
            # A chance needs more studies than a median does, and these are shorter.
            await self._spend_the_budget()
            await self._spend_the_budget()

    def needs(self) -> list[Need]:
        return list(map(Need.of, self._tolerances, np.transpose(self._milestones)))

    def outlooks(self) -> list[Outlook]:
        return [
            Outlook.of(algorithm, self._guarantees[algorithm], marks, self._settings.epsilon)
            for algorithm, marks in self._marks.items()
            if marks
        ]

    def assumptions(self) -> list[str]:
        if self.pilot_ratings is None:
            return ["The given means are taken as true."]
        return [f"Each draws true means that fit the pilot's {self.pilot_ratings:,} ratings."]

    async def _spend_the_budget(self) -> None:
        """One more study for each algorithm."""
        epsilon, budget = self._settings.epsilon, self._settings.budget
        for algorithm, marks in self._marks.items():
            result, means = await self._study(len(marks), algorithm, epsilon=epsilon, budget=budget)
            certified = math.inf if result.epsilon is None else result.epsilon
            marks.append((miss(result, means), certified))
            self._guarantees[algorithm] = result.guarantee

    async def _study(self, i: int, algorithm: str, **options: Any) -> tuple[Result, Floats]:
        settings = self._settings
        simulator, means = self._world(i)
        result = await select(
            ArmSet(names=self._arm_set.names, simulator=simulator),
            settings.k,
            algorithm=algorithm,
            noise=self.noise,
            delta=settings.delta,
            minimize=settings.minimize,
            drift=settings.drift and algorithm == DEFAULT,
            seed=settings.seed + i,
            plugins=self._registry,
            **options,
        )
        return result, means

    def _world(self, i: int) -> tuple[Simulator, Floats]:
        if self.pilot:
            population = self.pilot.population(np.random.default_rng([self._settings.seed + i, 3]))
            return population, population.means
        simulator, means = self._arm_set.simulator, self._arm_set.means
        assert simulator is not None
        assert means is not None
        return simulator, means


class _Milestones:
    """Notes when a run first certifies each tolerance, to the 5% at which it reports."""

    def __init__(self, tolerances: Sequence[float]) -> None:
        self._tolerances = np.array(tolerances)
        self.samples = np.full(len(tolerances), np.inf)

    def on_event(self, event: Event) -> None:
        fields = event.fields
        if event.name in ("progress", "run_finished") and fields["epsilon"] is not None:
            met = fields["epsilon"] <= self._tolerances
            self.samples[met] = np.minimum(self.samples[met], fields["samples"])

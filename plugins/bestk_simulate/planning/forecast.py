"""Simulated studies, and what they say of the real one."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from bestk_framework import Event, InputError, Result, SubGaussian, select
from bestk_framework.plugin import ArmSet, Flags, Floats, Registry, check_options

from ..asking import problem_of
from ..marking import Truth
from .figures import Need, Outlook, ladder
from .worlds import Guessed, Scored, worlds_of

DEFAULT = "bilateral-race"
#: For a fixed budget, as far as they take the settings. Only the default can allow for drift.
_RIVALS = ("sar", "top-two", "uniform")


class Forecaster:
    """Study i has the same arms and seed for every algorithm. `options` are those of `select`."""

    def __init__(
        self,
        arm_set: ArmSet,
        options: Mapping[str, Any],
        registry: Registry,
        cases: int | None,
        known: Flags | None,
    ) -> None:
        self._settings = settings = registry.settings(options)[0]
        noise = settings.noise or arm_set.noise
        self._worlds = worlds = worlds_of(arm_set, noise, cases, known)
        self._options = {**options, "scale": None, "sigma": None, "noise": noise}
        self._options["plugins"] = registry
        self.problem = problem_of(settings, arm_set.names, registry, noise)
        is_cheap = isinstance(noise, SubGaussian) and hasattr(arm_set.simulator, "sums")
        is_cheap &= isinstance(worlds, Guessed) and not settings.has_rows
        self.limit, self.pilot_ratings = 10**9 if is_cheap else worlds.limit, worlds.pilot_ratings
        self._tolerances = ladder(0.4 if settings.by == "wins" else worlds.spread, settings.epsilon)
        #: For each study, the samples and the money that it needs for each tolerance.
        self._needs: list[Floats] = []
        #: For each study within the budget, its true tolerance and the one that it certified.
        self._marks: dict[str, list[tuple[float | None, float]]] = {}
        self._guarantees: dict[str, str] = {}
        if settings.by == "wins" and arm_set.cases is None:
            raise InputError("plan cannot forecast --by wins from means. Give it a pilot's cases.")
        world, keywords = self._arguments(0, DEFAULT)
        check_options(world, **keywords | {"budget": settings.budget or self.limit})
        if settings.budget or settings.max_cost:
            self._marks = {name: [] for name in (DEFAULT, *filter(self._can_run, _RIVALS))}

    async def simulate(self, limit: int) -> None:
        """One more study."""
        i, unlimited = len(self._needs), {"budget": limit, "max_cost": None}
        if self._settings.has_rows or isinstance(self._settings.cost, Mapping):
            runs = [await self._study(i, DEFAULT, epsilon=e, **unlimited) for e in self._tolerances]
            self._needs.append(np.transpose([self._spent(result) for result in runs]))
        else:  # The requests do not depend on ε, so one run passes each tolerance.
            milestones = _Milestones(self._tolerances)
            await self._study(i, DEFAULT, epsilon=0.0, observers=[milestones], **unlimited)
            self._needs.append(np.array([milestones.samples, milestones.samples + math.inf]))
        # A chance needs more studies than a median does, and these are shorter.
        for algorithm, marks in [*self._marks.items()] * 2:
            world, result = self._world(len(marks)), await self._study(len(marks), algorithm)
            as_listed = attrs.evolve(result, scope="cases")
            missed = Truth(world.means, world.simulator).miss(as_listed, self.problem)
            certified = math.inf if result.epsilon is None else result.epsilon
            marks.append((missed, certified))
            self._guarantees[algorithm] = result.guarantee

    def needs(self) -> list[Need]:
        samples, money = np.transpose(self._needs, (1, 2, 0))
        return list(map(Need.of, self._tolerances, samples, money))

    def outlooks(self) -> list[Outlook]:
        return [
            Outlook.of(algorithm, self._guarantees[algorithm], marks, self._settings.epsilon)
            for algorithm, marks in self._marks.items()
        ]

    def assumptions(self) -> list[str]:
        return [self._worlds.basis]

    def _spent(self, result: Result) -> tuple[float, float]:
        is_certified = result.status == "certified"
        return (result.samples, result.cost or 0.0) if is_certified else (math.inf, math.inf)

    def _arguments(self, i: int, algorithm: str) -> tuple[ArmSet, dict[str, Any]]:
        """Those of `select`, for study i."""
        world, seed = self._world(i), self._settings.seed + i
        drift = self._settings.drift and algorithm == DEFAULT
        keywords = self._options | {"algorithm": algorithm, "drift": drift, "seed": seed}
        if isinstance(world.simulator, Scored):
            keywords["known"] = world.simulator.known(world.names, seed)
        return world, keywords

    def _can_run(self, algorithm: str) -> bool:
        world, keywords = self._arguments(0, algorithm)
        try:
            check_options(world, **keywords)
        except InputError:
            return False
        return True

    async def _study(self, i: int, algorithm: str, **options: Any) -> Result:
        world, keywords = self._arguments(i, algorithm)
        return await select(world, **keywords | options)

    def _world(self, i: int) -> ArmSet:
        return self._worlds.draw(np.random.default_rng([self._settings.seed + i, 3]))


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

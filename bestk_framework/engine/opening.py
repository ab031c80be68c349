"""What is settled before a run is prepared: its seed, its known scores and the order of its arms.

A journal that has begun has the last word on each.
"""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ..extension.registry import Registry
from ..model.errors import InputError
from ..model.noise import sample_range
from ..model.settings import Settings
from ..sampling.backend import ArmSet
from ..storage.journal import Journal
from .known import Known, read_known
from .preparation import Prepared, prepare
from .resuming import in_journal_order


def draw_seed() -> int:
    return secrets.randbits(32)


@attrs.define
class Opening:
    #: The option as the user gave it.
    known: Any = None
    seed_given: bool = True
    _read: Known | None = attrs.field(default=None, init=False)

    def prepare(
        self, settings: Settings, arm_set: ArmSet, registry: Registry, journal: Journal | None
    ) -> tuple[ArmSet, Prepared]:
        """The arms with any that are only known, and the run. Raises `InputError`."""
        begun = None if journal is None or journal.is_blank else journal
        is_live_list = (settings.cases or arm_set.cases) is not None and not arm_set.simulator
        draws = is_live_list and not self.seed_given
        if begun and not self.seed_given:
            settings = attrs.evolve(settings, seed=begun.settings().seed)
        elif draws:  # Arms may have been tuned on the first cases of any order that was used.
            settings = attrs.evolve(settings, seed=draw_seed())
        if begun and settings.drift is None:  # A backend's default may have changed since.
            arm_set = attrs.evolve(arm_set, drift=bool(begun.settings().drift))
        known = self._known(settings, arm_set, registry, begun)
        warnings = [*known.warnings]
        if begun and settings.trust_repeats and _rests_on_repeats(begun):
            settings = attrs.evolve(settings, trust_repeats=False)
            warnings.append(
                "Repeated calls have already steered which cases this run takes, so they still "
                "count at their worst."
            )
        arm_set = _with_known_arms(arm_set, known)
        # An arm that is never called needs no price, unless the question is about prices.
        if isinstance(settings.cost, Mapping) and not registry.question(settings).uses_prices:
            free = {name: 0.0 for name, own in known.scores.items() if not np.isnan(own).any()}
            settings = attrs.evolve(settings, cost={**free, **settings.cost})
        if begun:
            arm_set = in_journal_order(begun, arm_set)
        prepared = prepare(settings, arm_set, registry, known.scores)
        _check(known, prepared)
        said = (*prepared.warnings, *warnings)
        return arm_set, attrs.evolve(prepared, seed_given=not draws, warnings=said)

    def _known(
        self, settings: Settings, arm_set: ArmSet, registry: Registry, begun: Journal | None
    ) -> Known:
        sources = self.known if isinstance(self.known, list | tuple) else [self.known]
        is_gone = any(isinstance(s, str | os.PathLike) and not os.path.exists(s) for s in sources)
        if begun and (self.known is None or is_gone):
            return Known({begun.names[arm]: own for arm, own in begun.slot_map.known.items()})
        if self.known is None:
            return Known()
        cases = settings.cases or arm_set.cases
        if arm_set.has_duels or (arm_set.desk and arm_set.attend):
            raise InputError("Duels and raters cannot use known scores. Leave out --known.")
        if cases is None:
            raise InputError("Known scores belong to the cases of a list. Give it with --cases.")
        if self._read is None:
            self._read = _usable(read_known(self.known, cases, registry), arm_set)
        return self._read


def _rests_on_repeats(journal: Journal) -> bool:
    """Whether to trust them now would lead a replay to other cases, which ends its bets."""
    if journal.settings().trust_repeats or not journal.slot_map.orders:
        return False
    return any(journal.value(*place) is not None for place in journal.calls().repeated)


def _usable(known: Known, arm_set: ArmSet) -> Known:
    """Without the arms that have gaps and nothing to fill them with."""
    gaps = {name: int(np.isnan(scores).sum()) for name, scores in known.scores.items()}
    stuck = [name for name in gaps if gaps[name] and name not in arm_set.names]
    for name in stuck:
        if name in known.named or len(stuck) == len(gaps):
            raise InputError(
                f'"{name}" has no known score on {gaps[name]:,} of the '
                f"{len(known.scores[name]):,} cases, and is not among the arms that can be called. "
                "Add it to the arms under that name, or give all its scores."
            )
    if stuck:
        names = ", ".join(f'"{name}"' for name in stuck[:5]) + ", …" * (len(stuck) > 5)
        known.warnings.append(
            f"Left out, since they are known on only some cases and cannot be called: {names}."
        )
    known.scores = {
        name: scores
        for name, scores in known.scores.items()
        if name not in stuck and gaps[name] < len(scores)
    }
    return known


@attrs.frozen
class _KnownArm:
    name: str

    async def sample(self) -> float:
        raise RuntimeError("An arm that is known in full has no slot to draw.")


def _with_known_arms(arm_set: ArmSet, known: Known) -> ArmSet:
    more = [name for name in known.scores if name not in arm_set.names]
    if not (more or known.notes):
        return arm_set
    return attrs.evolve(
        arm_set,
        names=[*arm_set.names, *more],
        arms=arm_set.arms and [*arm_set.arms, *map(_KnownArm, more)],
        means=None if more else arm_set.means,
        notes=[*arm_set.notes, *known.notes],
    )


def _check(known: Known, prepared: Prepared) -> None:
    if known.scores and prepared.problem.drift:
        raise InputError(
            "Known scores were taken at another time, so they cannot allow for drift. Leave out "
            "--known, or give --no-drift if a score does not depend on when it is taken."
        )
    low, high = sample_range(prepared.noise)
    for name, scores in known.scores.items():
        if len(off := np.flatnonzero((scores < low) | (scores > high))):
            raise InputError(
                f'The known score of "{name}" on case {off[0] + 1} is {scores[off[0]]:g}, which is '
                f"not from {low:g} to {high:g}. Correct it, or declare a scale that holds it."
            )

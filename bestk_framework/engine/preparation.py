"""From the user's settings and a backend's arms to a problem that can be run, or a refusal."""

from __future__ import annotations

import attrs
import numpy as np

from ..extension.registry import Registry
from ..model.algorithm import Algorithm, Problem, Subroutine
from ..model.errors import InputError
from ..model.noise import Estimated, Noise
from ..model.settings import Settings
from ..model.vocabulary import SLOTS, Guarantee, Slot, weakest
from ..sampling.backend import ArmSet

DEFAULT_ALGORITHM = "bilateral-race"
DEFAULT_SUBROUTINES = "sequential"
#: With less, workers idle behind slow samples; with more, more samples go unused.
AHEAD_PER_WORKER = 16


@attrs.frozen(kw_only=True)
class Prepared:
    #: With every default filled in.
    settings: Settings
    noise: Noise
    problem: Problem
    algorithm: Algorithm
    guarantee: Guarantee
    warnings: tuple[str, ...]


def prepare(settings: Settings, arm_set: ArmSet, registry: Registry) -> Prepared:
    _check_size(settings, arm_set)
    _check_tie(settings, arm_set)
    algorithm = _algorithm(settings, registry)
    subroutines = _subroutines(settings, registry) if algorithm.name == "bilateral" else {}
    noise = settings.noise or arm_set.noise or Estimated()
    drift = arm_set.drift if settings.drift is None else settings.drift
    warnings: tuple[str, ...] = ()
    if drift and not algorithm.handles_drift:
        if settings.drift:
            raise InputError(f"{algorithm.name} cannot allow for --drift; {DEFAULT_ALGORITHM} can.")
        drift, warnings = False, (f"{algorithm.name} does not allow for drift.",)
    concurrency = settings.concurrency or arm_set.concurrency
    aheads = (settings.ahead, arm_set.ahead, AHEAD_PER_WORKER * concurrency)
    problem = Problem(
        n=len(arm_set.names),
        k=settings.k,
        delta=settings.delta,
        epsilon=settings.epsilon,
        noise=noise.scaled(-1) if settings.minimize else noise,
        budget=settings.budget and settings.budget // arm_set.sample_cost,
        drift=drift,
        cheap_sums=hasattr(arm_set.simulator, "sums"),
        subroutines=subroutines,
        parallel_simulation=settings.parallel_simulation,
    )
    if algorithm.check and problem.k < problem.n:
        algorithm.check(problem)
    return Prepared(
        settings=attrs.evolve(
            settings,
            noise=noise,
            drift=drift,
            algorithm=algorithm,
            subroutines=None,
            use={str(slot): chosen for slot, chosen in subroutines.items()},
            concurrency=concurrency,
            ahead=next(ahead for ahead in aheads if ahead is not None),
        ),
        noise=noise,
        problem=problem,
        algorithm=algorithm,
        guarantee=weakest(
            algorithm.guarantee,
            noise.guarantee,
            arm_set.guarantee,
            *(subroutine.guarantee for subroutine in subroutines.values()),
        ),
        warnings=warnings,
    )


def _check_size(settings: Settings, arm_set: ArmSet) -> None:
    n = len(arm_set.names)
    if settings.k > n:
        raise InputError(f"k must be from 1 to {n}, the number of arms, not {settings.k}.")
    least = n * arm_set.sample_cost
    if settings.budget is not None and settings.budget < least:
        raise InputError(
            f"A budget of {settings.budget} is under one sample for each of the {n} arms. "
            f"Give --budget {least} or more."
        )


def _check_tie(settings: Settings, arm_set: ArmSet) -> None:
    means, k = arm_set.means, settings.k
    if means is None or settings.epsilon or settings.budget or k == len(means):
        return
    last, first_out = np.argpartition(means if settings.minimize else -means, [k - 1, k])[k - 1 :][
        :2
    ]
    if np.isclose(means[last], means[first_out], rtol=1e-12, atol=0):
        raise InputError(
            f'"{arm_set.names[last]}" and "{arm_set.names[first_out]}" tie for place {k}, with the '
            f"mean {means[last]:g}, so this run would never end. Give --epsilon, the difference "
            "that is too small to matter, or a --budget."
        )


def _algorithm(settings: Settings, registry: Registry) -> Algorithm:
    bilateral = bool(settings.subroutines or settings.use or settings.parallel_simulation)
    chosen = settings.algorithm or ("bilateral" if bilateral else DEFAULT_ALGORITHM)
    algorithm: Algorithm = (
        chosen if isinstance(chosen, Algorithm) else registry.get("algorithm", chosen)
    )
    if bilateral and algorithm.name != "bilateral":
        raise InputError(
            "--subroutines, --use and --parallel-simulation belong to --algorithm bilateral, "
            f"not to {algorithm.name}."
        )
    return algorithm


def _subroutines(settings: Settings, registry: Registry) -> dict[Slot, Subroutine]:
    subroutines: dict[Slot, Subroutine] = {}
    for slot in SLOTS:
        chosen = settings.use.get(slot, settings.subroutines or DEFAULT_SUBROUTINES)
        if callable(chosen):  # It declares nothing, so it guarantees nothing.
            name = getattr(chosen, "__name__", type(chosen).__name__)
            chosen = Subroutine(slot=slot, name=name, run=chosen, guarantee="heuristic")
        elif not isinstance(chosen, Subroutine):
            chosen = registry.get(slot, chosen)
        if chosen.slot != slot:
            raise InputError(f'The subroutine "{chosen.name}" is for {chosen.slot}, not {slot}.')
        subroutines[slot] = chosen
    return subroutines

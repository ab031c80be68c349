"""From the user's settings and a backend's arms to a problem that can be run, or a refusal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import attrs

from ..extension.registry import Registry
from ..model.algorithm import Algorithm, Problem, Subroutine
from ..model.errors import InputError
from ..model.noise import Bounded, Estimated, Noise
from ..model.prices import arm_prices
from ..model.settings import Settings
from ..model.slots import SlotMap
from ..model.vocabulary import SLOTS, Floats, Guarantee, Rows, Scope, Slot, weakest
from ..questions.posing import posed
from ..sampling.backend import ArmSet
from ..sampling.batches import batch_sizes
from ..sampling.people import RowDesk
from ..stats.full_evaluation import SCORE_ALL
from .refusals import DEFAULT_ALGORITHM, check_algorithm, check_question, check_settings

#: How far a desk offers ahead, and the pool among rows, unless the user says.
AHEAD_PER_WORKER = 16


@attrs.frozen(kw_only=True)
class Prepared:
    #: With every default filled in.
    settings: Settings
    #: The settings that the user did not leave open.
    declared: Sequence[str]
    noise: Noise
    slot_map: SlotMap
    problem: Problem
    algorithm: Algorithm
    guarantee: Guarantee
    scope: Scope
    adaptive_prefetch: bool
    warnings: tuple[str, ...]
    seed_given: bool = True


def prepare(
    settings: Settings,
    arm_set: ArmSet,
    registry: Registry,
    known: Mapping[str, Floats] | None = None,
) -> Prepared:
    if arm_set.minimize:
        settings = attrs.evolve(settings, minimize=True)
    duels = arm_set.has_duels
    noise = Bounded(0, 1) if duels else settings.noise or arm_set.noise or Estimated()
    check_settings(settings, arm_set, noise)
    algorithm = _algorithm(settings, registry)
    drift = arm_set.drift if settings.drift is None else settings.drift
    warnings: tuple[str, ...] = ()
    if drift and not algorithm.handles_drift:
        if settings.drift:
            raise InputError(f"{algorithm.name} cannot allow for --drift; {DEFAULT_ALGORITHM} can.")
        drift, warnings = False, (f"{algorithm.name} does not allow for drift.",)
    cases = settings.cases or arm_set.cases
    rows = _rows(settings, arm_set, drift)
    by = "wins" if duels else settings.by
    n = len(arm_set.names)
    scores = {arm: known[name] for arm, name in enumerate(arm_set.names) if known and name in known}
    sign = -1 if settings.minimize else 1
    problem = Problem(
        n=n,
        k=settings.k,
        delta=settings.delta,
        epsilon=settings.epsilon,
        noise=noise.scaled(-1) if settings.minimize else noise,
        budget=settings.budget and settings.budget // arm_set.sample_cost,
        max_cost=settings.max_cost,
        drift=drift,
        cheap_sums=hasattr(arm_set.simulator, "sums"),
        subroutines=_subroutines(settings, algorithm, registry),
        parallel_simulation=settings.parallel_simulation,
        rows=rows,
        cases=None if cases is None else len(cases),
        generalize=settings.generalize,
        approximate=settings.approximate or bool(rows and by == "mean" and noise == Estimated()),
        by=by,
        duels=duels,
        names=arm_set.names,
        minimize=settings.minimize,
        people=arm_set.desk.people if isinstance(arm_set.desk, RowDesk) else None,
        early_stop=not isinstance(arm_set.desk, RowDesk) or arm_set.desk.early_stop,
        prices=arm_prices(settings.cost, arm_set.names),
        batch_sizes=batch_sizes(arm_set.arms),
        resident=resident if (resident := settings.resident or 0) in range(1, n) else None,
        known={} if settings.generalize else {arm: sign * own for arm, own in scores.items()},
    )
    problem = posed(registry.question(settings), problem)
    check_question(problem, arm_set, settings)
    if check := getattr(arm_set.judge, "check", None):  # A judge may know that it cannot answer.
        check(problem)
    # To retry failure scores ends the bets on own orders, which only known scores make up for.
    may_retry = settings.failure_score is not None and not scores
    if rows == "cases" and cases is not None and not (duels or arm_set.desk or may_retry):
        problem = attrs.evolve(problem, begun=problem)
    check_algorithm(algorithm, problem)
    arm_set.check_costs(settings, problem)
    concurrency = settings.concurrency or arm_set.concurrency
    ahead = arm_set.ahead if settings.ahead is None else settings.ahead
    if ahead is None and (problem.resident or problem.batch_sizes is not None):
        ahead = 0  # A whole batch, or a load, is too much to spend on a guess.
    return Prepared(
        settings=attrs.evolve(
            settings,
            noise=noise,
            drift=drift,
            algorithm=algorithm,
            subroutines=None,
            use={str(slot): chosen for slot, chosen in problem.subroutines.items()},
            concurrency=concurrency,
            ahead=AHEAD_PER_WORKER * concurrency if ahead is None else ahead,
        ),
        declared=settings.declared(),
        noise=noise,
        slot_map=SlotMap(
            arm_set.names, settings.seed, rows in ("cases", "moments"), cases, duels, scores
        ),
        problem=problem,
        algorithm=algorithm,
        guarantee=weakest(
            algorithm.guarantee,
            "proven" if by == "wins" else noise.guarantee,
            "approximate" if problem.approximate else "proven",
            arm_set.guarantee,
            *(subroutine.guarantee for subroutine in problem.subroutines.values()),
        ),
        scope=arm_set.scope if cases is None else "population" if settings.generalize else "cases",
        adaptive_prefetch=ahead is None and not arm_set.desk,
        warnings=warnings,
    )


def _rows(settings: Settings, arm_set: ArmSet, drift: bool) -> Rows | None:
    if arm_set.has_people:
        return "people"
    listed = settings.cases is not None or arm_set.cases is not None
    if not listed and (arm_set.has_duels or not settings.has_rows):
        return None
    return "moments" if drift else "cases"


def _algorithm(settings: Settings, registry: Registry) -> Algorithm:
    chosen: Algorithm | None = settings.algorithm
    if settings.algorithm == SCORE_ALL.name:  # It is no rival of the others, so no plugin has it.
        chosen = SCORE_ALL
    elif isinstance(settings.algorithm, str):
        chosen = registry.get("algorithm", settings.algorithm)
    if not isinstance(chosen, Algorithm | None):
        raise InputError(f"algorithm must be a name or an Algorithm, not {chosen!r}.")
    if not (settings.subroutines or settings.use or settings.parallel_simulation):
        algorithm: Algorithm = chosen or registry.get("algorithm", DEFAULT_ALGORITHM)
        return algorithm
    # The core's own comes first among the entries.
    usual: Algorithm = next(
        e.item for e in registry.entries if e.kind == "algorithm" and e.item.subroutines
    )
    algorithm = chosen or usual
    if not algorithm.subroutines:
        raise InputError(
            f"--subroutines, --use and --parallel-simulation belong to --algorithm {usual.name}, "
            f"not to {algorithm.name}."
        )
    return algorithm


def _subroutines(
    settings: Settings, algorithm: Algorithm, registry: Registry
) -> dict[Slot, Subroutine]:
    subroutines: dict[Slot, Subroutine] = {}
    for slot in SLOTS if algorithm.subroutines else ():
        chosen = settings.use.get(slot, settings.subroutines or algorithm.subroutines)
        if callable(chosen):  # It declares nothing, so it guarantees nothing.
            name = getattr(chosen, "__name__", type(chosen).__name__)
            chosen = Subroutine(slot=slot, name=name, run=chosen, guarantee="heuristic")
        elif not isinstance(chosen, Subroutine):
            chosen = registry.get(slot, chosen)
        if chosen.slot != slot:
            raise InputError(f'The subroutine "{chosen.name}" is for {chosen.slot}, not {slot}.')
        subroutines[slot] = chosen
    return subroutines

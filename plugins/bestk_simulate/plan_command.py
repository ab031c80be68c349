"""`bestk plan`."""

from __future__ import annotations

import json
import math
import time
from functools import partial
from typing import Any

import click

from bestk_framework import InputError, SubGaussian
from bestk_framework.cli import backend_group, current_backend, current_registry, run_options
from bestk_framework.plugin import Backend, Registry, Settings

from .forecast import NO_SIMULATOR, Forecaster
from .people_forecast import LIMIT, WAVE, PeopleForecaster
from .plan_output import Plan
from .terminal import progress, say

#: Unless the user names a number: this many studies, or after this many seconds at least a few.
_STUDIES, _SECONDS, _FEW = 40, 22.0, 10
#: The options that plan a study in people.
_RECRUITING = ("people", "session", "wave", "stimuli")
#: The options of `bestk run` that plan does not simulate.
_NOT_SIMULATED = ("cases", "paired", "generalize", "by", "order", "versus")
_NO_VOTES = (
    "plan cannot forecast votes or duels. `bestk analyze FILE --votes -k K` says about how many "
    "more votes would settle a pilot."
)


def _plan(backend: Backend, options: dict[str, Any]) -> None:
    import anyio

    if current_backend()[0] == "raters":  # Or it would first ask for all that a real study needs.
        raise InputError(NO_SIMULATOR)
    if current_backend()[1].get("votes"):
        raise InputError(_NO_VOTES)
    settings, own = Settings.from_options(options)
    asked = {name: own.pop(name) for name in _RECRUITING if name in own}
    _check(settings, in_people=bool(asked))
    if not 0 <= own.get("cost", 0) < math.inf:
        raise InputError(f"--cost must be a price, 0 or more, not {own['cost']:g}.")
    as_json = own.pop("as_json")
    plan = anyio.run(partial(_simulate, backend, settings, current_registry(), asked, **own))
    if as_json:
        click.echo(json.dumps(plan.to_dict(), allow_nan=False))
    else:
        plan.print()


def _check(settings: Settings, in_people: bool) -> None:
    if flags := [name for name in _NOT_SIMULATED if name in settings.declared()]:
        raise InputError(
            f"plan cannot forecast --{flags[0]}: it simulates the top k by mean, from independent "
            "samples or from people. To see what such a run takes on a file or on guessed means, "
            "use `bestk compare`."
        )
    if in_people and settings.budget:
        raise InputError("Give the budget once: --people counts people, and --budget samples.")
    if in_people and isinstance(settings.noise, SubGaussian):
        raise InputError("People rate on a scale. Give --scale in place of --sigma.")
    if settings.approximate and not in_people:
        raise InputError("plan takes --approximate only for a study in people. Add --people.")


async def _simulate(
    backend: Backend,
    settings: Settings,
    registry: Registry,
    asked: dict[str, int],
    simulations: int | None = None,
    limit: int | None = None,
    cost: float | None = None,
) -> Plan:
    async with backend.open(settings) as arm_set:
        if arm_set.judge is not None:
            raise InputError(_NO_VOTES)
        people = PeopleForecaster(arm_set, settings, registry, asked) if asked else None
        forecaster = people or Forecaster(arm_set, settings, registry)
        n = len(arm_set.names)
        if settings.k >= n:
            raise InputError(f"-k must be under {n}, the number of arms, or there is no study.")
        budget = asked.get("people", settings.budget)
        limit = limit or max(forecaster.limit, budget or 0)
        if people and limit < (budget or 0):
            raise InputError(f"--limit must be at least {budget}, as many as --people.")
        if not people and limit < n:
            raise InputError(f"--limit must be at least {n}, one sample for each arm.")
        # What a backend says of resampling its file is true of `bestk run`, and not here.
        say(note for note in arm_set.notes if "bestk analyze" not in note)
        await _run_studies(forecaster, simulations, limit)
    return Plan(
        settings=settings,
        arms=n,
        pilot_ratings=forecaster.pilot_ratings,
        limit=limit,
        cost=cost,
        needs=forecaster.needs(),
        outlooks=forecaster.outlooks(),
        assumptions=forecaster.assumptions(),
        recruitment=people.recruitment if people else None,
        people_paid=people.people_paid(limit) if people else None,
    )


async def _run_studies(
    forecaster: Forecaster | PeopleForecaster, simulations: int | None, limit: int
) -> None:
    deadline = math.inf if simulations else time.monotonic() + _SECONDS
    total = simulations or _STUDIES
    with progress("Simulated studies", total) as advance:
        for done in range(total):
            if done >= _FEW and time.monotonic() > deadline:
                say([f"Stopped at {done} to save time. --simulations {total} would run them all."])
                break
            await forecaster.simulate(limit)
            advance()


def _count(flag: str, least: int, most: int, help: str) -> click.Option:
    return click.Option([flag], metavar="N", type=click.IntRange(least, most), help=help)


def _params() -> list[click.Option]:
    refused = run_options(*_NOT_SIMULATED)
    for option in refused:
        option.hidden = True
    return [
        *run_options("k"),
        click.Option(["--budget"], type=int, help="Also show what this many samples buy."),
        _count("--people", 1, 10**6, "Plan in people, and show what this many buy."),
        _count("--session", 2, 10**4, "The ratings that each person gives [as in the pilot]."),
        _count("--wave", 1, 10**4, f"The people who are at work at once [{WAVE}]."),
        _count("--stimuli", 1, 10**4, "How often one person can rate an item."),
        click.Option(
            ["--cost"], type=float, metavar="PRICE", help="The price of one sample, or one person."
        ),
        _count(
            "--simulations",
            1,
            10**6,
            f"Studies to simulate, and twice as many for each algorithm within --budget "
            f"[{_STUDIES}, or fewer after {_SECONDS:g} s].",
        ),
        click.Option(
            ["--limit"],
            metavar="N",
            type=click.IntRange(1),
            help=f"Give up a simulated study here [100,000 samples or {LIMIT:,} people, or more].",
        ),
        *run_options("delta", "epsilon", "minimize", "seed", "scale", "sigma", "drift"),
        *run_options("approximate", "as_json", "plugin"),
        *refused,
    ]


plan = backend_group(
    "plan",
    help="Estimate what a study will cost, and what a budget will buy.\n\nIt simulates, from a "
    "pilot's ratings (replay) or from guessed means (gaussian), and draws no real sample.",
    params=_params,
    callback=_plan,
    takes_over=("dask", *_RECRUITING),  # A cluster would be started only to be refused.
)

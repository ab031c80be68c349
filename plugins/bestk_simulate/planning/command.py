"""`bestk plan`."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import attrs
import click
import numpy as np

from bestk_framework import InputError, SubGaussian
from bestk_framework.cli import (
    backend_group,
    current_backend,
    current_registry,
    question_options,
    run_options,
)
from bestk_framework.plugin import Backend, Registry, Settings

from ..asking import in_words
from ..terminal import progress, say
from .forecast import Forecaster
from .output import Plan
from .pay import Pay, pay_params
from .people_forecast import LIMIT, WAVE, PeopleForecaster
from .worlds import NO_SIMULATOR, known_cells

#: Unless the user names a number: this many studies, or after this many seconds at least a few.
_STUDIES, _SECONDS, _FEW = 40, 22.0, 10
#: The options that plan a study in people.
_RECRUITING = ("people", "session", "wave", "stimuli")
_NO_VOTES = (
    "plan cannot forecast votes or duels. `bestk analyze FILE --votes -k K` says about how many "
    "more votes would settle a pilot."
)


def _plan(backend: Backend, options: dict[str, Any]) -> None:
    import anyio

    # Or these would first ask for all that a real run needs.
    if current_backend()[0] in ("raters", "inspect"):
        raise InputError(NO_SIMULATOR)
    as_json = options.pop("as_json")
    plan = anyio.run(_simulate, backend, options, current_registry())
    if as_json:
        click.echo(json.dumps(plan.to_dict(), allow_nan=False))
    else:
        plan.print()


def _check(settings: Settings, in_people: bool, pay: Pay) -> None:
    if not in_people:
        if settings.approximate and not settings.has_rows:
            raise InputError("plan takes --approximate only with --people or --paired.")
        if pay != Pay():
            raise InputError("--hourly, --minutes and --fee price a study in people. Add --people.")
    elif settings.budget or settings.max_cost:
        raise InputError("Give the budget once: a study in people takes it from --people.")
    elif isinstance(settings.noise, SubGaussian):
        raise InputError("People rate on a scale. Give --scale in place of --sigma.")
    elif isinstance(settings.cost, Mapping):
        raise InputError("People are paid by the head, not by the item. Give one --cost.")
    elif settings.has_rows or settings.generalize:
        raise InputError(
            "plan cannot forecast --by wins, --cases, --paired or --generalize for people."
        )


async def _simulate(backend: Backend, options: dict[str, Any], registry: Registry) -> Plan:
    simulations, limit, cases = (options.pop(name) for name in ("simulations", "limit", "cases"))
    source = options.pop("known")
    pay = Pay(**{name: options.pop(name) for name in attrs.fields_dict(Pay)})
    asked = {name: value for name in _RECRUITING if (value := options.pop(name)) is not None}
    options["paired"] = options["paired"] or bool(cases)
    settings = registry.settings(options)[0]
    _check(settings, bool(asked), pay)
    async with backend.open(settings) as arm_set:
        if arm_set.judge is not None:
            raise InputError(_NO_VOTES)
        if arm_set.minimize:
            options["minimize"], settings = True, attrs.evolve(settings, minimize=True)
        n, cost = len(arm_set.names), settings.cost
        known = None if source is None else known_cells(source, arm_set, cases, registry)
        length = len(cases or arm_set.cases or ())
        gaps = np.full(n, length) if known is None else (~known).sum(axis=1)
        if known is not None and isinstance(cost, Mapping):
            is_free = (gaps == 0) & (not registry.question(settings).uses_prices)
            options["cost"] = cost = dict.fromkeys(compress(arm_set.names, is_free), 0.0) | {**cost}
        people = PeopleForecaster(arm_set, settings, registry, asked) if asked else None
        forecaster = people or Forecaster(arm_set, options, registry, cases and length, known)
        if not forecaster.problem.has_question:
            raise InputError(f"-k must be under {n}, the number of arms, or there is no study.")
        budget, priced = asked.get("people", settings.budget), ""
        limit = limit or max(forecaster.limit, budget or 0)
        if people:
            assert not isinstance(cost, Mapping)
            pay = pay.timed(people.recruitment.session, getattr(arm_set.observed, "seconds", None))
            cost = pay.price(cost)
            priced = pay.describe(cost or 0)
            if limit < (budget or 0):
                raise InputError(f"--limit must be at least {budget}, as many as --people.")
        elif limit < n:
            raise InputError(f"--limit must be at least {n}, one sample for each arm.")
        # What a backend says of resampling its file is true of `bestk run`, and not here.
        say(note for note in arm_set.notes if "bestk analyze" not in note)
        await _run_studies(forecaster, simulations, limit)
    needs = forecaster.needs()
    return Plan(
        settings=settings,
        asked=in_words(forecaster.problem),
        arms=n,
        pilot_ratings=forecaster.pilot_ratings,
        limit=limit,
        cost=cost,
        cases=length or None,
        unknown=dict(zip(arm_set.names, gaps.tolist(), strict=True)),
        pay=pay,
        needs=needs if isinstance(cost, Mapping) else [need.at(cost) for need in needs],
        outlooks=forecaster.outlooks(),
        assumptions=[*forecaster.assumptions(), *filter(None, [priced])],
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


def _cases(ctx: click.Context, param: click.Parameter, text: str | None) -> Sequence[Any] | None:
    if text is None:
        return None
    if not Path(text).is_file():
        return range(click.IntRange(1)(text, param, ctx))
    cases: list[Any] = run_options("cases")[0].process_value(ctx, text)
    return cases


def _no_votes(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given:
        raise InputError(_NO_VOTES)


def _params() -> list[click.Option]:
    return [
        *question_options(built_in=True),
        click.Option(["--budget"], type=int, help="Also show what this many samples buy."),
        _count("--people", 1, 10**6, "Plan in people, and show what this many buy."),
        _count("--session", 2, 10**4, "The ratings that each person gives [as in the pilot]."),
        _count("--wave", 1, 10**4, f"The people who are at work at once [{WAVE}]."),
        _count("--stimuli", 1, 10**4, "How often one person can rate an item."),
        *run_options("cost", "max_cost"),
        *pay_params(),
        *run_options("paired", "generalize", "by", "failure_score", "known"),
        click.Option(
            ["--votes"], is_flag=True, hidden=True, expose_value=False, callback=_no_votes
        ),
        click.Option(
            ["--cases"],
            metavar="N|FILE",
            callback=_cases,
            help="Plan for a list of this many cases, of which the pilot has a sample.",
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
    ]


plan = backend_group(
    "plan",
    help="Estimate what a study will cost, and what a budget will buy.\n\nIt simulates, from a "
    "pilot's ratings (replay) or from guessed means (gaussian), and draws no real sample.",
    params=_params,
    callback=_plan,
    # A cluster would be started only to be refused.
    takes_over=("dask", "votes", "limit", *_RECRUITING),
)

"""`bestk compare`."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Generator
from contextlib import closing, redirect_stdout
from typing import Any

import attrs
import click

from bestk_framework import BackendError, InputError, SubGaussian
from bestk_framework.cli import (
    OutputFile,
    backend_group,
    current_backend,
    current_registry,
    question_options,
    run_options,
)
from bestk_framework.plugin import ArmSet, Backend, Settings, check_options, question_of

from ..asking import in_words, problem_of
from ..marking import Truth
from ..terminal import progress, say
from .comparison import Comparison, Summary
from .plot import check_plot, save_plot
from .trials import Trial, Trials
from .variants import variant_options

_VARIANTS = ("bilateral-race", "lucb++", "uniform")
_SEEDS = 20
_ONE_STUDY = (
    "compare runs a whole study for each variant and seed, so it does not take raters or other "
    "arms that keep a journal. Collect a pilot, and give that file to `bestk compare replay`."
)


def _compare(backend: Backend, options: dict[str, Any]) -> None:
    import anyio

    registry, recipe = current_registry(), current_backend()
    named, count, plot, address, as_json = (
        options.pop(name) for name in ("variant", "seeds", "plot", "dask", "as_json")
    )
    if recipe[0] == "raters":
        raise InputError(_ONE_STUDY)
    if plot:
        check_plot(plot)
    settings, _ = registry.settings(options)
    del options["seed"]
    seeds = range(settings.seed, settings.seed + (count or _SEEDS))

    with redirect_stdout(sys.stderr):  # The user's own functions may print.
        arm_set = anyio.run(_look_at, backend, settings)
        _refuse_surprises(arm_set, is_spelt_out=bool(named and count))
        if arm_set.has_duels:
            settings = attrs.evolve(settings, by="wins")
        elif arm_set.cases is not None:
            settings = attrs.evolve(settings, paired=True)
        settings = attrs.evolve(settings, minimize=settings.minimize or arm_set.minimize)
        problem = problem_of(settings, arm_set.names, registry)
        if not problem.has_question:
            raise InputError(
                "With -k at the number of arms no sample is needed. Give a smaller -k."
            )
        is_plain = settings.by == "mean" and question_of(problem).is_top
        names = named or _usual_variants(settings, is_plain)
        variants = {name: options | variant_options(name, registry) for name in names}
        for keywords in variants.values():
            check_options(arm_set, plugins=registry, **keywords)
        say(arm_set.notes)
        # Copies of live arms would share their random state, so a worker makes its own.
        is_copied = arm_set.simulator is not None or address is None
        trials = Trials(
            source=backend if is_copied else recipe,
            variants=variants,
            plugin_files=registry.files,
            truth=Truth(arm_set.means, arm_set.simulator),
        )
        done, ending = _collect(
            trials.here(seeds, registry) if address is None else trials.on_cluster(seeds, address),
            len(seeds) * len(variants),
        )

    if done:
        is_normal = recipe[0] == "gaussian"
        done.sort(key=lambda trial: trial.seed)
        summaries = (Summary(name, [t for t in done if t.variant == name]) for name in variants)
        comparison = Comparison(
            settings=settings,
            asked=in_words(problem),
            arms=len(arm_set.names),
            lower_bound=_lower_bound(arm_set, settings) if is_plain and is_normal else None,
            summaries=[summary for summary in summaries if summary.trials],
        )
        if as_json:
            click.echo(json.dumps(comparison.to_dict(), allow_nan=False))
        else:
            comparison.print()
        if plot:
            save_plot(comparison, plot)
    if ending:
        raise ending


def _usual_variants(settings: Settings, is_plain: bool) -> tuple[str, ...]:
    """Of the baselines only `sar` takes shared cases, and none takes another question."""
    if is_plain and not settings.has_rows:
        return _VARIANTS
    takes_sar = is_plain and settings.budget and not settings.drift
    return (_VARIANTS[0], "sar") if takes_sar else _VARIANTS[:1]


async def _look_at(backend: Backend, settings: Settings) -> ArmSet:
    async with backend.open(settings) as arm_set:
        return arm_set


def _refuse_surprises(arm_set: ArmSet, is_spelt_out: bool) -> None:
    if arm_set.desk or arm_set.journal:
        raise InputError(_ONE_STUDY)
    if arm_set.simulator is None and not is_spelt_out:
        raise InputError(
            "These arms draw real samples, and compare runs a whole study for each variant and "
            "seed. Say how many, with --variant and --seeds; --budget limits each of them."
        )


def _collect(
    trials: Generator[Trial, None, None], total: int
) -> tuple[list[Trial], BaseException | None]:
    """The trials that ended, which may have cost money, and what stopped the rest."""
    done: list[Trial] = []
    try:
        with progress("Runs", total) as advance, closing(trials):
            for trial in trials:
                done.append(trial)
                advance()
    except (KeyboardInterrupt, BackendError) as ending:
        return done, ending
    return done, None


def _lower_bound(arm_set: ArmSet, settings: Settings) -> float | None:
    """It is proved for independent normal arms and the exact best k."""
    from bestk_framework.complexity import lower_bound

    means, noise = arm_set.means, arm_set.noise
    if settings.has_rows or settings.epsilon or means is None or not isinstance(noise, SubGaussian):
        return None
    merit = -means if settings.minimize else means
    bound = lower_bound(merit, settings.k, settings.delta, noise.sigma)
    return bound if 0 < bound < math.inf else None


def _params() -> list[click.Option]:
    return [
        *question_options(built_in=True),
        click.Option(
            ["--variant"],
            metavar="NAME",
            multiple=True,
            help="An algorithm, a set of subroutines, or a mix such as paper,partition=sequential. "
            f"Repeat it for each [{', '.join(_VARIANTS)}].",
        ),
        click.Option(
            ["--seeds"],
            metavar="N",
            type=click.IntRange(1, 1_000_000),
            help=f"Runs of each variant, with the seeds from --seed on [{_SEEDS}].",
        ),
        click.Option(
            ["--plot"], metavar="FILE", type=OutputFile(), help="Draw a .png, .svg or .pdf."
        ),
        click.Option(
            ["--dask"],
            metavar="ADDRESS",
            help='Spread the runs over the Dask cluster at this address, or a new "local" one.',
        ),
        *run_options("delta", "epsilon", "budget", "minimize", "seed", "scale", "sigma", "drift"),
        *run_options("cases", "paired", "generalize", "approximate", "failure_score"),
        *run_options("by", "cost"),
        *run_options("concurrency", "ahead", "timeout", "retries", "rate", "as_json", "plugin"),
    ]


compare = backend_group(
    "compare",
    help="Compare algorithms over many seeds: their samples and wrong answers.",
    params=_params,
    callback=_compare,
    takes_over=("dask",),
)

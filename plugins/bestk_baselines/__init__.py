"""Other algorithms for the best k arms, to compare the default with."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from bestk_framework import Bounded, InputError, hookimpl
from bestk_framework.plugin import Algorithm, Board, Intervals, Problem, Sampler, Scorer

from .bounds import (
    Bounds,
    KlBounds,
    Levels,
    cubic_levels,
    iterated_log_levels,
    kl_levels,
    lucb1_levels,
)
from .exp_gap import exp_gap
from .loop import Rule, follow
from .lucb import Clucb, Lucb, Ugape
from .paired_sar import paired_sar
from .schedules import Sar, Uniform, check_sar
from .top_two import TopTwo

__all__: list[str] = []


def _following(
    rule: type[Rule], levels: Levels | None = None, shape: type[Bounds] = Bounds
) -> Callable[[Problem, Sampler, Board], Awaitable[None]]:
    """The rule with bounds at these levels, or with the core's intervals. Either gets all of δ."""

    async def run(problem: Problem, sampler: Sampler, board: Board) -> None:
        scorer = await Scorer.prepare(sampler, problem.n)
        bounds = (
            shape(problem, scorer, levels)
            if levels
            else Intervals.for_top(scorer, problem.k, problem.delta)
        )
        await follow(rule(problem, bounds, sampler.rng), sampler, board)

    return run


async def _sar(problem: Problem, sampler: Sampler, board: Board) -> None:
    await (paired_sar if problem.rows else _following(Sar))(problem, sampler, board)


def _need_a_scale(problem: Problem) -> None:
    if not isinstance(problem.noise, Bounded):
        raise InputError(
            "kl-lucb is for samples on a known scale. Give --scale LOW:HIGH, or use lucb++."
        )


@hookimpl
def bestk_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="lucb1",
            run=_following(Lucb, lucb1_levels),
            guarantee="proven",
            help="Samples the weakest leader and its closest rival (Kalyanakrishnan et al. 2012).",
        ),
        Algorithm(
            name="lucb++",
            run=_following(Lucb, iterated_log_levels),
            guarantee="proven",
            help="LUCB with tighter bounds (Simchowitz et al. 2017).",
        ),
        Algorithm(
            name="lucb-intervals",
            run=_following(Lucb),
            guarantee="proven",
            help="LUCB on the default's own intervals.",
            charges_repeats=True,
        ),
        Algorithm(
            name="kl-lucb",
            run=_following(Lucb, kl_levels, KlBounds),
            guarantee="proven",
            help="LUCB for samples on a scale (Kaufmann and Kalyanakrishnan 2013).",
            check=_need_a_scale,
        ),
        Algorithm(
            name="ugape",
            run=_following(Ugape, cubic_levels),
            guarantee="proven",
            help="Samples the wider of the two critical arms (Gabillon et al. 2012).",
        ),
        Algorithm(
            name="clucb",
            run=_following(Clucb, cubic_levels),
            guarantee="proven",
            help="Samples the widest arm that is in dispute (Chen et al. 2014).",
        ),
        Algorithm(
            name="exp-gap",
            run=exp_gap,
            guarantee="proven",
            help="Eliminates in rounds of fresh samples (Chen, Gupta and Li 2016).",
        ),
        Algorithm(
            name="top-two",
            run=_following(TopTwo, iterated_log_levels),
            guarantee="heuristic",
            help="Samples the least certain pair, and stops at a threshold that has no proof.",
        ),
        Algorithm(
            name="sar",
            run=_sar,
            guarantee="proven",
            help="Successive Accepts and Rejects, for a fixed --budget (Bubeck et al. 2013).",
            check=check_sar,
            handles_rows=True,
            charges_repeats=True,
        ),
        Algorithm(
            name="uniform",
            run=_following(Uniform),
            guarantee="proven",
            help="Samples all arms alike, until their intervals part.",
            charges_repeats=True,
        ),
    ]

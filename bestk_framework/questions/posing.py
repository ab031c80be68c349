"""Putting a question to some arms: the checks, and what it changes in the problem."""

from __future__ import annotations

import attrs
import numpy as np

from ..model.algorithm import Problem
from ..model.errors import InputError
from ..model.noise import Bounded, Noise
from ..model.sampler import Batch, Row, Sampler, Stopped
from ..model.vocabulary import Floats, Ints
from .question import Question


def posed(question: Question, problem: Problem) -> Problem:
    """`problem` with this question in place of its own. Raises `InputError` if they do not fit."""
    question.check(problem)
    if problem.by == "wins" and problem.epsilon >= 1:
        raise InputError(
            "By wins, --epsilon is in the share of wins less the share of losses, so it must be "
            "under 1, as in 0.05."
        )
    if question.uses_intervals and (problem.by == "wins" or problem.drift):
        cause = "wins say nothing of" if problem.by == "wins" else "a drift would move"
        way_out = (
            "Leave out --by wins" if problem.by == "wins" else "If there is none, give --no-drift"
        )
        way_out = "Give each a score" if problem.duels else way_out
        raise InputError(f"{question.flags()} is about each mean itself, which {cause}. {way_out}.")
    factors, reference = question.factors(problem), question.reference
    return attrs.evolve(
        problem,
        question=question,
        k=question.places,
        order=question.is_ordered,
        versus=None if reference is None else problem.names.index(reference),
        noise=problem.noise if factors is None else _widened(problem.noise, factors),
    )


def multiplied(values: Floats, factors: Floats) -> Floats:
    """Less the product's rounding error, so that 1.15 times 100 ties with 115."""
    products = values * factors
    with np.errstate(all="ignore"):
        unit = 10.0 ** (13 - np.floor(np.log10(abs(products))))
        short = np.rint(products * unit) / unit
    return np.where((factors != 1) & (abs(short - products) <= 1e-15 * abs(short)), short, products)


def rescaled(sampler: Sampler, factors: Floats) -> Sampler:
    """The same sampler, with each arm's values times its factor."""

    def times(batch: Batch) -> Batch:
        each = factors[batch.arms]
        values = batch.values
        if values is not None:
            values = multiplied(values, each.repeat(batch.counts))
        return attrs.evolve(batch, sums=batch.sums * each, values=values)

    async def fetch(arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        try:
            return times(await sampler.fetch(arms, counts, sums_only))
        except Stopped as stop:
            stop.partial = times(stop.partial)
            raise

    async def row() -> Row:
        given = await sampler.row()
        return attrs.evolve(given, values=multiplied(given.values, factors[given.arms]))

    return attrs.evolve(sampler, fetch=fetch, row=row, noise=_widened(sampler.noise, factors))


def _widened(noise: Noise, factors: Floats) -> Noise:
    """A model that holds for every arm's samples times its factor."""
    least, most = float(factors.min()), float(factors.max())
    if not isinstance(noise, Bounded):
        return noise.scaled(most)
    ends = [end * factor for end in (noise.low, noise.high) for factor in (least, most)]
    return Bounded(min(ends), max(ends))

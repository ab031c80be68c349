"""What a finished file proves, with every rating or vote used once."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import compress
from typing import Any

import attrs
import numpy as np

from bestk_framework import ArmResult, Bounded, Estimated, InputError, Result
from bestk_framework.plugin import Floats, Noise, Settings
from bestk_reading import ASSUMED_SCALE, Ratings
from bestk_reading.wording import listed, quoted

from . import remarks
from .bradley_terry import ByStrength
from .finding import OPEN, STATES, Finding, ask_once
from .forecast import growth_of_items, growth_of_pairs
from .means import ByMeans
from .method import Compared, Method
from .panel import Panel
from .t_tests import BARELY
from .wins import ByWins

#: An order is a claim about each pair of the selected items.
_MOST_ORDERED = 5_000
#: With more ratings than this, t-tests are not run merely to say what they would settle.
_MOST_TESTED_UNASKED = 2_000_000


@attrs.frozen
class Analysis:
    result: Result
    #: About how many more ratings of each item would settle it; None if there is no telling.
    more: list[int] | None
    #: The same in people or cases, if the file has such rows.
    more_rows: int | None = None

    def to_dict(self) -> dict[str, Any]:
        stored = self.result.to_dict()
        for index, arm in enumerate(stored["arms"]):
            arm["more_ratings"] = self.more[index] if self.more else None
        total = sum(self.more) // (1 + self.result.duels) if self.more else None
        return stored | {"more_ratings": total, "more_rows": self.more_rows}


def analyze_ratings(ratings: Ratings, settings: Settings, model: str | None = None) -> Analysis:
    settings, versus = _checked(ratings, settings)
    if model:
        settings = attrs.evolve(settings, by="mean")
    panel = Panel.of(ratings)
    method = ByStrength if model else ByWins if settings.by == "wins" else ByMeans
    by: Method = method(ratings, panel, settings)
    crossed = None
    if settings.generalize and panel and panel.shared_cases:
        crossed = method(ratings, panel.by_case(), settings)
    is_unscaled = isinstance(by, ByMeans) and settings.noise is None
    is_tested = settings.approximate or (is_unscaled and panel is not None)
    is_tested |= crossed is not None or not by.can_prove
    comparison = by.tested(versus, crossed) if is_tested else by.proven(versus)
    found = ask_once(comparison.bounds, by.scores, settings, versus)
    ignores_gaps = by.has_gaps
    if ignores_gaps and not is_tested and by.can_charge:
        charged = by.proven(versus, charge_gaps=True)
        strict = ask_once(charged.bounds, by.scores, settings, versus)
        is_suspect = by.blanks is not None and by.blanks.overrepresented is not None
        if is_suspect or strict.says_as_much_as(found, settings.epsilon):
            comparison, found, ignores_gaps = charged, strict, False
    claims = found.claims

    noise: Noise = by.noise if isinstance(by, ByMeans) else settings.noise or Estimated()
    if model or (is_tested and is_unscaled):
        noise = Estimated()
    elif ratings.are_votes:
        noise = Bounded(0, 1)
    tolerance = claims.tolerance
    if isinstance(noise, Bounded) and isinstance(by, ByMeans):
        tolerance = min(tolerance, noise.high - noise.low)
    is_settled = tolerance <= settings.epsilon
    names = [ratings.names[i] for i in claims.selected]
    result = Result(
        selected=names,
        status="cycle" if len(claims.cycle) else "certified" if is_settled else "exhausted",
        guarantee="approximate"
        if is_tested or is_unscaled or ignores_gaps or ratings.caveat
        else "proven",
        scope="population",
        algorithm="analyze",
        delta=settings.delta,
        epsilon=tolerance if tolerance < math.inf and not len(claims.cycle) else None,
        epsilon_requested=settings.epsilon,
        samples=int(ratings.sizes.sum()) // (1 + ratings.are_votes),
        samples_unused=0,
        rounds=0,
        seed=settings.seed,
        minimize=settings.minimize,
        drift=False,
        noise=noise,
        warnings=[
            *ratings.warnings,
            *filter(None, [ratings.caveat]),
            *ratings.warn_of_few(names),
            *[ASSUMED_SCALE] * (is_unscaled and not is_tested),
        ],
        rows=panel.kind if panel else None,
        people=panel.size if panel and panel.kind == "people" else None,
        cases=panel.size
        if panel and panel.kind == "cases"
        else panel.shared_cases
        if panel and not crossed
        else None,
        by=settings.by,
        duels=ratings.are_votes,
        order=settings.order,
        versus=settings.versus,
        reference=settings.versus,
        cycle=[ratings.names[i] for i in claims.cycle] or None,
        unit="votes" if ratings.are_votes else "ratings",
        arms=list(_arms(ratings, by.means, noise, comparison, found, settings)),
    )
    analysis = _with_forecast(result, by, comparison, found, is_tested=is_tested)
    said = [*remarks.on_rows(result, ratings, panel, is_tested=is_tested)]
    if result.status == "exhausted":
        if by.blanks and not ignores_gaps:  # More rows would bring more blanks.
            analysis = Analysis(result, None)
        else:
            said += remarks.on_going_on(
                result,
                analysis.more,
                analysis.more_rows,
                by,
                claims,
                panel.noun if panel else ratings.noun or result.unit[:-1],
            )
        if not (is_tested or by.blanks) and result.samples <= _MOST_TESTED_UNASKED:
            sharper = ask_once(by.tested(versus).bounds, by.scores, settings, versus)
            said += remarks.on_t_tests(result, found, sharper)
    if ratings.are_votes and not model and result.status == "exhausted" and len(ratings.names) > 2:
        said.append(
            "--model bradley-terry lets a chain of wins stand in for a pair, and so ranks more. "
            "It is approximate."
        )
    warnings = [*result.warnings, *by.warnings(claims.selected)]
    if ignores_gaps and panel and not by.blanks:
        warnings.append(remarks.on_halves(panel))
    warnings += remarks.on_blanks(ratings, panel, by.blanks, is_charged=not ignores_gaps)
    return attrs.evolve(analysis, result=attrs.evolve(result, remarks=said, warnings=warnings))


def _checked(ratings: Ratings, settings: Settings) -> tuple[Settings, int | None]:
    """The settings as they apply to this file, and the index of the item to compare with."""
    names, versus = list(ratings.names), settings.versus
    if settings.k > len(names):
        raise InputError(
            f"k must be from 1 to {len(names)}, the number of items, not {settings.k}."
        )
    if versus is not None and versus not in names:
        raise InputError(f"--versus {quoted(versus)} is no item. They are {listed(names, 12)}.")
    if versus is not None and settings.order:
        raise InputError("--versus and --order ask different questions. Give one.")
    if settings.order and len(names) > _MOST_ORDERED:
        raise InputError(
            f"--order takes at most {_MOST_ORDERED:,} items, and {ratings.source} has "
            f"{len(names):,}. Choose fewer with --where or --min-ratings."
        )
    if ratings.are_votes:
        if settings.noise or settings.minimize:
            raise InputError("A vote says who won. Leave out --scale, --sigma and --minimize.")
        settings = attrs.evolve(settings, by="wins")
    elif settings.noise:
        ratings.noise(settings.noise)
    else:
        settings = attrs.evolve(settings, noise=ratings.scale)
    if settings.by == "wins" and settings.epsilon >= 1:
        raise InputError(
            "By wins, --epsilon is a share of wins less losses, so it must be under 1, as in 0.05."
        )
    return settings, None if versus is None else names.index(versus)


def _arms(
    ratings: Ratings,
    means: Floats,
    noise: Noise,
    comparison: Compared,
    found: Finding,
    settings: Settings,
) -> Iterator[ArmResult]:
    """In the user's units and sign."""
    n, bounds, sign = len(means), comparison.bounds, -1 if settings.minimize else 1
    low, high = (noise.low, noise.high) if isinstance(noise, Bounded) else (-math.inf, math.inf)
    columns: dict[str, Any] = {"lower": [None] * n, "upper": [None] * n}
    if intervals := comparison.intervals:
        ends = np.sort(sign * np.array([intervals.low, intervals.high]), axis=0).clip(low, high)
        columns["lower"], columns["upper"] = map(_figures, ends)
    if settings.order or (ratings.are_votes and comparison.intervals):
        best, worst, beats = found.goal.ranks(bounds)
        columns |= {"rank_best": best.tolist(), "rank_worst": worst.tolist()}
        if beats is not None:
            columns["beats"] = [list(compress(ratings.names, row)) for row in beats]
    if settings.versus is not None:
        items, other = np.arange(n), ratings.names.index(settings.versus)
        leads = (
            sign * (means - means[other])
            if comparison.leads is None
            else comparison.leads[:, other]
        )
        span = 1 if settings.by == "wins" else high - low
        ends = np.array([bounds.lower(items, other), bounds.upper(items, other)]).clip(-span, span)
        figures = sign * np.array([leads, *ends[::sign]])
        figures[:, other] = math.nan
        keys = "difference", "difference_lower", "difference_upper"
        columns |= dict(zip(keys, map(_figures, figures), strict=True))
    selected = set(found.claims.selected.tolist())
    for i, name in enumerate(ratings.names):
        yield ArmResult(
            name=name,
            selected=i in selected,
            state=STATES[found.states[i]],
            samples=int(ratings.sizes[i]),
            failures=0,
            mean=float(means[i]),
            **{key: column[i] for key, column in columns.items()},
        )


def _figures(values: Floats) -> list[float | None]:
    plain = np.where(abs(values) <= BARELY, 0.0, values).tolist()
    return [value if math.isfinite(value) else None for value in plain]


def _with_forecast(
    result: Result, by: Method, comparison: Compared, found: Finding, *, is_tested: bool
) -> Analysis:
    epsilon, rows = result.epsilon_requested, result.people or result.cases
    if result.status == "cycle":
        return Analysis(result, None)
    is_plain = not (is_tested or result.order or result.versus is not None)
    if result.status == "certified":
        growth = np.ones(len(result.arms))
    elif isinstance(by, ByMeans) and is_plain and comparison.evidence:
        growth = growth_of_items(by, comparison, found.claims, found.states == OPEN, epsilon)
    else:
        growth = growth_of_pairs(by, comparison, found.claims, epsilon)
    if not np.isfinite(growth).all():
        return Analysis(result, None)
    more = [math.ceil((g - 1) * arm.samples) for g, arm in zip(growth, result.arms, strict=True)]
    return Analysis(result, more, rows and math.ceil((growth.max() - 1) * rows))

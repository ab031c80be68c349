"""What a finished file proves, with every rating or vote used once."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from bestk_framework import Bounded, Estimated, InputError, Result
from bestk_framework.plugin import (
    Floats,
    Problem,
    Question,
    Settings,
    arm_prices,
    multiplied,
    posed,
)
from bestk_reading import ASSUMED_SCALE, Ratings

from . import remarks
from .bradley_terry import ByStrength
from .forecast import growth
from .gaps import Gaps
from .means import ByMeans
from .method import Method
from .panel import Panel
from .verdicts import Verdicts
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


def analyze_ratings(
    ratings: Ratings,
    settings: Settings,
    question: Question,
    model: str | None,
    given: Collection[str],
) -> Analysis:
    """`given` names the options that the user gave, so that no advice repeats one."""
    plain = _problem(ratings, settings, is_fitted=model is not None)
    problem, factors = posed(question, plain), question.factors(plain)
    if question.is_ordered and problem.n > _MOST_ORDERED:
        raise InputError(
            f"{question.flags()} takes at most {_MOST_ORDERED:,} items, and {ratings.source} has "
            f"{problem.n:,}. Choose fewer with --where or --min-ratings."
        )
    panel = Panel.of(ratings)
    if factors is not None:
        ratings, panel = _rescaled(ratings, panel, factors)
    kind: type[Method] = ByStrength if model else ByWins if problem.by == "wins" else ByMeans
    method, crossed = kind(ratings, panel, problem), None
    if settings.generalize and panel and panel.shared_cases:
        crossed = kind(ratings, panel.by_case(), problem)
    is_unscaled = method.needs_scale and isinstance(problem.noise, Estimated)
    is_tested = bool(settings.approximate or model or crossed or (is_unscaled and panel))
    verdicts = Verdicts.of(method, method.tested(crossed) if is_tested else method.proven())
    gaps = Gaps(ratings, panel, method)
    verdicts = verdicts if is_tested else gaps.charged(verdicts)
    is_doubtful = ratings.caveat or gaps.undo_proof or is_tested or is_unscaled
    is_charged = gaps.are_charged and method.blanks is not None

    claims, names = verdicts.claims, [ratings.names[i] for i in verdicts.claims.selected]
    assumes_scale = is_unscaled and not is_tested
    noise = ratings.noise(None) if assumes_scale else plain.noise.scaled(method.sign)
    is_rated = ratings.noun in ("", "person")
    people = panel.size if panel and panel.kind == "people" else None
    cases = (panel.shared_cases if people else panel.size) if panel else None
    result = Result(
        selected=names,
        status=verdicts.status,
        guarantee="approximate" if is_doubtful else "proven",
        scope="population",
        algorithm="analyze",
        delta=settings.delta,
        epsilon=None if len(claims.cycle) or verdicts.tolerance == math.inf else verdicts.tolerance,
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
            *[ASSUMED_SCALE] * assumes_scale,
            *method.warnings(),
            *gaps.warnings(claims.selected),
        ],
        assumptions=[
            *[f"the {cases or 0:,} cases are a random sample too"] * bool(crossed),
            *gaps.assumptions(),
        ],
        rows=panel.kind if panel else None,
        people=people,
        cases=None if crossed else cases,
        by=problem.by,
        duels=ratings.are_votes,
        model=method.model,
        reference=question.reference,
        cycle=[ratings.names[i] for i in claims.cycle] or None,
        unit="votes" if ratings.are_votes else "ratings" if is_rated else "scores",
        arms=list(verdicts.arms(ratings.sizes, np.ones(problem.n) if factors is None else factors)),
    )
    # More rows would bring more blanks.
    times = None if is_charged and claims.tolerance else growth(verdicts)
    more = rows = None
    if times is not None:
        more = np.ceil((times - 1) * ratings.sizes).astype(np.int64).tolist()
        rows = math.ceil((times.max() - 1) * panel.size) if panel else None
    said = list(remarks.on_rows(result, ratings, panel, given, is_tested=is_tested))
    if result.status == "exhausted":
        noun = panel.noun if panel else ratings.noun or result.unit[:-1]
        said += remarks.on_going_on(result, verdicts, more, rows, noun, is_charged=is_charged)
        if not (is_tested or method.blanks) and result.samples <= _MOST_TESTED_UNASKED:
            said += remarks.on_t_tests(result, verdicts, Verdicts.of(method, method.tested()))
        said += [remarks.TRY_A_MODEL] * (ratings.are_votes and not model and problem.n > 2)
    return Analysis(question.record(attrs.evolve(result, remarks=said)), more, rows)


def _problem(ratings: Ratings, settings: Settings, *, is_fitted: bool) -> Problem:
    """The settings as they apply to this file."""
    noise = settings.noise if settings.noise != Estimated() else None
    if ratings.are_votes:
        if noise or settings.minimize:
            raise InputError("A vote says who won. Leave out --scale, --sigma and --minimize.")
        noise = None if is_fitted else Bounded(0, 1)
    elif noise := noise or ratings.scale:
        ratings.noise(noise)
    return Problem(
        n=len(ratings.names),
        k=0,
        delta=settings.delta,
        epsilon=settings.epsilon,
        noise=(noise or Estimated()).scaled(-1 if settings.minimize else 1),
        by="mean" if is_fitted else "wins" if ratings.are_votes else settings.by,
        duels=ratings.are_votes,
        names=ratings.names,
        minimize=settings.minimize,
        prices=arm_prices(settings.cost, ratings.names),
    )


def _rescaled(
    ratings: Ratings, panel: Panel | None, factors: Floats
) -> tuple[Ratings, Panel | None]:
    ratings = attrs.evolve(ratings, levels=multiplied(ratings.levels, factors[ratings.owners]))
    if panel is None:
        return ratings, None
    given = panel.responses
    responses = attrs.evolve(given, cells=multiplied(given.cells, factors[given.items]))
    return ratings, attrs.evolve(panel, ratings=ratings, responses=responses)

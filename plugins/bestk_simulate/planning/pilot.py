"""Populations that could have given a pilot's ratings.

A pilot's means are more spread out than the true ones, since each carries noise. Taking them at
face value, or adding yet more noise to them, would make the study look easier than it is. So the
true means are drawn from the posterior of a normal hierarchical model, which draws them together
by as much as noise can explain.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import Floats, Ints, Noise, counter_rng

#: An arm's spread is its own, mixed with that of all arms as if by this many more ratings.
_BORROWED = 4
#: A distribution is kept as at most this many points.
_POINTS = 64
#: With no more distinct ratings than this, they are the steps of a scale, and stay so.
_STEPS = 11


ALL_THE_SAME = (
    "Every rating in the pilot is the same, so it says nothing about their spread. "
    "Collect more, or guess the means and use `bestk plan gaussian`."
)


class Posterior:
    """Of the true means, given estimates with these variances. `spread` is that of one rating."""

    def __init__(self, means: Floats, errors: Floats, spread: float) -> None:
        self._means, self._errors = means, errors
        # τ, the deviation of the true means, has a half-Cauchy prior, here on a logarithmic grid.
        widest = 10 * max(spread, np.ptp(means))
        self._taus = np.geomspace(math.sqrt(errors.min()) / 100, widest, 400)
        evidence = np.array([self._log_evidence(tau) for tau in self._taus])
        odds = np.exp(evidence - evidence.max()) * self._taus / (spread**2 + self._taus**2)
        self._tau_chances = odds / odds.sum()

    def draw(self, rng: np.random.Generator) -> Floats:
        tau = rng.choice(self._taus, p=self._tau_chances)
        centre, precisions = self._centre(tau)
        centre += rng.normal() / math.sqrt(precisions.sum())
        trust = tau**2 * precisions
        likeliest = centre + trust * (self._means - centre)
        return np.asarray(rng.normal(likeliest, np.sqrt(trust * self._errors)))

    def _centre(self, tau: float) -> tuple[float, Floats]:
        """The best estimate of the mean of all true means, and each arm's weight in it."""
        precisions = 1 / (self._errors + tau**2)
        return float(precisions @ self._means / precisions.sum()), precisions

    def _log_evidence(self, tau: float) -> float:
        centre, precisions = self._centre(tau)
        misfit = precisions @ (self._means - centre) ** 2
        return float(np.log(precisions).sum() - np.log(precisions.sum()) - misfit) / 2


class Pilot:
    """From each arm's distinct ratings and their counts."""

    def __init__(self, ratings: Sequence[tuple[Floats, Ints]], noise: Noise | None) -> None:
        self.sizes = np.array([counts.sum() for _, counts in ratings], dtype=float)
        self._means = np.array([levels @ counts for levels, counts in ratings]) / self.sizes
        levels = np.unique(np.concatenate([own for own, _ in ratings]))
        if len(levels) < 2:
            raise InputError(ALL_THE_SAME)
        self._steps = levels if len(levels) <= _STEPS else None
        self._range = (noise.low, noise.high) if isinstance(noise, Bounded) else (-np.inf, np.inf)
        if self._steps is not None:
            self._range = levels[0], levels[-1]

        self._offsets, weights = self._residuals(ratings)
        self._weights = weights / weights.sum(axis=1, keepdims=True)
        variances = (self._weights * self._offsets**2).sum(axis=1)
        #: The typical standard deviation of one rating.
        self.spread = math.sqrt(variances.mean())
        self._posterior = Posterior(self._means, variances / self.sizes, self.spread)

    def population(self, rng: np.random.Generator) -> Population:
        """One that is as likely as the pilot makes it."""
        means = self._posterior.draw(rng)
        shifts = means.copy()
        for _ in range(6):  # What is cut off at the scale's ends moves the mean, so aim again.
            points = (shifts[:, None] + self._offsets).clip(*self._range)
            reached = (points * self._weights).sum(axis=1)
            shifts += means - reached
        ends = self._weights.cumsum(axis=1).clip(max=1)
        ends[:, -1] = 1
        return Population(
            reached, points, (ends + np.arange(len(ends))[:, None]).ravel(), self._steps
        )

    def _residuals(self, ratings: Sequence[tuple[Floats, Ints]]) -> tuple[Floats, Floats]:
        """For each arm, how far a rating may lie from the mean, and the weight of each distance."""
        offsets, weights = np.zeros((2, len(ratings), 2 * _POINTS))
        for arm, (levels, counts) in enumerate(ratings):
            if (size := self.sizes[arm]) > 1:  # Bessel's correction; one rating has no spread.
                kept = (size - 1) / size
                own = _condensed((levels - self._means[arm]) / math.sqrt(kept), counts * kept)
                offsets[arm, :_POINTS], weights[arm, :_POINTS] = own
        if all(len(levels) == 1 for levels, _ in ratings):  # Then all differences may be noise.
            pooled = _condensed(self._means - self._means.mean(), np.ones(len(ratings)))
        else:
            pooled = _condensed(offsets.ravel(), weights.ravel())
        offsets[:, _POINTS:] = pooled[0]
        weights[:, _POINTS:] = pooled[1] * _BORROWED / pooled[1].sum()
        return offsets, weights


def _condensed(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The same distribution on `_POINTS` points: the mean of each of as many equal intervals."""
    span = np.ptp(values) or 1.0
    cells = ((values - values.min()) / span * (_POINTS - 1)).round().astype(np.int64)
    mass, moment = (
        np.bincount(cells, w, _POINTS).astype(float) for w in (weights, weights * values)
    )
    return moment / np.where(mass > 0, mass, 1), mass


@attrs.frozen(eq=False)
class Population:
    """A simulator of arms that each give one of a few points."""

    means: Floats
    _points: Floats
    #: Arm i's cumulative chances, plus i, for all arms end to end.
    _ends: Floats
    #: If given, each point is rounded to one of these at random, such that its mean stays.
    _steps: Floats | None

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        n, width = self._points.shape
        chance = counter_rng.uniforms(seed, n, owners, slots)
        cells = self._ends.searchsorted(owners + chance, "right")
        values: Floats = self._points.take(np.minimum(cells, owners * width + width - 1))
        if self._steps is None:
            return values
        places = np.interp(values, self._steps, np.arange(len(self._steps)))
        # The low bits had no say in the choice of point, so they serve as a second draw.
        rounded = (places + chance * 2**30 % 1).astype(np.int64)
        return self._steps.take(rounded, mode="clip")

"""Crowds that could have given a pilot's ratings, person by person.

A rating is taken to be an item's mean, plus how harsh the person is, plus their taste for that
item, plus noise. Harshness cancels between items, so it is removed and not simulated. Noise falls
as one person rates an item more often, and taste does not. That is why people are not ratings.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import Floats, Ints, Noise, Row

from .pilot import ALL_THE_SAME, Posterior

#: Means are kept this part of the scale from its ends, where no rating could vary.
_MARGIN = 0.001
_SWEEPS = 50


class PeoplePilot:
    """From what each person gave. Numbers are kept as parts of the scale."""

    def __init__(self, rows: Sequence[Row], n: int, noise: Noise | None) -> None:
        people = np.repeat(np.arange(len(rows)), [len(row.arms) for row in rows])
        arms, values, contents = (
            np.concatenate([getattr(row, part) for row in rows])
            for part in ("arms", "values", "contents")
        )
        rated = ~np.isnan(values)
        self._skips = np.bincount(arms, ~rated, n) / np.bincount(arms, minlength=n)
        #: The length of a typical session.
        self.session = int(np.median(np.bincount(people)))
        people, arms, values, contents = (part[rated] for part in (people, arms, values, contents))
        self.ratings, self.people = len(values), len(np.unique(people))
        if not np.ptp(values):
            raise InputError(ALL_THE_SAME)
        self.scale = noise if isinstance(noise, Bounded) else Bounded(values.min(), values.max())
        length = self.scale.high - self.scale.low
        values = (values - self.scale.low) / length

        # A cell is one person's ratings of one item.
        keys, cells, sizes = np.unique(people * n + arms, return_inverse=True, return_counts=True)
        #: Whether anybody rated an item twice. If not, taste cannot be told from noise.
        self.repeats = len(keys) < len(values)
        freedom = len(keys) - self.people - n + 1
        if freedom < 1:
            raise InputError(
                "Too few of the pilot's raters rated the same items to tell their harshness from "
                "the items' worth. Let each of several people rate several items."
            )
        noise_variance = _variance_left(values, cells, contents) if self.repeats else 0.0
        means, residuals = _two_way(np.bincount(cells, values) / sizes, keys % n, keys // n)
        misfit = float(residuals @ residuals) / freedom
        taste = max(misfit - noise_variance * float(np.mean(1 / sizes)), 0) if self.repeats else 0.0
        noise_variance = max(noise_variance if self.repeats else misfit, _MARGIN**2)
        raters = np.bincount(keys % n, minlength=n)
        errors = np.bincount(keys % n, taste + noise_variance / sizes, n) / raters**2
        self._posterior = Posterior(means, errors, math.sqrt(taste + noise_variance))
        #: The standard deviation of one rating about its person's level, in the ratings' units.
        self.spread = length * math.sqrt(taste + noise_variance)
        means = means.clip(_MARGIN, 1 - _MARGIN)
        room = float(np.mean((means * (1 - means))[arms]))
        self._taste = taste / room
        self._noise = noise_variance / max(room - taste, _MARGIN)

    def crowd(self, rng: np.random.Generator) -> Crowd:
        """One that is as likely as the pilot makes it."""
        shares = self._posterior.draw(rng).clip(_MARGIN, 1 - _MARGIN)
        return Crowd(shares, self.scale, self._taste, self._noise, self._skips, rng)


@attrs.frozen(eq=False)
class Crowd:
    """Variances are parts of the most that a mean leaves room for, so ratings keep to the scale."""

    _shares: Floats
    _scale: Bounded
    _taste: float
    _noise: float
    _skips: Floats
    _rng: np.random.Generator

    @property
    def means(self) -> Floats:
        return self._on_scale(self._shares)

    def person(self, counts: Ints) -> Row:
        """Somebody who is asked to rate each item this often."""
        arms = np.repeat(np.arange(len(counts)), counts)
        liking = self._around(self._shares, self._taste)
        values = self._on_scale(self._around(liking[arms], self._noise))
        values[(self._rng.random(len(counts)) < self._skips)[arms]] = np.nan
        return Row(arms, values, np.zeros_like(arms))

    def _around(self, means: Floats, variance: float) -> Floats:
        weight = 1 / np.clip(variance, _MARGIN**2, 1 - _MARGIN) - 1
        means = means.clip(_MARGIN, 1 - _MARGIN)
        return np.asarray(self._rng.beta(weight * means, weight * (1 - means)))

    def _on_scale(self, shares: Floats) -> Floats:
        low, high = self._scale.low, self._scale.high
        return (low + (high - low) * shares).clip(low, high)


def _two_way(values: Floats, firsts: Ints, seconds: Ints) -> tuple[Floats, Floats]:
    """Fit each value as a level for its first group plus a shift for its second, around 0.

    Gives the levels, and what is left of the values.
    """
    shifts = np.zeros(len(values))
    for _ in range(_SWEEPS):
        levels = _group_means(values - shifts, firsts)
        shifts = _group_means(values - levels[firsts], seconds)[seconds]
        shifts -= shifts.mean()
    return levels, values - levels[firsts] - shifts


def _variance_left(values: Floats, cells: Ints, contents: Ints) -> float:
    """Within cells. A content's own effect cancels between items, so it goes if it can be seen."""
    contents = np.unique(contents, return_inverse=True)[1]
    within = len(values) - cells.max() - 1
    if 2 * contents.max() > within:
        contents = np.zeros_like(contents)
    residuals = _two_way(values, cells, contents)[1]
    return float(residuals @ residuals / (within - contents.max()))


def _group_means(values: Floats, groups: Ints) -> Floats:
    means: Floats = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return means

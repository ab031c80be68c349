"""The table of options: which rows it has, and what their bars show."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs

from bestk_framework import ArmResult
from bestk_framework.cli import spans
from bestk_framework.plugin import View

from . import axes, charts

#: Up to this many arms, each has a row. With more, the top and the boundary do.
RANKED = 40
TOP, BESIDE_BOUNDARY = 10, 10
#: Up to this many selected arms all have a row, however many arms there are.
SELECTED = 100
#: Up to this many arms are shown each against each.
GRID = 20


class Ranking:
    def __init__(self, view: View) -> None:
        self._result, self.arms = view.result, view.rows
        #: How many rows, from the top, are the answer.
        self.chosen = sum(map(view.is_chosen, self.arms))
        #: Whether the bars show the differences, and not the means.
        self.draws_differences = view.description.differences_from is not None
        #: The places, from 1, that have a row.
        self.places = _shown_places(len(self.arms), self.chosen)
        self._place_of = {arm.name: place for place, arm in enumerate(self.arms, 1)}
        shown = [self.arms[place - 1] for place in self.places]
        self.has_bounds = any((arm.lower, arm.upper) != (None, None) for arm in shown)
        self.has_differences = any(arm.difference is not None for arm in shown)
        self.has_failures = any(arm.failures for arm in self.arms)
        self.has_prices = all(arm.price is not None for arm in self.arms)
        #: The difference that an arm must reach.
        self.bar = view.description.bar
        self.axis = charts.extent(map(self.drawn, shown), *[self.bar] * bool(self.bar))
        self._resolution = _resolution(shown)
        self._difference_resolution = _resolution([_as_difference(arm) for arm in shown])

    @property
    def omits_selected(self) -> bool:
        return self.chosen > SELECTED

    @property
    def grid(self) -> list[ArmResult]:
        """The arms to show each against each."""
        return self.arms[:GRID] if self._result.order and self._result.samples else []

    def drawn(self, arm: ArmResult) -> ArmResult:
        """The arm with what its dot and bar show as its mean and bounds."""
        return _as_difference(arm) if self.draws_differences else arm

    def is_exact(self, arm: ArmResult) -> bool:
        """Whether its interval has closed, as at the end of a list."""
        return None not in (arm.lower, arm.upper) and math.isclose(
            arm.lower or 0, arm.upper or 0, rel_tol=1e-13
        )

    def value(self, number: float | None) -> str:
        return "–" if number is None else axes.figures(number, self._resolution)

    def difference(self, number: float | None) -> str:
        if number is None:
            return "–"
        sign = "+" if number > 0 else "-" * (number < 0)  # Even if it rounds to 0.
        return sign + axes.figures(abs(number), self._difference_resolution)

    def ranks(self, arm: ArmResult) -> str:
        best, worst = arm.rank_best or 1, arm.rank_worst or len(self.arms)
        return f"{best:,}" if best == worst else f"{best:,}–{worst:,}"

    def beaten(self, arm: ArmResult) -> str:
        """The places of the arms that it is shown to beat."""
        return spans(self._place_of[name] for name in arm.beats or ())


def _shown_places(n: int, k: int) -> list[int]:
    if n <= RANKED:
        return list(range(1, n + 1))
    first = 1 if k <= SELECTED else k - BESIDE_BOUNDARY + 1
    return sorted({*range(1, TOP + 1), *range(first, min(k + BESIDE_BOUNDARY, n) + 1)})


def _as_difference(arm: ArmResult) -> ArmResult:
    return attrs.evolve(
        arm, mean=arm.difference, lower=arm.difference_lower, upper=arm.difference_upper
    )


def _resolution(arms: Sequence[ArmResult]) -> float:
    """A small part of the narrowest interval or, with none, of the largest mean."""
    widths = [a.upper - a.lower for a in arms if a.lower is not None and a.upper is not None]
    largest = max(abs(arm.mean or 0) for arm in arms)
    # A list that was scored to its end leaves intervals as narrow as rounding.
    widths = [width for width in widths if width > 1e-8 * min(largest, max(widths))]
    return min(min(widths, default=largest / 10), largest or 1) / 10 or 0.01

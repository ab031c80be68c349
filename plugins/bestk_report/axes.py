"""From values to places along an axis, as percentages of its length."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import attrs

#: With more arms than this, equal steps would leave those at the boundary too thin to see.
EVEN_RANKS = 60


@attrs.frozen
class Axis:
    low: float
    high: float
    labels: Sequence[tuple[float, str]]
    warp: Callable[[float], float] = float

    def __call__(self, value: float) -> float:
        start, end = self.warp(self.low), self.warp(self.high)
        inside = self.warp(min(max(value, self.low), self.high))
        return round(100 * ((inside - start) / (end - start)), 2)

    @property
    def is_dense(self) -> bool:
        """Whether its labels would run together in a table's narrow column."""
        return sum(len(label) + 1 for _, label in self.labels) > 20

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self(value), label) for value, label in self.labels]


def linear(low: float, high: float) -> Axis:
    low, high = max(low, -1e300), min(high, 1e300)
    is_a_point = high - low <= max(1e-13 * abs(low), 1e-300)
    margin = (0.1 * abs(low) if abs(low) > 1e-290 else 1.0) if is_a_point else 0.02 * (high - low)
    low, high = low - margin, high + margin
    step = _step(high - low)
    labels = [(x, figures(x, step)) for x in _multiples(step, low, high)]
    longest = max(len(label) for _, label in labels)
    return Axis(low, high, labels[:: 1 + longest // 6])


def counting(most: float) -> Axis:
    """From none to `most`."""
    most = max(most, 1)
    step = max(_step(most), 1)
    return Axis(0, most, [(x, _short(x)) for x in _multiples(step, 0, most)])


def logarithmic(low: float, high: float, *, with_zero: bool) -> Axis:
    """Whole powers of ten. Zero, which has no place there, can be given one at the bottom."""
    first = math.floor(math.log10(low))
    last = max(math.ceil(math.log10(high)), first + 1)
    powers = range(first, last + 1, 1 + (last - first) // 6)
    labels = [(10.0**power, f"{10.0**power:g}") for power in powers]
    bottom = 10.0 ** (first - with_zero * (last - first) / 4)
    return Axis(bottom, 10.0**last, [(0.0, "0")] * with_zero + labels, math.log10)


def ranks(n: int, k: int) -> Axis:
    """Rank r covers r − ½ to r + ½. With many arms, those near the boundary get the room."""
    if n <= EVEN_RANKS:
        step = 1 if n <= 20 else int(_step(n))
        return Axis(0.5, n + 0.5, [(r, str(r)) for r in sorted({1, *range(step, n + 1, step)})])
    axis = Axis(0.5, n + 0.5, (), lambda rank: math.asinh((rank - k - 0.5) / 3))
    distances = [10**power for power in range(1, len(str(n)))]
    rounded = [k - k % d + side * d for d, side in itertools.product(distances, (1, -1))]
    chosen: list[int] = []
    for rank in [k, 1, n, *rounded]:
        if 1 <= rank <= n and all(abs(axis(rank) - axis(other)) > 12 for other in chosen):
            chosen.append(rank)
    return attrs.evolve(axis, labels=[(rank, f"{rank:,}") for rank in chosen])


def figures(value: float, resolution: float) -> str:
    """With just the digits that it takes to show a difference of `resolution`."""
    last = math.floor(math.log10(resolution) + 1e-9)
    if last >= -7 and abs(value) < 1e9:
        return f"{value:z,.{max(-last, 0)}f}"
    digits = math.floor(math.log10(abs(value))) - last + 1 if value else 1
    return f"{value:z.{min(max(digits, 1), 16)}g}"


def _step(span: float) -> float:
    """1, 2 or 5 times a power of ten, giving two to six ticks."""
    unit = 10.0 ** math.floor(math.log10(span / 5))
    return next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 5.5)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * i for i in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _short(count: float) -> str:
    for size, suffix in ((1e15, "e15"), (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return f"{count:g}"

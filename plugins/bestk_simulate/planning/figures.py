"""A plan's figures, from simulated studies."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from bestk_framework.plugin import Floats

#: The tolerances to show, in standard deviations of one sample, before rounding.
_LADDER = (0.5, 0.2, 0.1, 0.05)
_SHARES = (0.5, 0.9)


@attrs.frozen
class Need:
    """The samples or people that certify a tolerance. None is more than were simulated."""

    epsilon: float
    median: int | None
    p90: int | None
    simulations: int
    #: The same in money, if there are prices.
    median_cost: float | None = None
    p90_cost: float | None = None

    @classmethod
    def of(cls, epsilon: float, counts: Floats, costs: Floats | None = None) -> Need:
        """From each study's count and cost, which are infinite if it never got there."""
        median, p90 = (_whole(_quantile(counts, share)) for share in _SHARES)
        money = [] if costs is None else [priced(_quantile(costs, share), 1) for share in _SHARES]
        return cls(epsilon, median, p90, len(counts), *money)

    def at(self, price: float | None) -> Need:
        """With one price for every sample or person."""
        return attrs.evolve(
            self, median_cost=priced(self.median, price), p90_cost=priced(self.p90, price)
        )


@attrs.frozen(kw_only=True)
class Outlook:
    """What one algorithm makes of the budget."""

    algorithm: str
    guarantee: str
    #: The share of answers that are right to within the ε asked for, and that are certified to it.
    chance_right: float | None
    chance_certified: float
    #: The median of the tolerance that it certifies, if it certifies any.
    epsilon: float | None
    #: The 90th percentile of the tolerance that its answer truly has.
    miss_p90: float | None
    simulations: int

    @classmethod
    def of(
        cls,
        algorithm: str,
        guarantee: str,
        marks: Sequence[tuple[float | None, float]],
        epsilon: float,
    ) -> Outlook:
        """From each study's true tolerance and the one that it certified.

        A plugin's question need not say how wrong an answer is.
        """
        misses, certified = np.array(marks, dtype=float).T
        is_marked = not np.isnan(misses).any()
        median = _quantile(certified, 0.5)
        return cls(
            algorithm=algorithm,
            guarantee=guarantee,
            chance_right=float((misses <= epsilon).mean()) if is_marked else None,
            chance_certified=float((certified <= epsilon).mean()),
            epsilon=median if math.isfinite(median) else None,
            miss_p90=_quantile(misses, 0.9) if is_marked else None,
            simulations=len(misses),
        )


def ladder(spread: float, epsilon: float) -> list[float]:
    """The tolerances worth showing for samples with this standard deviation, the widest first."""
    return sorted({epsilon, 0.0, *(_round_number(part * spread) for part in _LADDER)}, reverse=True)


def priced(count: float | None, price: float | None) -> float | None:
    return None if count in (None, math.inf) or price is None else round((count or 0) * price, 10)


def _quantile(values: Floats, share: float) -> float:
    """One of the values, since some may be infinite."""
    return float(np.quantile(values, share, method="inverted_cdf"))


def _whole(count: float) -> int | None:
    return int(count) if math.isfinite(count) else None


def _round_number(value: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(value))
    candidates = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    return min(candidates, key=lambda candidate: abs(math.log(candidate / value)))

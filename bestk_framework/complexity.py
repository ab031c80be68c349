"""How hard an instance is: the terms of Chen, Li and Qiao (2017), and a numerical lower bound.

Every function takes the arms' true means, in any order, and the number k of them to select.
"""

from __future__ import annotations

import math
import numbers

import attrs
import numpy as np
from numpy.typing import ArrayLike

from .model.errors import InputError
from .model.noise import SubGaussian
from .model.vocabulary import Floats, Ints

__all__ = ["Terms", "gaps", "groups", "lower_bound", "terms"]


def gaps(means: ArrayLike, k: int) -> Floats:
    """Δ for each arm: how far its mean must move to change the top k. Infinite if k is n."""
    values = _checked(means, k)
    if k == len(values):
        return np.full(k, np.inf)
    first_out, last_in = np.sort(values)[[-k - 1, -k]]
    distances: Floats = np.where(values >= last_in, values - first_out, last_in - values)
    return distances


def groups(
    means: ArrayLike, k: int, sigma: float = 1.0
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """G^large and G^small: for each r that has any, the arms with Δ/σ in (2⁻ʳ⁻¹, 2⁻ʳ].

    Gaps above ½, which the paper rules out, go in group 1. A tie for place k is an `InputError`.
    """
    _, rounds, large = _grouped(means, k, sigma)
    top, bottom = (
        {r: np.flatnonzero(side & (rounds == r)).tolist() for r in np.unique(rounds[side]).tolist()}
        for side in (large, ~large)
    )
    return top, bottom


@attrs.frozen(kw_only=True)
class Terms:
    """The paper's complexity terms. Its bounds hold up to constant factors, which these omit."""

    k: int
    #: H = Σ Δ⁻²
    h: float
    #: H^large = Σ_i `|G^large_i|` · max_{j ≤ i} 4ʲ ln `|G^small_≥j|`, and its mirror image.
    h_large: float
    h_small: float
    #: H̃ = Σ Δ⁻² ln ln Δ⁻¹
    h_tilde: float
    #: H̃^large = Σ_i `|G^large_i|` · Σ_{j ≤ i} 4ʲ ln `|G^small_≥j|`, and its mirror image.
    h_tilde_large: float
    h_tilde_small: float

    def theorem_1_1(self, delta: float) -> float:
        """The order of the fewest samples that any δ-correct algorithm takes."""
        return self._confidence(delta) + self.h_large + self.h_small

    def theorem_1_2(self, delta: float) -> float:
        """The order of the most samples that Bilateral-Elimination takes."""
        return self._confidence(delta) + self.h_tilde + self.h_tilde_large + self.h_tilde_small

    def table_1(self, delta: float) -> dict[str, float]:
        """The upper bounds of the paper's Table 1, by its citation keys; its own is "CLQ17"."""
        confidence = self._confidence(delta)
        early = confidence + self.h * math.log(max(self.h, 1))
        return {
            **dict.fromkeys(["GGL12", "KTAS12", "CLK+14"], early),
            "CGL16": confidence + self.h_tilde + self.h * math.log(self.k),
            "CLQ17": self.theorem_1_2(delta),
        }

    def _confidence(self, delta: float) -> float:
        _check_delta(delta)
        return -self.h * math.log(delta)


def terms(means: ArrayLike, k: int, sigma: float = 1.0) -> Terms:
    """The terms for gaps in units of `sigma`. A tie for place k is an `InputError`.

    The logarithm of an empty group counts as 0, and so does ln ln Δ⁻¹ for Δ > 1/e.
    """
    scaled, rounds, large = _grouped(means, k, sigma)
    hardness = scaled**-2.0
    r = np.arange(1, rounds.max() + 1)
    sizes = np.array([np.bincount(rounds[side] - 1, minlength=len(r)) for side in (large, ~large)])
    rivals_from_r = sizes[::-1, ::-1].cumsum(axis=1)[:, ::-1]
    costs = 4.0**r * np.log(np.maximum(rivals_from_r, 1))
    h_large, h_small = (sizes * np.maximum.accumulate(costs, axis=1)).sum(axis=1).tolist()
    h_tilde_large, h_tilde_small = (sizes * costs.cumsum(axis=1)).sum(axis=1).tolist()
    return Terms(
        k=k,
        h=float(hardness.sum()),
        h_large=h_large,
        h_small=h_small,
        h_tilde=float(hardness @ np.log(np.maximum(-np.log(scaled), 1))),
        h_tilde_large=h_tilde_large,
        h_tilde_small=h_tilde_small,
    )


def lower_bound(means: ArrayLike, k: int, delta: float, sigma: float = 1.0) -> float:
    """T*·kl(δ, 1 − δ): no δ-correct algorithm averages fewer samples on these normal arms.

    T* is the least ΣN with (μ_i − μ_j)² ≥ 2σ²(1/N_i + 1/N_j) for each top arm i and bottom arm j
    (Garivier and Kaufmann 2016). The bound is for ε = 0, so a tie for place k makes it infinite.
    """
    ranked = np.sort(_checked(means, k))[::-1]
    sigma = SubGaussian(sigma).sigma
    _check_delta(delta)
    if k == len(ranked) or delta >= 0.5:
        return 0.0
    gap = float(ranked[k - 1] - ranked[k])
    if gap == 0:
        return math.inf
    top, bottom = (_levels((side - ranked[k]) / gap) for side in np.split(ranked, [k]))
    total = 0.0
    while top:
        cost, tops, bottoms = _first_block(top, bottom)
        total, top, bottom = total + cost, top[tops:], bottom[bottoms:]
    kl = (1 - 2 * delta) * (math.log1p(-delta) - math.log(delta))
    return 2 * total * kl * (sigma / gap) * (sigma / gap)


#: The distinct means of one side, in increasing order, each with its number of arms.
_Levels = list[tuple[float, int]]
#: The cost is least where the sides balance, so it is off by about the square of this.
_BALANCED = 1e-4
#: In gaps. An arm further off costs nothing either, and its powers would overflow.
_FAR = 1e30


def _levels(means: Floats) -> _Levels:
    levels, counts = np.unique(means.clip(-_FAR, _FAR), return_counts=True)
    return list(zip(levels.tolist(), counts.tolist(), strict=True))


def _first_block(top: _Levels, bottom: _Levels) -> tuple[float, int, int]:
    """The least ΣN of the first levels that depend on no others, and how many each side has.

    With x = 1/N, this minimises Σ1/x under x_i + x_j ≤ (μ_i − μ_j)². Its dual is a transport of
    the masses N² between the sides, at a cost that is convex in μ_i − μ_j, so the tight pairs
    match the two sides in order. The first x therefore fixes all the others, and bisection finds
    the one that balances the masses. If the balance jumps over zero instead, the arms up to the
    place where the two matchings part are balanced among themselves.
    """
    low, high = 0.0, (top[0][0] - bottom[-1][0]) ** 2
    under = over = _Matching([], [], 0.0)
    while high - low > 1e-10 * high:
        middle = (low + high) / 2
        matching = _match(top, bottom, middle)
        if abs(matching.surplus) < _BALANCED:
            return matching.costs[-1], len(top), len(bottom)
        if matching.surplus > 0:
            low, under = middle, matching
        else:
            high, over = middle, matching
    shared = sum(np.cumprod([a == b for a, b in zip(under.pairs, over.pairs, strict=False)]))
    i, j = under.pairs[shared - 1]
    return under.costs[shared - 1], i + 1, j + 1


@attrs.frozen
class _Matching:
    #: The tight pairs in order, and ΣN over the levels up to each.
    pairs: list[tuple[int, int]]
    costs: list[float]
    #: The top's mass less the bottom's, as a share of both.
    surplus: float


def _match(top: _Levels, bottom: _Levels, x: float) -> _Matching:
    """Start from this x for the first top level, and always move on where the mass is used up."""
    i = j = 0
    y = (top[0][0] - bottom[0][0]) ** 2 - x
    supply, demand = top[0][1] / (x * x), bottom[0][1] / (y * y)
    pairs, costs = [(0, 0)], [top[0][1] / x + bottom[0][1] / y]
    last_i, last_j = len(top) - 1, len(bottom) - 1
    while i < last_i or j < last_j:
        if j == last_j or (i < last_i and supply < demand):
            i += 1
            x += (top[i][0] - top[i - 1][0]) * (top[i][0] + top[i - 1][0] - 2 * bottom[j][0])
            supply += top[i][1] / (x * x)
            cost = top[i][1] / x
        else:
            j += 1
            y = (top[i][0] - bottom[j][0]) ** 2 - x
            if y <= 0:  # No number of samples would do, so the first x was too large.
                return _Matching([*pairs, (i, j)], costs, -1.0)
            demand += bottom[j][1] / (y * y)
            cost = bottom[j][1] / y
        pairs.append((i, j))
        costs.append(costs[-1] + cost)
    return _Matching(pairs, costs, (supply - demand) / (supply + demand))


def _grouped(means: ArrayLike, k: int, sigma: float) -> tuple[Floats, Ints, np.ndarray]:
    """Each arm's gap in units of σ, its group's r, and whether it is among the top k."""
    values = _checked(means, k)
    scaled = gaps(values, k) / SubGaussian(sigma).sigma
    if not scaled.all():
        raise InputError(
            f"Two means tie for place {k}, so the top {k} and its terms are undefined."
        )
    fractions, exponents = np.frexp(np.minimum(scaled, 0.5))  # Exact at the groups' edges.
    rounds = ((fractions == 0.5) - exponents).astype(np.int64)
    return scaled, rounds, values >= np.sort(values)[-k]


def _checked(means: ArrayLike, k: int) -> Floats:
    try:
        values = np.asarray(means, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise InputError("The means must be a list of finite numbers.")
    if not isinstance(k, numbers.Integral) or not 1 <= k <= len(values):
        raise InputError(f"k must be from 1 to {len(values)}, the number of arms, not {k!r}.")
    return values


def _check_delta(delta: float) -> None:
    if not 0 < delta < 1:
        raise InputError(f"delta must be a probability between 0 and 1, not {delta!r}.")

"""The subroutines of Chen, Li and Qiao (2017), Appendix D.1, constants and all."""

from __future__ import annotations

import math

from bestk_framework.plugin import Ints, Sampler, pac

from .mirror import by_smaller_side

#: FractionTest tells a share of at least 0.1 from one of at most 0.05.
SHARE, MARGIN = 0.075, 0.025


async def pac_best_k(sampler: Sampler, arms: Ints, k: int, epsilon: float, delta: float) -> Ints:
    """PAC-Best-k (Lemma 4.1)."""
    return await by_smaller_side(pac.sample_prune, sampler, arms, k, epsilon, delta)


async def est_mean_large(sampler: Sampler, arms: Ints, epsilon: float, delta: float) -> float:
    """EstMean-Large (Lemma 4.2).

    The last step takes 8ε⁻² ln(4/δ) samples. The paper prints 2ε⁻² ln(4/δ), too few for ε/2.
    """
    best = await pac_best_k(sampler, arms, 1, epsilon / 2, delta / 2)
    return float((await pac.uniform(sampler, best, epsilon / 2, delta / 2))[0])


async def elim_small(sampler: Sampler, arms: Ints, low: float, high: float, delta: float) -> Ints:
    """Elim-Small (Lemma 4.3), which is the Elimination of Chen and Li (2015)."""
    middle = (low + high) / 2
    delta_j = delta / 20
    while len(arms) and await fraction_test(sampler, arms, low, middle, delta_j):
        means = await pac.uniform(sampler, arms, (high - middle) / 2, delta_j)
        arms = arms[means > (middle + high) / 2]
        delta_j /= 2
    return arms


async def fraction_test(
    sampler: Sampler, arms: Ints, low: float, high: float, delta: float
) -> bool:
    """Whether many arms are small.

    With probability 1 − `delta` it is true if a tenth of the means are `low` or less, and false
    if at most a twentieth are under `high`.
    """
    picks = sampler.rng.choice(arms, _picks(delta))
    means = await pac.uniform(sampler, picks, (high - low) / 2, MARGIN / 3)
    return bool((means < (low + high) / 2).mean() > SHARE)


def _picks(delta: float) -> int:
    """By Hoeffding's inequality, this many put the share within a third of the margin."""
    return math.ceil(math.log(2 / delta) / (MARGIN / 3) ** 2 / 2)


def pac_best_k_least(n: int, k: int, epsilon: float, delta: float) -> int:
    return pac.sample_prune_least(n, min(k, n - k), epsilon, delta)


def est_mean_least(n: int, k: int, epsilon: float, delta: float) -> int:
    return pac_best_k_least(n, 1, epsilon / 2, delta / 2) + pac.uniform_count(
        epsilon / 2, delta / 2
    )


def elim_least(n: int, k: int, epsilon: float, delta: float) -> int:
    """One FractionTest, where `epsilon` is the distance between the thresholds."""
    return _picks(delta / 20) * pac.uniform_count(epsilon / 4, MARGIN / 3)

"""Uniform sampling and PAC-SamplePrune (Chen, Gupta and Li 2016), on 1-sub-Gaussian samplers."""

from __future__ import annotations

import math

import numpy as np

from ..model.sampler import Sampler
from ..model.vocabulary import Floats, Ints

#: The share of the arms that PAC-SamplePrune looks at first.
P = 0.01


def uniform_count(epsilon: float, delta: float) -> int:
    """The least N with 2·exp(−Nε²/2) ≤ δ."""
    return math.ceil(2 * (math.log(2) - math.log(delta)) / epsilon**2)


async def uniform(sampler: Sampler, arms: Ints, epsilon: float, delta: float) -> Floats:
    """Fresh estimates of the means. Any one is within `epsilon` with probability 1 − `delta`."""
    if not len(arms):
        return np.zeros(0)
    count = uniform_count(epsilon, delta)
    return await sampler.sums(arms, count) / float(count)


async def sample_prune(
    sampler: Sampler, arms: Ints, k: int, epsilon: float, delta: float, p: float = P
) -> Ints:
    """`k` arms that, with probability 1 − `delta`, no other exceeds by more than `epsilon`."""
    if len(arms) <= k:
        return arms
    if _too_few_to_prune(len(arms), k, delta, p):
        means = await uniform(sampler, arms, epsilon / 2, delta / len(arms))
        return arms[np.argsort(-means, kind="stable")[:k]]

    alpha, slack = epsilon / 3, epsilon / 12
    subset = arms[sampler.rng.random(len(arms)) < p]
    pivots = np.isin(arms, await sample_prune(sampler, subset, k, alpha, delta / 8, p))
    means = await uniform(sampler, arms, slack, delta * p / (8 * k))
    # A top arm is pruned only if k arms that stay are within α + 4·slack = 2ε/3 of it.
    bar = means[pivots].min() if pivots.sum() == k else -np.inf
    kept = arms[pivots | (means - alpha - 2 * slack > bar)]
    return await sample_prune(sampler, kept, k, alpha, delta / 4, p)


def sample_prune_least(n: int, k: int, epsilon: float, delta: float) -> int:
    """The fewest samples that `sample_prune` takes of `n` arms."""
    if n <= k:
        return 0
    if _too_few_to_prune(n, k, delta, P):
        return n * uniform_count(epsilon / 2, delta / n)
    return n * uniform_count(epsilon / 12, delta * P / (8 * k))


def _too_few_to_prune(n: int, k: int, delta: float, p: float) -> bool:
    return n <= 2 * max(4 * math.log(8 / delta), k) / p**2

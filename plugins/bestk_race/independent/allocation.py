"""Which arms to sample next, and how often. Nothing here bears on the guarantee.

The run ends when the leaders' lowest bound and the others' highest have drawn apart. So samples go
to the arms near those two fronts, and more to the front that is cheaper to move.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bestk_framework.plugin import Floats, Intervals, Ints, Scorer

#: An arm is at the front if its bound is within this part of the overlap from the foremost.
FRONT_DEPTH = 0.1
#: In one step, an arm's samples grow by about this much at most, and the run's by this much.
ARM_GROWTH, RUN_GROWTH = 0.2, 0.04
#: Arms with few samples may grow by up to half, so that a step is this part of the run.
LEAST_GROWTH = 0.01
#: A step takes time for each open arm, so with many arms it must not be small. It aims to reach
#: this part of them from `MANY_ARMS` arms on, and a smaller part of fewer.
STEP_REACH, MANY_ARMS = 0.25, 100_000
#: The fronts alone would settle nothing before the end, and a run cut short would show no arm as
#: clearly out. So among `FEW_ARMS`, one is settled early if that takes this part of an even share.
EASY_SHARE, FEW_ARMS = 0.3, 2000


class _Front(NamedTuple):
    arms: Ints
    #: From 1 for the foremost arm to 0.
    urgency: Floats
    #: Of moving the front. A sample moves a bound by about its width ÷ its samples.
    cost: float


def allocate(
    intervals: Intervals, leaders: Ints, others: Ints, drawn: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The next step's arms and counts, out of these arms."""
    low, high = intervals.lower[leaders], intervals.upper[others]
    overlap = float(high.max(initial=-np.inf) - low.min(initial=np.inf))
    if not 0 < overlap < math.inf:  # At the start, or what overlaps has run out of samples.
        arms = np.sort(np.concatenate([leaders, others]))
        return arms, 1 + (RUN_GROWTH * intervals.scorer.counts[arms]).astype(np.int64)
    fronts = _front(intervals, leaders, -low, overlap), _front(intervals, others, high, overlap)
    arms = np.concatenate([front.arms for front in fronts])
    seen = intervals.scorer.counts[arms]
    most = np.maximum(ARM_GROWTH * seen, np.minimum(seen / 2, LEAST_GROWTH * drawn / len(arms)))
    wanted = np.concatenate([front.urgency for front in fronts]) * most
    split, ratio = len(fronts[0].arms), fronts[0].cost / fronts[1].cost
    dearer = wanted[:split] if ratio > 1 else wanted[split:]
    n = len(leaders) + len(others)
    least = min(RUN_GROWTH * drawn, n * _step_reach(n))
    dearer *= min(1, max(min(ratio, 1 / ratio), least / dearer.sum()))
    if n <= FEW_ARMS:
        scorer, share = intervals.scorer, EASY_SHARE * drawn / len(intervals.lower)
        for side in (leaders, low, high.max()), (others, high, low.min()):
            if len(easy := _easy(scorer, *side, share)):
                easy = easy[~np.isin(easy, arms)]
                arms = np.concatenate([arms, easy])
                wanted = np.concatenate([wanted, ARM_GROWTH * scorer.counts[easy]])
    ends = wanted.cumsum()
    # Rounded at random, so that fractions of a sample add up over the steps.
    size = max(1.0, min(ends[-1], RUN_GROWTH * drawn))
    counts = (ends / ends[-1] * size + rng.random()).astype(np.int64)
    counts[1:] -= counts[:-1].copy()
    chosen = counts > 0
    return arms[chosen], counts[chosen]


def _easy(scorer: Scorer, arms: Ints, bounds: Floats, goal: float, most: float) -> Ints:
    """The arms whose bound has yet to pass `goal`, and should by the time they have `most`."""
    few = scorer.counts[arms] < most
    if not few.any():
        return arms[few]
    means = scorer.origin + scorer.unit * scorer.means(arms)
    then = means + (bounds - means) * np.sqrt(scorer.counts[arms] / most)
    return arms.compress(few & ((bounds > goal) != (then > goal)))


def _step_reach(n: int) -> float:
    return STEP_REACH * min(1, n / MANY_ARMS)


def _front(intervals: Intervals, arms: Ints, reach: Floats, overlap: float) -> _Front:
    foremost, depth = reach.max(), FRONT_DEPTH * overlap
    if stride := len(arms) // 2000:
        depth = max(depth, foremost - np.quantile(reach[::stride], 1 - _step_reach(len(arms))))
    near = np.flatnonzero(foremost - reach < depth)
    arms, urgency = arms[near], 1 + (reach[near] - foremost) / depth
    width = np.maximum((intervals.upper[arms] - intervals.lower[arms]) / overlap, 1e-9)
    return _Front(arms, urgency, float((urgency * intervals.scorer.counts[arms] / width).sum()))

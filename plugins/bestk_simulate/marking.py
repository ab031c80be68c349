"""Marking an answer against the truth, where that is known."""

from __future__ import annotations

import math

import attrs
import numpy as np

from bestk_framework import Result
from bestk_framework.plugin import Floats, Ints, Simulator

#: Means that agree to this many figures differ only by rounding.
_FIGURES = 12


@attrs.frozen(eq=False)
class Truth:
    """What a backend knows of its arms."""

    means: Floats | None
    simulator: Simulator | None

    def miss(self, result: Result) -> float | None:
        """As `miss` gives it, or None if the truth about this question is not known.

        A simulator can score a whole list. That says nothing of the cases beyond it.
        """
        if result.cases is None:
            return None if self.means is None or result.by == "wins" else miss(result, self.means)
        if self.simulator is None or result.scope == "population":
            return None
        sizes = getattr(self.simulator, "sizes", None)
        if sizes is not None and (sizes < result.cases).any():
            return None
        scores = all_scores(self.simulator, len(result.arms), result.cases, result.seed)
        if result.by == "mean":
            return miss(result, scores.mean(axis=1))
        sign = -1 if result.minimize else 1
        losses = (
            np.sign(scores[worse] - scores[arm]).mean(axis=1) for arm, worse in _claims(result)
        )
        return max([0.0, *(float((sign * loss).max(initial=0)) for loss in losses)])


def all_scores(simulator: Simulator, n: int, cases: int, seed: int) -> Floats:
    """A row for each arm, and a column for each case of the list."""
    arms = np.arange(n)
    return simulator.draw(arms, 0 * arms, np.full(n, cases), seed).reshape(n, -1)


def miss(result: Result, means: Floats) -> float:
    """The least tolerance at which the answer keeps the promise; 0 for a right one, ties allowed.

    The promise for the best k: no selected mean is under the k-th largest by more than the
    tolerance, and no other is over the (k+1)-th by more. For an order, or against one arm: no arm
    is over one that it is placed after by more.
    """
    merit = -means if result.minimize else means
    chosen = np.array([arm.selected for arm in result.arms])
    if result.order or result.versus is not None:
        gaps = (merit[worse].max(initial=-np.inf) - merit[arm] for arm, worse in _claims(result))
        worst, size = max([0.0, *gaps]), np.abs(merit).max()
    elif chosen.all():
        return 0.0
    else:
        first_out, last_in = np.sort(merit)[-chosen.sum() - 1 :][:2]
        worst = max(last_in - merit[chosen].min(), merit[~chosen].max() - first_out)
        size = max(abs(last_in), abs(first_out), worst)
    return max(0.0, round(float(worst), _FIGURES - math.ceil(math.log10(size or 1.0))))


def _claims(result: Result) -> list[tuple[int, Ints]]:
    """Arms, each with those that the result says it is at least as good as."""
    index = {arm.name: i for i, arm in enumerate(result.arms)}
    if result.cycle:
        cycle = np.array([index[name] for name in result.cycle])
        return list(zip(cycle.tolist(), np.roll(cycle, -1)[:, None], strict=True))
    chosen = np.array([index[name] for name in result.selected], dtype=np.int64)
    others = np.setdiff1d(np.arange(len(index)), chosen)
    if result.versus is not None:
        reference = index[result.versus]
        return [(reference, others), *((arm, np.array([reference])) for arm in chosen.tolist())]
    return [
        (arm, np.append(others, chosen[place + 1 :]) if result.order else others)
        for place, arm in enumerate(chosen.tolist())
    ]

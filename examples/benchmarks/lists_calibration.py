"""How often hard cases first is wrong where its predictions are wrong on purpose.

The best arm leads by one case. Delays pass on a simulated clock, and a wrong answer is slower.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import numpy as np
import trio.testing
from test_sets import REGISTRY, row

from bestk_framework import Sample, select
from bestk_framework.plugin import Floats

CASES = 100


def contrary(others: int, lead: int) -> Floats:
    """Arm 0 fails only cases that all the others pass, and has this many more right."""
    scores = np.ones((CASES, 1 + others))
    scores[:30, 1:] = scores[30 : 60 - lead, 0] = 0
    return scores


async def is_wrong(scores: Floats, known: int, rough: bool, delta: float, seed: int) -> bool:
    """A `rough` run has failed attempts, repeated calls that score 0, and two resumptions."""
    dice, stored = random.Random(seed), scores.copy()

    def arm(index: int) -> Callable[[int], Awaitable[Sample]]:
        async def score(case: int) -> Sample:
            await anyio.sleep(dice.expovariate(1 + 4 * scores[case, index]))
            if rough and dice.random() < 0.05:
                raise ConnectionError
            if repeats := rough and dice.random() < 0.02:
                stored[case, index] = 0
            return Sample(stored[case, index], repeats=int(repeats))

        return score

    live = scores.shape[1] - known
    arms = {str(index): arm(index) for index in range(live)}
    options: dict[str, Any] = {"cases": range(CASES), "scale": "0:1", "delta": delta, "seed": seed}
    options |= {"known": {str(i): scores[:, i] for i in range(live, live + known)} or None}
    options |= {"concurrency": 32, "retries": 9, "plugins": REGISTRY}
    with tempfile.TemporaryDirectory() as folder:
        if rough:
            options["journal"] = Path(folder, "run.bestk")
            await select(arms, 1, budget=10 * live, epsilon=0.05, **options)
            await select(arms, 1, budget=30 * live, epsilon=0.02, **options)
        result = await select(arms, 1, **options)
    # An arm that was scored to the end of the list counts by its stored scores.
    is_complete = [arm.lower == arm.upper for arm in result.arms]
    totals = np.where(is_complete, stored.sum(axis=0), scores.sum(axis=0))
    return bool(totals[int(result.selected[0])] < totals.max())


async def main(seeds: int, delta: float) -> None:
    problems = {
        "a new arm, one case better than 5 known ones": (contrary(5, 1), 5, seeds),
        "a new arm, one case worse than 5 known ones": (contrary(5, -1), 5, seeds),
        "the best of 20 arms, by one case": (contrary(19, 1), 0, -(-seeds // 4)),
    }
    row(f"wrong at δ = {delta}", "undisturbed", "with failures, repeats and two resumptions")
    for label, (scores, known, runs) in problems.items():
        cells = []
        for rough in False, True:
            wrong = [await is_wrong(scores, known, rough, delta, seed) for seed in range(runs)]
            cells.append(f"{sum(wrong)} of {runs}")
        row(label, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--delta", type=float, default=0.3)
    clock = trio.testing.MockClock(autojump_threshold=0)
    trio.run(partial(main, **vars(parser.parse_args())), clock=clock)

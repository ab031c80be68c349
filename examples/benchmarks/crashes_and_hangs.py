"""What one crash costs in calls, and what calls that hang cost in time, on a simulated clock.

Ten arms answer 1,000 cases, each in a log-normal time (σ = 0.5) with a median of one second. The
best is right on 80%, the next `--gap` less often, and each of the others 2 points less again.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import numpy as np
import trio.testing

from bestk_framework import Result, select

ARMS, CASES, TIMEOUT = 10, 1000, 60


class Models:
    def __init__(self, seed: int, gap: float, hang: float = 0.0) -> None:
        rng = np.random.default_rng(seed)
        difficulty = rng.normal(size=CASES) + 0.7 * rng.normal(size=(ARMS, CASES))
        accuracy = 0.8 - np.r_[0, gap + 0.02 * np.arange(ARMS - 1)]
        self.scores = difficulty.argsort().argsort() < np.round(CASES * accuracy)[:, None]
        self.seed, self.hang, self.dice = seed, hang, random.Random(seed)
        self.calls, self.busy, self.crash_at = 0, 0.0, 0

    async def score(self, arm: int, case: int) -> float:
        self.calls += 1
        if self.calls == self.crash_at:
            self.scope.cancel()
        start, seconds = anyio.current_time(), self.dice.lognormvariate(0, 0.5)
        try:
            await anyio.sleep(2 * TIMEOUT if self.dice.random() < self.hang else seconds)
        finally:
            self.busy += anyio.current_time() - start
        return float(self.scores[arm, case])

    async def run(self, **options: Any) -> Result | None:
        arms = {str(arm): partial(self.score, arm) for arm in range(ARMS)}
        with anyio.CancelScope() as self.scope:
            return await select(arms, 1, cases=range(CASES), scale="0:1", seed=self.seed, **options)
        return None


async def crashes(seeds: int, gap: float, concurrency: int) -> None:
    """Each seed's crash comes at another point, from early in the run to late."""
    more, endings = [], Counter[str]()
    for seed in range(seeds):
        unbroken, broken = Models(seed, gap), Models(seed, gap)
        await unbroken.run(concurrency=concurrency)
        broken.crash_at = int(unbroken.calls * (seed + 0.5) / seeds)
        with tempfile.TemporaryDirectory() as folder:
            options = {"concurrency": concurrency, "journal": Path(folder, "run.bestk")}
            result = await broken.run(**options) or await broken.run(**options)
        assert result
        more.append(broken.calls / unbroken.calls - 1)
        endings[f"{result.status}, {result.guarantee}, arm {result.selected[0]}"] += 1
    print(
        f"a crash with {concurrency} workers: {median(more):.0%} more calls in the median, and "
        f"{max(more):.0%} at most; {dict(endings)}"
    )


async def hangs(seeds: int, gap: float, concurrency: int) -> None:
    totals = np.zeros((2, 3))
    for seed in range(seeds):
        for total, hang in zip(totals, (0, 0.02), strict=True):
            models, start = Models(seed, gap, hang), anyio.current_time()
            await models.run(concurrency=concurrency, timeout=TIMEOUT)
            total += anyio.current_time() - start, models.calls, models.busy
    seconds, calls, _ = totals[1] / totals[0]
    print(
        f"2% of calls hang, with {concurrency} workers: {seconds:.1f} times as long, "
        f"{calls:.2f} times the calls, {totals[1, 2] / totals[1, 0] / concurrency:.0%} busy"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["crashes", "hangs"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--gap", type=float, default=0.02)
    parser.add_argument("--workers", type=int, nargs="+", default=[8, 64])
    parser.add_argument("--arms", type=int, default=ARMS)
    parser.add_argument("--cases", type=int, default=CASES)
    given = parser.parse_args()
    ARMS, CASES = given.arms, given.cases
    for workers in given.workers:
        measure = partial(globals()[given.what], given.seeds, given.gap, workers)
        trio.run(measure, clock=trio.testing.MockClock(autojump_threshold=0))

"""What the scheduler and the command line cost, as ratios to the barest way to do the same."""

from __future__ import annotations

import argparse
import asyncio
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bestk_framework import select

WORKERS = 32


@dataclass
class Instant:
    name: str
    mean: float

    async def sample(self) -> float:
        return random.gauss(self.mean, 1)


async def bare_pool(arms: list[Instant], samples: int) -> None:
    jobs = (arms[i % len(arms)] for i in range(samples))

    async def work() -> None:
        for arm in jobs:
            await arm.sample()

    await asyncio.gather(*(work() for _ in range(WORKERS)))


async def instant_arms(runs: int) -> None:
    arms = [Instant(str(i), mean) for i, mean in enumerate(np.linspace(0.5, 0, 10).tolist())]
    run = partial(select, arms, k=3, sigma=1, concurrency=WORKERS)
    await run(budget=100)  # Imports and plugin discovery happen once in a process.
    ours = bare = samples = 0.0
    for seed in range(runs):
        random.seed(seed)
        start = time.perf_counter()
        result = await run(budget=10**6)
        middle = time.perf_counter()
        await bare_pool(arms, result.samples)
        ours, bare = ours + middle - start, bare + time.perf_counter() - middle
        samples += result.samples
    print(
        f"instant arms: {1e6 * ours / samples:.2f} µs a sample, against "
        f"{1e6 * bare / samples:.2f} µs in a bare pool: {ours / bare:.1f} times"
    )


def start_up(runs: int) -> None:
    # An installed package has its bytecode, as NumPy has. A checkout must be allowed to write it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

    def seconds(*command: str | Path) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return time.perf_counter() - start

    # In turns, so that a busy spell on the machine slows both.
    bestk = Path(sys.executable).with_name("bestk")
    times = [
        (seconds(bestk, "--help"), seconds(sys.executable, "-c", "import numpy"))
        for _ in range(runs)
    ]
    ours, bare = np.median(times, axis=0)
    print(f"bestk --help: {ours:.3f} s, against {bare:.3f} s for NumPy: {ours / bare:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    count = parser.parse_args().runs
    asyncio.run(instant_arms(count))
    start_up(count)

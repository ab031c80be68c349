"""How busy workers are, and how many calls they waste, behind a log-normal delay (σ = 1).

The samples are a file's ratings. The delays pass on a simulated clock, so the figures are the
scheduler's and not the machine's. `--real` waits them out, with a median of 10 ms.
"""

from __future__ import annotations

import argparse
import math
import random
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
import attrs
import numpy as np
import trio.testing

from bestk_framework import current_draw, select
from bestk_framework.plugin import Settings, Simulator
from bestk_replay import Replay


@dataclass
class Delayed:
    name: str
    index: int
    simulator: Simulator
    #: Seconds spent in `sample()`.
    busy: float = 0.0

    async def sample(self) -> float:
        start, draw = anyio.current_time(), current_draw()
        try:
            dice = random.Random(f"{draw.seed}:{self.name}")
            await anyio.sleep(dice.lognormvariate(math.log(0.01), 1))
        finally:
            self.busy += anyio.current_time() - start
        request = (np.array([number]) for number in (self.index, draw.slot, 1))
        return float(self.simulator.draw(*request, draw.run_seed)[0])


async def main(
    file: str, columns: list[str], seeds: int, workers: list[int], **options: Any
) -> None:
    async with Replay(file, columns=columns).open(Settings.from_options(options)[0]) as replay:
        assert replay.simulator
        for concurrency in workers:
            busy = seconds = calls = needed = 0.0
            for seed in range(seeds):
                arms = [Delayed(name, i, replay.simulator) for i, name in enumerate(replay.names)]
                slow = attrs.evolve(replay, arms=arms, simulator=None)
                start = anyio.current_time()
                result = await select(slow, concurrency=concurrency, seed=seed, **options)
                seconds += anyio.current_time() - start
                busy += sum(arm.busy for arm in arms)
                calls += result.samples + result.calls_unfinished
                needed += result.samples - result.samples_unused
            print(
                f"{concurrency} workers busy: {busy / concurrency / seconds:.0%}; calls: "
                f"{calls / needed:.2f} times the {needed / seeds:,.0f} needed"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--columns", action="append", default=[])
    parser.add_argument("-k", type=int, default=3)
    parser.add_argument("--paired", action="store_true")
    parser.add_argument("--scale")
    parser.add_argument("--workers", type=int, nargs="+", default=[32, 200])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--real", action="store_true")
    given = vars(parser.parse_args())
    clock = None if given.pop("real") else trio.testing.MockClock(autojump_threshold=0)
    trio.run(partial(main, **given), clock=clock)

"""The journal's speed and memory, and what is left after SIGKILL at random moments."""

from __future__ import annotations

import argparse
import asyncio
import multiprocessing
import os
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bestk_framework import Result, current_draw, select_sync
from bestk_framework.plugin import Journal

FRESH = multiprocessing.get_context("spawn")


@dataclass
class Instant:
    name: str

    async def sample(self) -> float:
        return random.gauss(0, 1)


def timed(path: Path, samples: int) -> tuple[float, float]:
    """Samples a second and peak megabytes, for ten tied arms that use up their budget."""
    arms = [Instant(str(i)) for i in range(10)]
    select_sync(arms, k=3, sigma=1, budget=10)
    start = time.perf_counter()
    result = select_sync(arms, k=3, sigma=1, delta=1e-6, budget=samples, journal=path)
    seconds = time.perf_counter() - start
    return result.samples / seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed(folder: Path, samples: int) -> None:
    for size in (samples // 10, samples):
        for action in ("drawing", "replaying"):
            with ProcessPoolExecutor(1, FRESH) as process:
                rate, peak = process.submit(timed, folder / f"{size}.bestk", size).result()
            print(f"{action} {size:,} samples: {rate:,.0f} a second, peak {peak:.0f} MB")


@dataclass
class Logged:
    name: str
    mean: float
    sigma: float
    log: int | None

    async def sample(self) -> float:
        draw = current_draw()
        if self.log is not None:
            os.write(self.log, f"{self.name} {draw.slot}\n".encode())
            await asyncio.sleep(random.random() / 500)
        return random.Random(draw.seed).gauss(self.mean, self.sigma)


def mortal(journal: Path | None, log: Path | None, sigma: float) -> Result:
    file = os.open(log, os.O_WRONLY | os.O_APPEND) if log else None
    arms = [Logged(str(i), mean, sigma, file) for i, mean in enumerate((0.5, 0.3, 0.28, 0.2, 0.0))]
    return select_sync(arms, k=2, sigma=sigma, budget=10**6, journal=journal, trust_repeats=True)


def kills(folder: Path, times: int) -> None:
    sigma = min(1.0, 0.2 + times / 50)  # The run need only outlast the kills.
    path, log, rng = folder / "killed.bestk", folder / "asked", random.Random(0)
    kept: dict[tuple[int, int], float] = {}
    unstored = 0
    for _ in range(times):
        log.write_text("")
        process = FRESH.Process(target=mortal, args=(path, log, sigma))
        process.start()
        while process.is_alive() and not log.stat().st_size:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.1))
        assert process.is_alive(), "The run ended before it could be killed."
        process.kill()
        process.join()
        with Journal(path) as journal:
            rows = list(journal.read())
        stored = {(arm, slot): value for arm, slot, value in rows}
        asked = {tuple(map(int, line.split())) for line in log.read_text().splitlines()}
        assert len(stored) == len(rows), "A sample is stored twice."
        assert kept.items() <= stored.items(), "A stored sample was lost."
        assert not asked & kept.keys(), "A stored sample was drawn again."
        unstored += len(asked - stored.keys())
        kept = stored
    resumed, unbroken = mortal(path, None, sigma), mortal(None, None, sigma)
    assert resumed.status == "certified"
    for ours, theirs in zip(resumed.arms, unbroken.arms, strict=True):
        assert (ours.state, ours.mean, ours.lower) == (theirs.state, theirs.mean, theirs.lower)
    print(f"{times} kills over {len(kept):,} samples: none lost, stored twice or drawn again")
    print(f"in flight or not yet committed: {unstored / times:.0f} a kill, with 8 workers")
    print("the answer, means and intervals are those of an unbroken run")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch), options.samples)
        kills(Path(scratch), options.kills)

"""What shared cases save on real test sets and data splits, and their time and memory."""

from __future__ import annotations

import argparse
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np

from bestk_framework import Result, select_sync
from bestk_framework.plugin import ArmSet, Floats, Ints, Registry, case_order
from bestk_replay import Replay
from bestk_simulate.marking import miss

REGISTRY = Registry()
#: The default's constants were chosen on seeds under this one.
FIRST_SEED = 1000


class ScoreFile:
    """A file with a row for each case: its name, then a score from 0 to 1 for each model."""

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        scores = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]
        self.shape, self.means, self.calls = scores.shape, scores.mean(axis=0), scores.size
        self.paired = Replay(path, columns=["model*"])
        self.independent = Replay(path, columns=["model*"], resample=False)

    def runs(self, seeds: int, k: int, **options: Any) -> list[Result]:
        return runs(self.paired, seeds, k, scale="0:1", paired=True, **options)

    def wrong(self, results: list[Result]) -> int:
        return sum(miss(result, self.means) > 0 for result in results)


def runs(backend: Any, seeds: int, k: int, **options: Any) -> list[Result]:
    every = range(FIRST_SEED, FIRST_SEED + seeds)
    return [select_sync(backend, k, seed=seed, plugins=REGISTRY, **options) for seed in every]


def calls(results: list[Result]) -> float:
    return float(np.mean([result.samples for result in results]))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def certificates(sets: list[ScoreFile], seeds: int) -> None:
    row("set", "cases × models", "k = 1", "k = 3", "wrong", "time ÷ the independent rule's")
    row(*["---"] + ["---:"] * 5)
    shares = []
    for one in sets:
        one.runs(1, 1, budget=100)  # What a first run imports and caches is not timed.
        began = time.process_time()
        best = one.runs(seeds, 1)
        middle = time.process_time()
        runs(one.independent, seeds, 1, scale="0:1")
        ratio = (middle - began) / (time.process_time() - middle)
        three = one.runs(seeds, 3)
        shares.append([calls(best) / one.calls, calls(three) / one.calls])
        size, wrong = "{:,} × {}".format(*one.shape), f"{one.wrong(best + three)} of {2 * seeds}"
        row(f"`{one.name}`", size, *(f"{s:.1%}" for s in shares[-1]), wrong, f"{ratio:.1f}")
    row("geometric mean", "", *(f"{s:.1%}" for s in np.exp(np.log(shares).mean(axis=0))), "", "")


def budgets(sets: list[ScoreFile], seeds: int) -> None:
    row("right at 10% of all calls", *(f"`{one.name}`" for one in sets), "mean")
    row("---", *["---:"] * (len(sets) + 1))
    for algorithm in "bilateral-race", "sar":
        right = [
            1 - one.wrong(one.runs(seeds, 1, budget=one.calls // 10, algorithm=algorithm)) / seeds
            for one in sets
        ]
        row(f"`{algorithm}`", *(f"{share:.0%}" for share in [*right, np.mean(right)]))


def splits(path: Path, seeds: int) -> None:
    for k in 1, 3:
        fits = calls(runs(Replay(path), seeds, k, paired=True))
        print(f"{path.name} with no scale, k = {k}: {fits:,.0f} fits")


class Simulated:
    """Right and wrong answers. The arms' skills and the cases' difficulties are normal."""

    def __init__(self, size: int) -> None:
        rng = np.random.default_rng(0)
        self.right = rng.normal(rng.normal(0, 0.5, size), 1, (size, size)) > rng.normal(
            size=(size, 1)
        )

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        slots = (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
        return 1.0 * self.right[case_order(len(self.right), seed)[slots], arms.repeat(counts)]


def memory(size: int) -> None:
    arms = ArmSet(names=list(map(str, range(size))), simulator=Simulated(size), cases=range(size))
    for k in 1, 10, size // 2:
        began = time.process_time()
        share = calls(runs(arms, 1, k, scale="0:1")) / size**2
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(
            f"{size:,} simulated arms on {size:,} cases, k = {k}: {share:.1%} of all calls, "
            f"{time.process_time() - began:.1f} s, peak {megabytes:.0f} MB",
            flush=True,
        )


def main() -> None:
    parts = "memory", "certificates", "budgets", "splits"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=20, help="twice as many on a budget")
    parser.add_argument("--size", type=int, default=1000, help="arms and cases, for memory")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if "memory" in options.only:
        memory(options.size)
    sets = [ScoreFile(path) for path in sorted(options.data.glob("test_sets/*.csv"))]
    if not sets:
        parser.error(f"{options.data} has no test_sets/*.csv.")
    if "certificates" in options.only:
        certificates(sets, options.seeds)
    if "budgets" in options.only:
        budgets(sets, 2 * options.seeds)
    if "splits" in options.only:
        splits(options.data / "digits_splits.csv", options.seeds)


if __name__ == "__main__":
    main()

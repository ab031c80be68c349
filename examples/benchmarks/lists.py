"""What known scores, hard cases first and one load for each model save on a finite list."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from test_sets import FIRST_SEED, REGISTRY, row

from bestk_framework import Batched, Result, select_sync
from bestk_framework.plugin import Algorithm, ArmSet, Floats, Ints, case_order, counter_rng
from bestk_race.cases.rule import CasesRule

#: The rule that every other problem on a list gets, for comparison.
SHARED_ORDER = Algorithm(
    "shared-order", lambda *given: CasesRule(*given).run(), "proven", handles_rows=True
)
#: The model of time: seconds for a load and for a batch, and the size of a batch.
LOAD, BATCH, SIZE = 10.0, 0.5, 32


class Table:
    """A simulator with a row for each case and a column for each arm."""

    def __init__(self, scores: Floats, seed: int) -> None:
        self.rows = scores[case_order(len(scores), seed)]

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        return self.rows[slots, owners]


def race(scores: Floats, seed: int, known: Sequence[int] = (), **options: Any) -> Result:
    names, seed = list(map(str, range(scores.shape[1]))), FIRST_SEED + seed
    arms = ArmSet(names=names, simulator=Table(scores, seed), cases=range(len(scores)))
    given = {str(arm): scores[:, arm] for arm in known} or None
    return select_sync(arms, 1, scale="0:1", seed=seed, known=given, plugins=REGISTRY, **options)


def eight_models(scores: Floats, seed: int) -> tuple[Floats, dict[str, float]]:
    """Eight of the best 40, in a random order, and their prices by the names "0" to "7".

    The prices run from 1 to 50. Their logarithms follow the rank of accuracy, with normal noise of
    0.3 of that range.
    """
    rng = np.random.default_rng([FIRST_SEED + seed, 8])
    best = np.argsort(-scores.mean(axis=0), kind="stable")[:40]
    chosen = scores[:, rng.permutation(best)[:8]]
    ranks = chosen.mean(axis=0).argsort().argsort() / 7 + rng.normal(0, 0.3, 8)
    prices = 50 ** ((ranks - ranks.min()) / np.ptp(ranks))
    return chosen, {str(arm): float(price) for arm, price in enumerate(prices)}


def shares(label: str, figures: Sequence[float]) -> None:
    row(label, *(f"{share:.0%}" for share in [*figures, np.exp(np.log(figures).mean())]))


def new_model(sets: list[Floats], seeds: int) -> None:
    def share(scores: Floats, others: int, **options: Any) -> float:
        ranked, calls = np.argsort(-scores.mean(axis=0), kind="stable"), []
        for place in range(1, 20, 2):
            table = scores[:, [ranked[place], *np.delete(ranked, place)[:others]]]
            for seed in range(100 * place, 100 * place + seeds):
                calls.append(race(table, seed, range(1, others + 1), **options).samples)
        return float(np.mean(calls)) / len(scores)

    shares("the best is known, shared order", [share(s, 1, algorithm=SHARED_ORDER) for s in sets])
    shares("the best is known", [share(scores, 1) for scores in sets])
    shares("the best 20 others are known", [share(scores, 20) for scores in sets])


def loaded(scores: Floats, seed: int, **options: Any) -> tuple[float, float, float]:
    """With one model loaded at a time: shares of the seconds and money, and a batch's fullness."""
    table, prices = eight_models(scores, seed)
    loads, sizes = [], []

    async def score(arm: int, cases: list[int]) -> list[float]:
        sizes.append(len(cases))
        return [float(table[case, arm]) for case in cases]

    def model(arm: int) -> Batched:
        def load() -> nullcontext[int]:
            loads.append(arm)
            return nullcontext(arm)

        return Batched(score, size=SIZE, load=load)

    options |= {"cases": range(len(table)), "scale": "0:1", "seed": seed, "plugins": REGISTRY}
    priced = {"cost": prices} if options.pop("priced", False) else {}
    result = select_sync({str(i): model(i) for i in range(8)}, 1, resident=1, **options | priced)
    in_full = 8 * (LOAD + BATCH * math.ceil(len(table) / SIZE))
    money = sum(arm.samples * prices[arm.name] for arm in result.arms) / sum(prices.values())
    seconds = LOAD * len(loads) + BATCH * len(sizes)
    return seconds / in_full, money / len(table), float(np.mean(sizes)) / SIZE


def eight(sets: list[Floats], seeds: int) -> None:
    def side_by_side(scores: Floats, seed: int) -> tuple[float, float]:
        table, prices = eight_models(scores, seed)
        result = race(table, seed, cost=prices)
        return result.samples / table.size, (result.cost or 0) / (result.cost_in_full or 1)

    def five_close(scores: Floats, seed: int) -> float:
        best = np.argsort(-scores.mean(axis=0), kind="stable")[:20]
        table = scores[:, np.random.default_rng([FIRST_SEED + seed, 5]).permutation(best)[:5]]
        return race(table, seed).samples / table.size

    close = [float(np.mean([five_close(s, seed) for seed in range(seeds)])) for s in sets]
    shares("five of the best 20, calls", close)
    figures = np.array([[side_by_side(s, seed) for seed in range(seeds)] for s in sets]).mean(
        axis=1
    )
    shares("eight models, calls", figures[:, 0])
    shares("the same runs, money", figures[:, 1])
    runs = np.array([[loaded(scores, seed) for seed in range(seeds)] for scores in sets])
    shares("`resident=1`, seconds", runs[..., 0].mean(axis=1))
    shares("the same runs, money", runs[..., 1].mean(axis=1))
    priced = [np.mean([loaded(s, seed, priced=True)[1] for seed in range(seeds)]) for s in sets]
    shares("`resident=1` and `cost`, money", [float(share) for share in priced])
    print(f"Slowest run: {runs[..., 0].max():.0%}. Mean batch: {runs[..., 2].mean():.0%} full.")


def exam(skills: Sequence[float], cases: int, spread: float = 1.5) -> Floats:
    """Right and wrong answers, from a logistic model in which the cases' ease has this spread."""
    rng = np.random.default_rng(1)
    ease = rng.normal(0, spread, (cases, 1)) + skills
    return 1.0 * (rng.logistic(size=ease.shape) < ease)


def with_copy(scores: Floats, change: float) -> Floats:
    """With a first arm that is a copy of the best, but for this much more or less."""
    copy = scores[:, scores.mean(axis=0).argmax()].copy()
    copy[np.flatnonzero(copy != (change > 0))[: int(abs(change) * len(copy))]] = change > 0
    return np.column_stack([copy, scores])


def unfavourable() -> Iterator[tuple[str, Floats, int]]:
    """Problems that the rule takes and that suit the shared order, with how many arms are known."""
    yield "a copy of the known arm, 2 points worse", with_copy(exam([1.5], 2000), -0.02), 1
    yield "a copy of the known arm, 2 points better", with_copy(exam([1.5], 2000), 0.02), 1
    yield "better than the known arm", exam([2, 1.5], 2000), 1
    yield "better than 20 known arms", exam([2, *np.linspace(1.5, 0.5, 20)], 2000), 20
    yield "far worse than the known arm, 20,000 cases", exam([0, 1.5], 20_000), 1
    yield (
        "20 known arms, no shared difficulty",
        exam([0.8, *np.linspace(1.1, 0.2, 20)], 2000, 0),
        20,
    )
    yield "50 arms, no shared difficulty", exam(list(np.linspace(1.5, -0.5, 50)), 1000, 0), 0
    yield "50 arms, one far ahead", exam([2.5, *np.linspace(0, -1, 49)], 1500), 0
    yield (
        "50 arms, led by two near copies",
        with_copy(exam([2, *np.linspace(1, -1, 48)], 1000), -0.02),
        0,
    )


def guards(seeds: int) -> None:
    for label, scores, known in unfavourable():
        times = range(seeds * (5 if known else 2))
        own, shared = (
            np.mean([race(scores, s, range(1, known + 1), algorithm=rule).samples for s in times])
            for rule in (None, SHARED_ORDER)
        )
        row(label, f"{shared:,.0f}", f"{own:,.0f}")


def speed() -> None:
    scores = exam(list(np.random.default_rng(0).normal(1, 0.5, 500)), 100_000)
    for known in 0, 20:
        began = time.process_time()
        calls = race(scores, 0, range(known)).samples
        each = 1000 * (time.process_time() - began) / calls
        print(f"500 arms, {known} known, on 100,000 cases: {calls:,} calls, {each:.2f} ms each")


def main() -> None:
    parts = "new", "eight", "guards", "speed"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=10, help="half as many for each new model")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    paths = sorted(options.data.glob("test_sets/*.csv"))
    if not paths:
        parser.error(f"{options.data} has no test_sets/*.csv.")
    sets = [np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:] for path in paths]
    row("share of scoring everything", *(f"`{path.stem}`" for path in paths), "all")
    if "new" in options.only:
        new_model(sets, -(-options.seeds // 2))
    if "eight" in options.only:
        eight(sets, options.seeds)
    if "guards" in options.only:
        guards(options.seeds)
    if "speed" in options.only:
        speed()


if __name__ == "__main__":
    main()

"""What a gate costs in calls, how often it errs, and what the cheapest good model costs to find."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from lists import Table, eight_models
from page import parser_for, publish
from test_sets import FIRST_SEED, REGISTRY

from bestk_framework import Result, select_sync
from bestk_framework.plugin import ArmSet, Floats

CASES, RIGHT = 2000, 1500
#: Each change mends some of main's failures, and breaks some of its successes.
CHANGES = {
    "is identical": (0, 0),
    "differs on 4% of cases, with the same mean": (40, 40),
    "differs on 6%, and is 2 points better": (80, 40),
    "differs on 14%, and is 11 points worse": (30, 250),
}


def ask(scores: Floats, seed: int, **options: Any) -> Result:
    names, seed = list(map(str, range(scores.shape[1]))), FIRST_SEED + seed
    arms = ArmSet(names=names, simulator=Table(scores, seed), cases=range(len(scores)))
    return select_sync(arms, scale="0:1", seed=seed, plugins=REGISTRY, **options)


def gates(mended: int, broken: int, seeds: int, **options: Any) -> list[Result]:
    cases = np.arange(CASES)
    scores = np.column_stack([cases < RIGHT, (broken <= cases) & (cases < RIGHT + mended)]) * 1.0
    options |= {"known": {"0": scores[:, 0]}, "versus": "0"}
    return [ask(scores, seed, **options) for seed in range(seeds)]


def calls(results: list[Result]) -> str:
    counts = [result.samples for result in results]
    return f"{np.mean(counts):,.0f} ±{np.std(counts) / np.sqrt(len(counts)):.0f}"


def wrong(broken: int, seeds: int, delta: float, *, passes: bool) -> str:
    results = gates(100, 100 + broken, seeds, margin=0.02, delta=delta)
    return f"{sum(result.passed('1') is not passes for result in results)} of {seeds}"


def cheapest(sets: list[Floats], seeds: int, epsilon: float) -> list[str]:
    def share(scores: Floats, seed: int) -> float:
        table, prices = eight_models(scores, seed)
        result = ask(table, seed, cheapest=True, margin=0.01, cost=prices, epsilon=epsilon)
        return (result.cost or 0) / (result.cost_in_full or 1)

    shares = [np.mean([share(scores, seed) for seed in range(seeds)]) for scores in sets]
    return [f"{x:.0%}" for x in (np.exp(np.log(shares).mean()), min(shares), max(shares))]


def main() -> None:
    parser = parser_for(__doc__, 200)
    parser.add_argument("--data", type=Path, help="the folder that holds test_sets/*.csv")
    given = parser.parse_args()
    seeds, page = given.seeds, given.write
    rows = (
        [name, *(calls(gates(*change, seeds, margin=margin)) for margin in (0.01, 0.02))]
        for name, change in CHANGES.items()
    )
    publish("gate", ["the new arm", "margin 0.01", "margin 0.02"], rows, page)
    rows = (
        [f"{delta:g}", wrong(40, seeds, delta, passes=True), wrong(41, seeds, delta, passes=False)]
        for delta in (0.05, 0.4)
    )
    publish("gate-errors", ["δ", "failed at the margin", "passed one case beyond it"], rows, page)
    if given.data:
        files = sorted(given.data.glob("test_sets/*.csv"))
        sets = [np.loadtxt(file, delimiter=",", skiprows=1)[:, 1:] for file in files]
        rows = ([f"{x:g}", *cheapest(sets, max(seeds // 10, 1), x)] for x in (0, 0.01, 0.02))
        publish("cheapest", ["ε", "geometric mean", "least", "most"], rows, page)


if __name__ == "__main__":
    main()

"""The duels that simulated players take, whose chances follow from their Elo ratings."""

from __future__ import annotations

import random
import resource
import time
from typing import Any

import numpy as np
from page import parser_for, publish

from bestk_framework import Duels, current_draw, select_sync

EIGHT: list[float] = [1200, 1160, 1140, 1100, 1080, 1050, 1000, 950]


def field(n: int) -> list[float]:
    """Normal ratings with a deviation of 200, whose best is then put 60 ahead."""
    ratings = sorted(np.random.default_rng(0).normal(1000, 200, n - 1).tolist(), reverse=True)
    return [ratings[0] + 60, *ratings]


def figures(ratings: list[float], seeds: int, k: int, **options: Any) -> list[str]:
    async def judge(a: str, b: str) -> bool:
        chance = 1 / (1 + 10 ** ((ratings[int(b)] - ratings[int(a)]) / 400))
        return random.Random(current_draw().seed).random() < chance

    duels, wrong, started = [], 0, time.process_time()
    for seed in range(seeds):
        names = [str(i) for i in np.random.default_rng(seed).permutation(len(ratings))]
        result = select_sync(Duels(names, judge), k, seed=seed, **options)
        duels.append(result.samples)
        answer = list(map(int, result.selected))
        wrong += (answer if result.order else sorted(answer)) != list(range(k))
    return [
        f"{np.mean(duels):,.0f} ±{np.std(duels) / seeds**0.5:,.0f}",
        f"{np.quantile(duels, 0.9, method='inverted_cdf'):,}",
        f"{wrong} of {seeds}",
        f"{(time.process_time() - started) / seeds:.1f}",
    ]


if __name__ == "__main__":
    parser = parser_for(__doc__, seeds=100)
    parser.add_argument("--players", type=int, default=1000, help="in the large field")
    arguments = parser.parse_args()
    seeds, n = arguments.seeds, arguments.players
    rows = [
        ["1 of 8", *figures(EIGHT, seeds, 1)],
        ["3 of 8", *figures(EIGHT, seeds // 4 or 1, 3)],
        ["3 of 8, `--order`", *figures(EIGHT, seeds // 10 or 1, 3, order=True)],
        [f"1 of {n:,}", *figures(field(n), seeds // 30 or 1, 1)],
    ]
    header = ["question", "duels, mean", "9 in 10", "wrong", "CPU seconds"]
    publish("duels", header, rows, arguments.write)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")

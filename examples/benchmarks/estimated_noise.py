"""With no scale, how often is an arm certified that usually wins and has the lower mean?"""

from __future__ import annotations

import random

from instances import registry
from page import in_parallel, parser_for, publish

from bestk_framework import current_draw, select_sync

BUDGET = 120
#: The other arm's usual scores, the noise on them, its rare score, and the chance of that.
CASES = {
    "5, or 1 in 27% of cases": ([5], 0, 1, 0.27),
    "5, or −5.1 in 10%": ([5], 0, -5.1, 0.1),
    "4 or 5, or −0.6 in 10%": ([4, 5], 0, -0.6, 0.1),
    "5, or −15.1 in 5%": ([5], 0, -15.1, 0.05),
    "5 ± 0.1, or 1 in 27%": ([5], 0.1, 1, 0.27),
    "5 ± 0.1, or −5.1 in 10%": ([5], 0.1, -5.1, 0.1),
}


def wrong_share(name: str, paired: bool, seeds: int) -> float:
    usual, noise, rare, chance = CASES[name]

    async def steady() -> float:
        return 4

    async def risky() -> float:
        rng = random.Random(current_draw().seed)
        return rare if rng.random() < chance else rng.gauss(rng.choice(usual), noise)

    arms, wrong = {"steady": steady, "risky": risky}, 0
    for seed in range(seeds):
        result = select_sync(
            arms, 1, paired=paired, budget=BUDGET, seed=seed, concurrency=1, plugins=registry()
        )
        wrong += result.status == "certified" and result.selected == ["risky"]
    return wrong / seeds


def main() -> None:
    options = parser_for(__doc__, seeds=100).parse_args()
    jobs = [(name, paired, options.seeds) for name in CASES for paired in (True, False)]
    shares = iter(in_parallel(wrong_share, jobs))
    rows = ([name, f"{next(shares):.1%}", f"{next(shares):.1%}"] for name in CASES)
    publish("estimated", ["the worse arm scores", "`--paired`", "independent"], rows, options.write)


if __name__ == "__main__":
    main()

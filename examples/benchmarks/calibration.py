"""How often does the default break its promise where that is easiest: on near ties, at δ = 0.2?

A run breaks it if its answer is further off than the tolerance that it certified.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from instances import Instance
from page import in_parallel, parser_for, publish

from bestk_framework import Bounded, SubGaussian
from bestk_framework.plugin import ArmSet, Floats, Ints

DELTA, BUDGET, TINY, FAR, SHIFT_AT = 0.2, 20_000, 1e-6, 3.0, 41
#: A sample around each of these means.
NOISES: dict[str, Callable[[np.random.Generator, Floats], Floats]] = {
    "normal": lambda rng, means: rng.normal(means),
    "coin": lambda rng, means: 1.0 * (rng.random(len(means)) < means),
    "exponential": lambda rng, means: means + rng.exponential(size=len(means)) - 1,
    "log-normal": lambda rng, means: means + rng.lognormal(size=len(means)) - np.exp(0.5),
}


@attrs.define
class Simulator:
    """Made anew for each run. After `SHIFT_AT` samples in all, every mean moves by `shift`."""

    means: Floats
    noise: str
    shift: float
    rng: np.random.Generator
    drawn: int = 0

    def draw(self, arms: Ints, starts: Ints, counts: Ints, seed: int) -> Floats:
        means = self.means[arms.repeat(counts)]
        if self.shift:  # In the middle of a step, whose arms are interleaved as by the scheduler.
            due = np.concatenate([(np.arange(m) + self.rng.random(m)) / m for m in counts.tolist()])
            means = means + self.shift * (self.drawn + due.argsort().argsort() >= SHIFT_AT)
        self.drawn += len(means)
        return NOISES[self.noise](self.rng, means)


@attrs.frozen
class Case:
    n: int
    k: int
    noise: str
    level: float = 0.0
    gap: float = TINY
    shift: float = 0.0
    #: How many of the arms lie `FAR` under the rest.
    far: int = 0
    options: dict[str, Any] = attrs.Factory(dict)


SIGMA, SCALE = {"noise": SubGaussian(1)}, {"noise": Bounded(0, 1)}
DRIFT = SIGMA | {"drift": True}
CASES = {
    "1 of 2 normal arms": Case(2, 1, "normal", options=SIGMA),
    "1 of 5": Case(5, 1, "normal", options=SIGMA),
    "1 of 5, three of them 3σ behind": Case(5, 1, "normal", far=3, options=SIGMA),
    "3 of 6": Case(6, 3, "normal", options=SIGMA),
    "1 of 30": Case(30, 1, "normal", options=SIGMA),
    "1 of 3, gap 0.15": Case(3, 1, "normal", gap=0.15, options=SIGMA),
    "3 of 12, gap 0.41, ε = 0.4": Case(12, 3, "normal", gap=0.41, options=SIGMA | {"epsilon": 0.4}),
    "1 of 3 fair coins": Case(3, 1, "coin", 0.5, options=SCALE),
    "2 of 4 coins at 0.02": Case(4, 2, "coin", 0.02, options=SCALE),
    "1 of 2 normal arms, `--drift`": Case(2, 1, "normal", options=DRIFT),
    "1 of 2, shift of 2σ, `--drift`": Case(2, 1, "normal", shift=-2, options=DRIFT),
    "2 of 5, shift of 2σ, `--drift`": Case(5, 2, "normal", shift=-2, options=DRIFT),
    "2 of 5, shift of 2σ, without it": Case(5, 2, "normal", shift=-2, options=SIGMA),
    "1 of 3 exponential arms, noise estimated": Case(3, 1, "exponential"),
    "1 of 3 log-normal arms, noise estimated": Case(3, 1, "log-normal"),
    "1 of 3 coins at 0.02, noise estimated": Case(3, 1, "coin", 0.02),
}


def measure(case: Case, seeds: int) -> tuple[int, int]:
    """How many runs broke the promise, and how many ended certified."""
    means = case.level + case.gap * (np.arange(case.n) < case.k)
    means[case.n - case.far :] -= FAR
    broken = certified = 0
    for seed in range(seeds):
        simulator = Simulator(means, case.noise, case.shift, np.random.default_rng([seed, 2]))
        arms = ArmSet(names=list(map(str, range(case.n))), simulator=simulator, means=means)
        problem = Instance(arms, case.k, DELTA)
        result = problem.run(seed, budget=BUDGET, **case.options)
        broken += problem.breaks_promise(result)
        certified += result.status == "certified"
    return broken, certified


def main() -> None:
    options = parser_for(__doc__, seeds=2000).parse_args()
    counts = in_parallel(measure, [(case, options.seeds) for case in CASES.values()])
    rows = (
        [name, *(f"{100 * count / options.seeds:.1f}%" for count in pair)]
        for name, pair in zip(CASES, counts, strict=True)
    )
    publish("calibration", ["case", "broke the promise", "ended certified"], rows, options.write)


if __name__ == "__main__":
    main()

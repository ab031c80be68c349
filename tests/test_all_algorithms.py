"""What every registered algorithm owes its users. A new one is held to this by being installed."""

import math
import random

import anyio
import attrs
import numpy as np
import pytest

from bestk_framework import Bounded, Estimated, InputError, SubGaussian, select_sync
from bestk_framework.plugin import ArmSet, Registry
from bestk_framework.sampling.counter_rng import slots_of, uniforms

REGISTRY = Registry()
ALGORITHMS = REGISTRY.all("algorithm")
UNIT = Bounded(0, 1)
#: Far more than any of these instances needs; `sar` takes no run without one.
AMPLE = 400_000

pytestmark = pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))


@attrs.frozen(eq=False)
class Tosses:
    """Coins, all in one call. With `sizes` they run out."""

    chances: np.ndarray = attrs.field(converter=np.array)
    sizes: np.ndarray | None = None
    low: float = 0.0
    high: float = 1.0

    def draw(self, arms, starts, counts, seed):
        owners, slots = slots_of(arms, starts, counts)
        heads = uniforms(seed, len(self.chances), owners, slots) < self.chances[owners]
        return np.where(heads, self.high, self.low)


def run(algorithm, tosses, k, **options):
    tosses = tosses if isinstance(tosses, Tosses) else Tosses(tosses)
    arms = ArmSet(names=list("abcdefgh"[: len(tosses.chances)]), simulator=tosses)
    options = {"noise": UNIT, "budget": AMPLE} | options
    return select_sync(arms, k, algorithm=algorithm, plugins=REGISTRY, **options)


def shortfall(result, means):
    """By how much the best arm left out exceeds the worst one selected."""
    chosen = np.array([arm.selected for arm in result.arms])
    return max(np.array(means)[~chosen]) - min(np.array(means)[chosen])


@pytest.mark.parametrize(("k", "best"), [(1, "c"), (2, "ac"), (3, "acd")])
def test_it_certifies_the_best_k(algorithm, k, best):
    result = run(algorithm, [0.66, 0.02, 0.98, 0.34], k)
    assert (result.status, result.epsilon) == ("certified", 0)
    assert "".join(sorted(result.selected)) == best
    assert [arm.state for arm in result.arms] == [
        "accepted" if arm.selected else "rejected" for arm in result.arms
    ]
    assert result.guarantee == ALGORITHMS[algorithm].guarantee
    assert result.rounds >= 1


def test_minimizing_selects_the_smallest_and_reports_intervals_in_the_samples_units(algorithm):
    chances = np.array([0.9, 0.1, 0.8])
    tosses = Tosses(chances, low=100, high=140)
    result = run(algorithm, tosses, 1, noise=Bounded(100, 140), minimize=True)
    assert (result.status, result.selected) == ("certified", ["b"])
    for arm, mean in zip(result.arms, 100 + 40 * chances, strict=True):
        assert 100 <= arm.lower <= mean <= arm.upper <= 140
        assert arm.upper - arm.lower < 40


def test_epsilon_ends_a_tie(algorithm):
    tosses = Tosses([0.7, 0.7, 0.1], high=10)
    result = run(algorithm, tosses, 1, noise=Bounded(0, 10), epsilon=3)
    assert result.status == "certified"
    assert result.selected in (["a"], ["b"])
    assert result.epsilon <= 3
    assert result.samples < AMPLE / 10


@pytest.mark.parametrize("budget", [4, 5, 101])
def test_it_spends_the_budget_and_no_more(algorithm, budget):
    result = run(algorithm, [0.5, 0.5, 0.5, 0.5], 2, budget=budget)
    assert (result.status, result.samples) == ("budget", budget)
    assert len(set(result.selected)) == 2


def test_the_tolerance_at_an_early_stop_is_honest(algorithm):
    # A third of these answers are wrong, so a rule that claims too much fails many times. One that
    # fails with probability δ = 0.05 does so over 4 times in 25 with probability 0.007.
    means = [0.4, 0.6, 0.4]
    results = [run(algorithm, means, 1, budget=24, seed=seed) for seed in range(25)]
    assert sum(shortfall(result, means) > 0 for result in results) > 4
    assert sum(shortfall(result, means) > result.epsilon for result in results) <= 4
    assert sum(result.arms[1].state == "rejected" for result in results) <= 4
    assert sum(result.arms[1].upper < means[1] for result in results) <= 4


def test_an_early_stop_certifies_something_useful(algorithm):
    result = run(algorithm, [0.5, 0.5, 0.5], 1, budget=900)
    assert result.status == "budget"
    assert 0 < result.epsilon < 0.5


@pytest.mark.parametrize("sizes", [[9, 9, 9], [AMPLE, 3, AMPLE], [0, AMPLE, AMPLE], [0, 0, 0]])
def test_arms_that_run_out_end_the_run_without_a_false_claim(algorithm, sizes):
    result = run(algorithm, Tosses([0.5, 0.5, 0.5], np.array(sizes)), 1, budget=40_000)
    # `sar` is there to spend its budget, on whichever arms are left.
    assert result.status == ("budget" if algorithm == "sar" and AMPLE in sizes else "exhausted")
    assert all(arm.samples <= size for arm, size in zip(result.arms, sizes, strict=True))
    assert result.epsilon is None or result.epsilon > 0
    assert len(result.selected) == 1


@pytest.mark.parametrize("noise", [SubGaussian(0.5), Estimated()], ids=["sigma", "estimated"])
def test_it_takes_each_noise_model_or_says_what_it_needs(algorithm, noise):
    if algorithm == "kl-lucb":
        with pytest.raises(InputError, match="--scale"):
            run(algorithm, [0.1, 0.9, 0.2], 1, noise=noise)
        return
    result = run(algorithm, [0.1, 0.9, 0.2], 1, noise=noise)
    assert (result.status, result.selected) == ("certified", ["b"])
    declared = ALGORITHMS[algorithm].guarantee
    assert result.guarantee == (noise.guarantee if declared == "proven" else declared)
    assert all(math.isfinite(arm.upper - arm.lower) for arm in result.arms)


def test_slow_arms_lead_to_the_same_decisions_at_any_concurrency(algorithm, coins):
    delays = random.Random(0)

    async def dawdle(coin, value):
        if value and delays.random() < 0.05:  # Heads come late, so arrival order would mislead.
            await anyio.lowlevel.checkpoint()

    def decisions(concurrency):
        result = select_sync(
            coins(0.15, 0.9, 0.05, wait=dawdle),
            1,
            algorithm=algorithm,
            noise=UNIT,
            epsilon=0.07,
            budget=AMPLE,
            concurrency=concurrency,
            plugins=REGISTRY,
        )
        assert (result.status, result.selected) == ("certified", ["b"])
        standings = [(arm.state, arm.mean, arm.lower, arm.upper) for arm in result.arms]
        return standings, result.samples - result.samples_unused, result.rounds

    assert decisions(1) == decisions(7)

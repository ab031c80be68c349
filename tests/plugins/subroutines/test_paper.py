import math

import numpy as np
import pytest

from bestk_framework import Bounded, InputError, select_sync
from bestk_framework.paper.pac import sample_prune, sample_prune_least, uniform
from bestk_gaussian import Gaussian
from bestk_subroutines import bestk_subroutines, paper


def test_uniform_takes_the_chernoff_count(bench):
    arms = bench([0.3, 0.1], spread=0)
    assert arms.call(uniform, 0.1, 0.05) == pytest.approx([0.3, 0.1])
    assert arms.shapes == [(2, 738)]  # 2 · 100 · ln 40 = 737.8


def test_pac_best_k_samples_a_small_set_uniformly(bench):
    arms = bench([0.1, 0.5, 0.2, 0.4], spread=0)
    assert sorted(arms.call(paper.pac_best_k, 2, 0.2, 0.2)) == [1, 3]
    assert arms.shapes == [(4, 738)]  # Uniform(0.1, 0.05)


def test_pac_best_k_looks_for_the_worst_when_they_are_fewer(bench, monkeypatch):
    asked = []

    async def spy(sampler, arms, k, *parameters):
        asked.append(k)
        return await sample_prune(sampler, arms, k, *parameters)

    monkeypatch.setattr(paper.pac, "sample_prune", spy)
    chosen = bench([0.1, 0.5, 0.2, 0.4], spread=0).call(paper.pac_best_k, 3, 0.2, 0.2)
    assert (asked, sorted(chosen)) == ([1], [1, 2, 3])


def test_est_mean_takes_enough_samples_for_half_the_tolerance(bench):
    arms = bench([0.1, 0.5], spread=0)
    assert arms.call(paper.est_mean_large, 0.1, 0.04) == pytest.approx(0.5)
    assert arms.shapes[-1] == (1, 3685)  # 8 · 100 · ln 100 = 3684.1


def test_elim_tests_the_fraction_and_prunes_until_few_small_arms_are_left(bench):
    arms = bench([1, 0, 0, 1], spread=0)
    assert list(arms.call(paper.elim_small, 0, 1, 0.2)) == [0, 3]
    # At δ_j = 0.01 and 0.005: 7200 ln(2/δ_j) picks of 32 ln 240 samples, and 32 ln 200 between.
    assert arms.shapes == [(38148, 176), (4, 170), (43139, 176)]


@pytest.mark.parametrize(("small", "verdict"), [(10, True), (5, False)])
def test_fraction_test_tells_a_tenth_from_a_twentieth(bench, small, verdict):
    means = [0] * small + [1] * (100 - small)
    verdicts = {bench(means, seed).call(paper.fraction_test, 0, 1, 0.01) for seed in range(10)}
    assert verdicts == {verdict}


def test_sample_prune_recurses_and_still_keeps_its_promise(bench):
    """The promise allows 3 errors in 30, and 10 would be chance once in 2,000."""
    means = np.r_[np.linspace(-1, 0, 1997), [0.102] * 3]
    errors = 0
    for seed in range(30):
        arms = bench(means, seed)
        errors += sorted(arms.call(sample_prune, 3, 0.1, 0.1, 0.25)) != [1997, 1998, 1999]
        sizes = [size for size, _ in arms.shapes]
        assert sizes[0] < 700  # The random quarter comes first.
        assert 2000 in sizes
        assert sizes[-1] < 50
    assert errors < 10


def test_sample_prune_ends_when_all_arms_tie(bench):
    assert len(set(bench(np.zeros(2000)).call(sample_prune, 3, 0.1, 0.1, 0.25))) == 3


def test_sample_prune_starts_to_prune_at_some_400_000_arms(bench):
    n = 450_000
    arms = bench(np.r_[np.linspace(-1, 0, n - 1), 0.2])
    assert list(arms.call(sample_prune, 1, 0.1, 0.05)) == [n - 1]
    assert len(arms.requests) == 3
    assert 0.99 * arms.samples < sample_prune_least(n, 1, 0.1, 0.05) <= arms.samples


@pytest.mark.parametrize(
    ("slot", "parameters"), [("partition", (2, 0.1)), ("estimate", (0.1,)), ("eliminate", (0, 0.1))]
)
def test_least_samples_is_what_the_easiest_call_takes(bench, slot, parameters):
    (subroutine,) = (s for s in bestk_subroutines() if (s.slot, s.name) == (slot, "paper"))
    arms = bench([1, 1, 1])
    arms.call(subroutine.run, *parameters, 0.01)
    assert subroutine.least_samples(3, 2, 0.1, 0.01) == arms.samples


def test_a_simulator_serves_a_million_million_samples():
    result = select_sync(Gaussian(np.linspace(0.5, 0, 100)), 10, subroutines="paper")
    assert result.status == "certified"
    assert sorted(map(int, result.selected)) == list(range(10))
    assert math.log10(result.samples) > 12


@pytest.mark.parametrize("choice", [{"subroutines": "paper"}, {"use": {"eliminate": "paper"}}])
def test_other_backends_are_refused_before_the_first_sample(coins, choice):
    arms = coins(0.9, 0.1)
    with pytest.raises(InputError, match=r"would need at least 6,\d{3},\d{3},\d{3} samples"):
        select_sync(arms, 1, noise=Bounded(0, 1), **choice)
    assert not any(arm.slots for arm in arms)


@pytest.mark.parametrize("subroutines", ["paper", "sequential"])
def test_the_best_three_cuisines_are_found(bestk, shared_data, subroutines):
    file = shared_data / "food_world_cup.csv"
    options = ["--columns", "Please rate*", "-k", 3, "--subroutines", subroutines, "--json"]
    selected = bestk("run", "replay", file, *options).json["selected"]
    assert sorted(selected) == ["Italy", "Mexico", "United States"]

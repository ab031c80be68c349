import math

import numpy as np
import pytest

from bestk_baselines.bounds import Bounds, iterated_log_levels
from bestk_baselines.top_two import TopTwo
from bestk_framework import Bounded, InputError, SubGaussian, select_sync
from bestk_framework.plugin import ArmSet, Batch, Problem, Scorer


class Constants:
    """Arms with no noise, so that a rule's counts can be worked out on paper."""

    def __init__(self, means, sizes=None):
        self.means, self.sizes = np.array(means, dtype=float), sizes
        self.steps = 0

    def draw(self, arms, starts, counts, seed):
        self.steps += 1
        return self.means[arms].repeat(counts)


def run(algorithm, simulator, k, noise=None, **options):
    arms = ArmSet(names=list(map(str, range(len(simulator.means)))), simulator=simulator)
    return select_sync(arms, k, algorithm=algorithm, noise=noise or SubGaussian(1), **options)


def counts(result):
    return [arm.samples for arm in result.arms]


def one_pair_at_a_time(means, k, radius, pick):
    """The published loop on arms with no noise, best first. Returns the samples that it takes."""
    means, seen = np.array(means), np.ones(len(means))
    while True:
        radii = radius(seen, seen.sum())
        weakest, strongest = (means - radii)[:k].argmin(), k + (means + radii)[k:].argmax()
        if means[weakest] - radii[weakest] >= means[strongest] + radii[strongest]:
            return seen.sum()
        seen[pick([weakest, strongest], seen)] += 1


@pytest.mark.parametrize(
    ("algorithm", "level", "pick"),
    [
        ("lucb1", lambda t: 5 * 30 * (t / 2) ** 4 / 0.2, lambda pair, seen: pair),
        ("ugape", lambda t: 4 * 30 * t**3 / 0.05, lambda pair, seen: pair[seen[pair].argmin()]),
    ],
)
def test_taking_several_arms_a_step_costs_about_what_the_published_loop_does(
    algorithm, level, pick
):
    means = [3, 2.5, *np.linspace(1, -2, 28)]
    published = one_pair_at_a_time(means, 2, lambda n, t: np.sqrt(2 * np.log(level(t)) / n), pick)
    assert run(algorithm, Constants(means), 2).samples == pytest.approx(published, rel=0.06)


@pytest.mark.parametrize("algorithm", ["lucb1", "lucb++", "kl-lucb", "ugape", "clucb", "top-two"])
def test_adaptive_rules_sample_the_close_arms_most(algorithm):
    result = run(algorithm, Constants([1, 0.6, 0.4, 0]), 2, Bounded(0, 1))
    far_above, above, below, far_below = counts(result)
    assert min(above, below) > 4 * max(far_above, far_below)


@pytest.mark.parametrize("algorithm", ["lucb++", "ugape", "clucb", "top-two", "sar", "uniform"])
def test_an_arm_that_runs_out_far_from_the_boundary_does_not_end_the_run(algorithm):
    arms = Constants([1, 0, -50], sizes=np.array([10**6, 10**6, 2]))
    assert run(algorithm, arms, 1, budget=10**4).status == "certified"


@pytest.mark.parametrize("algorithm", ["lucb++", "ugape", "exp-gap", "sar", "uniform"])
def test_the_order_of_the_arms_does_not_break_ties(algorithm):
    arms = Constants([0, 0, 0])
    winners = {run(algorithm, arms, 1, budget=6, seed=seed).selected[0] for seed in range(12)}
    assert len(winners) == 3


def test_lucb_on_the_cores_intervals_gains_from_samples_that_vary_little():
    ours, published = (
        run(name, Constants([0.6, 0.4, 0]), 1, Bounded(0, 1)).samples
        for name in ("lucb-intervals", "lucb++")
    )
    assert ours < published / 5


def test_uniform_samples_all_arms_alike():
    assert len(set(counts(run("uniform", Constants([9, 1, 0, -9]), 2)))) == 1


def test_sar_follows_its_schedule_and_drops_the_farthest_arm_first():
    # (1004 − 4)/(½ + ½ + ⅓ + ¼) = 631.6: a quarter, then a third, and the last two share the rest.
    result = run("sar", Constants([0.05, 0.01, 0, -0.02]), 2, budget=1004)
    assert counts(result)[0::3] == [158, 211]
    assert sorted(counts(result)[1:3]) == [317, 318]
    assert (result.status, result.selected) == ("budget", ["0", "1"])


def test_what_sar_drops_on_a_guess_is_not_called_settled():
    result = run("sar", Constants([0.05, 0.01, 0, -0.02]), 2, budget=1004)
    assert {arm.state for arm in result.arms} == {"open"}


def test_sar_without_a_budget_is_refused():
    with pytest.raises(InputError, match="--budget"):
        run("sar", Constants([1, 0]), 1)


@pytest.mark.parametrize(("k", "tolerance"), [(1, 1 / 8), (2, 2 / 8)])
def test_exp_gap_claims_for_each_kind_of_round_what_its_estimates_support(k, tolerance):
    result = run("exp-gap", Constants([0, 0, 0]), k, epsilon=0.3)
    assert (result.status, result.epsilon, result.rounds) == ("certified", tolerance, 1)


def test_top_two_returns_to_a_good_arm_that_began_badly():
    class Unlucky(Constants):
        def draw(self, arms, starts, counts, seed):
            values = super().draw(arms, starts, counts, seed)
            values[(counts.cumsum() - counts)[(arms == 0) & (starts == 0)]] = -3
            return values

    result = run("top-two", Unlucky([2, 0, 0]), 1, budget=2000)
    assert (result.status, result.selected) == ("certified", ["0"])


def test_top_two_finds_the_weakest_of_all_pairs_among_many_arms():
    rng, n, k = np.random.default_rng(0), 200, 80
    problem = Problem(n=n, k=k, delta=0.05, epsilon=0.0, noise=SubGaussian(1))
    rule = TopTwo(problem, Bounds(problem, Scorer.of(problem.noise, n), iterated_log_levels), rng)
    means, seen = np.sort(rng.normal(size=n))[::-1], rng.integers(1, 500, n)
    rule.take(Batch(np.arange(n), seen, means * seen, None))
    level = math.log((1 + math.log(seen.sum())) / 0.05)
    margins = np.sqrt(2 * level * (1 / seen[:k, None] + 1 / seen[k:]))
    assert rule.tolerance == pytest.approx((margins - (means[:k, None] - means[k:])).max())


def test_a_step_takes_many_arms_when_there_are_many():
    arms = Constants([3] + [0] * 999)
    assert run("lucb++", arms, 1).samples > 10 * arms.steps

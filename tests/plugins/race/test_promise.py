"""The promise where it is hardest to keep: on near ties, at δ = 0.2."""

import numpy as np
import pytest

from bestk_framework import Bounded, Study, SubGaussian, select_sync
from bestk_framework.plugin import ArmSet, Batch, Registry, Scorer, bet_weight
from bestk_gaussian import Gaussian
from bestk_race.drift.evidence import DriftEvidence
from bestk_race.independent import evidence, pair_test
from bestk_simulate.marking import miss

DELTA = 0.2
REGISTRY = Registry()


def broken_share(backend, means, k, runs=60, **options):
    """The share of runs whose answer is further off than the tolerance they certified."""
    results = (
        select_sync(backend, k, delta=DELTA, seed=seed, plugins=REGISTRY, **options)
        for seed in range(runs)
    )
    return np.mean([miss(result, np.array(means)) > result.epsilon for result in results])


class Simulated:
    """Many arms at once. `values(rng, arms)` gives a sample for each entry of `arms`."""

    def __init__(self, values):
        self.values = values

    def draw(self, arms, starts, counts, seed):
        rng = np.random.default_rng([seed, int(arms[0]), int(starts[0])])
        return self.values(rng, arms.repeat(counts))


def simulated(n, values):
    return ArmSet(names=list(map(str, range(n))), simulator=Simulated(values))


NEAR_TIES = [([0.001, 0], 1), ([0.001, 0, 0, 0], 1), ([0.001, 0.001, 0, 0], 2)]


@pytest.mark.parametrize("drift", [False, True])
@pytest.mark.parametrize(("means", "k"), NEAR_TIES)
def test_near_ties_are_rarely_called_wrongly(means, k, drift):
    assert broken_share(Gaussian(means), means, k, budget=400, drift=drift) <= DELTA


@pytest.mark.parametrize("drift", [False, True])
def test_the_same_check_fails_when_the_noise_is_understated(drift):
    """Every threshold is then too low."""
    means, k = NEAR_TIES[1]
    backend = Gaussian(means, sigma=1)
    assert broken_share(backend, means, k, budget=400, drift=drift, sigma=0.3) > DELTA


def test_the_same_check_fails_when_only_the_pair_tests_threshold_is_broken(monkeypatch):
    monkeypatch.setattr(evidence, "PairTest", lambda n, k, _: pair_test.PairTest(n, k, 50))
    means, k = NEAR_TIES[1]
    assert broken_share(Gaussian(means), means, k, budget=400) > DELTA


@pytest.mark.parametrize("chance", [0.5, 0.03])
def test_near_tied_coins_are_rarely_called_wrongly(chance):
    means = np.array([chance + 0.0005, chance, chance])
    coins = simulated(3, lambda rng, arms: 1.0 * (rng.random(len(arms)) < means[arms]))
    assert broken_share(coins, means, 1, runs=40, budget=400, noise=Bounded(0, 1)) <= DELTA


def test_skewed_noise_of_unknown_size_is_rarely_called_wrongly():
    means = np.array([1.001, 1, 1])
    waits = simulated(3, lambda rng, arms: rng.exponential(means[arms]))
    assert broken_share(waits, means, 1, runs=40, budget=400) <= DELTA


def test_a_tolerance_is_kept_when_many_arms_lie_just_beyond_it():
    means = [0.31, 0.31] + [0] * 8
    assert broken_share(Gaussian(means), means, 2, runs=30, epsilon=0.3) <= DELTA


@pytest.mark.parametrize(("delta", "holds"), [(DELTA, True), (3 * DELTA, False)])
def test_each_bet_under_drift_errs_within_its_share_and_not_with_delta_tripled(delta, holds):
    """Whole runs err far under δ, since few of the bets ever open. One bet uses half its share."""
    rng, arms = np.random.default_rng(0), np.arange(8000)
    evidence = DriftEvidence(Scorer.of(SubGaussian(1), len(arms)), delta)
    ones, misled = np.ones_like(arms), np.zeros((3, len(arms) // 2), dtype=bool)
    for level in rng.normal(size=120).cumsum():
        evidence.open_bets(arms, 1)
        evidence.add(Batch(arms, ones, rng.normal(level, 1, len(arms)), None), 1)
        for ever, bet in zip(misled, evidence.bets, strict=False):
            ever |= bet.lower[::2] - bet.upper[1::2] >= bet.threshold
    assert ((misled.mean(axis=1) <= DELTA * bet_weight(0)) == holds).all()


def test_a_run_under_drift_pays_in_full_for_delta_and_for_its_pairs():
    """A lead of 1.25σ adds 0.25 a row to the first bet, and from row 3 on 0.375 to the second."""
    values = np.array([1.25, 1.25, 0, 0, 0])
    steady = simulated(5, lambda _, arms: values[arms])
    result = select_sync(steady, 2, delta=DELTA, sigma=1, drift=True, plugins=REGISTRY)
    assert result.samples == 5 * (2 + np.ceil(np.log(2 * 3 / (DELTA * bet_weight(1))) / 0.375))


def test_only_the_drift_rule_survives_a_shift_that_all_arms_share():
    class Harsher:
        """After 150 samples in all, every value is 3σ lower."""

        def __init__(self):
            self.drawn = 0

        def draw(self, arms, starts, counts, seed):
            shift = 3.0 * (self.drawn > 150)
            self.drawn += counts.sum()
            rng = np.random.default_rng([seed, self.drawn])
            return rng.normal(means[arms.repeat(counts)] - shift)

    def wrong(seed, drift):
        arms = ArmSet(names=list("abcde"), simulator=Harsher())
        options = {"sigma": 1, "seed": seed, "budget": 20_000, "plugins": REGISTRY}
        result = select_sync(arms, 2, drift=drift, **options)
        return miss(result, means) > result.epsilon

    means = np.linspace(1, 0, 5)
    assert sum(wrong(seed, True) for seed in range(20)) <= 1
    assert sum(wrong(seed, False) for seed in range(20)) > 1


@pytest.mark.slow
def test_a_shift_cancels_when_a_study_asks_far_ahead(tmp_path):
    """Unequal counts would set one arm's first day against another's second."""
    means, rejected = {"best": 0.1, "b": 0, "c": 0}, 0
    for seed in range(6):
        rng, path = np.random.default_rng(seed), tmp_path / f"{seed}.bestk"
        with Study.create(path, means, k=1, sigma=1, drift=True, seed=seed) as study:
            for level in 0, -2:
                for question in study.ask(300):
                    study.tell(question.id, rng.normal(means[question.arm] + level))
            rejected += study.result().arms[0].state == "rejected"
    assert rejected == 0


def test_the_shares_of_delta_add_up_to_no_more_than_delta():
    for n, k, delta in (2, 1, 0.9), (10, 3, 0.05), (10**6, 5, 0.2), (50, 49, 0.01):
        pair, lower, upper = evidence.shares(n, k, delta)
        assert pair + (n - k) * lower + k * upper <= delta * (1 + 1e-12)
        assert max(lower, upper) <= pair_test.DISMISS

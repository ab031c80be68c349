import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bestk_framework import BestkError, Bounded, Estimated, SubGaussian, select_sync
from bestk_framework.complexity import groups
from bestk_framework.plugin import Registry
from bestk_gaussian import Gaussian

LINEAR = np.linspace(0.5, 0, 10)
REGISTRY = Registry()


def run(means, k, spread=1.0, **options):
    """The result on normal arms that are declared to have σ = 1, and its rounds."""
    rounds = []

    class Rounds:
        def on_event(self, event):
            if event.name == "round_finished":
                rounds.append(event.fields)

    options = {"algorithm": "bilateral", "noise": SubGaussian(1)} | options
    arms = Gaussian(means, spread)
    return select_sync(arms, k, observers=[Rounds()], plugins=REGISTRY, **options), rounds


def shortfall(means, result):
    """By how much the answer is wrong, as the promise measures it."""
    means = np.asarray(means)
    chosen = np.array([arm.selected for arm in result.arms])
    first_out, last_in = np.sort(means)[[-chosen.sum() - 1, -chosen.sum()]]
    return max(last_in - means[chosen].min(), means[~chosen].max() - first_out)


def check_observations(means, k, rounds):
    means = np.asarray(means)
    large, small = groups(means, k)
    for r, fields in enumerate(rounds, 1):
        e = fields["epsilon_r"]
        active = np.sort(means[[int(name) for name in fields["s_large"] + fields["s_small"]]])
        mu_small, mu_large = active[[-fields["k_large"] - 1, -fields["k_large"]]]
        # Observation 4.2
        assert mu_small - e / 8 <= fields["theta_large"] <= mu_small + e / 4
        assert mu_large - e / 4 <= fields["theta_small"] <= mu_large + e / 8
        # Observation 4.3
        assert fields["k_large"] <= 2 * sum(len(arms) for i, arms in large.items() if i >= r)
        assert fields["k_small"] <= 2 * sum(len(arms) for i, arms in small.items() if i >= r)


def adversary(rng):
    """Subroutines for arms without noise, which take all the room that their lemmas leave."""

    def errors(size):
        return rng.choice([-0.999, 0.999], size)

    async def partition(sampler, arms, k, epsilon, delta):
        means = await sampler.sums(arms, 1)
        return arms[np.argsort(-means + errors(len(arms)) * epsilon / 2)[:k]]

    async def estimate(sampler, arms, epsilon, delta):
        return (await sampler.sums(arms, 1)).max() + errors(None) * epsilon

    async def eliminate(sampler, arms, low, high, delta):
        bars = (low + high + errors(len(arms)) * (high - low)) / 2
        return arms[await sampler.sums(arms, 1) > bars]

    return {"partition": partition, "estimate": estimate, "eliminate": eliminate}


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.integers(0, 200), min_size=2, max_size=12, unique=True),
    st.integers(0, 2**32),
)
def test_any_subroutines_that_keep_their_lemmas_give_the_right_answer(levels, seed):
    rng = np.random.default_rng(seed)
    means, k = np.array(levels) / 401, int(rng.integers(1, len(levels)))
    result, rounds = run(means, k, spread=1e-12, use=adversary(rng))
    assert (result.status, shortfall(means, result)) == ("certified", 0)
    check_observations(means, k, rounds)


@pytest.mark.parametrize("subroutines", ["paper", "sequential"])
@pytest.mark.parametrize(
    ("means", "k"), [(LINEAR, 3), ([0.5] * 20 + [0.26, 0.24] + [0] * 20, 21)], ids=["linear", "A"]
)
def test_observations_4_2_and_4_3_hold_in_real_runs(means, k, subroutines):
    result, rounds = run(means, k, subroutines=subroutines)
    assert shortfall(means, result) == 0
    assert len(rounds) > 1
    check_observations(means, k, rounds)


def test_each_call_gets_the_parameters_of_its_line():
    calls = []

    def recording(slot):
        subroutine = REGISTRY.get(slot, "sequential")

        async def record(sampler, arms, *parameters):
            calls.append((len(arms), *parameters))
            return await subroutine.run(sampler, arms, *parameters)

        return attrs.evolve(subroutine, run=record)

    use = {slot: recording(slot) for slot in ("partition", "estimate", "eliminate")}
    _, rounds = run([0.3, 0.3, 0.27, 0.27, 0.27], 2, use=use, delta=0.2, budget=10**6)
    for r, fields in enumerate(rounds[:2], 1):
        e, d, large, small = 2**-r, 0.01 / r**2, fields["theta_large"], fields["theta_small"]
        k_large, k_small = fields["k_large"], fields["k_small"]
        d_prime = d / min(k_large, k_small)
        assert calls[5 * r - 5 : 5 * r] == [
            pytest.approx(call)
            for call in [
                (k_large + k_small, k_large, e / 8, d),
                (k_small, e / 8, d),
                (k_large, e / 8, d),
                (k_large, -large - e / 4, -large - e / 8, d_prime),
                (k_small, small - e / 4, small - e / 8, d_prime),
            ]
        ]
        traced = [fields[name] for name in ("epsilon_r", "delta_r", "delta_prime_r")]
        assert traced == pytest.approx([e, d, d_prime])


def test_the_trace_accounts_for_every_sample():
    result, rounds = run(LINEAR, 3, subroutines="paper")
    assert [sum(r["subroutine_samples"].values()) for r in rounds] == [r["samples"] for r in rounds]
    assert sum(r["samples"] for r in rounds) == result.samples


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0.07, 0], {}),
        ([0.064, 0, 0, 0], {"epsilon": 1 / 16}),
        ([0.03, 0.02, 0.01, 0], {"budget": 2000}),
    ],
    ids=["exact", "to a tolerance", "cut short"],
)
def test_near_ties_are_wrong_at_most_delta_of_the_time(means, options):
    """δ = 0.2 allows 3 errors in 15. The same runs err more if the noise is understated."""

    def errors(spread):
        runs = (run(means, 1, spread, delta=0.2, seed=seed, **options)[0] for seed in range(15))
        return sum(shortfall(means, result) > result.epsilon for result in runs)

    assert errors(spread=1) <= 3 < errors(spread=100)


def test_a_tolerance_ends_a_tie_at_the_first_partition_that_is_fine_enough():
    result, rounds = run([1, 1, -1], 1, spread=2, noise=SubGaussian(2), epsilon=0.07)
    assert (result.status, result.epsilon) == ("certified", 2 / 4 / 8)
    assert [list(r["subroutine_samples"]) for r in rounds][1:] == [["partition"]]


@pytest.mark.parametrize("budget", [10, 5000, 60_000])
def test_a_run_that_is_cut_short_answers_with_a_tolerance(budget):
    result, _ = run(LINEAR, 3, budget=budget)
    assert (result.status, result.samples) == ("budget", budget)
    assert shortfall(LINEAR, result) <= result.epsilon < 60 / budget**0.5


def test_a_tie_under_paper_ends_where_counts_would_overflow():
    result, _ = run([0.5, 0.5], 1, subroutines="paper", budget=10**30)
    assert (result.status, result.samples) == ("budget", 2**62)
    assert result.epsilon < 1e-4


def test_the_samples_units_change_nothing():
    plain, _ = run(LINEAR, 3)
    scaled, _ = run(1000 + 64 * LINEAR, 3, spread=64, noise=SubGaussian(64))
    assert (scaled.selected, scaled.samples) == (plain.selected, plain.samples)


def test_minimize_finds_the_smallest_means():
    result, _ = run([0.9, 0.1, 0.5], 1, minimize=True)
    assert result.selected == ["1"]
    assert result.arms[1].lower < 0.1 < result.arms[1].upper


def test_estimated_noise_makes_the_guarantee_approximate():
    result, rounds = run([50, 0, 10], 1, spread=20, noise=Estimated())
    assert (result.selected, result.guarantee) == (["0"], "approximate")
    assert 20 < rounds[0]["sigma"] < 60


def test_decisions_are_the_same_at_any_concurrency(coins):
    def standings(concurrency):
        options = {"noise": Bounded(0, 1), "concurrency": concurrency, "algorithm": "bilateral"}
        result = select_sync(coins(0.02, 0.98, 0.5), 1, **options)
        return result.samples - result.samples_unused, [(a.lower, a.upper) for a in result.arms]

    assert standings(1) == standings(16)


@pytest.mark.parametrize(
    ("slot", "answer", "complaint"),
    [
        ("partition", [0, 1], "2 arms, not 1"),
        ("partition", [7], "one that it was not given"),
        ("partition", [0.5], r"\[0.5\], not a list of arms"),
        ("partition", 0, "0, not a list of arms"),
        ("estimate", float("nan"), "nan, not a finite number"),
        ("estimate", None, "None, not a finite number"),
        ("eliminate", [0, 0], "an arm twice"),
        ("eliminate", [False], "not a list of arms"),
    ],
)
def test_a_malformed_answer_is_blamed_on_its_subroutine(slot, answer, complaint):
    async def mine(*arguments):
        return answer

    with pytest.raises(BestkError, match=f'The {slot} subroutine "mine" returned .*{complaint}'):
        run([3, 0, 0], 1, use={slot: mine})

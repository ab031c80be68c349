import numpy as np
import pytest

from bestk_framework import Bounded, InputError, SubGaussian
from bestk_simulate.planning.pilot import Pilot


def pilot_of(columns, noise=None):
    return Pilot([np.unique(np.array(c, dtype=float), return_counts=True) for c in columns], noise)


def true_means(pilot, draws=100):
    rng = np.random.default_rng(0)
    return np.array([pilot.population(rng).means for _ in range(draws)])


def test_differences_that_noise_explains_are_not_taken_at_face_value():
    columns = np.random.default_rng(1).integers(1, 6, (40, 20))
    spreads = true_means(pilot_of(columns, Bounded(1, 5))).std(axis=1)
    assert np.median(spreads) < 0.7 * columns.mean(axis=1).std()


def test_a_large_pilot_is_believed_and_a_small_one_is_doubted():
    large = true_means(pilot_of([[4, 5] * 2000, [3, 4] * 2000, [2, 5]], Bounded(1, 5)))
    assert large[:, :2] == pytest.approx(np.tile([4.5, 3.5], (100, 1)), abs=0.04)
    assert large[:, 2].std() > 0.2


def test_the_gap_at_the_boundary_is_as_uncertain_as_it_is_said_to_be():
    # The central 80% should hold the truth 32 times in 40, and under 25 with probability 0.003.
    # Taking the pilot's means as true holds it never.
    rng, held = np.random.default_rng(2), 0
    for _ in range(40):
        means = rng.normal(0, 0.3, 8)
        drawn = true_means(pilot_of(rng.normal(means[:, None], 1, (8, 12))), 30)
        low, high = np.quantile(np.diff(np.sort(drawn)[:, -2:]), [0.1, 0.9], method="weibull")
        held += low <= np.diff(np.sort(means)[-2:])[0] <= high
    assert 25 <= held < 40


@pytest.mark.parametrize(
    ("make", "noise"),
    [
        (lambda rng: rng.binomial(1, [[0.9], [0.5], [0.1]], (3, 300)), Bounded(0, 1)),
        (lambda rng: 1 + rng.binomial(4, [[0.9], [0.5], [0.4]], (3, 300)), Bounded(1, 5)),
        (lambda rng: 100 * rng.beta([[9], [2], [1]], 1, (3, 300)), Bounded(0, 100)),
        (lambda rng: rng.normal([[1e6], [2e6], [3e6]], [[1], [2], [1]], (3, 300)), SubGaussian(2)),
    ],
    ids=["yes-no", "stars", "slider", "far-apart"],
)
def test_a_population_has_its_stated_means_and_the_pilots_spread_and_scale(make, noise):
    columns = make(np.random.default_rng(3))
    population = pilot_of(columns, noise).population(np.random.default_rng(0))
    arms = np.arange(3)
    values = population.draw(arms, 0 * arms, np.full(3, 40_000), 0).reshape(3, -1)
    assert (abs(values.mean(axis=1) - population.means) < 4 * values.std(axis=1) / 200).all()
    assert values.std(axis=1) == pytest.approx(columns.std(axis=1), rel=0.2)
    if isinstance(noise, Bounded):
        assert noise.low <= values.min() <= values.max() <= noise.high
    if columns.dtype.kind == "i":
        assert set(values.ravel()) <= set(columns.ravel())
    assert (population.draw(arms[1:2], np.array([7]), np.array([5]), 0) == values[1, 7:12]).all()


@pytest.mark.parametrize("columns", [[[5, 5, 5], [1, 3, 5], [2, 4]], [[5], [3], [4], [1]]])
def test_an_arm_whose_few_ratings_agree_is_not_taken_to_be_free_of_noise(columns):
    assert true_means(pilot_of(columns, Bounded(1, 5)))[:, 0].std() > 0.2


def test_a_pilot_with_no_variation_is_refused():
    with pytest.raises(InputError, match="plan gaussian"):
        pilot_of([[3, 3], [3]], Bounded(1, 5))

import numpy as np
import pytest

from bestk_framework import Bounded, SubGaussian
from bestk_framework.plugin import Batch, Intervals, Scorer

ARMS = 4000
#: A noise model, samples that fit it, and their mean.
SOURCES = {
    "normal": (SubGaussian(3), lambda rng, size: rng.normal(40, 3, size), 40),
    "fair coin": (Bounded(1, 5), lambda rng, size: rng.choice([1.0, 5.0], size), 3),
    "rare loss": (Bounded(-1, 0), lambda rng, size: -1.0 * (rng.random(size) < 0.02), -0.02),
}


def batches(draw, steps, n=ARMS):
    rng = np.random.default_rng(0)
    for _ in range(steps):
        counts = rng.integers(0, 6, n)
        yield Batch.of(np.arange(n), counts, draw(rng, counts.sum()))


@pytest.mark.parametrize("source", SOURCES)
def test_bounds_ever_fail_no_more_often_than_allowed(source):
    noise, draw, mean = SOURCES[source]
    intervals = Intervals(Scorer.of(noise, ARMS), 0.2, 0.05)
    for batch in batches(draw, 40):
        intervals.update(batch)
    assert np.mean(intervals.lower > mean) <= 0.2
    assert np.mean(intervals.upper < mean) <= 0.05
    assert np.median(intervals.upper - intervals.lower) < 0.7 * intervals.scorer.unit


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("above", [True, False])
def test_no_bet_gains_on_average_at_the_true_mean(source, above):
    """Each mean wealth is at most 1; 4 standard errors are allowed for."""
    noise, draw, mean = SOURCES[source]
    intervals = Intervals(Scorer.of(noise, ARMS), 0.1, 0.1)
    for batch in batches(draw, 3):
        intervals.update(batch)
    wealth = np.exp(intervals.evidence(np.arange(ARMS), np.array([mean]), above=above))[..., 0]
    assert (wealth.mean(axis=1) <= 1 + 4 * wealth.std(axis=1) / np.sqrt(ARMS)).all()
    assert wealth[-1].mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("n", [1, 300])
def test_a_bound_is_where_the_best_bet_reaches_its_share_of_delta(source, n):
    noise, draw, _ = SOURCES[source]
    intervals = Intervals(Scorer.of(noise, n), 0.1, 0.3)
    values = draw(np.random.default_rng(3), 250 * n)
    intervals.update(Batch.of(np.arange(n), np.full(n, 250), values))
    for bound, above, delta in (intervals.lower, True, 0.1), (intervals.upper, False, 0.3):
        wealth = np.exp(intervals.evidence(np.array([0]), bound[:1], above=above)).ravel()
        best = (wealth * intervals.weights).max()
        at_the_scales_end = isinstance(noise, Bounded) and bound[0] in (noise.low, noise.high)
        assert best == pytest.approx(1 / delta) or at_the_scales_end


def test_an_arm_with_no_sample_is_unbounded():
    intervals = Intervals(Scorer.of(SubGaussian(1), 2), 0.1, 0.1)
    intervals.update(Batch.of(np.arange(2), np.array([0, 1]), np.zeros(1)))
    assert (intervals.lower[0], intervals.upper[0]) == (-np.inf, np.inf)
    assert intervals.upper[1] == pytest.approx(0.5 + np.log(1 / (0.1 * 0.9 / 8)))

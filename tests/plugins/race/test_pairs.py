"""The pair test against the proof in docs/method/independent.md, worked out the slow way."""

import itertools

import numpy as np
import pytest

from bestk_framework import SubGaussian
from bestk_framework.plugin import Batch, Intervals, Scorer
from bestk_race.independent.pair_test import (
    ALIKE_SHARE,
    DISMISS,
    PairTest,
    alike_prior,
    rank_weights,
)

NONE = np.zeros(0, dtype=np.int64)


def after(sample_means, counts, delta=0.01):
    n = len(sample_means)
    intervals = Intervals(Scorer.of(SubGaussian(1), n), delta, delta)
    counts = np.broadcast_to(counts, n)
    intervals.update(Batch(np.arange(n), counts, counts * np.array(sample_means), None))
    return intervals


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_the_arms_of_a_side_start_with_a_weight_of_at_most_one(size):
    weights, total = rank_weights(size), 0
    for ahead in range(size):
        for dismissed in itertools.product([True, False], repeat=ahead):
            chance = np.prod([DISMISS if gone else 1 - DISMISS for gone in dismissed])
            total += chance * weights[ahead - sum(dismissed)]
    assert 0.9 < total <= 1 + 1e-12
    assert (np.diff(weights) <= 0).all()


def test_the_prior_on_two_stakes_sums_to_at_most_one():
    assert 0.5 < alike_prior(after([0], 1).weights).sum() <= 1


def proof_wealth(intervals, means, k):
    """A lower bound on the proof's supermartingale: its largest term, with the true ranks."""
    order, w = np.argsort(-means), intervals.weights
    prior = (1 - ALIKE_SHARE) * np.outer(w, w) + ALIKE_SHARE * alike_prior(w)

    def terms(side, above):
        def wealth(arm, above):
            return np.exp(intervals.evidence(np.array([arm]), means[[arm]], above=above)).ravel()

        stands = [wealth(arm, not above) @ w < 1 / DISMISS for arm in side]
        weights = rank_weights(len(side))
        return [wealth(arm, above) * weights[sum(stands[:i])] for i, arm in enumerate(side)]

    bottom, top = terms(order[k:], True), terms(order[:k][::-1], False)
    return max(b @ prior @ t for b in bottom for t in top)


def test_whatever_it_rules_out_would_have_made_the_proofs_bet_win():
    """For random data and any means within the intervals that break the certified tolerance."""
    rng, tried = np.random.default_rng(0), 0
    for _ in range(120):
        n = int(rng.integers(2, 16))
        k = int(rng.integers(1, n))
        seen = np.sort(rng.normal(0, 0.1, n))[::-1] + rng.uniform(0, 0.3) * (np.arange(n) < k)
        intervals = after(seen, rng.integers(100, 500, n))
        leaders, others = np.arange(k), np.arange(k, n)
        tolerance = PairTest(n, k, 0.3).tolerance(intervals, leaders, others, NONE, NONE)
        for _ in range(25):
            means, i, j = seen.copy(), rng.choice(leaders[-3:]), rng.choice(others[:3])
            means[i] = rng.uniform(intervals.lower[i], seen[i])
            means[j] = means[i] + tolerance + rng.exponential(0.02)
            (first_out, last_in) = np.sort(means)[-k - 1 :][:2]
            off = max(last_in - means[leaders].min(), means[others].max() - first_out)
            if intervals.lower[j] <= means[j] <= intervals.upper[j] and off > tolerance:
                tried += 1
                assert proof_wealth(intervals, means, k) >= 1 / 0.3
    assert tried > 200


def test_it_parts_two_arms_whose_intervals_still_overlap():
    intervals, sides = after([0.2, 0], 700), (np.array([0]), np.array([1]))
    assert intervals.tolerance(*sides) > 0.05
    assert PairTest(2, 1, 0.05).tolerance(intervals, *sides, NONE, NONE) == 0


def test_it_is_charged_for_close_arms_and_hardly_for_far_ones():
    def tolerance(rest):
        intervals = after([0.1, 0] + [rest] * 50, 700)
        leaders, others = np.array([0]), np.arange(1, 52)
        return PairTest(52, 1, 0.05).tolerance(intervals, leaders, others, NONE, NONE)

    assert 0 < tolerance(-1) < 0.75 * tolerance(0)

"""The pair test against the proof in docs/method/independent.md, worked out the slow way."""

import asyncio
import itertools

import numpy as np
import pytest

from bestk_framework import SubGaussian
from bestk_framework.plugin import Batch, Board, Intervals, Problem, Sampler, Scorer, Stopped
from bestk_race.independent.pair_test import (
    ALIKE_SHARE,
    DISMISS,
    PairTest,
    alike_prior,
    rank_weights,
)
from bestk_race.race import race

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


def stated_tolerance(intervals, leaders, others, accepted, rejected, delta):
    """The test as the page states it, at single levels and for every pair."""
    w, n = intervals.weights, len(intervals.lower)
    prior = (1 - ALIKE_SHARE) * np.outer(w, w) + ALIKE_SHARE * alike_prior(w)
    levels = np.linspace(intervals.lower[leaders].min(), intervals.upper[others].max(), 200)
    above, below = (np.exp(intervals.evidence(np.arange(n), levels, above=a)) for a in (1, 0))
    reach_up, reach_down = intervals.upper[:, None] >= levels, intervals.lower[:, None] <= levels
    may_be_over = reach_up & (np.tensordot(w, below, 1) < 1 / DISMISS)
    may_be_under = reach_down & (np.tensordot(w, above, 1) < 1 / DISMISS)
    inside, outside = np.append(leaders, accepted), np.append(others, rejected)
    p, q = rank_weights(len(outside)), rank_weights(len(inside))

    def widest(more_bottom, more_top):
        gaps = [-np.inf]
        for b, t in itertools.product(leaders, others):
            of_b, of_t = may_be_over[outside[outside != t]], may_be_under[inside[inside != b]]
            wealth = above[:, b].T @ prior @ below[:, t]
            wealth *= p.take(of_b.sum(axis=0) + more_bottom, mode="clip")[:, None]
            wealth *= q.take(of_t.sum(axis=0) + more_top, mode="clip")
            stands = (wealth < 1 / delta) & np.outer(reach_down[b], reach_up[t])
            gaps.append((levels - levels[:, None]).max(initial=-np.inf, where=stands))
        return max(gaps)

    misplaced = min(len(leaders), len(others)) - 1
    return 0 if widest(0, 0) < 0 else max(widest(misplaced, 0), widest(0, misplaced))


@pytest.mark.parametrize("cells", [1, 3, 160])
@pytest.mark.parametrize("settled", [0, 6])
@pytest.mark.parametrize("lead", [0.05, 0.15])
def test_its_shortcuts_never_give_less_than_the_test_as_stated(lead, settled, cells):
    """Settled arms stay rivals while their intervals reach the boundary."""
    for k, rest in (1, 1), (1, 8), (3, 3):
        seen = [lead + 0.04 * i for i in range(k)] + [-0.04 * i for i in range(rest)]
        intervals = after(seen + [-0.05] * settled, [600] * len(seen) + [100] * settled)
        sides = np.arange(k), k + np.arange(rest), NONE, len(seen) + np.arange(settled)
        tolerance = PairTest(len(seen) + settled, k, 0.1).tolerance(intervals, *sides, cells)
        assert tolerance >= stated_tolerance(intervals, *sides, 0.1)


def test_it_never_sees_a_step_that_was_cut_short(monkeypatch):
    given, weighed = [], []

    async def fetch(arms, counts, sums_only):
        batch = Batch.of(arms, counts, np.zeros(counts.sum()))
        if len(given) == 10:
            raise Stopped("interrupted", batch)
        given.append(counts.sum())
        return batch

    def tolerance(self, intervals, *sides):
        weighed.append(intervals.scorer.counts.sum())
        return np.inf

    monkeypatch.setattr(PairTest, "tolerance", tolerance)
    problem = Problem(n=2, k=1, delta=0.05, epsilon=0, noise=SubGaussian(1))
    sampler = Sampler(fetch, problem.noise, np.random.default_rng(0))
    with pytest.raises(Stopped):
        asyncio.run(race(problem, sampler, Board(["a", "b"], 1)))
    assert weighed[-1] == sum(given)

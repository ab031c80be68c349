"""The chances of error that the objects of a whole run really hold add up to δ.

A simulation cannot see a share that is doubled, since the bounds have more slack than that. So
these tests read each threshold where it is used, and count by the proofs in docs/method/.
"""

import asyncio
import math
import random
from collections import defaultdict

import numpy as np
import pytest

from bestk_framework import Bounded, Duels, current_draw, select_sync
from bestk_framework.plugin import (
    CaseEvidence,
    Draws,
    Intervals,
    PairTable,
    Problem,
    Registry,
    Row,
    TotalBounds,
    draw_by_weight,
)
from bestk_framework.stats.differences import Checkpoints, LowerBounds
from bestk_race.drift.evidence import DriftEvidence
from bestk_race.independent.pair_test import DISMISS, PairTest
from bestk_race.uneven.answer_test import AnswerTest
from bestk_simulate.waves import run_in_waves

DELTA, N, K = 0.1, 7, 2
NAMES = list("abcdefg")
REGISTRY = Registry()
NOISES = [{"scale": "0:1"}, {"sigma": 1}]
#: A question, and the ordered pairs whose bounds could mislead it.
QUESTIONS = [
    ({"k": K, "order": True}, N * (N - 1)),
    ({"k": K, "by": "wins"}, N * (N - 1) / 2),
    ({"k": K, "by": "wins", "order": True}, N * (N - 1)),
    ({"versus": "a"}, 2 * (N - 1)),
    ({"versus": "a", "margin": 0.1}, 2 * (N - 1)),
    ({"cheapest": True, "margin": 0.1, "cost": {n: ord(n) for n in NAMES}}, N * (N - 1)),
]


@pytest.fixture
def built(monkeypatch):
    """By class, the objects that are made from now on."""
    made = defaultdict(list)
    on_cases = CaseEvidence, LowerBounds, PairTable, TotalBounds
    for cls in *on_cases, Intervals, PairTest, DriftEvidence, AnswerTest:

        def init(self, *arguments, cls=cls, real=cls.__init__, **keywords):
            real(self, *arguments, **keywords)
            made[cls].append(self)

        monkeypatch.setattr(cls, "__init__", init)
    return made


async def toss(*case):
    return float(random.Random(current_draw().seed).random() < 0.5)


def run(arms=None, budget=3 * N, **options):
    options = {"delta": DELTA, "seed": 0, "concurrency": 1, "plugins": REGISTRY} | options
    return select_sync(arms or dict.fromkeys(NAMES, toss), budget=budget, **options)


def spent(streams):
    """The chance that one stream's bound ever fails."""
    (bound,) = streams.bounds
    if isinstance(bound, Checkpoints):
        return np.exp(-bound.points * bound.widths**2 / 2).sum()
    return bound.alpha


def spent_on_a_pair(built):
    (table,) = built[PairTable]
    return spent(table._streams)


@pytest.mark.parametrize("layout", [{"paired": True}, {"cases": range(40)}], ids=" ".join)
@pytest.mark.parametrize("noise", NOISES, ids=" ".join)
@pytest.mark.parametrize(("question", "pairs"), QUESTIONS, ids=[" ".join(q) for q, _ in QUESTIONS])
def test_a_question_on_cases_shares_delta_among_its_pairs(built, question, pairs, noise, layout):
    run(**question, **noise, **layout)
    assert pairs * spent_on_a_pair(built) == pytest.approx(DELTA)
    assert not built[CaseEvidence][0].by_arms


@pytest.mark.parametrize("layout", [{"paired": True}, {"cases": range(40)}], ids=" ".join)
@pytest.mark.parametrize("noise", NOISES, ids=" ".join)
@pytest.mark.parametrize("k", [1, K, N - 1])
def test_the_top_on_cases_shares_delta_between_pairs_and_arms(built, k, noise, layout):
    run(k=k, **noise, **layout)
    lower, upper = (spent(s) for s in built[LowerBounds] if s is not built[PairTable][0]._streams)
    total = k * (N - k) * spent_on_a_pair(built) + (N - k) * lower + k * upper
    assert total == pytest.approx(DELTA)


def test_under_drift_only_the_pairs_decide_on_cases(built):
    run(k=K, scale="0:1", paired=True, drift=True)
    assert K * (N - K) * spent_on_a_pair(built) == pytest.approx(DELTA)
    assert not built[CaseEvidence][0].by_arms


@pytest.mark.parametrize(
    ("layout", "variance"), [({"paired": True}, 4), ({"paired": True, "drift": True}, 4), ({}, 2)]
)
def test_a_declared_sigma_allows_for_opposed_arms_unless_they_are_independent(layout, variance):
    """No bet on normal differences grows faster than their likelihood ratio."""

    async def level():
        return float(current_draw().arm == "b")

    result = run(dict.fromkeys("ab", level), 1000, versus="a", sigma=1, **layout)
    least = 2 * variance * math.log(2 / DELTA)
    assert result.status == "certified"
    assert least <= result.arms[1].samples < 2 * least


@pytest.mark.parametrize("noise", NOISES, ids=" ".join)
@pytest.mark.parametrize("k", [1, K, N - 1])
def test_independent_arms_share_delta_between_the_pair_test_and_intervals(built, k, noise):
    run(k=k, **noise)
    (intervals,), (test,) = built[Intervals], built[PairTest]
    lower, upper = (np.exp(-thresholds).sum() for thresholds in intervals._thresholds)
    assert 0.98 * DELTA < test._delta + (N - k) * lower + k * upper <= DELTA
    assert test._sizes == (N - k, k)


def test_an_arm_that_an_interval_settles_is_dismissed_as_a_rival_too(built):
    run(dict.fromkeys("ab", toss), k=1, scale="0:1", delta=0.9999)
    run(dict.fromkeys(map(str, range(99)), toss), 99, k=1, scale="0:1", delta=0.9999)
    for intervals in built[Intervals]:
        assert all(np.exp(-thresholds).sum() <= DISMISS for thresholds in intervals._thresholds)


@pytest.mark.parametrize("noise", NOISES, ids=" ".join)
def test_under_drift_each_bet_pays_for_the_pairs_that_are_open(built, noise):
    result = run(k=K, drift=True, budget=40 * N, **noise)
    (evidence,) = built[DriftEvidence]
    assert {arm.state for arm in result.arms} == {"open"}
    assert len(evidence.bets) > 2
    shares = [K * (N - K) * math.exp(-bet.threshold) for bet in evidence.bets]
    assert shares == pytest.approx([DELTA * 0.9 / 8] * len(shares))


def spent_on_uneven_pairs(built, pairs):
    by_tests = sum(math.exp(-test.threshold) for test in built[AnswerTest])
    return by_tests + pairs * spent_on_a_pair(built)


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ({"k": K}, N * (N - 1) / 2),
        ({"k": K, "cases": range(9)}, N * (N - 1) / 2),
        ({"k": K, "order": True}, N * (N - 1)),
        ({"versus": "a"}, 2 * (N - 1)),
    ],
)
def test_duels_share_delta_between_the_answers_test_and_the_pairs(built, options, pairs):
    run(Duels(NAMES, toss), **options)
    assert spent_on_uneven_pairs(built, pairs) == pytest.approx(DELTA)


@pytest.mark.parametrize(
    ("options", "pairs"),
    [({}, K * (N - K)), ({"by": "wins"}, N * (N - 1) / 2), ({"order": True}, N * (N - 1))],
)
def test_people_share_delta_between_the_answers_test_and_the_pairs(built, options, pairs):
    options = options | {"noise": Bounded(0, 1), "rows": "people", "people": 1}
    problem = Problem(n=N, k=K, delta=DELTA, epsilon=0, **options)
    row = Row(np.arange(N), np.zeros(N), np.zeros(N, dtype=int))
    race = REGISTRY.get("algorithm", "bilateral-race")
    asyncio.run(run_in_waves(race, problem, lambda _: row, 1))
    assert spent_on_uneven_pairs(built, pairs) == pytest.approx(DELTA)


@pytest.mark.parametrize("complete", [0, 3, N - K])
def test_own_orders_share_delta_among_the_arms_with_scores_to_come(built, complete):
    known = dict.fromkeys(NAMES[:complete], [0.5] * 40)
    run(k=K, scale="0:1", cases=range(40), known=known, resident=1, budget=None)
    (bounds,), live = built[TotalBounds], N - complete
    # The first bounds the losses from below, and so can put a top arm out.
    out, into = bounds._alphas
    worst = max(top * out + (live - top) * into for top in range(K + 1))
    assert worst == pytest.approx(DELTA)


def test_every_block_of_an_own_order_has_new_randomness(monkeypatch):
    states = []

    def draw(weights, count, rng):
        states.append(rng.bit_generator.state["state"]["state"])
        return draw_by_weight(weights, count, rng)

    monkeypatch.setattr("bestk_race.lists.rule.draw_by_weight", draw)
    for seed in 0, 1:
        run(k=K, scale="0:1", cases=range(40), resident=1, budget=None, seed=seed)
    assert len(set(states)) == len(states) > 4 * N


@pytest.mark.parametrize("loss", [0, 1])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_total_is_bounded_where_its_bets_reach_one_over_alpha(loss, repeated):
    bounds, cases, ones = (
        TotalBounds(*np.zeros((2, 1)), 99, (0.1, 0.01)),
        np.arange(99),
        np.ones(99),
    )
    draws, aims = Draws.of(cases, cases[:9], ones, ones / 2), np.full((2, 1), 50)
    bounds.add(cases[:1], np.array([9]), draws, loss * ones[:9], np.full(9, repeated), aims)
    side = 1 - loss
    wealth = np.exp(bounds._gains - bounds.lower * bounds._staked)[:, side, 0] @ bounds._weights
    assert bounds._weights.sum() == pytest.approx(1)
    if repeated:
        assert not bounds.lower.any()
    else:
        assert 1 - 1e-9 < wealth * (0.1, 0.01)[side] < 1.05

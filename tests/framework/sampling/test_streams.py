import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from bestk_framework.model.slots import SlotMap
from bestk_framework.sampling.budget import Budget
from bestk_framework.sampling.streams import Streams

ARMS = 3


def value_of(arm, slot):
    return 1000.0 * arm + slot


class AnyOrderOfArrival(RuleBasedStateMachine):
    """Claims, answers, failures and dry arms in any order, against a plain model."""

    @initialize(budget=st.integers(3, 60), ahead=st.integers(0, 8))
    def begin(self, budget, ahead):
        self.budget, self.ahead = budget, ahead
        self.left = Budget(SlotMap("abc"), budget)
        self.streams = Streams(budget=self.left, ahead=ahead, seed=0)
        self.claimed, self.received = [], set()
        self.taken, self.end = [0] * ARMS, [10**6] * ARMS
        self.counts = None

    def needed(self):
        return {
            (arm, slot)
            for arm, count in enumerate(self.counts or ())
            for slot in range(self.taken[arm], min(self.taken[arm] + count, self.end[arm]))
        }

    @precondition(lambda self: self.counts is None)
    @rule(counts=st.lists(st.integers(0, 4), min_size=ARMS, max_size=ARMS))
    def request(self, counts):
        self.counts = counts
        self.streams.request(np.arange(ARMS), np.array(counts))

    @rule(skip=st.integers(0, 9), times=st.integers(1, 6))
    def claim(self, skip, times):
        for _ in range(times):
            free = [place for place in self.streams.order() if self.streams.may_claim(*place)]
            if not free:
                return
            place = free[skip % len(free)]
            assert place not in self.received
            assert place not in self.claimed
            self.streams.claim(*place)
            self.claimed.append(place)
            if place not in self.needed():
                paid = self.received | set(self.claimed)
                assert len(paid | self.needed()) <= self.budget
                beyond = [p for p in paid - self.needed() if p[1] >= self.taken[p[0]]]
                assert len(beyond) <= self.ahead

    @precondition(lambda self: self.claimed)
    @rule(which=st.integers(0, 99), fate=st.sampled_from(["fill"] * 8 + ["release", "exhaust"]))
    def answer(self, which, fate):
        arm, slot = self.claimed.pop(which % len(self.claimed))
        if fate == "fill":
            self.streams.fill(arm, slot, value_of(arm, slot))
            self.received.add((arm, slot))
        elif fate == "release":
            self.streams.release(arm, slot)
        else:
            self.streams.exhaust(arm, slot)
            self.end[arm] = min(self.end[arm], slot)

    @precondition(lambda self: self.counts is not None and not self.streams.missing)
    @rule()
    def take(self):
        expected = sorted(self.needed())
        batch = self.streams.take(np.arange(ARMS), np.array(self.counts))
        assert batch.values.tolist() == [value_of(*place) for place in expected]
        self.taken = (batch.counts + self.taken).tolist()
        self.counts = None

    @invariant()
    def the_books_balance(self):
        assert self.streams.missing == len(self.needed() - self.received)
        assert self.streams.in_flight == len(self.claimed)
        assert sum(self.streams.received().values()) == len(self.received)
        assert self.left.calls == self.budget - len(self.received) - len(self.claimed) >= 0

    @invariant()
    def a_needed_slot_is_on_offer_while_there_is_budget(self):
        waiting = self.needed() - self.received - set(self.claimed)
        offered = {place for place in self.streams.order() if self.streams.may_claim(*place)}
        assert waiting <= offered or not self.left.calls


TestAnyOrderOfArrival = AnyOrderOfArrival.TestCase
TestAnyOrderOfArrival.settings = settings(
    max_examples=60, stateful_step_count=60, deadline=None, derandomize=True, database=None
)


def test_a_large_request_is_interleaved_evenly_and_in_slot_order():
    streams = Streams(budget=Budget(SlotMap("ab")), ahead=0, seed=1)
    streams.request(np.arange(2), np.array([9000, 3000]))
    order = list(streams.order())
    assert [slot for arm, slot in order if arm == 1] == list(range(3000))
    share = np.cumsum([arm for arm, _ in order]) - np.arange(1, 12001) / 4
    assert np.abs(share).max() < 2


def test_a_cut_short_request_gives_only_the_values_before_a_gap():
    streams = Streams(budget=Budget(SlotMap("ab")), ahead=0, seed=0)
    streams.load([(0, 3, 3.0), (0, 1, 1.0), (0, 0, 0.0), (0, 1, 99.0)])
    streams.request(np.array([0]), np.array([5]))
    assert streams.take_all().values.tolist() == [0.0, 1.0]

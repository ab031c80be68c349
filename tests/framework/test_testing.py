import random

import numpy as np
import pytest

from bestk_framework import Bounded, Duels, current_draw
from bestk_framework.plugin import ArmSet, Desk, RowDesk, case_order
from bestk_framework.testing import check_backend, check_observer


def test_sound_arms_and_a_desk_pass(coins):
    arms = coins(0.6, 0.5)
    check_backend(arms, seeded=True, noise=Bounded(0, 1))
    check_backend(ArmSet(names=["a", "b"], desk=Desk(), noise=Bounded(1, 5)))
    assert all(arm.slots for arm in arms)


class Listed:
    """Scores each case with its index, in the order that `order` gives."""

    def __init__(self, order):
        self.order = order

    def draw(self, arms, starts, counts, seed):
        slots = np.concatenate(
            [start + np.arange(n) for start, n in zip(starts, counts, strict=True)]
        )
        return self.order(20, seed)[slots].astype(float)


def listed(order):
    return ArmSet(names=["a", "b"], simulator=Listed(order), cases=range(20))


@pytest.mark.parametrize(
    ("arms", "options"),
    [
        ({"a": len, "b": lambda case: 0}, {"cases": ["only one"]}),
        ({"a": lambda: current_draw().row, "b": lambda: 0}, {"paired": True, "versus": "b"}),
        (listed(case_order), {}),
        (Duels(["a", "b", "c"], lambda a, b: float(a < b)), {}),
        (Duels(["a", "b", "c"], lambda a, b, case: case), {"cases": [0, 0.5, 1]}),
        (ArmSet(names=["a", "b"], desk=RowDesk(), noise=Bounded(1, 5)), {}),
        (ArmSet(names=["a", "b"], desk=RowDesk(duels=True)), {}),
    ],
)
def test_sound_backends_with_cases_rows_and_duels_pass(arms, options):
    check_backend(arms, seeded=True, **options)


class Forgetful:
    """Starts its stream afresh on every call."""

    def draw(self, arms, starts, counts, seed):
        return np.random.default_rng(seed).random(counts.sum())


class Constant:
    def draw(self, arms, starts, counts, seed):
        return np.ones(counts.sum())


@pytest.mark.parametrize(
    ("arms", "options", "fault"),
    [
        ({"a": random.random, "b": random.random}, {"seeded": True}, "two values for one slot"),
        ({"a": lambda: 2, "b": lambda: 0}, {"scale": (0, 1)}, "breaks the noise model"),
        (ArmSet(names=["a", "b"], simulator=Forgetful()), {}, "depend on the request"),
        (ArmSet(names=["a", "b"], simulator=Constant(), means=np.zeros(2)), {}, "declares 0"),
        (listed(lambda n, seed: np.random.default_rng(seed).permutation(n)), {}, "case_order"),
        (Duels(["a", "b"], lambda a, b: -1), {}, "breaks the noise model"),
        (Duels(["a", "b"], lambda a, b: random.random()), {"seeded": True}, "The duel of"),
    ],
)
def test_a_broken_backend_fails(arms, options, fault):
    with pytest.raises(AssertionError, match=fault):
        check_backend(arms, **options)


@pytest.mark.parametrize(
    ("on_event", "fault"),
    [
        (lambda self, event: event.result and event.result.epsilon + 1, "ends on its budget"),
        (lambda self, event: event.fields.clear(), "changed the event"),
        (lambda self, event: event.result and event.result.selected[0], "the one to beat"),
        (lambda self, event: event.result and 1 / (event.result.status != "cycle"), "a cycle"),
    ],
)
def test_a_broken_observer_fails(on_event, fault):
    with pytest.raises(AssertionError, match=fault):
        check_observer(type("Broken", (), {"on_event": on_event}))

import attrs
import numpy as np
import pytest

from bestk_framework import select_sync
from bestk_framework.plugin import ArmSet, Registry, case_order, counter_rng


@attrs.define
class Scores:
    table: np.ndarray

    def draw(self, arms, starts, counts, seed):
        owners, slots = counter_rng.slots_of(arms, starts, counts)
        return self.table[owners, case_order(self.table.shape[1], seed)[slots]]


@pytest.fixture(scope="session")
def on_list():
    """Asks a question of simulated arms, each given as its scores on a list."""
    registry = Registry()

    def run(scores, **options):
        table = np.array(list(scores.values()), dtype=float)
        arms = ArmSet(names=list(scores), simulator=Scores(table), cases=range(table.shape[1]))
        return select_sync(arms, **{"scale": "0:1", "seed": 1, "plugins": registry} | options)

    return run


@pytest.fixture(scope="session")
def right_on():
    """Scores on a list of `cases`, of which `count` from `first` on are right."""
    return lambda count, first=0, cases=400: np.roll(np.arange(cases) < count, first)

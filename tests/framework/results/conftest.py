import attrs
import pytest

from bestk_framework import ArmResult, Bounded, Result


@pytest.fixture(scope="session")
def made():
    """Makes a certified result of the arms a to d, best first. `each` holds columns of theirs."""

    def make(selected="a", each=None, **changes):
        arms = [
            ArmResult(name, name in selected, "open", 10, 0, mean, mean - 0.1, mean + 0.1)
            for name, mean in zip("abcd", (0.8, 0.6, 0.4, 0.2), strict=True)
        ]
        for field, column in (each or {}).items():
            arms = [attrs.evolve(arm, **{field: x}) for arm, x in zip(arms, column, strict=True)]
        usual = {"status": "certified", "guarantee": "proven", "scope": "population"}
        usual |= {"algorithm": "own", "delta": 0.05, "epsilon": 0.0, "epsilon_requested": 0.0}
        usual |= {"samples": 40, "samples_unused": 0, "rounds": 1, "seed": 0}
        usual |= {"minimize": False, "drift": False, "noise": Bounded(0, 1)}
        return Result(selected=list(selected), arms=arms, **usual | changes)

    return make

"""A given seed draws the samples, and gives the answer, that it did in release 5007131.

`seeded-runs.json` is what `RUNS` gave at that commit. A rule that is changed on purpose names
its runs in `CHANGED`, with the reason. They must still give the same answer.
"""

import asyncio
import json
import random
import zlib
from pathlib import Path

import numpy as np
import pytest

from bestk_framework import Bounded, Duels, current_draw, select_sync
from bestk_framework.plugin import Problem, Registry, Row
from bestk_gaussian import Gaussian
from bestk_kit.sessions import session_ratings
from bestk_simulate.waves import run_in_waves

CHANGED = {}
LEVELS = [0.9, 0.62, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.1, 0.05]
UNIT = {"scale": "0:1"}


def drawn(result, calls=()):
    return {
        "status": result.status,
        "guarantee": result.guarantee,
        "selected": sorted(result.selected),
        "samples": [arm.samples for arm in result.arms],
        "epsilon": result.epsilon,
        "calls": zlib.crc32(repr(sorted(calls)).encode()),
    }


def functions(n, k=1, smooth=False, **options):
    calls = []

    async def score(case=None):
        draw = current_draw()
        calls.append((draw.arm, draw.slot, draw.seed, case))
        key, level = draw.seed if case is None else case, LEVELS[int(draw.arm)]
        luck = random.Random(f"{key} {draw.arm}").random()
        if smooth:
            return 0.5 * level + 0.2 * random.Random(key).random() + 0.3 * luck
        return float((random.Random(key).random() if luck < 0.7 else (1 - luck) / 0.3) < level)

    arms = dict.fromkeys(map(str, range(n)), score)
    return drawn(select_sync(arms, k, seed=11, concurrency=1, **options), calls)


def simulated(k=2, **options):
    return drawn(select_sync(Gaussian([3, 2.5, 1, 0.5, 0]), k, seed=11, **options))


def duels(k=1, **options):
    calls = []

    async def judge(a, b, case=None):
        calls.append((a, b, current_draw().slot, case))
        return float(random.Random(current_draw().seed).random() < (0.85 if a < b else 0.15))

    return drawn(
        select_sync(Duels(list("abcd"), judge), k, seed=11, concurrency=1, **options), calls
    )


def people(n, k=1, session=8, **options):
    rng, counts = np.random.default_rng(11), np.zeros(n, int)

    def person(board):
        arms = np.repeat(np.arange(n), session_ratings(board.urgency, session, rng, 2))
        np.add.at(counts, arms, 1)
        values = 0.7 * np.take(LEVELS, arms) + 0.1 * rng.random() + 0.2 * rng.random(len(arms))
        return Row(arms, values, np.zeros_like(arms))

    options = {"delta": 0.05, "epsilon": 0.0, "noise": Bounded(0, 1), "rows": "people"} | options
    race = Registry().get("algorithm", "bilateral-race")
    paid, board = asyncio.run(run_in_waves(race, Problem(n=n, k=k, **options), person, 3))
    selected = sorted([*np.flatnonzero(board.state == 1).tolist(), *board.leaders.tolist()])
    return {"selected": selected, "people": paid, "samples": counts.tolist()}


RUNS = {
    "independent on a scale": lambda: functions(4, **UNIT),
    "independent with sigma": lambda: simulated(),
    "independent with estimated noise": lambda: functions(3, smooth=True),
    "independent to a tolerance": lambda: functions(6, 3, epsilon=0.3, minimize=True, **UNIT),
    "independent on a budget": lambda: functions(6, 3, budget=80, **UNIT),
    "drift": lambda: functions(4, drift=True, **UNIT),
    **{
        f"a list with {n} arms": lambda n=n: functions(n, cases=range(200), **UNIT)
        for n in (2, 3, 5, 10)
    },
    "a list scored to its end": lambda: functions(9, 8, cases=range(20), **UNIT),
    "a list with no scale": lambda: functions(3, smooth=True, cases=range(60)),
    "a list that generalizes": lambda: functions(3, cases=range(300), generalize=True, **UNIT),
    "endless seeds": lambda: functions(4, 2, smooth=True, paired=True, **UNIT),
    "endless seeds under drift": lambda: functions(3, paired=True, drift=True, **UNIT),
    "endless seeds, approximate": lambda: functions(4, smooth=True, paired=True),
    "a list, approximate": lambda: functions(3, cases=range(200), approximate=True, **UNIT),
    "order": lambda: simulated(3, order=True),
    "order on a list": lambda: functions(4, 2, cases=range(150), order=True, **UNIT),
    "versus": lambda: simulated(None, versus="2"),
    "versus on a list": lambda: functions(4, None, cases=range(150), versus="1", **UNIT),
    "wins": lambda: functions(4, smooth=True, by="wins"),
    "duels": lambda: duels(),
    "duels on a list": lambda: duels(2, cases=range(60)),
    "people": lambda: people(4),
    "people on many items": lambda: people(10, 2, session=12),
    "people in order": lambda: people(3, 2, order=True),
    "people, approximate": lambda: people(4, approximate=True),
    "Algorithm 1": lambda: simulated(algorithm="bilateral"),
    "Algorithm 1 as published": lambda: simulated(subroutines="paper"),
    **{
        name: lambda name=name: simulated(algorithm=name)
        for name in ("uniform", "lucb1", "lucb++", "ugape", "top-two")
    },
    "sar": lambda: simulated(algorithm="sar", budget=200),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_is_as_it_was_released(name):
    before = json.loads(Path(__file__).with_name("seeded-runs.json").read_text("utf-8"))[name]
    now = RUNS[name]()
    if name in CHANGED:
        assert (now["selected"], now.get("status")) == (before["selected"], before.get("status"))
    else:
        assert now == before | {key: pytest.approx(before[key]) for key in {"epsilon"} & {*before}}

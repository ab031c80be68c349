"""Whole studies with simulated crowds: how often they certify a wrong answer.

python examples/benchmarks/rater_crowds.py [RUNS]

It drives the server's own rules directly, without HTTP, so that it can run hundreds of studies.
"""

import argparse
import random
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

import anyio
import anyio.lowlevel
import attrs

from bestk_framework import Result, select_sync
from bestk_framework.plugin import ArmSet, Run, Settings
from bestk_raters.backend import Raters
from bestk_raters.fieldwork.dispatch import Dispatcher, Farewell

#: From an item's number, a content's number and the study's ratings so far, to a rating or a skip.
Person = Callable[[int, int, int], float | None]


@attrs.frozen
class Crowd:
    """Item 0 is the best. People come `at_once` at a time, and stay until they get their code."""

    person: Callable[[random.Random], Person]
    items: int
    contents: int = 1
    at_once: int = 1

    def run(self, seed: int, k: int = 1, study: str = "", **options: object) -> Result:
        own = {name: options.pop(name) for name in ("people", "session") if name in options}
        rows = (f"{i},{i} {c},{c}\n" for i in range(self.items) for c in range(self.contents))
        with tempfile.TemporaryDirectory() as folder:
            items = Path(folder, "items.csv")
            items.write_text("item,text,content\n" + "".join(rows))
            Path(folder, "study.toml").write_text(study)
            own["study"] = str(Path(folder, "study.toml"))
            raters = Raters(items=str(items), lease=1e9, say=print, **own)
            return select_sync(_Unserved(self, raters), k, seed=seed, **options)


@attrs.frozen
class _Unserved:
    crowd: Crowd
    raters: Raters

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        study = self.raters.prepare(settings)

        @asynccontextmanager
        async def attend(run: Run) -> AsyncIterator[None]:
            run.journal.query("PRAGMA synchronous = OFF")
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._rate, study.dispatcher(run))
                yield

        yield attrs.evolve(study.arm_set(), attend=attend)

    async def _rate(self, dispatcher: Dispatcher) -> None:
        crowd, here = self.crowd, []
        dice, numbers = random.Random(dispatcher.run.settings.seed), count()
        while True:
            if len(here) < crowd.at_once:  # Someone has left, so the run may be ending.
                await anyio.lowlevel.checkpoint()
            await dispatcher.supply.ready()
            if dispatcher.is_over or dispatcher.is_going_down:
                return
            with dispatcher.run.journal.transaction():
                for _ in range(crowd.at_once - len(here)):
                    here.append((dispatcher.admit(str(next(numbers)), {}), crowd.person(dice)))
                rater, person = seat = dice.choice(here)
                if task := rater.task:
                    item, content = map(int, dispatcher.shown(task).stimuli[0].text.split())
                    value = person(item, content, dispatcher.roster.tally["ratings"])
                    dispatcher.answer(task, [value and min(max(round(value), 1), 5)])
                elif isinstance(dispatcher.next_task(rater), Farewell):
                    here.remove(seat)


def harsher(dice: random.Random) -> Person:
    """Everyone turns harsher halfway."""
    own = dice.gauss(4.2, 0.3)
    return lambda item, _, so_far: dice.gauss(own - 0.2 * (item > 0) - 2 * (so_far > 200), 0.7)


def opposed(dice: random.Random) -> Person:
    """On a near tie, whoever likes one item dislikes the next."""
    taste = dice.gauss(0.02, 2)
    return lambda item, _, __: dice.gauss(3 + taste * (-1) ** item, 0.7)


def harsh(dice: random.Random) -> Person:
    """On a near tie, some people are far harsher than others."""
    own = dice.gauss(3, 1.2)
    return lambda item, _, __: dice.gauss(own - 0.02 * (item > 0), 0.7)


def changing(dice: random.Random) -> Person:
    """On a near tie, the crowd swings between harsh and lenient, within sessions too."""
    return lambda item, _, so_far: dice.gauss(4 - 0.02 * (item > 0) - 2 * (so_far // 50 % 2), 0.7)


# Drawing far ahead, as a large study does, is the hard case for drift.
BLOCKS, PEOPLE = {"budget": 400, "ahead": 1000}, {"people": 100, "session": 8}
CASES = {
    "--people: harsh raters": (Crowd(harsh, 2, 4, at_once=10), PEOPLE),
    "--people: opposed tastes": (Crowd(opposed, 2, 4, at_once=10), PEOPLE),
    "--people: a crowd that changes": (Crowd(changing, 2, 4, at_once=10), PEOPLE),
    "--budget: harsher halfway, one rater at a time": (Crowd(harsher, 3), BLOCKS),
    "--budget: harsher halfway, 20 at a time": (Crowd(harsher, 3, at_once=20), BLOCKS),
    "--budget: harsher halfway, with --no-drift": (Crowd(harsher, 3), BLOCKS | {"drift": False}),
    "--budget: opposed tastes": (Crowd(opposed, 2), {"budget": 400}),
}


def count_errors(runs: int) -> None:
    print(f"Of {runs} studies at δ = 0.05, those that rejected the best item:")
    for name, (crowd, options) in CASES.items():
        results = (crowd.run(seed, **options) for seed in range(runs))
        wrong = [result for result in results if result.arms[0].state == "rejected"]
        proven = sum(result.guarantee == "proven" for result in wrong)
        print(f"{len(wrong):5} ({proven} labelled proven)  {name}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Whole studies with simulated crowds.")
    parser.add_argument("runs", type=int, nargs="?", default=60)
    count_errors(parser.parse_args().runs)

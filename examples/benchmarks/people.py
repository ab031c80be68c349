"""The people that a simulated listening test takes, the rule's errors, and what `plan` foresees."""

from __future__ import annotations

import asyncio
import contextlib
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from listeners import LEVELS, SENTENCES, SESSION, Listeners
from page import parser_for, publish

from bestk_framework import Bounded
from bestk_framework.cli.main import main as bestk
from bestk_framework.plugin import Board, Floats, Problem, Registry, Row
from bestk_framework.sampling.sessions import session_ratings
from bestk_simulate.waves import run_in_waves

RACE = Registry().get("algorithm", "bilateral-race")
TEST = Problem(n=12, k=2, delta=0.05, epsilon=0.0, noise=Bounded(1, 5), rows="people")
WAVE = 35
#: For each study, how the problem and the listeners differ from the plain one.
STUDIES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "`proven`": ({}, {}),
    "`--approximate`": ({"approximate": True}, {}),
    "`proven`, with tastes": ({}, {"taste": 0.3}),
    "`--approximate`, with tastes": ({"approximate": True}, {"taste": 0.3}),
    "`--by wins`": ({"by": "wins"}, {}),
    "3 ratings in 1,000 skipped": ({}, {"skips": 0.003}),
}
#: Crowds with no preference between two items. Each gives the ratings of its t-th person.
TIES: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "harsh raters": lambda rng, t: rng.uniform(1, 3) + rng.integers(0, 3, 2),
    "opposed tastes": lambda rng, t: rng.permutation([1.0, 5.0]),
    "a crowd that grows kinder": lambda rng, t: 1.0 + rng.binomial(4, 0.2 + t / 100, 2),
    "one in ten hates an item": lambda rng, t: np.array([4.0, 1 if rng.random() < 0.1 else 13 / 3]),
}


def listen(seed: int, problem: Problem, crowd: dict[str, Any]) -> tuple[int, Board]:
    rng = np.random.default_rng(seed)
    listeners = Listeners(rng, **crowd)

    def person(board: Board) -> Row:
        assert board.urgency is not None
        return listeners.person(session_ratings(board.urgency, SESSION, rng, SENTENCES))

    return asyncio.run(run_in_waves(RACE, problem, person, WAVE))


def costs(seeds: int) -> Iterator[list[str]]:
    for place, (name, (options, crowd)) in enumerate(STUDIES.items()):
        count = seeds if place < 2 else max(seeds // 5, 1)
        runs = [listen(seed, attrs.evolve(TEST, **options), crowd) for seed in range(count)]
        people = np.array([paid for paid, _ in runs])
        wrong = sum(1 in board.state[2:] or max(board.leaders, default=0) > 1 for _, board in runs)
        mean = f"{people.mean():.0f} ±{people.std() / count**0.5:.0f}"
        high = np.quantile(people, 0.9, method="inverted_cdf")
        yield [name, mean, f"{np.median(people):.0f}", f"{high}", f"{wrong} of {count}"]


def certifies_second(seed: int, crowd: str, approximate: bool) -> bool:
    rng, arms, people = np.random.default_rng(seed), np.arange(2), iter(range(40))
    problem = attrs.evolve(TEST, n=2, k=1, delta=0.2, people=40, approximate=approximate)

    def person(board: Board) -> Row:
        return Row(arms, TIES[crowd](rng, next(people)), 0 * arms)

    board = asyncio.run(run_in_waves(RACE, problem, person, 1))[1]
    return bool(board.state[1] == 1)


def errors(seeds: int) -> Iterator[list[str]]:
    for crowd in TIES:
        rates = (
            np.mean([certifies_second(seed, crowd, approximate) for seed in range(seeds)])
            for approximate in (False, True)
        )
        yield [crowd, *(f"{rate:.0%}" for rate in rates)]


def forecast(seed: int, people: int, study: str, simulations: int) -> Any:
    """What `plan` says of a pilot in which each person hears each voice equally often."""
    options, crowd = STUDIES[study]
    listeners, lines = Listeners(np.random.default_rng([seed, 1]), **crowd), []
    for rater in range(people):
        row = listeners.person(np.full(len(LEVELS), SESSION // len(LEVELS)))
        lines += [f"p{rater},v{voice},{x:g}" for voice, x in zip(row.arms, row.values, strict=True)]
    words = f"-k 2 --scale 1:5 --people 500 --session {SESSION} --wave {WAVE} --json"
    words += f" --simulations {simulations}" + " --approximate" * bool(options)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        pilot = Path(folder, "pilot.csv")
        pilot.write_text("\n".join(["rater,item,rating", *lines]), encoding="utf-8")
        bestk(["plan", "replay", str(pilot), "--rater", "rater", *words.split()])
    return json.loads(out.getvalue())


def forecasts(seeds: int) -> Iterator[list[str]]:
    simulations, plain = max(seeds // 5, 1), next(iter(STUDIES))
    plans = [(study, 3000, 1, simulations) for study in list(STUDIES)[:4]]
    plans += [(plain, people, max(seeds // 20, 1), simulations // 3 + 1) for people in (300, 35)]
    for study, people, pilots, count in plans:
        found = [forecast(seed, people, study, count) for seed in range(pilots)]
        medians = sorted(plan["tolerances"][-1]["median"] or 500 for plan in found)
        means = sorted(round(plan["people_paid"]) for plan in found)
        yield [study, f"{people:,}", *(", ".join(map(str, part)) for part in (means, medians))]


def rule_out(seed: int, drift: bool, turn: float) -> Board:
    """300 items and 320 people. After a third of them, the crowd is harsher by `turn`."""
    rng, people = np.random.default_rng(seed), iter(range(320))
    levels = rng.permutation(4 - 0.01 * np.arange(300))

    def person(board: Board) -> Row:
        assert board.urgency is not None
        arms = np.flatnonzero(session_ratings(board.urgency, SESSION, rng, 1))
        means = levels[arms] - turn * (next(people) > 320 / 3)
        return Row(arms, np.rint(rng.normal(means, 0.9)).clip(1, 5), 0 * arms)

    problem = attrs.evolve(TEST, n=300, k=10, people=320, drift=drift, names=list(map(str, levels)))
    board = asyncio.run(run_in_waves(RACE, problem, person, 20))[1]
    board.state = board.state[np.argsort(-levels)]
    return board


def many_items(seeds: int) -> Iterator[list[str]]:
    count = max(seeds // 10, 1)
    for name, drift, turn in (
        ("steady", False, 0),
        ("steady, with `--drift`", True, 0),
        ("1.5 harsher after a third, against the assumption", False, 1.5),
    ):
        out = np.array([rule_out(seed, drift, turn).state == 2 for seed in range(count)])
        sizes = out.sum(axis=1)
        wrong = out[:, :10].any(axis=1).sum()
        yield [name, f"{sizes.mean():.0f}", f"{sizes.min()}", f"{wrong} of {count}"]


TABLES = {
    "people-many": (many_items, ["crowd", "ruled out, mean", "fewest", "wrong"]),
    "people": (costs, ["study", "people, mean", "median", "9 in 10", "wrong"]),
    "people-errors": (errors, ["crowd", "`proven`", "`--approximate`"]),
    "people-plan": (forecasts, ["study", "people in the pilot", "forecast mean", "median"]),
}

if __name__ == "__main__":
    parser = parser_for(__doc__, seeds=100)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    arguments = parser.parse_args()
    for table in arguments.only:
        rows, header = TABLES[table]
        publish(table, header, rows(arguments.seeds), arguments.write)

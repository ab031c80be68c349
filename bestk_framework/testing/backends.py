"""The contract of a backend."""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import anyio.lowlevel
import attrs
import numpy as np

from ..engine.preparation import prepare
from ..engine.selection import job_for, select
from ..extension.registry import Registry
from ..model.arms import Arm, Sample, checked_value
from ..model.errors import Exhausted, SampleError
from ..model.noise import Bounded, Noise
from ..model.sampler import Row
from ..model.settings import Settings
from ..model.slots import SlotMap, case_order
from ..model.vocabulary import Floats
from ..sampling.backend import Arms, ArmSet, Backend, Simulator, as_backend
from ..sampling.desk import Desk
from ..sampling.people import RowDesk
from ..sampling.run import Run

ARMS_PROBED = 3
SAMPLES_AN_ARM = 8


def check_backend(arms: Arms, *, seeded: bool = False, **options: Any) -> None:
    """Check anything that `select` takes as `arms`, drawing about a dozen real samples an arm.

    It must open again and again with the same arms, give finite values on its scale, and see a
    short run through, and its resumption. A simulator's values must depend only on the seed, the
    arm and the slot; `seeded` asks the same of `sample()`. A judge's verdicts must be from 0 to 1.
    A simulator with its own list must give every seed the same score for a case. `options` are
    those of `select`: give `cases` or `paired` to check the backend on rows.
    """
    asking = Registry(options.get("plugins", ())).question_keywords()
    usual = {"budget": 10**9} | ({} if options.keys() & asking else {"k": 1})
    try:
        anyio.run(_check, as_backend(arms), seeded, usual | options)
    except SampleError as error:
        raise AssertionError(f"A sample breaks the noise model: {error}") from error


async def _check(backend: Backend, seeded: bool, options: dict[str, Any]) -> None:
    settings, _ = Registry(options.get("plugins", ())).settings(options)
    async with backend.open(settings) as arm_set:
        assert isinstance(arm_set, ArmSet), "open() must yield an ArmSet."
        names, cost = list(arm_set.names), arm_set.sample_cost
        assert arm_set.means is None or len(arm_set.means) == len(names), "One mean an arm."
        registry = job_for(arm_set, options).registry
        prepared = prepare(settings, arm_set, registry)
        noise, slot_map = prepared.noise, prepared.slot_map
        if arm_set.simulator:
            _check_simulator(arm_set, arm_set.simulator, noise)
        elif not arm_set.desk:
            assert arm_set.judge or len(arm_set.arms) == len(names), (
                "Give arms, a simulator, a desk or a judge."
            )
            for stream in range(min(ARMS_PROBED, slot_map.streams)):
                arm = arm_set.judge or arm_set.arms[stream]
                await _check_stream(arm, slot_map, stream, noise, seeded)

    with tempfile.TemporaryDirectory() as folder:
        options = options | {"journal": Path(folder, "check.bestk"), "plugins": registry}
        for each in (SAMPLES_AN_ARM // 2, SAMPLES_AN_ARM):
            budget = each * len(names)
            options["budget"] = budget * cost
            result = await select(_Answered(backend, each // 2), **options)
            assert [arm.name for arm in result.arms] == names, "The arms changed on reopening."
            assert result.status != "failed", result.error
            assert result.samples <= budget, "The run went over its budget."


async def _check_stream(
    arm: Arm, slot_map: SlotMap, stream: int, noise: Noise, seeded: bool
) -> None:
    async def value(slot: int) -> float:
        with slot_map.draw(stream, slot) as draw:
            answer = await arm.sample()
        return checked_value(
            draw.arm, answer.value if isinstance(answer, Sample) else answer, noise
        )

    with suppress(Exhausted):
        first = await value(0)
        if slot_map.size != 1:
            await value(1)
        assert not seeded or await value(0) == first, (
            f"{slot_map.label(stream)} gave two values for one slot. "
            "Seed it from current_draw().seed."
        )


def _check_list(name: str, simulator: Simulator, arm: int, cases: int) -> None:
    def by_case(seed: int) -> Floats:
        scores = simulator.draw(np.array([arm]), np.array([0]), np.array([cases]), seed)
        assert len(scores) == cases, f'"{name}" must have a score for each of its cases.'
        return scores[case_order(cases, seed).argsort()]

    assert np.array_equal(by_case(0), by_case(1)), (
        f'Slot s of "{name}" must be its score on the case at case_order(len(cases), seed)[s].'
    )


def _check_simulator(arm_set: ArmSet, simulator: Simulator, noise: Noise) -> None:
    sizes = getattr(simulator, "sizes", None)
    arms = np.arange(min(ARMS_PROBED, len(arm_set.names)))
    counts = np.full(len(arms), 2000) if sizes is None else np.minimum(sizes[arms], 2000)
    if arm_set.cases is not None:
        counts = np.minimum(counts, len(arm_set.cases))
        for arm in arms.tolist():
            _check_list(arm_set.names[arm], simulator, arm, len(arm_set.cases))
    values = simulator.draw(arms, 0 * counts, counts, 0)
    assert len(values) == counts.sum(), "draw() must return one value for each slot asked for."

    for arm, stream in enumerate(np.split(values, counts.cumsum()[:-1])):
        name, half = arm_set.names[arm], len(stream) // 2
        for value in stream.tolist():
            checked_value(name, value, noise)
        request = np.array([arm]), np.array([half]), np.array([len(stream) - half])
        assert np.array_equal(simulator.draw(*request, 0), stream[half:]), (
            f'The values of "{name}" depend on the request, not only on the seed, arm and slot.'
        )
        if np.unique(stream, return_counts=True)[1].max(initial=0) < len(stream) - 50:
            assert not np.array_equal(simulator.draw(*request, 1), stream[half:]), "Seed ignored."
        if arm_set.means is None:
            continue
        spread = noise.sigma if isinstance(noise, Bounded) else float(stream.std())
        _check_mean(name, "draw", stream, 1, arm_set.means[arm], spread)
        if sums := getattr(simulator, "sums", None):
            size, batches = 10**6, np.arange(100)
            totals = sums(np.full(100, arm), batches * size, np.full(100, size), 0)
            _check_mean(name, "sums", totals, size, arm_set.means[arm], spread)


def _check_mean(
    name: str, method: str, sums: Floats, size: int, mean: float, spread: float
) -> None:
    """Six standard errors: a sound simulator fails this less than once in a million."""
    seen = sums.mean() / size
    assert abs(seen - mean) <= 6 * spread / np.sqrt(size * len(sums)) + 1e-9 * abs(mean), (
        f'{method}() gives "{name}" the mean {seen:g}, but the backend declares {mean:g}.'
    )


@attrs.frozen
class _Answered:
    """The backend, with simulated answers for its desk if it has one."""

    backend: Backend
    #: How many are to finish, where a person is a row.
    people: int

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        async with self.backend.open(settings) as arm_set:

            @asynccontextmanager
            async def attend(run: Run) -> AsyncIterator[None]:
                async with AsyncExitStack() as stack:
                    if arm_set.attend:
                        await stack.enter_async_context(arm_set.attend(run))
                    tasks = await stack.enter_async_context(anyio.create_task_group())
                    if isinstance(arm_set.desk, Desk):
                        tasks.start_soon(_answer, arm_set.desk, run.noise)
                    elif arm_set.desk:
                        tasks.start_soon(_take_part, arm_set.desk, run, self.people)
                    yield
                    tasks.cancel_scope.cancel()

            yield attrs.evolve(arm_set, attend=attend)


def _ends(noise: Noise) -> tuple[float, float]:
    return (noise.low, noise.high) if isinstance(noise, Bounded) else (0, 1)


async def _answer(desk: Desk, noise: Noise) -> None:
    while True:
        await anyio.lowlevel.checkpoint()
        if (draw := next(desk.offers(), None)) and desk.lease(draw):
            desk.tell(draw, np.random.default_rng(draw.seed).uniform(*_ends(noise)))


async def _take_part(desk: RowDesk, run: Run, people: int) -> None:
    """Each person rates every arm, or judges it against the next. Then the run is stopped."""
    arms = np.arange(len(run.names))
    while desk.finished < people and (number := desk.begin()) is not None:
        values = np.random.default_rng(number).uniform(*_ends(run.noise), len(arms))
        desk.finish(number, Row(arms, values, 0 * arms, np.roll(arms, 1) if desk.duels else None))
        await desk.ready()
    run.stop("budget")

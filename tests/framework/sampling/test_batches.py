"""Arms that score many cases in one call."""

import random
from collections import Counter
from functools import partial

import anyio
import numpy as np
import pytest

from bestk_framework import Batched, InputError, RetryAfter, Sample, SampleError, select_sync
from bestk_framework.testing import check_backend

CASES = range(500)
CHANCES = {"a": 0.8, "b": 0.7, "c": 0.4}


def right(name, case):
    return float(random.Random(f"{name} {case}").random() < CHANCES[name])


def models(batches, trouble=lambda name, cases: None, size=16):
    """`trouble` may raise, or give answers of its own."""

    async def score(name, cases):
        batches.append((name, cases))
        await anyio.sleep(0.05)
        return trouble(name, cases) or [right(name, case) for case in cases]

    return {name: Batched(partial(score, name), size) for name in CHANCES}


def scored(batches):
    return Counter((name, case) for name, cases in batches for case in cases)


@pytest.mark.parametrize("options", [{}, {"timeout": 1}, {"rate": 10}, {"journal": "run.bestk"}])
def test_batches_are_whole_and_score_no_case_twice(race, bestk, options):
    result = race(models(batches := []), cases=CASES, **options)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["a"])
    assert {len(cases) for _, cases in batches} <= {16, len(CASES) % 16}
    assert scored(batches).total() == len(scored(batches)) == result.samples < 1200


def test_a_rest_leaves_the_batches_whole(race):
    def busy(name, cases):
        if len(batches) == 3:
            raise RetryAfter(1)

    race(models(batches := [], busy), cases=range(480), concurrency=1)
    assert {len(cases) for _, cases in batches} == {16}
    assert batches[2] == batches[3]


def test_a_failed_case_is_retried_without_the_rest_of_its_batch(race):
    def one_fails(name, cases):
        return [OSError(), *(right(name, c) for c in cases[1:])] if len(batches) == 1 else None

    result = race(models(batches := [], one_fails), cases=CASES, concurrency=1)
    assert batches[1] == (batches[0][0], batches[0][1][:1])
    assert scored(batches).total() == result.samples + 1


def test_a_case_that_brings_its_batch_down_is_found_and_blamed_alone(race):
    def poisoned(name, cases):
        if name == "a" and batches[0][1][5] in cases:
            raise MemoryError

    options = {"cases": CASES, "concurrency": 1, "retries": 1}
    result = race(models(batches := [], poisoned), **options)
    assert f'"a" keeps failing on case {batches[0][1][5] + 1}: MemoryError' in result.error

    result = race(models(batches := [], poisoned), failure_score=0, **options)
    assert result.status == "certified"
    assert any("got the --failure-score: 1." in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("given", "shown"), [([1.0], "1 scores"), (0.5, "0.5"), ("1" * 16, "'1111"), ({3: 1}, "{3: 1}")]
)
def test_the_wrong_number_of_scores_is_an_error_and_spoils_no_journal(race, tmp_path, given, shown):
    options = {"cases": CASES, "failure_score": 0, "journal": tmp_path / "run.bestk"}
    with pytest.raises(SampleError, match=f"gave {shown}.* for a batch of 16"):
        race(models(batches := [], lambda name, cases: given), **options)
    assert len(batches) <= 3
    assert race(models([]), **options).guarantee == "proven"


def test_rounding_up_leaves_every_arm_its_share_of_a_small_budget(race):
    result = race(models([], size=64), cases=CASES, budget=60)
    assert result.samples == 60
    assert min(arm.samples for arm in result.arms) >= 10


def test_a_plain_function_may_return_an_array_or_samples():
    arms = {
        "array": Batched(lambda cases: np.ones(len(cases), dtype=bool)),
        "notes": Batched(lambda cases: (Sample(0, cost=2) for _ in cases)),
        "single": lambda case: 0.5,
    }
    result = select_sync(arms, 1, cases=CASES, scale="0:1")
    assert (result.selected, result.cost) == (["array"], 2 * result.arms[1].samples)
    check_backend({"array": arms["array"]}, seeded=True, cases=CASES)


def test_with_no_list_a_batch_gets_its_draws(race):
    async def score(chance, draws):
        return [random.Random(draw.seed).random() < chance for draw in draws]

    assert race({str(p): Batched(partial(score, p)) for p in (0.2, 0.8)}).selected == ["0.8"]


def test_an_object_with_plain_methods_keeps_its_batches():
    class Model:
        batch_size, sample = 20, float

        def __init__(self, name):
            self.name = name

        def sample_batch(self, draws):
            sizes.append(len(draws))
            return [float(self.name)] * len(draws)

    sizes = []
    select_sync([Model("0"), Model("1")], 1, scale="0:1")
    assert set(sizes) == {20}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((len, 0), "size must be"),
        ((len, 2.5), "size must be"),
        ((None,), r"fn\(cases\)"),
        ((len, 8, dict), r"fn\(loaded, cases\)"),
        ((divmod, 8, "model.bin"), "load must be a function"),
    ],
)
def test_what_cannot_be_called_is_refused_at_once(arguments, reason):
    with pytest.raises(InputError, match=reason):
        Batched(*arguments)

"""A declared score never stands for an outage, and never passes for evidence."""

import random

import anyio
import pytest

from bestk_framework import Batched, Sample, current_draw
from bestk_framework.plugin import Journal, Registry

OPTIONS = {"cases": range(400), "failure_score": 0, "retries": 1, "plugins": Registry()}


def models(fails, calls=None, chances=(0.785, 0.697)):
    """`fails(arm, slot, case)` says when."""

    async def score(case=None):
        draw = current_draw()
        if calls is not None:
            calls.append((draw.arm, case))
        await anyio.sleep(random.Random(f"{draw.arm}{draw.slot}").random() / 20)
        if fails(draw.arm, draw.slot, case):
            raise ConnectionError("refused")
        chance = chances[draw.arm == "worse"]
        return float(random.Random(draw.seed if case is None else case).random() < chance)

    return {"better": score, "worse": score}


def down_for(slots):
    return lambda arm, slot, case: arm == "better" and slot in slots


def filled_in(path):
    with Journal(path) as journal:
        return [answer for answer in journal.answers() if answer.meta]


@pytest.mark.parametrize("slots", [range(16), range(30, 40)])
@pytest.mark.parametrize("more", [{"concurrency": 1}, {"concurrency": 64}])
def test_an_outage_ends_the_run_with_nothing_filled_in(race, tmp_path, slots, more):
    options = OPTIONS | more | {"journal": tmp_path / "run.bestk", "cases": range(80), "seed": 0}
    result = race(models(down_for(slots)), **options)
    assert result.status == "failed"
    assert '"better" seems to be down' in result.error
    assert filled_in(options["journal"]) == []
    result = race(models(down_for([])), **options)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["better"])


def test_an_outage_is_seen_in_batches_and_under_drift(race):
    async def down(cases):
        raise ConnectionError

    assert "seems to be down" in race(dict.fromkeys("ab", Batched(down)), **OPTIONS).error
    assert "seems to be down" in race(models(down_for(range(16))), drift=True, **OPTIONS).error


def test_failures_too_few_for_an_outage_certify_no_wrong_arm(race):
    """Taken as they stand, these 14 zeros among the first 15 scores put the better arm out."""
    result = race(models(down_for({*range(15)} - {7})), **OPTIONS)
    assert result.status == "certified"
    assert (result.guarantee, result.selected) != ("proven", ["worse"])

    result = race(models(down_for(range(7)), chances=(1, 0.9)), **OPTIONS)
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["better"])
    assert any("holds whatever their real scores" in warning for warning in result.warnings)


@pytest.mark.parametrize("more", [{}, {"cases": None, "paired": True}])
def test_an_arm_that_fails_on_many_cases_is_no_outage_and_the_run_ends_as_approximate(race, more):
    def often(arm, slot, case):
        return arm == "better" and random.Random(slot).random() < 0.3

    result = race(models(often), **OPTIONS | more)
    assert (result.status, result.selected) == ("certified", ["worse"])
    assert result.guarantee == "approximate"
    assert "--retry-failed" in result.warnings[0]


@pytest.mark.parametrize(("rival", "guarantee"), [(0.96, "approximate"), (1, "proven")])
def test_a_whole_list_is_proven_only_if_the_failed_cases_could_not_change_it(
    race, rival, guarantee
):
    async def flaky(case):
        if case == 0:
            raise ValueError
        return 1

    async def steady(case):
        return rival

    result = race({"flaky": flaky, "steady": steady}, **OPTIONS | {"cases": range(10)})
    assert (result.status, result.selected) == ("certified", ["steady"])
    assert result.guarantee == guarantee


def test_failed_calls_can_be_made_again_on_resuming(race, tmp_path):
    options = OPTIONS | {"journal": tmp_path / "run.bestk", "budget": 100, "cost": 1}
    first = race(models(down_for([1, 4]), before := []), **options)
    failed = [("better", answer.case_index) for answer in filled_in(options["journal"])]
    second = race(models(down_for([]), after := []), retry_failed=True, **options)
    assert sorted(after) == sorted(failed) != []
    assert (first.cost, second.cost) == (len(before), len(before) + 2)
    assert filled_in(options["journal"]) == []


def test_an_export_passes_no_failure_score_off_as_a_score(race, tmp_path, bestk):
    first = race(models(down_for([1, 4])), journal=tmp_path / "run", budget=40, **OPTIONS)
    bestk("export", "run", "-o", "run.csv")
    second = race(models(down_for([])), known="run.csv", budget=2, **OPTIONS)
    assert second.samples_known == first.samples - 2
    assert "Left out 2 runs that failed" in bestk("analyze", "run", "-k", "1").err


def test_where_failure_scores_have_chosen_cases_the_advice_is_to_reuse_the_rest(race, tmp_path):
    options = OPTIONS | {"resident": 1, "cases": range(60), "seed": 0}
    known = {"old": [0] * 60}
    first = race(models(down_for([1, 4])), journal=tmp_path / "run", known=known, **options)
    (advice,) = (warning for warning in first.warnings if "--failure-score" in warning)
    assert "--known" in advice
    assert "--retry-failed" not in advice
    second = race(models(down_for([])), known=tmp_path / "run", **options)
    assert (second.guarantee, second.warnings) == ("proven", [])
    assert second.samples_known == 60 + first.samples - 2


def test_a_run_that_fails_waits_for_the_calls_that_it_has_paid_for(race):
    async def score(case):
        calls.append(case)
        if len(calls) == 30:
            raise ValueError
        await anyio.sleep(random.Random(len(calls)).uniform(5, 90))
        return 0.5

    calls = []
    result = race(dict.fromkeys("abcd", score), cases=range(99), retries=0, concurrency=16)
    assert (result.status, result.calls_unfinished) == ("failed", 0)
    assert result.samples == len(calls) - 1
    assert "--failure-score" not in result.error


@pytest.mark.parametrize("more", [{}, {"resident": 1}, {"generalize": True}, {"rival": 0}])
def test_a_result_says_when_repeated_calls_count_as_stored(race, more):
    async def repeated(case):
        return Sample(1.0 * (case > 0), repeats=int(current_draw().slot < 3))

    async def steady(case):
        return more.get("rival", 1)

    options = {name: x for name, x in more.items() if name != "rival"}
    result = race({"a": repeated, "b": steady}, cases=range(60), seed=0, **options)
    said = [warning for warning in result.warnings if "count as stored" in warning]
    assert len(said) == (not more or "resident" in more)
    assert all("whole list: 3." in warning for warning in said)

"""`replay --paired`, and what a file tells `plan`."""

import anyio
import numpy as np
import pytest

from bestk_framework import InputError, select_sync
from bestk_framework.plugin import Settings, case_order
from bestk_replay import Replay

WIDE = "question,a,b\n" + "".join(f"q{n},{n % 7 + 1},{n % 7}\n" for n in range(200))
LONG = "question,model,score\n" + "".join(
    f"q{n},{model},{n % 7 + lead}\n" for model, lead in (("a", 1), ("b", 0)) for n in range(200)
)


def opened(backend, **settings):
    async def arm_set():
        async with backend.open(Settings(k=1, **settings)) as found:
            return found

    return anyio.run(arm_set)


@pytest.mark.parametrize("content", [WIDE, LONG], ids=["wide", "long"])
def test_a_slot_is_the_same_case_for_every_item(saved, content):
    arm_set = opened(Replay(saved(content)), paired=True)
    drawn = arm_set.simulator.draw(np.arange(2), np.zeros(2, dtype=int), np.full(2, 200), 3)
    assert arm_set.cases[:2] == ["q0", "q1"]
    assert (drawn.reshape(2, -1) == case_order(200, 3) % 7 + [[1], [0]]).all()


@pytest.mark.parametrize(
    ("words", "scope"),
    [
        (["--paired"], "cases"),
        (["--by", "wins"], "cases"),
        (["--paired", "--generalize"], "population"),
    ],
)
def test_a_paired_replay_certifies_on_part_of_the_list(bestk, saved, words, scope):
    result = bestk("run", "replay", saved(LONG), "-k", 1, "--scale", "0:7", "--json", *words).json
    assert (result["status"], result["selected"], result["scope"]) == ("certified", ["a"], scope)
    assert (result["guarantee"], result["cases"]) == ("proven", 200)
    assert result["samples"] < 200


def test_a_missing_score_is_named_or_gets_the_declared_one(saved):
    backend = Replay(saved("question,a,b\nq1,3,2\nq2,,2\n"))
    with pytest.raises(InputError, match=r'"a" has no score on the case "q2".*--failure-score'):
        select_sync(backend, k=1, paired=True)
    assert select_sync(backend, k=1, paired=True, failure_score=0).selected == ["b"]


def test_a_file_without_rows_cannot_be_paired(files):
    with pytest.raises(InputError, match="--case COL"):
        select_sync(Replay(files / "hyperfine.json"), k=1, paired=True)


def test_a_pilot_gives_its_raters_rows_with_their_skips(saved):
    observed = opened(Replay(saved("rater,a,b,c\nu,1,,N/A\nv,1,3,4\n"))).observed
    first, second = observed.rows()
    assert (first.arms.tolist(), np.isnan(first.values).tolist()) == ([0, 2], [False, True])
    assert second.values.tolist() == [1, 3, 4]
    assert [each.tolist() for each in observed.ratings(0)] == [[1], [2]]


def test_using_one_persons_ratings_as_many_peoples_is_not_proven(files):
    backend = Replay(files / "repeated_raters.csv", resample=False)
    result = select_sync(backend, k=1, scale="1:5")
    assert (result.guarantee, "several ratings" in result.warnings[0]) == ("approximate", True)

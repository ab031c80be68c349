"""What an adaptive run leaves behind: its arms have different cases, and maybe the hard ones."""

import shutil

import numpy as np
import pandas as pd
import pytest

from bestk_analyze import analyze
from bestk_framework import InputError, current_draw, select_sync
from bestk_framework.plugin import Journal
from bestk_reading import Reading, read_ratings

CASES = list(range(300))
LIST = {"cases": CASES, "k": 1, "scale": "0:1", "seed": 1}


def failing_below(bar):
    return lambda case: float(case >= bar)


@pytest.fixture
def hard_first(tmp_path):
    """The new arm is nearly as good as the known one, and fails on most cases that it is given."""
    known = {"main": list(map(failing_below(30), CASES))}
    path = tmp_path / "run.bestk"
    result = select_sync({"new": failing_below(60)}, known=known, journal=path, **LIST)
    assert result.samples < len(CASES)
    return path


@pytest.mark.parametrize("command", [["analyze"], ["run", "replay"], ["plan", "replay"]])
def test_cases_that_were_picked_for_being_hard_are_not_averaged(bestk, hard_first, command):
    bestk("export", hard_first, "-o", export := hard_first.with_suffix(".csv"))
    restyled = export.with_name("restyled.csv")
    restyled.write_bytes(export.read_bytes().replace(b"picked_from", b"Picked From"))
    for path in hard_first, export, restyled:
        said = " ".join(bestk(*command, path, "-k", 1).err.split())
        assert 'mislead: "new" did not get every case' in said
    assert bestk(*command, export, "-k", 1, "--item", 1, "--value", 3).err.startswith("Error")


def test_picked_scores_may_be_reused_and_a_complete_arm_may_be_read(hard_first):
    result = select_sync({"new": failing_below(60)}, known=hard_first, **LIST)
    assert result.selected == ["main"]
    assert read_ratings(hard_first, Reading(where={"arm": "main"})).means.tolist() == [0.9]


def test_known_scores_of_some_cases_are_no_random_sample_either(tmp_path):
    known = {"good": [0.0] * 30 + [None] * 270}
    arms = {"good": failing_below(30), "bad": failing_below(280)}
    select_sync(arms, known=known, journal=tmp_path / "run.bestk", **LIST)
    with pytest.raises(InputError, match="had some scores already"):
        analyze(tmp_path / "run.bestk", k=1)


def test_a_race_on_one_random_order_is_read_but_its_gaps_are_no_failures(bestk, tmp_path):
    arms = {str(bar): failing_below(bar) for bar in (30, 45, 280)}
    select_sync(arms, journal=(path := tmp_path / "run.bestk"), **LIST)
    assert analyze(path, k=1).selected == ["30"]
    outcome = bestk("run", "replay", path, "-k", 1, "--paired", "--failure-score", 0)
    assert "never run" in " ".join(outcome.err.split())


def test_an_arm_that_was_dropped_before_the_scores_fell_is_not_proven_the_best(bestk, tmp_path):
    def falling(lag):
        return lambda: max(1 - current_draw().slot / 100, 0.3) - lag

    arms = {"best": falling(0), "near": falling(0.001), "bad": falling(0.3)}
    path, export = tmp_path / "run.bestk", tmp_path / "run.csv"
    select_sync(arms, k=1, scale="0:1", drift=True, budget=600, seed=1, journal=path)
    bestk("export", path, "-o", export)
    for source in path, export:
        result = analyze(source, k=1, scale="0:1")
        assert result.guarantee == "approximate"
        assert any("dropped early" in warning for warning in result.warnings)


def search_table(*rows):
    frame = pd.DataFrame(rows, columns=[f"split{i}_test_score" for i in range(3)])
    return frame.assign(
        params=list("abc"), mean_test_score=frame.mean(axis=1), n_fits=frame.count(axis=1)
    )


def test_the_fits_that_a_search_saved_are_no_failures_and_may_have_been_picked():
    shared = search_table([1, 1, 1], [np.nan, 0.5, 0.5], [np.nan, 0, np.nan])
    ratings = read_ratings(shared, Reading(failure_score=0))
    assert (ratings.means.tolist(), ratings.failures) == ([1, 0.5, 0], 0)
    with pytest.raises(InputError, match="mislead"):
        read_ratings(search_table([1, 1, 1], [np.nan, 0.5, 0.5], [0, np.nan, np.nan]), Reading())


def test_raters_who_were_excluded_by_hand_make_a_study_approximate(root, tmp_path):
    path = shutil.copy(root / "tests" / "formats" / "study-1.bestk", tmp_path)
    assert not read_ratings(path, Reading()).caveat
    with Journal(path) as journal:
        journal.put("raters", (journal.get("raters") or {}) | {"excluded": ["ann"]})
    result = analyze(path, k=1)
    assert result.guarantee == "approximate"
    assert any("Raters were excluded" in warning for warning in result.warnings)


def test_a_plan_for_an_inspect_task_says_what_to_give_instead(bestk):
    assert "bestk plan replay" in bestk("plan", "inspect", "x.py", "--model", "a", "-k", 1).err

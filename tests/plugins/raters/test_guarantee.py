"""Whole studies with simulated crowds."""

import random
import runpy
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def crowds(root):
    return runpy.run_path(str(root / "examples/benchmarks/rater_crowds.py"))


def test_a_crowd_that_turns_harsher_halfway_does_not_cost_the_best_item_its_place(crowds):
    """Allows no wrong study in 6. With items let out of step, about one in three goes wrong."""
    crowd = crowds["Crowd"](crowds["harsher"], items=3)
    results = [crowd.run(seed, budget=400, ahead=1000) for seed in range(6)]
    assert all(result.drift for result in results)
    assert [result.arms[0].state for result in results].count("rejected") == 0


@pytest.mark.parametrize("opposed", [True, False])
def test_raters_of_several_items_are_no_proof_and_opposed_tastes_are_named(serve, opposed):
    study = serve("item,text\na,a\nb,b\n")
    for number in range(16):
        mood = 2 + 2 * (number % 2)
        study.join(f"r{number}").rate_all({"a": mood, "b": 6 - mood if opposed else mood}.get)
    result = study.interrupt()
    assert any("not independent" in warning for warning in result.warnings) == opposed
    assert result.guarantee == "approximate"


def test_no_value_ever_moves_to_another_slot(serve):
    """Answers come back in the order of their values, and must stay where they were asked."""
    study = serve("item,text\na,a\nb,b\n")
    dice = random.Random(0)
    held = [(dice.randint(1, 5), n, rater := study.join(f"r{n}"), rater.task()) for n in range(12)]
    for value, _, rater, task in sorted(held):
        rater.put(task, value)
    for item in "ab":
        rows = sorted((row for row in study.rows() if row.arm == item), key=lambda row: row.slot)
        asked = [value for value, _, _, task in held if task["text"] == item]
        assert [row.value for row in rows] == asked


def test_the_demo_reaches_a_result(root):
    command = [sys.executable, root / "examples/raters/demo.py", "--seconds", "0", "--grace", "0"]
    done = subprocess.run([*command, "--people", "6"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "/dashboard?key=" in done.stdout
    assert done.stdout.count("✓") == 2


def test_with_people_a_near_tie_stays_open_whatever_the_crowd(crowds):
    """Allows one certificate in 6. A rule that counts each person 12 times gives about five."""
    kinds = (
        crowds["Crowd"](crowds[name], 2, 2, at_once=5) for name in ("harsh", "opposed", "changing")
    )
    results = [crowd.run(seed, people=20, session=4) for crowd in kinds for seed in range(2)]
    assert {result.guarantee for result in results} == {"proven"}
    assert sum(result.status == "certified" for result in results) <= 1

"""People who skip, leave or are cut short, and what the result then says."""

import random
import runpy
import time

import pytest

from bestk_framework.plugin import Journal

pytestmark = pytest.mark.slow

ONE_EACH = "ratings_per_rater = 1"
PAIR = "item,text\na,a\nb,b\n"
FOUR = "item,text\n" + "".join(f"{item},{item}\n" for item in "abcd")


def charged(study):
    with Journal(study.journal) as journal:
        return [(journal.names[arm], slot) for arm, slot in journal.calls().repeated]


def test_a_skipped_slot_counts_at_its_worst_when_it_is_filled_after_a_restart_too(serve):
    study = serve(PAIR, ONE_EACH)
    hater = study.join("hater")
    hater.skip(task := hater.task())
    study.interrupt()
    study = serve(PAIR, ONE_EACH)
    for number in range(4):
        study.join(f"r{number}").rate_all()
    assert study.interrupt().guarantee == "proven"
    assert charged(study) == [(task["text"], 0)]


def test_a_block_with_a_skip_in_it_counts_at_its_worst(serve):
    study = serve("item,text\n" + "".join(f"{n % 2},{n}\n" for n in range(6)), "block_size = 2")
    ann = study.join("ann")
    ann.skip(ann.task())
    ann.rate_all()
    assert len(charged(study)) == 1


def test_an_item_that_its_haters_skip_is_never_proven_the_best(root):
    """One in 12 would give item 1 the lowest rating, so its mean is 3.94 against 4."""

    def person(dice: random.Random):
        hates = dice.random() < 1 / 12
        return lambda item, *_: 4 if item == 0 else None if hates else 4 + (dice.random() < 0.21)

    crowd = runpy.run_path(str(root / "examples/benchmarks/rater_crowds.py"))["Crowd"](person, 2)
    result = crowd.run(0, budget=1500, study=ONE_EACH)
    assert (result.selected, result.guarantee) == (["1"], "approximate")
    assert "may skip what they dislike" in result.warnings[0]


def finish_around_a_quiet_one(study):
    for number in range(2):
        study.join(f"early{number}").rate_all({"a": 4, "b": 3}.get)
    study.join("quiet").task()
    for number in range(6):
        study.join(f"late{number}").rate_all({"a": 1, "b": 5}.get)


def test_a_stop_counts_everyone_who_finished_and_says_who_was_left_out(serve, bestk):
    study = serve(PAIR, people=50, grace=60)
    finish_around_a_quiet_one(study)
    study.dashboard("stop")
    shown = study.dashboard()
    result = study.wait()
    assert (result.selected, result.people, result.samples_unused) == (["b"], 8, 0)
    assert [arm.mean for arm in result.arms] == [1.75, 4.5]
    assert [item["mean"] for item in shown["items"]] == [4.5, 1.75]
    assert result.guarantee == "approximate"
    assert "under way at the end" in result.warnings[0]
    assert bestk("status", "items.bestk", "--json").json == result.to_dict()


def test_ctrl_c_counts_everyone_too_and_the_proof_is_back_after_the_restart(serve):
    study = serve(PAIR, people=9)
    finish_around_a_quiet_one(study)
    assert study.interrupt().samples_unused == 0
    study = serve(PAIR, people=9, grace=60)
    study.join("quiet").rate_all()
    result = study.wait()
    assert (result.people, result.guarantee) == (9, "proven")


@pytest.mark.parametrize(("down", "left"), [(0, 100), (20, 80), (9000, 60)])
def test_a_restart_renews_no_lease_and_leaves_time_to_reconnect(serve, down, left):
    study = serve(PAIR, people=50, lease=300)
    study.let_pass(-200 - down)
    finish_around_a_quiet_one(study)
    study.let_pass(200)
    study.dashboard()
    study.interrupt()
    study = serve(PAIR, people=50, lease=300)
    assert left - 15 < study.dashboard()["waiting"]["lease_left"] <= left
    study.let_pass(left)
    assert study.dashboard()["waiting"] is None


def test_a_restart_counts_the_ratings_of_sessions_under_way(serve):
    study = serve(PAIR, people=5)
    ann = study.join("ann")
    ann.put(ann.task(), 3)
    study.interrupt()
    assert "with 1 ratings so far" in str(serve(PAIR, people=5).said)


@pytest.mark.parametrize(
    ("leaves", "blamed"),
    [
        (lambda number, texts: texts[-1] == "c", "while it was shown"),
        (lambda number, texts: texts[-2:-1] == ["c"], "just after rating it"),
        (lambda number, texts: texts[-1] == "abcd"[number % 4], None),
    ],
)
def test_leaving_is_counted_and_an_item_that_it_follows_is_named(serve, leaves, blamed):
    study = serve(FOUR, people=99, lease=60)
    for number in range(12):
        rater, texts = study.join(f"leaver{number}"), []
        while (response := rater.ask()).status_code == 200:
            texts.append(response.json()["text"])
            if leaves(number, texts):
                break
            rater.put(response.json(), 3)
    study.let_pass(61)
    study.join("ann").rate_all()
    warnings = " ".join(study.interrupt().warnings)
    assert "people left their session" in warnings
    assert ('Leaving follows "c"' in warnings and blamed in warnings) == bool(blamed)
    assert ("Leaving follows" in warnings) == bool(blamed)


@pytest.mark.parametrize("asked", [{}, {"k": None, "versus": "a", "margin": -0.5}])
def test_status_says_who_is_waited_for_and_guesses_from_everyone_who_finished(serve, bestk, asked):
    study = serve(PAIR, people=50, **asked)
    finish_around_a_quiet_one(study)
    for _ in range(600):
        if (status := bestk("status", "items.bestk", "--json").json)["people"] == 8:
            break
        time.sleep(0.05)
    assert (status["selected"], status["epsilon"]) == (["b"], None)
    assert [arm["mean"] for arm in status["arms"]] == [1.75, 4.5]
    assert status["arms"][1]["difference"] == 2.75
    assert "The result waits for someone" in bestk("status", "items.bestk").err


@pytest.mark.parametrize(
    ("down", "returns", "label"),
    [(9000, False, "approximate"), (9000, True, "proven"), (100, False, "proven")],
)
def test_sessions_lost_to_a_long_outage_were_cut_short(serve, down, returns, label):
    """Those at work are the slow ones, and they did not choose to leave."""
    study = serve(PAIR, people=50, lease=300)
    study.let_pass(-down)
    finish_around_a_quiet_one(study)
    study.interrupt()
    study = serve(PAIR, people=50, lease=300)
    study.let_pass(2)
    study.dashboard()
    study.interrupt()  # A second restart must not forget the outage.
    study = serve(PAIR, people=50, lease=300)
    if returns:
        study.join("quiet").task()
    study.let_pass(400)
    study.dashboard()
    assert study.interrupt().guarantee == label

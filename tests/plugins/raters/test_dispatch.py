"""Leases, blocks, checks and limits."""

from collections import Counter

import pytest

from bestk_framework.plugin import Journal
from bestk_raters.fieldwork.dispatch import Dispatcher
from bestk_raters.web.overview import overview

pytestmark = pytest.mark.slow

MANY = "item,text\n" + "".join(f"{item},{item}{n}\n" for item in "abc" for n in range(6))
CHECKS = """
[attention]
every = 2
allowed_misses = 1
[endings]
completed = { code = "DONE" }
failed = { code = "FAIL" }
""" + "".join(f'[[checks]]\ntext = "check {n}"\nanswer = [4, 5]\n' for n in range(3))


def samples(study):
    with Journal(study.journal) as journal:
        return [value for _, _, value in journal.read()]


def test_an_ended_lease_goes_to_someone_else_and_the_late_answer_is_only_kept(serve):
    study = serve(lease=60)
    ann, bob = study.join("ann"), study.join("bob")
    slow = ann.task()
    study.let_pass(61)
    again = bob.task()
    assert again["text"] == slow["text"]
    assert ann.put(slow, 1).status_code == ann.put(slow, 1).status_code == 200
    bob.put(again, 5)
    rows = [(row.rater, row.status, row.slot) for row in study.rows()]
    assert rows == [("ann", "late", 0), ("bob", "counted", 0)]
    assert samples(study) == [5]
    assert slow["text"] not in ann.rate_all()[0]


def test_a_slow_answer_counts_if_nobody_has_taken_its_slot(serve):
    study = serve(lease=60)
    ann = study.join("ann")
    task = ann.task()
    study.let_pass(61)
    ann.put(task, 2)
    assert samples(study) == [2]


def test_asking_again_renews_the_lease(serve):
    study = serve(lease=60)
    ann = study.join("ann")
    task = ann.task()
    study.let_pass(40)
    ann.task()
    study.let_pass(40)
    assert study.join("bob").task()["text"] != task["text"]


def test_only_a_lease_reserves_budget(serve):
    study = serve(budget=3, lease=600, concurrency=1, timeout=0.001, retries=0)
    holders = [study.join(name) for name in "xyz"]
    tasks = [holder.task() for holder in holders]
    latecomer = study.join("ann")
    assert latecomer.ask().status_code == 204
    holders[0].skip(tasks[0])
    assert latecomer.task()["text"] == tasks[0]["text"]


def test_a_rater_who_waits_too_long_gets_their_code(serve):
    study = serve(study="max_wait = 100", budget=3, lease=600)
    for name in "xyz":
        study.join(name).task()
    ann = study.join("ann")
    assert ann.ask().status_code == 204
    study.let_pass(101)
    assert ann.ask().json()["outcome"] == "completed"


def test_others_work_ahead_of_an_abandoned_task_up_to_the_limit(serve):
    study = serve(ahead=6, algorithm="lucb1")  # It begins with one sample of each item.
    study.join("gone").task()
    endings = [study.join(f"r{number}").rate_all()[1].status_code for number in range(6)]
    assert len(samples(study)) == 2 + 6
    assert endings[-1] == 204


def test_an_item_that_the_algorithm_is_not_asking_for_still_has_an_offer(serve):
    items = "item,text\n" + "".join(f"{n},{n}\n" for n in range(6))
    study = serve(items, algorithm="lucb1")
    study.join("ann").rate_all()
    assert len(study.join("bob").rate_all()[0]) == 6


def test_a_block_is_one_sample_but_each_rating_is_exported_and_budgeted(serve):
    study = serve(MANY, "block_size = 3", budget=11, grace=60)
    values = iter([1, 2, 4] * 3)
    texts, _ = study.join("ann").rate_all(lambda text: next(values))
    assert len(set(texts)) == 9
    assert samples(study) == pytest.approx([7 / 3] * 3)
    assert [(row.status, row.slot) for row in study.rows()] == [("counted", 0)] * 9
    assert study.dashboard()["status"] == "budget"


def test_an_unfinished_block_is_exported_and_never_counted(serve):
    study = serve(MANY, "block_size = 2", lease=60)
    ann = study.join("ann")
    ann.put(ann.task(), 1)
    study.let_pass(61)
    study.join("bob").rate_all()
    (row,) = study.rows("excluded")
    assert (row.rater, row.value, row.meta["reason"]) == ("ann", 1, "unfinished block")
    assert samples(study) == [3, 3, 3]
    assert row.arm not in {text[0] for text in ann.rate_all()[0]}


def test_a_skip_within_a_block_brings_another_stimulus_of_the_item(serve):
    study = serve(MANY, "block_size = 2")
    ann = study.join("ann")
    skipped = ann.task()
    ann.skip(skipped)
    texts, _ = ann.rate_all()
    assert [text[0] for text in texts[:2]] == [skipped["text"][0]] * 2
    assert skipped["text"] not in texts
    assert any("skipped 1 of 7" in warning for warning in study.dashboard()["warnings"])


def test_an_answer_to_a_task_that_another_tab_skipped_is_kept_as_late(serve):
    study = serve()
    ann = study.join("ann")
    task = ann.task()
    ann.skip(task)
    ann.task()
    assert ann.put(task, 2).status_code == 200
    assert [row.status for row in study.rows()] == ["excluded", "late"]
    assert len(ann.rate_all()[0]) == 2


def test_stimuli_are_drawn_at_random(serve):
    study = serve(MANY)
    shown = Counter(text for n in range(20) for text in study.join(f"r{n}").rate_all()[0])
    assert len(shown) >= 15  # of 18; about 17.5 are expected


def test_more_samples_per_rater_never_repeat_a_stimulus_and_are_approximate(serve):
    study = serve(MANY, "samples_per_item = 100", drift=False)
    texts, _ = study.join("ann").rate_all()
    assert len(texts) == len(set(texts)) == 18
    assert study.interrupt().guarantee == "approximate"


@pytest.mark.parametrize("more", ["", "b,other\n"])
def test_a_stimulus_that_two_items_share_is_shown_once(serve, more):
    study = serve(f"item,text\na,same\nb,same\nc,own\n{more}")
    for name in ("ann", "bob", "cy"):
        assert study.join(name).rate_all()[0].count("same") == 1
    assert ("drawn a little less often" in str(study.interrupt().warnings)) == bool(more)


def test_ratings_per_rater_stops_at_a_whole_block(serve):
    ann = serve(MANY, "block_size = 2\nratings_per_rater = 5").join("ann")
    assert (ann.task()["done"], ann.task()["most"]) == (0, 4)
    assert len(ann.rate_all()[0]) == 4


def test_a_full_study_turns_newcomers_away_without_the_code(serve):
    study = serve(study="max_raters = 1")
    study.join("ann")
    refused = study.join("bob").ask()
    assert refused.status_code == 410
    assert (refused.json()["outcome"], refused.json()["code"]) == ("full", None)
    assert study.join("ann").ask().status_code == 200
    study.interrupt()
    assert serve(study="max_raters = 2").join("bob").ask().status_code == 200


def test_a_check_comes_first_and_is_never_a_sample(serve):
    study = serve(MANY, "block_size = 2" + CHECKS)
    texts, last = study.join("ann").rate_all(lambda text: 5 if "check" in text else 2)
    assert texts[0].startswith("check")
    assert len(texts) == len(set(texts)) == 9
    assert len(study.rows("check")) == 3
    assert samples(study) == [2, 2, 2]
    assert last.json()["code"] == "DONE"


def test_a_rater_who_fails_gets_no_more_and_what_counted_is_flagged(serve):
    study = serve(study=CHECKS)
    texts, last = study.join("ann").rate_all(lambda text: 1)
    assert sum("check" in text for text in texts) == 2
    assert last.json()["code"] == "FAIL"
    assert len(samples(study)) == len(texts) - 2 > 0
    result = study.interrupt()
    assert any("later failed the checks" in warning for warning in result.warnings)
    assert '"ann' not in str(result.to_dict()).replace("'", '"')
    assert serve(study=CHECKS).join("ann").ask().json()["code"] == "FAIL"


def test_skipping_checks_is_missing_them(serve):
    ann = serve(study=CHECKS).join("ann")
    while (response := ann.ask()).status_code == 200:
        ann.skip(response.json())
    assert response.json()["code"] == "FAIL"


def test_a_hasty_rating_is_a_miss_but_counts_like_any_other(serve):
    study = serve(study="[attention]\nmin_seconds = 30\nallowed_misses = 0")
    ann = study.join("ann")
    task = ann.task()
    assert task["wait"] > 0
    study.let_pass(30)
    ann.put(task, 4)
    ann.put(ann.task(), 2)
    assert ann.ask().json()["outcome"] == "failed"
    assert samples(study) == [4, 2]


def test_the_dashboard_says_when_more_raters_are_needed(serve):
    study = serve()
    ann = study.join("ann")
    assert not study.dashboard()["needs_raters"]
    ann.rate_all()
    state = study.dashboard()
    assert state["needs_raters"]
    assert (state["counted"], state["raters"][0]["state"]) == (3, "completed")


def test_a_pause_holds_new_tasks_back_and_takes_answers(serve):
    study = serve()
    ann = study.join("ann")
    task = ann.task()
    assert study.dashboard("pause")["paused"]
    ann.put(task, 3)
    assert ann.ask().headers["Bestk-Wait"] == "paused"
    study.let_pass(1000)
    assert ann.ask().status_code == 204
    study.dashboard("resume")
    assert ann.ask().status_code == 200
    assert samples(study) == [3]


def test_after_a_stop_the_server_stays_to_give_the_codes(serve):
    study = serve(grace=60)
    ann, bob = study.join("ann"), study.join("bob")
    task = ann.task()
    assert study.dashboard("stop")["status"] == "interrupted"
    assert ann.put(task, 3).status_code == 200
    assert [row.status for row in study.rows()] == ["late"]
    assert ann.ask().json()["study_over"]
    assert bob.ask().json()["code"]
    assert study.wait().samples == 0


def test_the_dashboard_shows_a_stop_before_the_run_has_wound_down(serve, monkeypatch):
    stop, shown = Dispatcher.stop, []

    def stop_and_look(dispatcher):
        stop(dispatcher)
        shown.append(overview(dispatcher))

    monkeypatch.setattr(Dispatcher, "stop", stop_and_look)
    study = serve(grace=60)
    study.join("ann")
    study.dashboard("stop")
    assert shown[0]["status"] == "interrupted"
    assert shown[0]["summary"] == study.dashboard()["summary"]


def test_people_who_open_the_link_and_go_do_not_fill_the_study_for_good(serve):
    study = serve(study="max_raters = 2", lease=60)
    idle, gone = study.join("idle"), study.join("gone")
    task = gone.task()
    assert study.join("early").ask().json()["outcome"] == "full"
    study.let_pass(61)
    for name in ("early", "ann"):
        assert study.join(name).rate_all()[1].json()["outcome"] == "completed"
    assert idle.ask().json()["outcome"] == "full"
    gone.put(task, 3)
    assert gone.rate_all()[1].json()["outcome"] == "completed"  # They had begun.


@pytest.mark.parametrize("algorithm", ["bilateral-race", "bilateral"])
def test_an_item_that_most_people_skip_does_not_hold_the_others_back(serve, algorithm):
    study = serve(algorithm=algorithm, budget=50)
    for number in range(20):
        rater, shown = study.join(f"r{number}"), []
        while (response := rater.ask()).status_code == 200:
            shown.append((task := response.json())["text"])
            known = task["text"] != "about c" or number % 10 == 0
            rater.put(task, 3) if known else rater.skip(task)
        assert {"about a", "about b"} <= set(shown)
    result = study.interrupt()
    assert [arm.samples for arm in result.arms] == [20, 20, 2]
    assert ("went ahead without them" in str(result.warnings)) == result.drift


@pytest.mark.parametrize("slow", [5, 2])
def test_late_ratings_that_would_change_the_picture_lower_the_label(serve, slow):
    study = serve("item,text\na,a\nb,b\n", lease=60)
    opinion = {"a": 3, "b": 2}.get
    for number in range(3):
        rater = study.join(f"slow{number}")
        while (task := rater.task())["text"] != "b":
            rater.put(task, 3)
        study.let_pass(61)
        study.join(f"fast{number}").rate_all(opinion)
        rater.put(task, slow)
    result = study.interrupt()
    assert len(study.rows("late")) == 3
    assert ("replaced by faster ones" in str(result.warnings)) == (slow == 5)
    assert any("longer --lease" in warning for warning in result.warnings)


def test_a_slot_whose_rater_a_stop_cut_off_is_charged_when_it_is_filled_again(serve):
    before = serve(grace=60)
    slow = before.join("slow")
    slow.task()
    before.dashboard("stop")
    assert slow.ask().json()["study_over"]
    before.wait()
    after = serve()
    after.join("ann").rate_all()
    assert any("cut off and made again: 1" in text for text in after.interrupt().warnings)

"""Studies in which a person is a row."""

from collections import Counter

import pytest

from bestk_framework import InputError
from bestk_framework.plugin import Settings
from bestk_raters.backend import Raters

pytestmark = pytest.mark.slow

VOICES = "item,content,text\n" + "".join(f"{v},{n},{v}{n}\n" for v in "abc" for n in range(8))
CHECKS = "[attention]\nevery = 4\nallowed_misses = 0\n" + "".join(
    f'[[checks]]\ntext = "check {n}"\nanswer = 5\n' for n in range(3)
)


def liking(text):
    return {"a": 5, "b": 3}.get(text[0], 5 if "check" in text else 1)


def test_everyone_gets_a_full_session_with_every_item_on_shared_contents(serve):
    study = serve(VOICES, people=3, session=6, grace=60)
    raters = [study.join(name) for name in ("ann", "bob", "cy")]
    assert [rater.task()["most"] for rater in raters] == [6] * 3
    for rater in raters:
        texts, last = rater.rate_all(liking)
        contents = sorted(({t[1] for t in texts if t[0] == voice} for voice in "abc"), key=len)
        assert len(set(texts)) == 6
        assert set() < contents[0] <= contents[1] <= contents[2]
        assert last.json()["outcome"] == "completed"
    result = study.wait()
    assert (result.status, result.guarantee) == ("budget", "proven")
    assert (result.people, result.samples, result.unit) == (3, 18, "ratings")
    assert [arm.mean for arm in result.arms] == [5, 3, 1]
    assert (result.facts["People"], result.facts["Ratings"]) == ("3", "18")
    assert Counter(row.slot for row in study.rows()) == {0: 6, 1: 6, 2: 6}


def test_a_session_is_short_only_if_the_stimuli_run_out(serve):
    assert len(serve(people=5, session=60).join("ann").rate_all()[0]) == 3


def test_a_thousand_items_are_shared_out_among_the_sessions(serve):
    study = serve("item,text\n" + "".join(f"{n},{n}\n" for n in range(1000)), people=9, session=10)
    sessions = [study.join(f"r{number}").rate_all()[0] for number in range(3)]
    assert [len(set(texts)) for texts in sessions] == [10] * 3
    assert len({text for texts in sessions for text in texts}) > 20


def test_a_stimulus_that_two_items_share_is_shown_once_and_counts_for_both(serve):
    study = serve("item,text\na,same\nb,same\nc,own\n", people=1)
    rater = study.join("ann")
    for _ in range(2):
        rater.put(task := rater.task(), {"same": 4, "own": 2}[task["text"]])
    result = study.wait()
    assert ([arm.mean for arm in result.arms], result.guarantee) == ([4, 4, 2], "proven")


def test_checks_are_spread_over_the_session(serve):
    study = serve(VOICES, CHECKS, people=9, session=12)
    firsts = set()
    for number in range(4):
        texts, _ = study.join(f"r{number}").rate_all(liking)
        places = [at for at, text in enumerate(texts) if "check" in text]
        assert [(at - before) // 4 for before, at in enumerate(places)] == [0, 1, 2]
        firsts.add(tuple(places))
    assert len(firsts) > 1


def test_whoever_fails_a_check_is_dropped_whole_and_frees_their_place(serve):
    study = serve(VOICES, CHECKS, people=1, session=12, grace=60)
    answers = iter([5, 5, 1])
    _, last = study.join("ann").rate_all(lambda text: next(answers) if "check" in text else 1)
    assert last.json()["outcome"] == "failed"
    study.join("bob").rate_all(liking)
    result = study.wait()
    assert {row.rater for row in study.rows("counted")} == {"bob"}
    assert (result.people, result.arms[0].mean) == (1, 5)


def test_whoever_leaves_frees_their_place_and_is_paid_but_not_counted_if_they_return(serve):
    study = serve(VOICES, people=2, session=3, lease=60, grace=600)
    slow = study.join("slow")
    slow.put(slow.task(), 1)
    study.join("ann").rate_all(liking)
    assert study.join("bob").ask().json()["outcome"] == "full"
    state = study.dashboard()
    assert (state["waiting"]["rater"], state["recruit"]["most"]) == ("slow", 0)
    assert [item["mean"] for item in state["items"]] == [5, 3, 1]

    study.let_pass(61)
    state = study.dashboard()
    assert (state["waiting"], state["recruit"]["most"]) == (None, 1)
    texts, last = slow.rate_all(lambda text: 1)
    assert (len(texts), last.json()["outcome"]) == (2, "completed")
    study.join("bob").rate_all(liking)
    assert study.export("raters.csv")[0]["note"] == "finished after the lease"
    result = study.wait()
    assert (result.people, result.arms[0].mean) == (2, 5)
    assert [row.status for row in study.rows() if row.rater == "slow"] == [
        "excluded",
        *["late"] * 2,
    ]


def test_declining_in_mid_session_frees_the_place_and_nothing_more_is_stored(serve):
    study = serve(VOICES, people=1, session=3)
    ann = study.join("ann")
    task = ann.task()
    study.http.post("/api/declines", json={"key": study.key, "rater": "ann"})
    ann.put(task, 3)
    assert study.rows() == []
    assert study.export("raters.csv")[0]["outcome"] == "no_consent"
    assert study.join("bob").ask().status_code == 200


def test_a_skip_leaves_a_hole_and_is_not_replaced(serve):
    study = serve(VOICES, people=1, session=6, grace=60)
    ann = study.join("ann")
    ann.skip(ann.task())
    assert len(ann.rate_all()[0]) == 5
    assert study.wait().samples == 5


def test_a_session_goes_on_after_a_restart_that_changes_the_limits(serve):
    before = serve(VOICES, people=1, session=6)
    ann = before.join("ann")
    ann.put(ann.task(), 3)
    task = ann.task()
    before.interrupt()
    after = serve(VOICES, people=2, session=3, grace=60)
    assert after.join("ann").task() == task
    assert [len(after.join(name).rate_all()[0]) for name in ("ann", "bob")] == [5, 3]
    result = after.wait()
    assert (result.people, result.samples, result.guarantee) == (2, 9, "proven")


def test_going_on_past_sessions_that_a_stop_cut_short_lowers_the_label(serve):
    before = serve(VOICES, people=9, session=3, grace=60)
    slow = before.join("slow")
    slow.task()
    before.join("fast").rate_all()
    before.dashboard("stop")
    assert slow.ask().json()["study_over"]
    assert before.join("newcomer").ask().json()["outcome"] == "full"
    stopped = before.wait()
    assert (stopped.guarantee, stopped.samples_unused) == ("approximate", 0)
    after = serve(VOICES, people=9, session=3)
    assert after.dashboard()["guarantee"] == "approximate"


def test_a_pause_lets_sessions_finish_and_begins_none(serve):
    study = serve(VOICES, people=9, session=3)
    ann = study.join("ann")
    ann.task()
    study.dashboard("pause")
    assert ann.rate_all()[1].json()["outcome"] == "completed"
    assert study.join("bob").ask().headers["Bestk-Wait"] == "paused"


def test_a_choice_with_only_a_budget_runs_as_sessions_of_duels(serve):
    study = serve(VOICES, 'screen = "choice"\nratings_per_rater = 6', budget=13, grace=60)
    for name in ("ann", "bob"):
        rater = study.join(name)
        while (response := rater.ask()).status_code == 200:
            first, second = (each["text"] for each in response.json()["stimuli"])
            assert first[1] == second[1]
            rater.send(response.json(), {"choice": "A" if first < second else "B"})
    result = study.wait()
    assert (result.duels, result.people, result.samples) == (True, 2, 12)
    assert (result.arms[0].mean, result.arms[2].mean) == (1, 0)
    assert all(row.value == (row.arm < row.rival) for row in study.rows("counted"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": 0}, "--people must be"),
        ({"people": 5, "session": 1}, "--session 2 or more"),
        ({"session": 6, "budget": 5}, "less than one session"),
        ({"people": 5, "algorithm": "bilateral"}, "independent samples"),
        ({"items": "item,content,text\na,1,a\nb,2,b\n", "by": "wins"}, "no content in common"),
    ],
)
def test_a_study_that_cannot_work_is_refused(serve, options, message):
    with pytest.raises(InputError, match=message):
        serve(**{"items": VOICES} | options)


def test_the_export_has_the_content_and_says_that_a_rater_failed(serve):
    study = serve(VOICES, CHECKS, people=1, session=12)
    answers = iter([5, 5, 1])
    study.join("ann").rate_all(lambda text: next(answers) if "check" in text else 1)
    rows = [row for row in study.export() if row["status"] == "excluded"]
    assert len(rows) >= 8
    assert all("failed the checks" in row["meta"] for row in rows)
    assert all(row["content"] == row["stimulus"][1] for row in rows)


@pytest.mark.parametrize(
    ("checks", "options", "advice"),
    [(1, {}, "add [[checks]]"), (2, {"people": 5}, "lower `every`"), (2, {}, None)],
)
def test_checks_that_nobody_can_fail_are_warned_of(tmp_path, checks, options, advice):
    (items := tmp_path / "items.csv").write_text(VOICES)
    text = "".join(f'[[checks]]\ntext = "check {n}"\nanswer = 5\n' for n in range(checks))
    (file := tmp_path / "study.toml").write_text(text)
    raters = Raters(items=str(items), study=str(file), say=print, **options)
    notes = " ".join(raters.prepare(Settings(k=1, budget=9)).arm_set().notes)
    assert ("nobody can fail" in notes and advice in notes) == bool(advice)

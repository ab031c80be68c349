"""Who is let in, and the IDs to approve."""

import shutil
from pathlib import Path

import pytest

from bestk_framework import InputError
from bestk_raters.fieldwork.admission import read_ids


def refusal(study, id):
    """What the page is told beforehand, which opening a session must repeat."""
    told = study.http.get("/api/study", params={"key": study.key, "PROLIFIC_PID": id or ""}).json()
    opened = study.http.post("/api/sessions", json={"key": study.key, "rater": id})
    assert opened.json().get("refused") == told["refused"]
    assert opened.is_success == (told["refused"] is None)
    return told["refused"]


def test_a_placeholder_is_no_id_and_a_study_can_insist_on_one(serve):
    study = serve(people=9)
    for unfilled in "{{%PROLIFIC_PID%}}", "${e://Field/PID}":
        assert refusal(study, unfilled) == "unfilled_id"
    assert [refusal(study, id) for id in (None, "guest-1")] == [None, None]
    study.interrupt()
    study = serve(study="[panel]\nrequire_id = true", people=9)
    ids = None, " ", "guest-2", "guest-1", "5f3a"
    assert [refusal(study, id) for id in ids] == ["no_id", "no_id", "no_id", None, None]
    assert len(study.export("raters.csv")) == 3


def test_those_who_saw_a_pilot_are_kept_out(serve, tmp_path):
    pilot = serve(people=9)
    pilot.join("done").rate_all()
    pilot.join("left").task()
    pilot.join("looked")
    pilot.interrupt()
    shutil.move(pilot.journal, tmp_path / "pilot.bestk")
    study = serve(people=9, keep_out=[tmp_path / "pilot.bestk"])
    assert [refusal(study, id) for id in ("done", "left", "looked")] == ["excluded"] * 2 + [None]


@pytest.mark.parametrize(
    "text",
    [
        "5f3a\r\n007\r\n",
        "\ufeff5f3a, 007",
        "Submission id;Participant id;Status\n1;5f3a;APPROVED\n2;007;RETURNED\n",
        "rater,outcome\n5f3a,completed\n007,failed\n",
    ],
)
def test_a_list_of_ids_is_read_as_people_save_it(tmp_path, text):
    (path := tmp_path / "ids.csv").write_text(text, encoding="utf-8")
    assert read_ids([path]) == {"5f3a", "007"}


def test_a_missing_pilot_is_an_error(tmp_path):
    for name in "pilot.bestk", "ids.txt":
        with pytest.raises(InputError, match=name):
            read_ids([tmp_path / name])


def test_the_ids_to_approve_are_those_with_the_code_and_smuggle_nobody_in(serve, bestk):
    study = serve(people=9)
    for id in "5f3a", None, "me,friend", "60b1":
        study.join(id).rate_all()
    study.join("busy").task()
    outcome = bestk("export", "items.bestk", "--approve")
    assert outcome.out.split() == ["5f3a", "60b1"]
    assert "Left out, since no panel gives such an ID: 1" in outcome.err


def test_a_report_after_a_withdrawal_says_what_happened(serve, bestk):
    study = serve(people=2)
    for name in "ann", "bob":
        study.join(name).rate_all()
    study.wait()
    bestk("withdraw", "items.bestk", "bob")
    bestk("report", "items.bestk", "-o", "report.html")
    for said in bestk("status", "items.bestk").out, Path("report.html").read_text("utf-8"):
        assert "Ratings were removed" in said
        assert "interrupted" not in said

"""The HTTP API, as another front end would use it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest


def test_a_rater_gets_each_item_once_and_then_a_code(serve):
    study = serve()
    texts, last = study.join("ann").rate_all()
    assert sorted(texts) == ["about a", "about b", "about c"]
    assert last.status_code == 410
    assert last.json()["code"]
    assert study.join("ann").ask().json()["code"] == last.json()["code"]
    assert study.join("bob").ask().status_code == 200


def test_a_task_stays_the_same_until_it_is_answered_in_any_browser(serve):
    study = serve()
    first, second = study.join("ann"), study.join(" ann ")
    task = first.task()
    assert second.task() == task
    second.put(task, 4)
    assert first.task()["task"] != task["task"]


def test_the_first_answer_stands_however_often_it_is_sent(serve):
    study = serve()
    ann = study.join("ann")
    task = ann.task()
    with ThreadPoolExecutor(8) as pool:
        assert {r.status_code for r in pool.map(lambda _: ann.put(task, 4), range(8))} == {200}
    assert ann.put(task, 1).json() == {"value": 4}
    assert [(row.value, row.status, row.slot, row.rater) for row in study.rows()] == [
        (4, "counted", 0, "ann")
    ]


def test_values_off_the_scale_are_refused_and_leave_the_task_open(serve):
    study = serve()
    ann = study.join("ann")
    task = ann.task()
    path = f"/api/tasks/{task['task']}"
    for value in ["0", "5.01", '"3"', "true", "null", "[3]", "NaN", "1e999", "9" * 400]:
        response = study.http.put(path, content=f'{{"value": {value}}}', headers=ann.headers)
        assert response.status_code == 422, value
    assert study.rows() == []
    assert ann.put(task, 3.5).status_code == 200


def test_bad_bodies_get_a_4xx(serve):
    study = serve()
    session = {"key": study.key}
    bodies = [
        (b"{", 400),
        (b"\xff\xfe\xfd", 400),
        (b"[" * 5000, 400),
        (b"[]", 422),
        (b" " * 100_000, 413),
        (iter([b" " * 5000] * 3), 413),
        (json.dumps(session | {"rater": "x" * 201}), 422),
        (json.dumps(session | {"rater": "\ud800"}), 422),
        (json.dumps(session | {"rater": ["ann"]}), 422),
        (json.dumps(session | {"parameters": {"STUDY_ID": {}}}), 422),
    ]
    statuses = [study.http.post("/api/sessions", content=body).status_code for body, _ in bodies]
    assert statuses == [status for _, status in bodies]
    assert study.dashboard()["raters"] == []


def test_each_key_opens_only_its_own_doors(serve):
    study = serve()
    assert min(len(study.key), len(study.dashboard_key)) >= 24
    for wrong in ["", "wröng", study.dashboard_key]:
        assert study.http.post("/api/sessions", json={"key": wrong}).status_code == 403
        for path in ["/", "/api/study", "/api/preview"]:
            assert study.http.get(path, params={"key": wrong}).status_code == 403
    key = {"key": study.key}
    for path in ["/dashboard", "/api/dashboard", "/api/dashboard/export.csv"]:
        assert study.http.get(path, params=key).status_code == 403
    assert study.http.post("/api/dashboard/stop", params=key).status_code == 403
    assert study.http.post("/api/tasks").status_code == 401
    page = study.http.get("/", params=key)
    assert study.dashboard_key not in page.text
    assert page.headers["referrer-policy"] == "no-referrer"


def test_one_rater_cannot_answer_or_skip_anothers_task(serve):
    study = serve()
    ann, bob = study.join("ann"), study.join("bob")
    task = ann.task()
    assert bob.put(task, 1).status_code == bob.skip(task).status_code == 404
    assert ann.task() == task


def test_raters_without_an_id_are_different_guests(serve):
    study = serve()
    assert study.join(None).headers != study.join("").headers


def test_media_is_served_in_ranges_under_an_address_that_names_nothing(serve, media):
    files = [media(f"secret-{name}.wav", shade).read_bytes() for shade, name in enumerate("ab")]
    study = serve("item,media\nsecret-a,secret-a.wav\nsecret-b,secret-b.wav\n")
    task = study.join("ann").task()
    whole = study.http.get(task["media"])
    part = study.http.get(task["media"], headers={"Range": "bytes=100-199"})
    assert whole.content in files
    assert whole.headers["content-type"] == "audio/wav"
    assert (part.status_code, part.content) == (206, whole.content[100:200])
    page = study.http.get("/", params={"key": study.key})
    assert "secret" not in f"{task}{whole.headers}{page.text}"
    for path in ["/media/secret-a.wav", "/media/items.csv", "/static/%2e%2e/roster.py"]:
        assert study.http.get(path).status_code == 404


def test_a_preview_records_nothing(serve, media):
    media("a.png"), media("b.png", 9)
    study = serve("item,media\na,a.png\nb,b.png\n")
    shown = study.http.get("/api/preview", params={"key": study.key}).json()
    assert study.http.get(shown["media"]).content.startswith(b"\x89PNG")
    assert study.dashboard()["raters"] == study.rows() == []


def test_the_export_keeps_the_panels_parameters_and_defuses_formulas(serve):
    study = serve("item,text\n=a,=1+1\n=b,=2+2\n")
    rater = study.join("=cmd()", parameters={"STUDY_ID": "s1", "SESSION_ID": "s2", "x": "y"})
    rater.put(rater.task(), 2)
    (row,) = study.export()
    assert [row[column][:2] for column in ("arm", "rater", "stimulus")] == ["'="] * 3
    assert json.loads(row["meta"]).keys() == {"STUDY_ID", "SESSION_ID", "task", "seconds"}


@pytest.mark.parametrize(
    ("ending", "code", "url"),
    [
        ('code = "A B"\nurl = "http://127.0.0.1/{code}?r={rater}"', "A B", "/A%20B?r=a%26b"),
        ('url = "http://127.0.0.1/done?cc=C0DE"', "C0DE", "/done?cc=C0DE"),
    ],
)
def test_an_ending_has_its_code_and_a_url_with_the_values_quoted(serve, ending, code, url):
    _, last = serve(study=f"[endings.completed]\n{ending}").join("a&b").rate_all()
    assert (last.json()["code"], last.json()["url"]) == (code, f"http://127.0.0.1{url}")

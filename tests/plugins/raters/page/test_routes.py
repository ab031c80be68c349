"""The HTTP API of the screens, as another front end would use it."""


def test_side_by_side_takes_a_value_for_each_and_serves_each_file_unnamed(serve, media):
    files = [media(f"secret-{name}.wav", n).read_bytes() for n, name in enumerate("rab")]
    items = "item,media,reference\n" + "".join(f"{x},secret-{x}.wav,secret-r.wav\n" for x in "ab")
    study = serve(items, "screen = 'side-by-side'", people=5)
    ann = study.join("ann")
    task = ann.task()
    preview = study.http.get("/api/preview", params={"key": study.key}).json()
    for shown in (preview, task):
        assert "secret" not in str(shown)
        got = [study.http.get(x["media"]).content for x in [shown["reference"], *shown["stimuli"]]]
        assert (got[0], set(got[1:])) == (files[0], set(files[1:]))
    for number in ("3", "-1", "x"):
        assert study.http.get(f"/media/{task['task']}/{number}").status_code == 404
    for body in [{"value": 3}, {"values": [3]}, {"values": [3, 6]}, {"values": [3, None]}]:
        assert ann.send(task, body).status_code == 422, body
    assert ann.send(task, {"values": [2, 5]}).json() == {"values": [2, 5]}
    assert ann.send(task, {"values": [1, 1]}).json() == {"values": [2, 5]}
    assert {row.stimulus: row.value for row in study.rows()} == {
        f"secret-{'rab'[files.index(file)]}.wav": x for file, x in zip(got[1:], (2, 5), strict=True)
    }


def test_a_choice_takes_no_preference_only_if_the_study_allows_it(serve):
    ann = serve(study="screen = 'choice'", people=5).join("ann")
    task = ann.task()
    for body in [{"choice": "none"}, {"choice": ["A"]}, {"value": 1}]:
        assert ann.send(task, body).status_code == 422, body
    assert ann.send(task, {"choice": "B"}).json() == {"choice": "B"}
    assert ann.send(task, {"choice": "A"}).json() == {"choice": "B"}


def test_a_comment_is_asked_once_and_must_be_short_text(serve):
    study = serve(study="comment = true")
    ann = study.join("ann")
    assert ann.rate_all()[1].json()["comment"]
    for text, status in [("null", 422), (f'"{"x" * 2001}"', 422), (r'"cut \ud83d"', 200)]:
        body = f'{{"text": {text}}}'
        reply = study.http.put("/api/comment", content=body, headers=ann.headers)
        assert reply.status_code == status
    assert not ann.ask().json()["comment"]


def test_declining_ends_a_session_under_way_and_stores_no_stranger(serve):
    study = serve(study="endings.no_consent.code = 'NO'")
    ann = study.join("ann")
    ann.put(ann.task(), 3)
    for id in ("ann", "stranger"):
        reply = study.http.post("/api/declines", json={"key": study.key, "rater": id}).json()
        assert reply == {"known": id == "ann", "code": "NO", "url": None}
    assert ann.ask().json()["outcome"] == "no_consent"
    assert len(study.dashboard()["raters"]) == 1


def test_a_wrong_link_is_refused_in_the_studys_language(serve):
    refusal = serve(study="language = 'es'").http.get("/", params={"key": "wrong"})
    assert (refusal.status_code, "Este enlace" in refusal.text) == (403, True)

"""Side by side, a choice, practice, a comment and other languages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

PLAYING = "[...document.querySelectorAll('audio')].map(clip => !clip.paused)"


@pytest.fixture
def every_kind(media, clip):
    """Two items, on four contents: a text, an image, a sound and a video, each with a reference."""
    rows = ["item,content,text,media,reference"]
    for shade, item in enumerate(["secret-x", "secret-y", "secret-ref"]):
        media(f"{item}.png", shade), media(f"{item}.wav", shade), clip("vp8.webm", f"{item}.webm")
    for item, caption in (("secret-x", "better"), ("secret-y", "worse")):
        rows.append(f"{item},secret-text,{caption} words,,the source")
        for kind in ("png", "wav", "webm"):
            rows.append(f"{item},secret-{kind},{caption},{item}.{kind},secret-ref.{kind}")
    return "\n".join(rows)


def each_task(rater, count):
    """Yields whether the better item comes first, once the task's media is there."""
    kinds = set()
    for number in range(1, count + 1):
        page = rater.at_task(number).page
        expect(rater.hint).to_contain_text("Choose")
        expect(page.get_by_role("heading", level=2)).to_have_text(["Reference", "A", "B"])
        assert rater.fits()
        assert "secret" not in page.content()
        kinds.add(tuple(page.locator(tag).count() for tag in ("img", "audio", "video")))
        yield "better" in page.locator(".panel").nth(1).inner_text()
    assert kinds == {(0, 0, 0), (3, 0, 0), (0, 3, 0), (0, 0, 3)}


def test_side_by_side_works_for_every_kind_on_a_phone_by_keyboard(serve, arrive, every_kind):
    study = serve(every_kind, "screen = 'side-by-side'\nscale = [0, 100]", people=5, session=8)
    rater = arrive(study.link, 320).press("Tab", "Tab", "Enter")
    for is_better_first in each_task(rater, 4):
        first, second = ("85", "7") if is_better_first else ("7", "85")
        rater.press(*first, "Enter")
        expect(rater.page.get_by_role("slider", name="B")).to_be_focused()
        rater.press(*second, "Enter")
    expect(rater.code).to_be_visible()
    ratings = sorted((row.arm, row.value) for row in study.rows("counted"))
    assert ratings == [("secret-x", 85)] * 4 + [("secret-y", 7)] * 4


def test_a_choice_works_for_every_kind_on_a_phone_by_keyboard(serve, arrive, every_kind):
    study = serve(every_kind, "screen = 'choice'\nno_preference = true", people=5, session=4)
    rater = arrive(study.link, 320).press("Tab", "Tab", "Enter")
    for number, is_better_first in enumerate(each_task(rater, 4)):
        rater.press("0" if number == 0 else "a" if is_better_first else "b", "Enter")
    expect(rater.code).to_be_visible()
    for_x = [r.value if r.arm == "secret-x" else 1 - r.value for r in study.rows("counted")]
    assert for_x == [0.5, 1, 1, 1]


def test_starting_one_clip_stops_the_others(serve, arrive, media):
    for shade, name in enumerate("abr"):
        media(f"{name}.wav", shade, seconds=60)
    items = "item,media,reference\na,a.wav,r.wav\nb,b.wav,r.wav\n"
    rater = arrive(serve(items, "screen = 'side-by-side'", people=5, session=2).link).agree()
    for keys, playing in [("p", 1), ("r", 0), (["3", "Enter", "p"], 2)]:
        rater.press(*keys).page.wait_for_timeout(50)
        assert rater.page.evaluate(PLAYING) == [n == playing for n in range(3)]


def test_practice_does_not_count_and_a_comment_reaches_the_export(serve, arrive, media):
    media("example.png")
    study = serve(
        "item,text\na,about a\nb,about b\n",
        '''
        language = "de"
        instructions = """So geht es:
        1. Lesen
        2. <b>Bewerten</b>"""
        comment = true
        words.next = "Los"
        practice = [{ text = "Ein Satz", note = "Eher schlecht." }, { media = "example.png" }]
        ''',
    )
    rater = arrive(study.link, 320)
    page = rater.page
    expect(page.locator("html")).to_have_attribute("lang", "de")
    expect(page.locator("#welcome ol li")).to_have_text(["Lesen", "<b>Bewerten</b>"])
    rater.click("Ich stimme zu").sees("Eher schlecht.").press("1", "Enter").sees("Übung 2 von 2")
    page.reload()
    rater.sees("Übung 2 von 2").press("1").click("Los").sees("Die Übung ist beendet")
    assert study.rows() == []
    rater.press("4", "Enter").sees("Aufgabe 2").press("5", "Enter").sees("noch etwas mitteilen")
    page.get_by_role("textbox").fill("Zu leise,\naber schön")
    with page.expect_response("**/api/comment"):
        rater.press("Tab", "Enter")
    expect(rater.code).to_have_text(re.compile(r"\w{8}"))
    assert [row.value for row in study.rows("counted")] == [4, 5]
    assert "aber sch" in str(study.export())


def test_a_page_that_reads_from_the_right_has_its_scale_and_labels_that_way(serve, arrive):
    study = serve(study="language = 'he'\nscale = [0, 10]\nlabels = ['רע', 'טוב']")
    page = arrive(study.link, 320).agree().page
    places = [page.get_by_role("radio").first, page.get_by_role("radio").last]
    places += page.locator(".marks bdi").all()
    low, high, low_label, high_label = (each.bounding_box()["x"] for each in places)
    assert min(low, low_label) > 160 > max(high, high_label)

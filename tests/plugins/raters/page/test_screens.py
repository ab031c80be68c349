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


THREE = "item,text\na,about a\nb,about b\nc,about c\n"
SLIDERS = "screen = 'side-by-side'\nscale = [0, 100]\n"


def test_a_scale_in_the_instructions_keeps_its_numbers_and_signs(serve, arrive):
    study = serve(study=r'instructions = "5. Excellent\n4. Good\n1. Bad\n\n+ 3 more\n- 3 less"')
    page = arrive(study.link, 320).sees("Excellent").page
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    markers = [node["name"]["value"] for node in tree if node["role"]["value"] == "ListMarker"]
    assert markers == ["5. ", "4. ", "1. "]
    assert "+ 3 more\n- 3 less" in page.locator("#welcome").inner_text()


def test_tab_and_enter_after_the_last_slider_send_the_ratings_and_skip_asks_first(serve, arrive):
    study = serve(THREE, SLIDERS, people=5, session=3)
    rater = arrive(study.link, 320).agree().press("7", "Tab", "8", "Tab", "9")
    rater.page.get_by_role("button", name="Skip").tap()
    expect(rater.hint).to_contain_text("discards your answers", timeout=5000)
    rater.page.get_by_role("slider").last.focus()
    expect(rater.press("Tab", "Enter").code).to_be_visible()
    assert sorted(row.value for row in study.rows()) == [7, 8, 9]


def test_a_reload_keeps_the_sliders_of_that_task_and_a_half_written_comment(serve, arrive):
    items = "item,content,text\n" + "".join(f"{x},{n},{x}{n}\n" for x in "abc" for n in "12")
    study = serve(items, SLIDERS + "comment = true", people=5, session=6)
    rater = arrive(study.link, 320).agree()
    page = rater.page
    page.get_by_role("slider", name="A").tap()
    page.get_by_role("slider", name="C").press("0")
    page.reload()
    rater.readings("50", "–", "0").press("Enter", "8", "Enter").at_task(2)
    page.reload()
    rater.readings(*"–––").press(*["1", "Enter"] * 3)
    page.get_by_role("textbox").fill("Too qui")
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("Too qui")
    assert sorted(row.value for row in study.rows()) == [0, 1, 1, 1, 8, 50]


@pytest.mark.parametrize("width", [320, None], ids=["phone", "laptop"])
@pytest.mark.parametrize(
    "source", ["A long source. " * 200, "r.png", "r.wav"], ids=["text", "image", "audio"]
)
def test_the_reference_stays_in_view_and_covers_no_slider_that_has_the_focus(
    serve, arrive, media, width, source
):
    media("r.png"), media("r.wav")
    items = "item,text,reference\n" + "".join(f"{n},about {n},{source}\n" for n in range(8))
    rater = arrive(serve(items, SLIDERS, people=5, session=8).link, width).agree().settled()
    is_on_top = """element => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    rater.page.get_by_role("slider").last.focus()
    for key in "1gfdba":
        assert rater.press(key).page.locator(":focus").evaluate(is_on_top), key
        expect(rater.page.locator(".reference")).to_be_in_viewport(ratio=0.99)


@pytest.fixture
def listener(serve, arrive, media):
    def start(*lengths):
        for shade, (name, seconds) in enumerate(zip("rab", lengths, strict=True)):
            media(f"{name}.wav", shade, seconds)
        items = "item,media,reference\na,a.wav,r.wav\nb,b.wav,r.wav\n"
        rater = arrive(serve(items, "screen = 'side-by-side'", people=5, session=2).link).agree()
        expect(rater.hint).to_contain_text("Choose")
        return rater

    return start


def plays(page, number):
    """Waits until that clip alone plays, and returns its position."""
    page.wait_for_function(f"() => {PLAYING}.every((is, n) => is === (n === {number}))")
    return page.locator("audio").nth(number).evaluate("clip => clip.currentTime")


@pytest.mark.parametrize(("length", "is_in_place"), [(90, True), (100, False)])
def test_equally_long_clips_switch_at_the_same_position_unless_the_rater_says_otherwise(
    listener, length, is_in_place
):
    rater = listener(90, 90, length)
    page = rater.press("r").page
    page.locator("audio").first.evaluate("clip => clip.currentTime = 40")
    assert (plays(rater.press("a").page, 1) >= 40) == is_in_place
    page.locator("audio").nth(1).evaluate("clip => clip.currentTime = 50")
    page.get_by_label("same position").click()
    assert (plays(rater.press("b").page, 2) >= 50) != is_in_place


def test_the_keys_go_on_working_after_a_click_on_a_player(listener):
    rater = listener(90, 90, 90)
    page = rater.page
    page.get_by_label("Audio B").click(position={"x": 25, "y": 27})
    plays(page, 2)
    plays(rater.press("r").page, 0)
    page.get_by_label("Audio B").click(position={"x": 220, "y": 27})  # Its timeline.
    page.wait_for_function("() => document.querySelectorAll('audio')[2].currentTime > 20")
    rater.press("4", "Enter", "2", "Enter")
    expect(rater.code).to_be_visible()


def test_a_paragraph_has_the_direction_of_most_of_its_words(serve, arrive):
    hebrew, english = "WhatsApp הוא יישום טוב!", "This one says שלום to all of you!"
    items = f'item,text\na,"{hebrew}\n{english}"\nb,"{hebrew}\n{english}."\n'
    texts = f"question = '{hebrew}'\ninstructions = '''{hebrew}\n\n{english}'''"
    rater = arrive(serve(items, f"language = 'he'\n{texts}").link, 320)
    for screen in ("#welcome", "#form"):
        for each in rater.page.locator(screen).get_by_text(hebrew).all():
            expect(each).to_have_css("direction", "rtl")
        expect(rater.page.locator(screen).get_by_text(english)).to_have_css("direction", "ltr")
        if screen == "#welcome":
            rater.agree()

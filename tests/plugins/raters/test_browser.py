"""The pages, in Chromium."""

import base64
import re

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
LABELS = 'labels = ["Bad", "Poor", "Fair", "Good", "Excellent"]\n'
DONE = '[endings.completed]\ncode = "DONE"\n'
MARKUP = "<img src=x onerror=alert(1)></script>"


def agree(page):
    page.get_by_role("button", name="I agree").click()
    return page


def at_task(page, number):
    expect(page.locator("#count")).to_contain_text(f"Task {number} of")


def rate(page, value):
    page.get_by_role("radio", name=str(value)).check()
    page.get_by_role("button", name="Next").click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= visualViewport.width")


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_whole_study_of_audio_and_images(serve, media, visit, device):
    media("voice.wav"), media("picture.png")
    items = "item,media\nvoice,voice.wav\npicture,picture.png\n"
    study = serve(items, f"play_to_end = true\n{LABELS}{DONE}", budget=2, grace=60)
    page = visit(f"{study.link}&PROLIFIC_PID=p1&STUDY_ID=s1&SESSION_ID=s2", **device)
    assert study.dashboard()["raters"] == []
    agree(page)
    for number in (1, 2):
        at_task(page, number)
        assert not re.search("voice|picture", page.content())
        if page.locator("audio").count():
            page.get_by_role("radio", name="5 Excellent").check()
            page.keyboard.press("Enter")
            expect(page.get_by_role("button", name="Next")).to_be_disabled()
            page.keyboard.press("p")
        else:
            page.get_by_role("radio", name="2 Poor").check()
            expect(page.get_by_role("img")).to_have_js_property("naturalWidth", 900)
        assert fits(page)
        page.get_by_role("button", name="Next").click()
    expect(page.locator("#code")).to_have_text("DONE")
    rows = {(r.arm, r.value, r.rater, r.meta["SESSION_ID"]) for r in study.rows("counted")}
    assert rows == {("voice", 5, "p1", "s2"), ("picture", 2, "p1", "s2")}

    page.goto(study.dashboard_link)
    expect(page.locator("#status")).to_have_text("budget spent")
    expect(page.locator("#items tr").first).to_contain_text("voice")
    assert fits(page)


def test_seeking_to_the_end_is_not_playing_to_it(serve, media, visit):
    media("a.wav", 1, seconds=20), media("b.wav", 2, seconds=20)
    page = agree(visit(serve("item,media\na,a.wav\nb,b.wav\n", "play_to_end = true").link))
    page.get_by_role("radio", name="3").check()
    page.locator("audio").evaluate(
        "a => new Promise(done => { a.onended = done; a.currentTime = 19.9; a.play(); })"
    )
    expect(page.locator("#hint")).to_have_text("Play it all, to the end.")


def test_video_plays_and_a_slider_needs_a_choice_by_keyboard(serve, visit, tmp_path):
    page = visit("about:blank")
    film = page.evaluate("""async () => {
        const canvas = document.createElement("canvas");
        const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm"});
        const paint = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 30);
        const parts = [];
        recorder.ondataavailable = ({data}) => {
            parts.push(data);
            if (new Blob(parts).size > 500 && recorder.state == "recording") recorder.stop();
        };
        await new Promise(done => { recorder.onstop = done; recorder.start(100); });
        clearInterval(paint);
        return btoa(String.fromCharCode(...new Uint8Array(await new Blob(parts).arrayBuffer())));
    }""")
    for name in ("a.webm", "b.webm"):
        (tmp_path / name).write_bytes(base64.b64decode(film))
    study = serve("item,media\na,a.webm\nb,b.webm\n", "scale = [0, 100]\nplay_to_end = true")
    page.goto(study.link)
    page.keyboard.press("Tab"), page.keyboard.press("Tab"), page.keyboard.press("Enter")
    at_task(page, 1)
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    page.keyboard.press("p")
    expect(page.locator("#hint")).to_have_text("Choose a rating.")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("slider", name="How do you rate this?")).to_be_focused()
    page.keyboard.type("100"), page.keyboard.press("ArrowLeft"), page.keyboard.press("Enter")
    at_task(page, 2)
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "not chosen yet")
    assert [row.value for row in study.rows()] == [99]


def test_reloads_double_clicks_tabs_and_going_back_neither_lose_nor_repeat(serve, visit):
    study = serve(study=DONE)
    page = agree(visit(study.link))
    at_task(page, 1)
    text = page.locator("#text").inner_text()
    page.reload()
    expect(page.locator("#text")).to_have_text(text)
    tab = page.context.new_page()
    tab.goto(study.link)
    expect(tab.locator("#text")).to_have_text(text)

    page.keyboard.press("4")
    page.get_by_role("button", name="Next").dblclick()
    at_task(page, 2)
    rate(tab, 1)
    at_task(tab, 2)
    page.goto("about:blank")
    rate(tab, 2)
    at_task(tab, 3)
    page.go_back()
    at_task(page, 3)
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("#code")).to_have_text("DONE")
    assert [row.value for row in study.rows()] == [4, 2, None]


def test_the_page_works_in_a_folder_behind_a_proxy(serve, media, visit):
    media("a.png"), media("b.png", 9)
    study = serve("item,media\na,a.png\nb,b.png\n")

    def proxy(route):
        if "/study/" in route.request.url:
            route.fulfill(response=route.fetch(url=route.request.url.replace("/study/", "/", 1)))
        else:
            route.abort()

    page = visit("about:blank")
    page.route("**/*", proxy)
    page.goto(study.link.replace("/?", "/study/?"))
    rate(agree(page), 3)
    at_task(page, 2)
    page.unroute_all(behavior="ignoreErrors")
    assert len(study.rows("counted")) == 1


def test_a_preview_leaves_no_trace_and_gives_no_code(serve, visit):
    study = serve()
    page = agree(visit(f"{study.link}&preview"))
    for number in range(1, 6):
        at_task(page, number)
        page.keyboard.press("3"), page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("end of the preview")
    expect(page.locator("#code")).to_be_hidden()
    assert study.dashboard()["raters"] == []


def test_the_dashboard_follows_pauses_stops_exports_and_shows_text_as_text(serve, visit):
    items = f"item,text\n{MARKUP},{MARKUP}1\nb,{MARKUP}2\n"
    study = serve(items, f"title = '{MARKUP}'\ninstructions = '- {MARKUP}'", grace=60)
    board = visit(study.dashboard_link)
    expect(board.get_by_text("More raters are needed")).to_be_visible()
    board.get_by_role("button", name="Pause").click()
    expect(board.locator("#status")).to_have_text("paused")

    page = agree(visit(f"{study.link}&PROLIFIC_PID={MARKUP}"))
    expect(page.get_by_role("heading", level=1)).to_have_text("The study is paused")
    board.get_by_role("button", name="Resume").click()
    expect(page.locator("#text")).to_contain_text(MARKUP)
    rate(page, 3)
    expect(board.locator("#counted")).to_have_text("1")
    expect(board.locator("#raters th")).to_have_text(MARKUP)
    assert board.locator("img").count() == page.locator("img").count() == 0

    with board.expect_download() as download:
        board.get_by_role("link", name="Export CSV").click()
    assert ",3.0,counted," in download.value.path().read_text(encoding="utf-8")
    board.once("dialog", lambda dialog: dialog.accept())
    board.get_by_role("button", name="Stop").click()
    expect(board.locator("#status")).to_have_text("stopped")
    page.reload()
    expect(page.get_by_text("The study has ended")).to_be_visible()

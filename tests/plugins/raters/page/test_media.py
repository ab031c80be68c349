"""Media in Chromium: nobody rates what they could not see or hear."""

import re
import wave

from playwright.sync_api import expect

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1080" height="2400"><circle r="{}"/></svg>'


def test_a_video_without_a_picture_takes_no_rating(serve, arrive, clip):
    files = ["theora.ogv", "prores.mov", "part2.mp4"]
    for name in files:
        clip(name)
    study = serve("item,media\n" + "".join(f"{name},{name}\n" for name in files))
    rater = arrive(study.link).agree()
    for number in (1, 2, 3):
        rater.at_task(number).sees("This could not be loaded").press("3", "Enter")
        expect(rater.hint).to_have_text("Try again, or skip this one.")
        rater.page.get_by_role("button", name="Skip").press("Enter")
    expect(rater.code).to_be_visible()
    assert [row.value for row in study.rows()] == [None] * 3


def test_a_clip_that_never_loads_takes_no_rating_and_skipping_its_check_is_no_miss(
    serve, arrive, media
):
    for shade, name in enumerate(["a.wav", "b.wav", "check.wav"]):
        media(name, shade)
    checks = "attention.allowed_misses = 0\nchecks = [{ media = 'check.wav', answer = 1 }]"
    study = serve("item,media\na,a.wav\nb,b.wav\n", checks)
    rater = arrive(study.link, service_workers="block")
    page, held = rater.page, []
    page.clock.install()
    page.route("**/media/*", lambda route: held.append(route))
    rater.agree().press("1", "Enter")
    expect(rater.hint).to_contain_text("Loading…")
    page.clock.fast_forward(10_000)
    page.locator("audio").dispatch_event("progress")  # A slow line is no fault.
    page.clock.fast_forward(10_000)
    expect(rater.hint).to_contain_text("Loading…")
    page.clock.fast_forward(6000)
    rater.sees("This could not be loaded").click("Skip").at_task(2).press("4", "Enter")
    assert [row.value for row in study.rows()] == [None]

    page.clock.fast_forward(16_000)
    for route in held:
        route.abort()
    page.unroute_all()
    rater.click("Try again")
    expect(rater.hint).to_be_empty()
    rater.click("Next").at_task(3)
    assert [row.value for row in study.rows("counted")] == [4]


def test_a_tall_transparent_image_is_the_same_in_the_dark_and_can_be_enlarged(
    serve, arrive, tmp_path
):
    for name, radius in (("a", 500), ("b", 600)):
        (tmp_path / f"{name}.svg").write_text(SVG.format(radius))
    rater = arrive(serve("item,media\na,a.svg\nb,b.svg\n").link, 360, color_scheme="dark").agree()
    expect(rater.page.get_by_role("img")).to_have_css("background-color", "rgb(255, 255, 255)")
    enlarged = rater.click("Enlarge").page.get_by_role("dialog").get_by_role("img")
    expect(enlarged).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(enlarged).to_have_css("width", "360px")
    rater.click("Actual size")
    expect(enlarged).to_have_css("width", re.compile("^1080"))
    rater.press("Escape")
    expect(rater.page.get_by_role("button", name="Enlarge")).to_be_focused()


def test_a_clip_that_stalls_after_it_has_begun_takes_no_rating_and_is_no_missed_check(
    serve, arrive, media, slow_line
):
    for shade, name in enumerate(["a.wav", "b.wav", "check.wav"]):
        media(name, shade, seconds=120)
    checks = "attention.allowed_misses = 0\nchecks = [{ media = 'check.wav', answer = 1 }]"
    study = serve("item,media\na,a.wav\nb,b.wav\n", checks)
    link = slow_line.link(study, until=600_000)
    rater = arrive(link, 320, before=lambda page: page.clock.install()).agree()
    page = rater.page

    def hears_the_start_and_rates():
        rater.press("p").page.wait_for_function("() => document.querySelector('audio').currentTime")
        page.get_by_role("radio", name="4").tap()
        page.get_by_role("button", name="Next").tap(force=True)
        expect(rater.hint).to_contain_text("Loading…", timeout=5000)
        page.clock.fast_forward(16_000)
        rater.sees("This could not be loaded")

    hears_the_start_and_rates()
    rater.click("Skip").at_task(2)
    hears_the_start_and_rates()
    slow_line.flows.set()
    expect(rater.hint).to_be_empty()
    rater.click("Next").at_task(3)
    assert [row.value for row in study.rows()] == [None, 4]


def test_on_a_slow_line_the_reference_loads_first_and_the_server_stays_in_reach(
    serve, arrive, media, slow_line
):
    for n in range(9):
        media(f"{n}.wav", n, seconds=10)
    items = "item,media,reference\n" + "".join(f"{n},{n}.wav,8.wav\n" for n in range(8))
    study = serve(items, "screen = 'side-by-side'", people=5, session=8)
    rater = arrive(slow_line.link(study, until=1000)).agree()
    page = rater.page
    with page.expect_response("**/api/tasks", timeout=15_000):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#connection")).to_be_hidden()
    reference = page.get_by_label("Audio Reference").get_attribute("src")[1:]
    assert reference in slow_line.asked[:2]
    slow_line.flows.set()
    expect(rater.hint).to_have_text("Choose a rating for A.")


def test_a_long_clip_that_runs_dry_while_it_plays_takes_no_rating_until_it_goes_on(
    serve, arrive, tmp_path, slow_line
):
    """Browsers fetch only the start of a long clip, so it is loaded and may still stall."""
    second = 192_000
    for name in ("a.wav", "b.wav"):
        with wave.open(str(tmp_path / name), "wb") as file:
            file.setparams((2, 2, second // 4, 0, "NONE", ""))
            file.writeframes(bytes(120 * second))
    link = slow_line.link(serve("item,media\na,a.wav\nb,b.wav\n"), until=100 * second)
    rater = arrive(link).agree().press("3")
    expect(rater.hint).to_be_empty()
    rater.page.locator("audio").evaluate("clip => { clip.currentTime = 98; clip.play(); }")
    expect(rater.hint).to_contain_text("Loading…")
    slow_line.flows.set()
    expect(rater.hint).to_be_empty()

"""The scale in Chromium: what is typed or tapped is what is stored."""

import pytest
from playwright.sync_api import expect


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize(
    ("scale", "off_scale", "typed", "values"),
    [
        ("scale = [1, 10]", "11", ["10", "1"], [10, 1]),
        ("scale = [0, 10]", "100", ["56", "107"], [6, 7]),
        ("scale = [0, 100]", "150", ["56", "100"], [56, 100]),
        ("scale = [-3, 3]", "1.5", ["-2", "13"], [-2, 3]),
        ("scale = [1, 5]\nstep = 0.5", "-2", ["3.5", "2,5"], [3.5, 2.5]),
    ],
)
def test_a_typed_number_is_that_value_or_none(serve, arrive, scale, off_scale, typed, values):
    study = serve(study=scale)
    rater = arrive(study.link).agree()
    for number, keys in enumerate(typed, 2):
        rater.press(*keys, "Enter").at_task(number)
    rater.press(*off_scale, "Enter")
    expect(rater.hint).to_have_text(f"{off_scale} is not on the scale.")
    assert [row.value for row in study.rows()] == values


def test_a_slider_has_each_label_at_its_point_and_takes_a_tap_where_it_rests(serve, arrive):
    study = serve(study='scale = [0, 100]\nlabels = ["Bad", "Poor", "", "", "Excellent"]')
    rater = arrive(study.link, 320).agree()
    page, slider = rater.page, rater.page.get_by_role("slider")
    slider.tap()
    expect(page.locator("output")).to_have_text("50")
    for mark in (page.get_by_text("25", exact=True), page.get_by_text("Poor", exact=True)):
        page.touchscreen.tap(centre(mark)[0], centre(slider)[1])
        assert abs(int(slider.input_value()) - 25) <= 1
    rater.click("Next").at_task(2)
    slider.tap()
    rater.click("Next").at_task(3)
    assert study.rows()[1].value == 50


def test_eleven_buttons_are_even_on_a_phone_and_a_double_tap_chooses_none(serve, arrive):
    rater = arrive(serve(study='scale = [0, 10]\nlabels = ["Never", "Always"]').link, 320)
    page = rater.page
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))
    rater.agree()
    boxes = [radio.bounding_box() for radio in page.get_by_role("radio").all()]
    assert [box["y"] for box in boxes] == [boxes[0]["y"]] * 11
    assert [box["width"] for box in boxes] == pytest.approx([boxes[0]["width"]] * 11, abs=0.5)
    assert boxes[0]["width"] >= 24
    assert rater.fits()

    five = page.get_by_role("radio", name="5")
    page.clock.run_for(300)
    page.touchscreen.tap(*centre(five))
    expect(five).not_to_be_checked()
    page.clock.run_for(300)
    page.touchscreen.tap(*centre(five))
    expect(five).to_be_checked()


SIX = "item,text\n" + "".join(f"{n},about {n}\n" for n in range(6))
SLIDERS = "screen = 'side-by-side'\nscale = [0, 100]\n"


def on_track(slider, share):
    box = slider.bounding_box()
    return box["x"] + 14 + share * (box["width"] - 28), box["y"] + box["height"] / 2


def test_a_finger_that_scrolls_from_a_slider_leaves_it_alone(serve, arrive):
    study = serve(SIX, SLIDERS, people=5, session=6)
    rater = arrive(study.link, 320).agree().press("5")
    page, sliders = rater.page, rater.page.get_by_role("slider").all()
    # From a rated track, from an untouched one, from a thumb, and after a sideways wobble.
    for slider, share, wobble in [(0, 0.86, 0), (1, 0.2, 0), (2, 0.5, 0), (1, 0.7, 20)]:
        x, y = on_track(sliders[slider], share)
        rater.swipe((x, y), *[(x + wobble, y)] * bool(wobble), (x + wobble + 4, y - 70))
        assert page.evaluate("scrollY") > 0 or wobble  # The browser takes that for no scroll.
        rater.readings("5", *"–––––").page.evaluate("scrollTo(0, 0)")

    rater.swipe(on_track(sliders[1], 0.2), on_track(sliders[1], 0.75))
    rater.swipe(on_track(sliders[2], 0.3)).readings("5", "75", "30", *"–––")
    rater.press("ArrowRight", "Enter", "1", "Enter", "2", "Enter", "3", "Enter")
    expect(rater.code).to_be_visible()
    assert sorted(row.value for row in study.rows()) == [1, 2, 3, 5, 31, 75]


@pytest.mark.parametrize("scale", ["[0, 100]", "[1, 5]"])
def test_the_keys_that_scroll_scroll_and_change_no_rating(serve, arrive, scale):
    study = serve(SIX, f"screen = 'side-by-side'\nscale = {scale}", people=5, session=6)
    rater = arrive(study.link, viewport={"width": 1280, "height": 400}).agree().press("3")
    for key, way in [("ArrowDown", 1), ("PageDown", 1), ("ArrowUp", -1), ("Home", -1)]:
        before = rater.page.evaluate("scrollY")
        assert way * (rater.press(key).page.evaluate("scrollY") - before) > 0, key
    rater.press("End", "PageUp", *["Enter", "4"] * 5, "Enter")
    expect(rater.code).to_be_visible()
    assert sorted(row.value for row in study.rows()) == [3, 4, 4, 4, 4, 4]


def test_from_right_to_left_a_tap_above_a_number_stores_that_number(serve, arrive):
    study = serve(SIX, "language = 'he'\nscale = [0, 100]\nlabels = ['רע', 'OK', 'טוב']")
    rater = arrive(study.link, 320).agree()
    page, slider = rater.page, rater.page.get_by_role("slider")
    for number, text in enumerate(["100", "50", "0"], 1):
        mark = page.locator(".marks").get_by_text(text, exact=True)
        rater.swipe((centre(mark)[0], centre(slider)[1])).readings(text).click("Next")
        rater.at_task(number + 1)
    assert [row.value for row in study.rows()] == [100, 50, 0]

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

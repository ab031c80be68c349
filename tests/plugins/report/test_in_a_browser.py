from itertools import pairwise

import numpy as np
import pytest

from bestk_framework import select_sync
from bestk_gaussian import Gaussian

NAMES = ["<script>document.title='x'</script>", '"><img src=x>{{ 7*7 }}', "評価 & " + "W" * 300]


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


def overflows(tab):
    return tab.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_names_stay_text_and_the_page_fetches_nothing(tab, coins, tmp_path):
    arms = coins(0.95, 0.5, 0.05)
    for arm, name in zip(arms, NAMES, strict=True):
        arm.name = name
    select_sync(arms, 2, scale="0:1", minimize=True, report=tmp_path / "r.html")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "r.html").as_uri())
    assert tab.locator(".ranking .name").all_inner_texts() == NAMES[::-1]
    assert tab.locator("script, img, link, [src], [href]").count() == 0
    assert len(requests) == 1
    dots = [dot.bounding_box()["x"] for dot in tab.locator(".mean").all()]
    assert dots == sorted(dots)
    for width in (390, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert not overflows(tab)


def test_a_phone_shows_every_column_and_whole_labels(tab, coins, tmp_path):
    arms = coins(*np.linspace(0.9, 0.1, 10))
    for arm in arms:
        arm.name = f"a long name for option {arm.name}"
    select_sync(arms, 2, scale="0:1", budget=300, report=tmp_path / "r.html")
    tab.set_viewport_size({"width": 360, "height": 800})
    tab.goto((tmp_path / "r.html").as_uri())
    boxes = [cell.bounding_box() for cell in tab.locator(".ranking tr.in td").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 360
    cut = "labels => labels.filter(label => label.scrollWidth > label.clientWidth).length"
    assert tab.locator(".x:visible").evaluate_all(cut) == 0


@pytest.mark.parametrize("k", [50, 150])
def test_print_has_every_selected_option(tab, tmp_path, k):
    result = select_sync(Gaussian(np.arange(300.0)), k, budget=900, report=tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    tab.emulate_media(media="print")
    printed = tab.locator("bdi:visible").all_inner_texts()
    tab.emulate_media(media="screen")
    assert set(result.selected) <= set(printed)


def test_six_thousand_arms_make_a_short_page_that_shows_the_boundary(tab, tmp_path):
    means = np.linspace(0, 3, 6000)
    result = select_sync(Gaussian(means), 500, budget=30_000, report=tmp_path / "r.html")
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto((tmp_path / "r.html").as_uri())
    beside = tab.locator("tr:has(+ .boundary) .name, .boundary + tr .name").all_inner_texts()
    assert beside == [arm.name for arm in result.ranked()[499:501]]
    assert tab.locator(".ranking .name").count() <= 40
    assert tab.locator(".all tbody tr").count() == 6000
    assert tab.evaluate("document.documentElement.scrollHeight") < 4500
    assert (tmp_path / "r.html").stat().st_size < 1_000_000


def test_the_rankings_axis_labels_stay_apart(tab, tmp_path):
    arms = Gaussian([0.8, 0.81, 0.79], sigma=0.02)
    select_sync(arms, 2, order=True, budget=500, cost=1, report=tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    for media, width in ("print", 700), ("screen", 320), ("screen", 800), ("screen", 1280):
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        boxes = [label.bounding_box() for label in tab.locator("th.interval span:visible").all()]
        assert min(b["x"] - a["x"] - a["width"] for a, b in pairwise(boxes)) > 4

"""The dashboard, in Chromium."""

import codecs

from playwright.sync_api import expect


def test_a_double_click_pauses_and_nothing_is_dropped_silently_with_the_server_down(serve, visit):
    study = serve(people=5)
    study.join("slow").task()
    study.join("Zoë").rate_all(lambda text: 4)
    board = visit(study.dashboard_link)
    expect(board.locator("#waiting")).to_contain_text('waits for the session of "slow"')
    expect(board.locator("#items")).to_contain_text("4.00")
    expect(board.locator("#recruit")).to_have_text("up to 3")
    expect(board.locator("#outcomes")).to_contain_text("1 completed")
    with board.expect_download() as download:
        board.get_by_role("link", name="Export raters").click()
    assert download.value.path().read_bytes().startswith(codecs.BOM_UTF8 + b"rater,outcome")

    board.get_by_role("button", name="Pause").dblclick(delay=150)
    expect(board.get_by_role("button", name="Resume")).not_to_have_attribute(
        "aria-disabled", "true"
    )
    assert study.dashboard()["paused"]

    study.interrupt()
    board.get_by_role("button", name="Resume").click()
    expect(board.get_by_role("alert")).to_contain_text("Resume did not get through")
    board.once("dialog", lambda dialog: dialog.accept())
    board.get_by_role("button", name="Stop").click()
    expect(board.get_by_role("alert")).to_contain_text("Stop did not get through")
    board.get_by_role("link", name="Export CSV").click()
    expect(board.get_by_role("alert")).to_contain_text("Nothing was exported")
    assert board.url == study.dashboard_link


def test_on_a_phone_300_items_leave_the_rest_in_reach_and_no_name_turns_a_sentence(serve, visit):
    names = ["a\u202eb", *(f"a system with a long name {n}" for n in range(299))]
    study = serve("item,text\n" + "".join(f"{name},{name}\n" for name in names), k=299)
    rater = study.join("ann")
    rater.put(rater.task(), 3)
    board = visit(study.dashboard_link, viewport={"width": 360, "height": 700})
    expect(board.locator("#items tr")).to_have_count(300)
    assert board.locator("#rater-link").bounding_box()["y"] < 700
    assert board.locator("#raters").bounding_box()["y"] < 2500
    assert board.locator("#items th").first.bounding_box()["width"] > 250
    assert board.evaluate("document.documentElement.scrollWidth") == 360
    text = board.locator("main").text_content()
    assert "\u202e" not in text
    assert "a\\u202eb" in text

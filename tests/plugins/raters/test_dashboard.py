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


def test_against_a_reference_it_shows_the_differences_and_rejects_no_reference(serve, visit):
    study = serve(people=5, k=None, versus="b", margin=0.5)
    study.join("ann").rate_all(lambda text: {"a": 5, "b": 3, "c": 2}[text[-1]])
    board = visit(study.dashboard_link)
    expect(board.locator("#items .tag")).to_have_text(["open", "reference", "open"])
    expect(board.locator('#items [data-heading="difference"]')).to_have_text(
        ["+2.000", "", "-1.000"]
    )
    expect(board.locator("#items .selected")).to_have_count(0)
    expect(board.locator("#headline")).to_contain_text("no more than 0.5 worse")


def test_an_order_shows_ranks_and_a_further_question_its_own_table(serve, visit):
    questions = "".join(f'[[questions]]\nname = "{n}"\nquestion = "<b>{n}?"\n' for n in "xy")
    study = serve(study=questions, people=5, k=3, order=True)
    board = visit(study.dashboard_link)
    expect(board.locator('#items [data-heading="rank"]')).to_have_text(["1–3"] * 3)
    expect(board.locator("#title1")).to_contain_text("y: <b>y?")
    expect(board.locator("#items1 tr")).to_have_count(3)


def test_raters_can_be_filtered_in_the_rows_own_words_and_no_id_hides_a_state(serve, visit):
    study = serve(people=9)
    study.join("x" * 200).rate_all()
    study.join("busy").task()
    study.dashboard("pause")
    board = visit(study.dashboard_link, viewport={"width": 320, "height": 700})
    study.join("idle").ask()
    totals = ["3 in all", "1 at work", "1 waiting", "1 completed"]
    expect(board.locator("#outcomes button:visible")).to_have_text(totals)
    expect(board.locator("#raters .tag")).to_have_text(["waiting", "at work", "completed"])
    expect(board.locator("#present")).to_have_text("1")
    board.get_by_role("button", name="1 completed").click()
    expect(board.locator("#raters .tag")).to_have_text(["completed"])
    state = board.locator("#raters .tag").bounding_box()
    assert state["x"] + state["width"] < 320
    expect(board.locator("#approve")).to_have_value("x" * 200)

"""Consent, codes and the way back to the panel, in Chromium, with a server that comes and goes."""

import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

TWO = "item,text\na,about a\nb,about b\n"
CODES = 'endings.completed.code = "DONE"\nendings.no_consent.code = "NO"\n'
IS_KEPT = "async () => (await navigator.serviceWorker.ready) && !!(await caches.match(location))"


def wait_until_kept(page):
    while not page.evaluate(IS_KEPT):
        page.wait_for_timeout(20)


def test_each_ending_goes_back_to_the_panel_with_its_code(serve, arrive, panel):
    names = ("completed", "failed", "no_consent", "full")
    endings = "".join(
        f"endings.{name} = {{ code = '{name}', url = '{panel.url}/?cc={{code}}&id={{rater}}' }}\n"
        for name in names
    )
    checks = "attention.allowed_misses = 0\nchecks = [{ text = 'Answer 1', answer = 1 }]\n"
    study = serve(TWO, f"max_raters = 1\n{checks}{endings}")
    rater = arrive("about:blank", before=lambda page: page.clock.install())

    def visit_as(id):
        rater.page.goto(f"{study.link}&PROLIFIC_PID={id}")
        return rater

    def leaves_with(code):
        expect(rater.code).to_have_text(code)
        rater.sees("in a few seconds").page.clock.fast_forward(5000)
        expect(rater.heading).to_have_text("The panel")

    visit_as("p1").click("I do not agree")
    leaves_with("no_consent")
    assert "failed&" not in visit_as("p2").page.content()
    rater.agree().press("5", "Enter")
    leaves_with("failed")
    visit_as("p3").agree()
    for number in (1, 2, 3):
        rater.at_task(number).press("1", "Enter")
    leaves_with("completed")
    visit_as("p4")  # Told at once, with no consent asked.
    leaves_with("full")
    codes = ["no_consent", "failed", "completed", "full"]
    assert panel.visits == [(f"/?cc={code}&id=p{n}", None) for n, code in enumerate(codes, 1)]

    rater.page.go_back()
    expect(rater.code).to_have_text("full")
    expect(rater.page.locator("#returning")).to_be_hidden()


def test_declining_survives_a_reload_and_says_only_what_is_true(serve, arrive):
    study = serve(TWO, CODES)
    rater = arrive(f"{study.link}&PROLIFIC_PID=new").click("I do not agree")
    rater.page.reload()
    expect(rater.sees("Nothing from this visit has been stored.").code).to_have_text("NO")
    assert study.dashboard()["raters"] == []
    rater.click("Go back").agree()

    study.join("old").rate_all()
    rater.page.goto(f"{study.link}&PROLIFIC_PID=old")
    rater.click("I do not agree").sees("any earlier answers still are")
    expect(rater.code).to_be_hidden()
    expect(rater.click("Go back").click("I agree").code).to_have_text("DONE")


def test_a_new_study_under_the_same_link_asks_for_its_own_consent(serve, arrive, tmp_path):
    first = serve(study="consent = 'The first terms'", rater_key="the-same-key")
    rater = arrive(first.link).agree()
    reader = arrive(first.link)
    first.interrupt()
    port, journal = urlsplit(first.link).port, tmp_path / "new.bestk"
    second = serve(study="consent = 'New terms'", rater_key=first.key, port=port, journal=journal)
    rater.press("3", "Enter").sees("New terms")
    reader.click("I agree").sees("New terms")
    assert second.dashboard()["raters"] == []
    rater.agree()


def test_an_answer_given_while_the_server_is_down_stays_as_shown_and_arrives(serve, arrive):
    def as_in_safari_15(page):
        page.add_init_script("delete AbortSignal.timeout")
        page.clock.install()

    study = serve()
    rater = arrive(f"{study.link}&PROLIFIC_PID=p1", before=as_in_safari_15).agree()
    page = rater.page
    study.interrupt()
    rater.rate(2).sees("The connection is lost")
    expect(rater.hint).to_contain_text("Not sent yet")
    page.get_by_role("radio", name="5").click(force=True)
    rater.press("5")
    expect(page.get_by_role("radio", name="2")).to_be_checked()
    page.clock.fast_forward(31_000)
    rater.sees("give them your ID: p1")
    again = serve()
    page.clock.fast_forward(6000)
    rater.at_task(2)
    expect(page.locator("#connection")).to_be_hidden()

    page.route("**/api/tasks/*", lambda route: route.abort())
    rater.rate(5).sees("The connection is lost")
    page.goto("about:blank")
    page.unroute_all()
    page.go_back()
    rater.at_task(3)
    assert [row.value for row in again.rows("counted")] == [2, 5]


def test_a_reload_gives_a_message_while_the_server_hangs_and_the_code_when_it_is_gone(
    serve, arrive
):
    study = serve(TWO, CODES)
    rater = arrive(study.link).agree()
    wait_until_kept(rater.page)
    study.interrupt()
    with socket.create_server(("127.0.0.1", urlsplit(study.link).port)):
        rater.page.reload()
        rater.sees("Loading…").sees("The server is slow to answer")
    study = serve(TWO, CODES)
    rater.at_task(1).press("3", "Enter").at_task(2).press("3", "Enter")
    expect(rater.code).to_have_text("DONE")
    study.interrupt()
    rater.page.reload()
    expect(rater.code).to_have_text("DONE")


def test_a_corrected_code_reaches_someone_who_saw_the_old_one(serve, arrive):
    study = serve(TWO, CODES)
    rater = arrive(study.link).agree().press("3", "Enter").at_task(2).press("3", "Enter")
    other = arrive(study.link).click("I do not agree")
    expect(rater.code).to_have_text("DONE")
    expect(other.code).to_have_text("NO")
    study.interrupt()
    serve(TWO, CODES.replace("NO", "NEIN").replace("DONE", "RIGHT"))
    for each, code in [(rater, "RIGHT"), (other, "NEIN")]:
        each.page.reload()
        expect(each.code).to_have_text(code)


@pytest.mark.parametrize("id", ["&PROLIFIC_PID=p1", ""], ids=["from a panel", "a guest"])
def test_declining_in_a_leftover_tab_warns_before_it_ends_a_session(serve, arrive, id):
    study = serve(TWO, CODES)
    rater = arrive(study.link + id)
    tabs = [type(rater)(rater.page.context.new_page()) for _ in range(2)]
    for tab in tabs:
        tab.page.goto(study.link + id)
        tab.sees("Your consent")
    rater.agree().press("3", "Enter").at_task(2)
    tabs[0].click("I do not agree").sees("your session ends for good").click("Go on").at_task(2)
    expect(tabs[1].click("I do not agree").click("End my session").code).to_have_text("NO")
    assert [row["outcome"] for row in study.export("raters.csv")] == ["no_consent"]


def test_a_missing_or_unfilled_id_is_told_so_before_any_consent(serve, arrive):
    study = serve(TWO, "panel.require_id = true")
    rater = arrive(study.link, 320).sees("which adds your ID to the link")
    rater.page.goto(study.link + "&PROLIFIC_PID={{%PROLIFIC_PID%}}")
    expect(rater.sees("has a placeholder").page.get_by_role("button")).to_have_count(0)
    rater.page.goto(study.link + "&preview")
    rater.agree()
    assert study.dashboard()["raters"] == []
    rater.page.goto(study.link + "&PROLIFIC_PID=p1")
    rater.agree()


def test_someone_from_the_pilot_is_kept_out(serve, arrive, tmp_path):
    pilot = serve(TWO)
    pilot.join("p1").rate_all()
    pilot.interrupt()
    study = serve(TWO, journal=tmp_path / "main.bestk", keep_out=[str(pilot.journal)])
    rater = arrive(study.link + "&PROLIFIC_PID=p1").sees("You cannot take part")
    expect(rater.code).to_be_hidden()

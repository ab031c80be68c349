"""Several questions on one screen, in Chromium."""

from playwright.sync_api import expect

TWO = "item,text\na,about a\nb,about b\n"


def questions(first="", second=""):
    return (
        f"[[questions]]\nname = 'clear'\nquestion = 'How clear?'\n{first}\n"
        f"[[questions]]\nname = 'kind'\nquestion = 'How kind?'\n{second}\n"
    )


def stored(study):
    return {(row["arm"], row["question"]): float(row["value"]) for row in study.export()}


def test_one_stimulus_has_a_scale_for_each_question_and_needs_them_all(serve, arrive):
    study = serve(TWO, questions(second="scale = [0, 100]"), people=5, session=2)
    rater = arrive(study.link, 320).agree()
    page, given = rater.page, {}
    for number, clear in enumerate([2, 5], 1):
        item = rater.at_task(number).page.locator("#text").inner_text()[-1]
        page.get_by_role("radiogroup", name="How clear?").get_by_label(str(clear)).tap()
        expect(rater.press("Enter").hint).to_have_text("Answer each question.")
        expect(page.get_by_role("slider", name="How kind?")).to_be_focused()
        assert rater.fits()
        rater.press(str(number), "7", "Enter")
        given |= {(item, "clear"): clear, (item, "kind"): 10 * number + 7}
    expect(rater.code).to_be_visible()
    assert stored(study) == given


def test_side_by_side_each_stimulus_has_each_question(serve, arrive):
    study = serve(TWO, "screen = 'side-by-side'\n" + questions(), people=5, session=2)
    rater = arrive(study.link, 320).agree()
    first, second = (text[-1] for text in rater.page.locator(".words").all_inner_texts())
    rater.page.get_by_role("radiogroup", name="B: How kind?").get_by_label("4").tap()
    rater.press("Enter", "1", "Enter", "2", "Enter")
    expect(rater.hint).to_have_text("Answer each question for B.")
    expect(rater.press("3", "Enter").code).to_be_visible()
    asked = [(item, name) for item in (first, second) for name in ("clear", "kind")]
    assert stored(study) == dict(zip(asked, [1, 2, 3, 4], strict=True))


def test_a_choice_is_made_for_each_question(serve, arrive):
    file = "screen = 'choice'\n" + questions(second="no_preference = true")
    study = serve(TWO, file, people=5, session=1)
    rater = arrive(study.link, 320).agree()
    first = rater.page.locator(".words").first.inner_text()[-1]
    expect(rater.page.get_by_role("radio")).to_have_count(5)
    expect(rater.press("b", "Enter", "0", "Enter").code).to_be_visible()
    assert stored(study) == {(first, "clear"): 0, (first, "kind"): 0.5}

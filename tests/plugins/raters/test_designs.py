"""The balanced design, roles, further questions, and what a paper says of a study."""

from collections import Counter

import pytest

from bestk_framework import InputError, Result
from bestk_framework.plugin import View

pytestmark = pytest.mark.slow

VOICES = "item,content,text\n" + "".join(f"{v},{n},{v}{n}\n" for v in "abc" for n in range(8))
CODECS = "item,content,text,role\n" + "".join(
    f"{item},{n},{item}{n},{role}\n"
    for item, role in {"a": "", "b": "", "c": "", "o": "Hidden_Reference", "x": "anchor"}.items()
    for n in range(8)
)
MUSHRA = 'screen = "side-by-side"\nscale = [0, 100]\nper_screen = 4\n'
SCREENING = "[attention]\nhidden_reference = [90, 100]\n"
QUESTIONS = """
[[questions]]
name = "natural"
question = "How natural?"
[[questions]]
name = "effort"
question = "How much effort?"
scale = [0, 10]
minimize = true
"""


def liking(text):
    return {"a": 5, "b": 3, "c": 1}[text[0]]


def answer_all(rater, body):
    """`body` makes an answer from a screen's texts. Returns those, and the last response."""
    screens = []
    while (response := rater.ask()).status_code == 200:
        screens.append([each["text"] for each in response.json()["stimuli"]])
        assert rater.send(response.json(), body(screens[-1])).status_code == 200
    return screens, response.json()


def listener(**more):
    scores = {"a": 80, "b": 50, "c": 40, "o": 100, "x": 10} | more
    return lambda texts: {"values": [scores.get(text, scores[text[0]]) for text in texts]}


@pytest.mark.parametrize("early_stop", [True, False])
def test_in_a_balanced_study_everyone_rates_every_item_on_the_same_contents(serve, early_stop):
    options = {"k": None, "versus": "b", "epsilon": 1.5, "early_stop": early_stop}
    study = serve(VOICES, design="balanced", people=16, session=7, grace=60, **options)
    for number in range(16):
        texts, _ = study.join(f"r{number}").rate_all(liking)
        assert Counter(text[0] for text in texts) in ({}, dict.fromkeys("abc", 2))
        assert len({text[1] for text in texts}) in (0, 2)
    result = study.wait()
    assert (result.status, result.guarantee, result.selected) == ("certified", "proven", ["a"])
    assert (result.people < 16, result.samples_unused) == (early_stop, 0)
    assert result.facts["Design"].startswith("balanced")
    assert ("fixed number" in result.facts["Methods"]) != early_stop


def test_in_a_balanced_choice_everyone_judges_every_pair(serve):
    study = serve(VOICES, 'screen = "choice"', design="balanced", people=2, session=6)
    screens, _ = answer_all(study.join("ann"), lambda texts: {"choice": "A"})
    pairs = Counter("".join(sorted(text[0] for text in texts)) for texts in screens)
    assert pairs == {"ab": 2, "ac": 2, "bc": 2}


def test_an_anchor_and_a_hidden_reference_are_on_every_screen_and_never_selected(serve):
    study = serve(CODECS, MUSHRA, people=4, session=6, grace=60)
    places = set()
    for number in range(4):
        for texts in answer_all(study.join(f"r{number}"), listener())[0]:
            assert 3 <= len(texts) <= 4
            assert {f"o{texts[0][1]}", f"x{texts[0][1]}"} < set(texts)
            places.add(texts.index(f"o{texts[0][1]}"))
    rows, result = study.export(), study.wait()
    assert len(places) > 2
    assert (result.facts["Ratings each"], result.facts["Ratings"]) == ("6", "24")
    assert (result.selected, result.samples, len(result.arms)) == (["a"], 24, 3)
    assert (result.facts["Hidden reference"], result.facts["Anchor"]) == (
        '"o" (mean 100)',
        '"x" (mean 10)',
    )
    roles = {(row["arm"], row["role"]) for row in rows if row["status"] == "counted"}
    assert {("a", ""), ("o", "hidden reference"), ("x", "anchor")} < roles


def test_whoever_misses_the_hidden_reference_too_often_is_paid_and_does_not_count(serve):
    options = {"design": "balanced", "people": 2, "session": 24, "grace": 60}
    study = serve(CODECS, MUSHRA.replace("4", "5") + SCREENING, **options)
    answer_all(study.join("once"), listener(o0=89))
    _, ending = answer_all(study.join("twice"), listener(o0=89, o1=89, b=100))
    assert ending["outcome"] == "completed"
    answer_all(study.join("never"), listener())
    assert study.export("raters.csv")[1]["note"] == "screened out by the hidden reference"
    result = study.wait()
    assert (result.people, result.arms[1].mean) == (2, 50)
    assert {row.meta.get("reason") for row in study.rows() if row.rater == "twice"} == {
        "screened out by the hidden reference"
    }
    assert "Of 3 people who began, 2 are in the analysis. Left out: 1 screened" in str(result.facts)


def both(texts):
    return {"answers": {"natural": liking(texts[0]), "effort": {"c": 0}.get(texts[0][0], 9)}}


def test_a_further_question_is_analysed_beside_the_first_and_survives_a_restart(serve, bestk):
    study = serve(VOICES, QUESTIONS, people=14, session=3, early_stop=False)
    described = study.http.get("/api/study", params={"key": study.key}).json()["questions"]
    assert [(q["name"], q["scale"]["high"]) for q in described] == [("natural", 5), ("effort", 10)]
    ann = study.join("ann")
    task = ann.task()
    for wrong in (
        {"value": 3},
        {"answers": {"natural": 3}},
        {"answers": {"natural": 9, "effort": 9}},
    ):
        assert ann.send(task, wrong).status_code == 422
    assert ann.send(task, both([task["text"]])).json() == both([task["text"]])
    answer_all(study.join("bob"), both)
    study.interrupt()

    study = serve(VOICES, QUESTIONS, people=14, session=3, early_stop=False, grace=60)
    for name in ["ann", *range(12)]:
        answer_all(study.join(name), both)
    rows, result = study.export(), study.wait()
    effort = result.further["effort"]
    assert (result.selected, effort.selected) == (["a"], ["c"])
    assert (effort.status, effort.guarantee, effort.people) == ("certified", "proven", 14)
    assert [arm.mean for arm in effort.arms] == [9, 9, 0]
    assert Counter((row["question"], row["status"]) for row in rows) == {
        ("natural", "counted"): 42,
        ("effort", "counted"): 42,
    }
    assert Result.from_dict(bestk("status", "items.bestk", "--json").json) == result
    assert "effort: How much effort?" in bestk("status", "items.bestk").out


def test_on_another_scale_the_tolerance_is_stretched_and_a_margin_is_warned_of(serve):
    options = {"k": None, "versus": "b", "margin": 0.5, "epsilon": 0.2}
    effort = serve(VOICES, QUESTIONS, people=5, **options).interrupt().further["effort"]
    assert effort.epsilon_requested == 0.5
    assert "--margin are used as they are" in effort.warnings[0]


def test_a_skip_is_a_skip_of_every_question(serve):
    study = serve(VOICES, 'screen = "choice"\n' + QUESTIONS.partition("scale")[0], people=1)
    ann = study.join("ann")
    ann.skip(ann.task())
    answer_all(ann, lambda texts: {"answers": {"natural": "A", "effort": "B"}})
    result = study.wait()
    means = [[arm.mean for arm in each.arms] for each in (result, result.further["effort"])]
    assert means[0] == pytest.approx([1 - mean for mean in means[1]])
    assert len(study.rows("excluded")) == 2


def test_a_column_of_other_roles_is_left_alone(serve):
    study = serve("item,text,role\na,a,narrator\nb,b,villain\n", people=1)
    assert len(study.join("ann").rate_all()[0]) == 2


@pytest.mark.parametrize(
    ("items", "study", "options", "message"),
    [
        (VOICES, "", {"design": "balanced", "session": 2}, "--session 3 or a multiple"),
        (VOICES, "", {"early_stop": False, "people": None, "epsilon": 1}, "Give --people"),
        (CODECS, "", {}, 'screen = "side-by-side"'),
        (CODECS, MUSHRA.replace("4", "2"), {}, "per_screen to 3"),
        (CODECS.replace("anchor", "ancor"), MUSHRA, {}, '"ancor" is no role'),
        (CODECS.replace("x,7,x7,anchor\n", ""), MUSHRA, {}, 'a row with the content "7"'),
        (VOICES, MUSHRA + SCREENING, {}, "no item is one"),
        (CODECS, MUSHRA + SCREENING.replace("100", "101"), {}, "not on the scale"),
        (VOICES, 'question = "Well?"' + QUESTIONS, {}, "Make it the first"),
        (VOICES, QUESTIONS.replace("effort", "Natural"), {}, "an earlier question"),
        (VOICES, QUESTIONS.replace('name = "effort"', ""), {}, '"name" must be'),
        (VOICES, QUESTIONS.replace("scale", "scael"), {}, 'Did you mean "scale"'),
    ],
)
def test_a_design_that_cannot_work_is_refused(serve, items, study, options, message):
    with pytest.raises(InputError, match=message):
        serve(items, study, **{"people": 5} | options)


def test_anchors_do_not_hide_that_a_study_went_past_a_session_cut_short(serve):
    study = serve(CODECS, MUSHRA, people=9, session=3, grace=60)
    answer_all(study.join("first"), listener())
    slow = study.join("slow")
    slow.task()
    study.dashboard("stop")
    assert slow.ask().json()["study_over"]
    assert study.wait().guarantee == "proven"
    study = serve(CODECS, MUSHRA, people=2, session=3, grace=60)
    answer_all(study.join("second"), listener())
    assert study.wait().guarantee == "approximate"


def test_the_items_prices_are_no_money_spent_and_a_withdrawal_keeps_the_question(serve, bestk):
    asked = {"k": None, "cheapest": True, "margin": 0.5, "cost": {"a": 3, "b": 2, "c": 1}}
    study = serve(VOICES, people=2, session=3, grace=60, **asked)
    for name in "ann", "bob":
        study.join(name).rate_all(liking)
    result = study.wait()
    assert (result.cost, [arm.price for arm in result.arms]) == (None, [3, 2, 1])
    bestk("withdraw", "items.bestk", "ann")
    void = Result.from_dict(bestk("status", "items.bestk", "--json").json)
    assert View(void).headline.startswith("No answer yet for the cheapest of 3")
    assert "nothing is certified" in void.summary()


def test_analyze_and_the_report_know_each_question_as_the_study_asked_it(serve, bestk, tmp_path):
    study = serve(VOICES, QUESTIONS, people=2, session=3, grace=60)
    for name in "ann", "bob":
        answer_all(study.join(name), both)
    study.wait()
    for metric, best in ("natural", "a"), ("effort", "c"):
        analysis = bestk("analyze", "items.bestk", "-k", 1, "--metric", metric, "--json").json
        assert analysis["selected"] == [best]
    bestk("report", "items.bestk", "-o", "table.csv")
    lines = (tmp_path / "table.csv").read_text("utf-8").splitlines()[1:]
    assert {line.partition(",")[0] for line in lines} == {"natural", "effort"}


def test_the_methods_give_the_screens_real_size_and_account_for_everyone(serve):
    study = serve(CODECS, MUSHRA.replace("4", "8"), people=9, session=3, grace=60)
    answer_all(study.join("ann"), listener())
    study.join("slow").task()
    study.dashboard("stop")
    methods = study.wait().facts["Methods"]
    assert "up to 5 stimuli" in methods
    assert "2 people who began, 1 are in the analysis. Left out: 1 had not yet finished." in methods


def test_a_study_that_is_stopped_short_of_its_fixed_number_says_so(serve):
    study = serve(VOICES, QUESTIONS, people=20, session=3, early_stop=False)
    for name in range(13):
        answer_all(study.join(name), lambda t: {"answers": {"natural": liking(t[0]), "effort": 5}})
    result = study.interrupt()
    assert (result.status, result.further["effort"].status) == ("certified", "interrupted")
    assert "was to run to 20 people, and was stopped at 13" in result.warnings[0]
    assert "fixed number of people (20). Of 13 people" in result.facts["Methods"]

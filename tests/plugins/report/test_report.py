import random
import re

import pytest

from bestk_framework import Bounded, Duels, SampleError, Study, current_draw, select_sync
from bestk_framework.plugin import ArmSet, Registry
from bestk_framework.testing import check_observer
from bestk_gaussian import Gaussian

FOUR = ("gaussian", "--means", "0,2,1.5,-1", "-k", 2)


def test_the_report_keeps_the_contract_of_an_observer(tmp_path):
    check_observer(lambda: Registry().get("observer", "report").create(report=tmp_path / "r.html"))


def test_the_page_tells_the_answer_and_how_it_was_reached(report, tmp_path):
    result, page = report(*FOUR, "--trace", "trace.jsonl")
    assert page.text.startswith("The best 2 of 4 ")
    assert "With 95% confidence" in page.text
    assert f"Samples {result['samples']:,} " in page.text
    assert "Ended early" not in page.text
    ranking = page.text.partition("Ranking")[2].partition("How the run went")[0]
    assert re.findall(r"\b(in|out|Boundary)(?: at \d|:)", ranking) == [
        *["in", "in", "Boundary", "out", "out"]
    ]
    assert page.source.count("<svg") == 3
    rounds = page.source.partition('class="rounds"')[2].partition("</table>")[0]
    assert rounds.count("<tr><td>") == result["rounds"]


def test_each_arm_is_shown_with_the_sample_at_which_it_was_settled(event_log, tmp_path, read):
    result = select_sync(
        Gaussian([0, 2, 1.5, -1]), 2, observers=[event_log], report=tmp_path / "report.html"
    )
    when = {name: e["samples"] for e in event_log.named("arms_settled") for name in e["arms"]}
    for rank, arm in enumerate(result.ranked(), 1):
        side = "in" if arm.selected else "out"
        row = rf" {rank} {arm.name} (\S+) (\S+) to (\S+) {arm.samples:,} {side} at "
        shown = re.search(f"{row}{when[arm.name]:,} ", read().text).groups()
        assert list(map(float, shown)) == pytest.approx([arm.mean, arm.lower, arm.upper], abs=0.06)


def test_a_journal_gives_the_page_of_its_run_without_its_backend(report, bestk, read, tmp_path):
    (tmp_path / "means.txt").write_text("0\n1\n2\n")
    _, page = report("gaussian", "--means-file", "means.txt", "-k", 1, "--journal", "run.db")
    (tmp_path / "means.txt").unlink()
    assert bestk("report", "run.db", "-o", "again.html").code == 0
    assert read("again.html").source == page.source


def test_a_resumed_run_reports_all_of_its_history(report, bestk, read):
    _, unbroken = report(*FOUR, "--budget", 10**6)
    bestk("run", *FOUR, "--budget", 20, "--journal", "run.db")
    bestk("resume", "run.db", "--budget", 10**6, "--report", "resumed.html")
    assert read("resumed.html").source.replace(" --journal run.db", "") == unbroken.source


@pytest.mark.parametrize(
    ("words", "phrases"),
    [
        ((*FOUR, "--budget", 12), ["2 of 4 so far", "Ended early: budget spent", "Simulation"]),
        ((*FOUR, "--minimize"), ["The lowest 2 of 4", "Lower is better"]),
        ((*FOUR, "--algorithm", "top-two", "--budget", 99), ["A guess at", "Confidence none"]),
        ((*FOUR, "--subroutines", "paper"), ["Subroutine to partition paper"]),
        ((*FOUR, "-k", 4), ["All 4 are selected"]),
        ((*FOUR, "--order"), ["The best 2 of 4, in order", "Who differs from whom"]),
        ((*FOUR[:3], "--versus", 0), ["2 of 3 are better than “0”", "Settled 3 of 3", "reference"]),
        ((*FOUR[:3], "--versus", 1), ["Nothing is better than “1”"]),
        (
            ("command", "--arm", "a=false", "--arm", "b=false", "-k", 1, "--retries", 0),
            ["No samples yet", "Ended early: failed", "exit status 1", "Confidence none"],
        ),
    ],
)
def test_the_page_says_what_kind_of_result_it_shows(report, words, phrases):
    _, page = report(*words)
    assert [phrase for phrase in phrases if phrase not in page.text] == []


def test_an_order_that_ended_early_shows_who_beats_whom(report):
    result, page = report("gaussian", "--means", "3,2.9,0", "-k", 3, "--order", "--budget", 60)
    first, second, _ = result["selected"]
    assert f"1 {first} ? + 2 {second} ? + 3 2 − −" in page.text
    assert "The order of all 3 so far" in page.text


def test_a_list_of_cases_is_all_that_the_page_speaks_for(coins, tmp_path, read):
    options = {"cases": range(200), "scale": "0:1", "report": tmp_path / "report.html"}
    result = select_sync(coins(0.9, 0.1), 1, **options)
    assert "proven, for this list only" in read().text
    assert f"Samples {result.samples} of 400 for the whole list" in read().text


def test_a_cycle_selects_nothing(tmp_path, read):
    async def judge(first, second):
        return float(first + second in "abca")

    select_sync(Duels(list("abc"), judge), 1, report=tmp_path / "report.html")
    assert read().text.startswith("No answer: the options beat each other in a cycle")
    assert not re.search(r'class="(answer|solid in|in)"', read().source)


def test_a_studys_facts_are_shown_and_its_counts_are_in_the_budgets_unit(coins, tmp_path, read):
    facts = {"Title": "<b>Voices", "Question": "How natural?", "People": "12"}
    arms = ArmSet(coins(0.5, 0.5), facts=lambda: facts, unit="ratings", sample_cost=2)
    select_sync(arms, 1, scale="0:1", budget=200, report=tmp_path / "report.html")
    assert read().text.startswith("<b>Voices The best of 2 so far")
    for phrase in "Question How natural?", "People 12", "Ratings 200 over", "Budget 200 ratings":
        assert phrase in read().text


def test_resampled_ratings_are_called_a_rehearsal(report, root):
    ratings = ("replay", root / "examples" / "ratings.csv", "-k", 3)
    assert "Rehearsal." in report(*ratings)[1].text
    assert "Rehearsal." not in report(*ratings, "--no-resample")[1].text


def test_an_estimated_spread_is_called_approximate(coins, tmp_path, read):
    select_sync(coins(0.9, 0.1), 1, report=tmp_path / "report.html")
    assert "Confidence about 95% approximate" in read().text
    assert "The confidence is not proven" in read().text


def test_a_value_off_the_scale_leaves_no_tolerance_on_the_page(tmp_path, read):
    async def sample():
        return 7 if current_draw().slot == 60 else random.Random(current_draw().seed).random()

    with pytest.raises(SampleError):
        select_sync({"a": sample, "b": sample}, 1, scale="0:1", report=tmp_path / "report.html")
    assert "No guarantee." in read().text
    assert "No tolerance is certified" in read().text
    assert "to within" not in read().text


def test_a_tolerance_as_wide_as_the_scale_is_given_no_confidence(coins, tmp_path, read):
    result = select_sync(coins(0.5, 0.5), 1, scale="0:1", budget=2, report=tmp_path / "report.html")
    assert result.epsilon == 1
    assert "Confidence none" in read().text
    assert not re.search("to within|95%|proven", read().text)


def test_options_that_a_tolerance_leaves_unsettled_are_explained(report):
    _, page = report("gaussian", "--means", "0,0,0", "-k", 1, "--epsilon", 0.5)
    assert re.search(r"Settled 3 of 3 to within 0\.\d+, as asked; none of them outright", page.text)
    assert page.text.count(" within tolerance ") == 3


def test_the_page_calls_no_option_an_arm(report):
    assert not re.search(r"\barms?\b", report(*FOUR)[1].text)


def test_a_study_that_is_under_way_has_a_report(bestk, read):
    with Study.create("study.db", ["a", "b"], 1, noise=Bounded(0, 1)) as study:
        for question in study.ask(10):
            study.tell(question.id, float(question.arm == "a"))
        study.result()
        assert bestk("report", "study.db", "-o", "report.html").code == 0
    assert "Still running" in read().text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("report", "absent.db", "-o", "r.html"), "no such journal"),
        (("report", "run.db", "-o", "run.db"), "is a journal"),
        (("run", *FOUR, "--report", "absent/r.html"), "folder does not exist"),
    ],
)
def test_a_wrong_file_is_refused(bestk, words, message):
    bestk("run", *FOUR, "--journal", "run.db")
    outcome = bestk(*words)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err

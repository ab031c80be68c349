"""examples/above.py adds a question, and the core knows nothing of it."""

import inspect

import pytest

from bestk_framework import InputError, select, select_sync
from bestk_gaussian import Gaussian


@pytest.fixture
def plugin(root):
    return root / "examples" / "above.py"


def test_it_is_a_keyword_of_select(plugin):
    result = select_sync(Gaussian([0.9, 0.1, 1.5]), above=0.5, plugins=[plugin])
    assert (result.status, result.selected) == ("certified", ["2", "0"])
    assert '"2" and "0" are above 0.5' in result.summary().replace('"0" and "2"', '"2" and "0"')
    assert result.passed("1") is False


def test_a_mean_at_the_bar_of_a_list_is_not_above_it(plugin):
    arms = {"at": lambda case: 0.1 * 3, "over": lambda case: 0.31}
    result = select_sync(arms, above=0.3, cases=range(7), scale="0:1", plugins=[plugin])
    assert (result.status, result.selected) == ("certified", ["over"])


def test_its_journal_resumes_and_opens_without_the_plugin(bestk, plugin, tmp_path):
    run = ["run", "gaussian", "--means", "0.9,0.1", "--above", 0.5, "--plugin", plugin]
    assert bestk(*run, "--budget", 10, "--journal", "j", "--require", "0").code == 4
    assert bestk("resume", "j", "--budget", 10**6, "--require", "0").code == 0
    assert '"0" is above 0.5, and "1" is not above 0.5' in bestk("status", "j").out
    assert bestk("report", "j", "-o", "r.html").code == 0
    page = (tmp_path / "r.html").read_text()
    assert "<h1>1 of 2 is above 0.5" in page
    assert "--above 0.5" in page


def test_analyze_asks_it_too(bestk, plugin, tmp_path):
    (tmp_path / "r.csv").write_text("good,bad\n" + "5,1\n4,2\n" * 30)
    done = bestk("analyze", "r.csv", "--scale", "1:5", "--above", 3, "--plugin", plugin, "--json")
    assert (done.json["status"], done.json["selected"]) == ("certified", ["good"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"by": "wins"}, "wins say nothing of"),
        ({"drift": True}, "a drift would move"),
        ({"k": 1}, "Leave out -k"),
        ({"above": 0.9}, "would never end"),
        ({"plugins": [], "k": 1}, 'no option "above"'),
    ],
)
def test_it_is_refused_where_it_would_not_hold(plugin, options, words):
    with pytest.raises(InputError, match=words):
        select_sync(Gaussian([0.9, 0.1]), **{"above": 0.5, "plugins": [plugin]} | options)


def test_select_and_select_sync_show_the_same_options():
    parameters = inspect.signature(select).parameters
    assert parameters == inspect.signature(select_sync).parameters
    assert {"cases", "scale", "versus", "margin", "known", "cost"} <= parameters.keys()


def test_the_foot_of_the_scale_is_not_above_itself(plugin):
    arms = {"never": lambda case: 0.0, "always": lambda case: 1.0}
    result = select_sync(arms, above=0, cases=range(20), scale="0:1", plugins=[plugin])
    assert (result.status, result.selected) == ("certified", ["always"])


def test_an_arm_that_always_scores_0_needs_no_scale(plugin):
    result = select_sync({"never": lambda: 0.0}, above=0.5, budget=300, plugins=[plugin])
    assert (result.status, result.passed("never")) == ("certified", False)

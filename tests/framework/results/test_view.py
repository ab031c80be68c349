import anyio
import pytest

from bestk_framework import Duels, Exhausted, InputError, current_draw, select_sync
from bestk_framework.plugin import View

VERSUS = {"versus": "c", "reference": "c", "status": "budget", "epsilon": 0.39}


def test_rows_are_sorted_by_the_figure_that_they_show(made):
    each = {"mean": [0.8, 0.738, 0.765, 0.2], "difference": [0, -0.01, -0.05, -0.6]}
    result = made("a", each, reference="a", rows="cases")
    assert [row[1] for row in result.table().rows] == list("acbd")
    assert View(result).legend == []


def test_a_leader_with_a_lower_figure_is_explained(made):
    result = made("b", by="wins", duels=True)
    assert View(result).legend == [
        "The answer does not follow the column won, since each arm's figure is from its own rivals."
    ]


def test_only_what_is_settled_counts_against_a_reference(made):
    each = {"state": ["accepted", "open", "rejected", "open"], "difference": [0.4, 0.2, 0, None]}
    view = View(made("abd", each, **VERSUS))
    assert view.headline == "1 of 3 is proven better than “c”. The other 2 are undecided"
    assert '"a" is better than "c", provided' in view.summary
    assert [row[:3] for row in view.cells()] == [
        ["✓", "a", "accepted"],
        ["", "b", "open"],
        ["", "c", "reference"],
        ["", "d", "open"],
    ]


def test_an_arm_that_never_met_the_reference_is_not_selected():
    async def judge(a, b):
        if "absent" in (a, b):
            raise Exhausted
        return float(a == "main")

    result = select_sync(Duels(["main", "weak", "absent"], judge), versus="main")
    assert (result.selected, result.passed("weak"), result.passed("absent")) == ([], False, None)


@pytest.mark.parametrize("options", [{"k": 1}, {"k": 1, "by": "wins"}, {"versus": "a"}])
def test_an_exact_tie_is_named(options):
    arms = {"a": lambda case: case % 2, "b": lambda case: 1 - case % 2, "c": lambda case: 0}
    view = View(select_sync(arms, cases=range(30), scale="0:1", **options))
    assert view.exact == "the exact set, but for a tie"
    assert " tie" in view.summary


@pytest.mark.parametrize("options", [{}, {"scale": "0:1"}, {"scale": "0:1", "cases": range(9)}])
@pytest.mark.parametrize("seed", range(3))
def test_an_arm_that_only_crashes_is_no_guess(options, seed):
    async def crashes():
        await anyio.sleep(0.01)
        raise OSError("down")

    async def good():
        return 1.0

    result = select_sync({"crashes": crashes, "good": good}, 1, retries=0, seed=seed, **options)
    assert (result.status, result.selected) == ("failed", ["good"])
    assert "OSError: down" in result.summary()


def test_with_no_evidence_there_is_no_guess(made):
    result = made(each={"mean": [None] * 4}, status="interrupted", epsilon=None)
    assert result.summary().endswith("there is no guess.")
    assert "✓" not in str(result.table())


def test_a_table_prints_as_one_and_unpacks_as_a_tuple(made):
    table = made(each={"name": ["a", "b\x1b", "c", "d"]}).table()
    headings, rows, hidden = table
    assert (headings[1], len(rows), hidden) == ("arm", 4, 0)
    lines = str(table).splitlines()
    assert lines[0].split() == ["arm", "state", "mean", "lower", "upper", "samples"]
    assert lines[3].split()[0] == "b\\x1b"


@pytest.mark.parametrize(
    ("changes", "verdicts"),
    [
        ({}, [True, False]),
        ({"epsilon": 0.1}, [True, False]),
        ({"epsilon": 1.0}, [None, None]),
        ({"status": "budget", "epsilon": 0.1}, [None, None]),
        ({"guarantee": "heuristic"}, [None, None]),
    ],
)
def test_only_a_guarantee_passes_or_fails_an_arm(made, changes, verdicts):
    assert [made(**changes).passed(name) for name in "ab"] == verdicts


@pytest.mark.parametrize("name", ["c", "nobody"])
def test_passed_takes_only_an_arm_that_was_judged(made, name):
    with pytest.raises(InputError, match=name):
        made(**VERSUS).passed(name)


@pytest.mark.parametrize(("verdict", "graded"), [(0.4, True), (0.5, False)])
def test_graded_verdicts_are_not_called_wins(verdict, graded):
    async def judge(a, b):
        for_a = verdict if current_draw().seed % 10 < 7 else 1.0
        return for_a if a == "a" else 1 - for_a

    summary = select_sync(Duels(["a", "b"], judge), 1).summary()
    assert ("has a mean verdict of at least 0.5" in summary) == graded
    assert ("wins at least as often as it loses" in summary) != graded


def test_the_guess_against_a_reference_agrees_with_the_table(made):
    result = made("b", {"difference": [0.1, -0.03, 0, -0.2]}, **VERSUS)
    assert 'the best guess so far is that "a" is better than "c".' in result.summary()

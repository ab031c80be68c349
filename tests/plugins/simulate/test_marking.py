from types import SimpleNamespace

import numpy as np
import pytest

from bestk_framework.plugin import Registry
from bestk_simulate.asking import problem_of
from bestk_simulate.marking import Truth, miss

REGISTRY = Registry()


@pytest.mark.parametrize(
    ("means", "chosen", "minimize", "expected"),
    [
        ([5, 4, 1], [0, 1], False, 0),
        ([5, 4, 1], [1, 2], True, 0),
        ([5, 4, 4], [0, 2], False, 0),
        ([0.1 + 0.2, 0.3], [1], False, 0),
        ([5, 4, 1], [0, 2], False, 3),
        ([0.4, 0.3], [1], False, 0.1),
        # The worst arm selected is only 1 short, but the best of all is left out.
        ([9, 4, 3], [1, 2], False, 6),
        ([5, 4, 1], [0], True, 4),
    ],
)
def test_the_miss_is_the_least_tolerance_that_keeps_the_promise(means, chosen, minimize, expected):
    arms = [SimpleNamespace(selected=arm in chosen) for arm in range(len(means))]
    result = SimpleNamespace(arms=arms, minimize=minimize)
    assert miss(result, np.array(means, dtype=float)) == expected


def answer(selected, **fields):
    usual = {"cycle": None, "cases": None, "scope": "cases", "seed": 0}
    result = SimpleNamespace(selected=list(selected), **{n: fields.pop(n, usual[n]) for n in usual})
    k = {} if fields.keys() & {"versus", "cheapest"} else {"k": len(selected)}
    return result, problem_of(REGISTRY.settings(k | fields)[0], [*"abc"], REGISTRY)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (answer("ab", order=True), 0),
        (answer("ba", order=True), 1),
        (answer("acb", order=True), 3),
        (answer("cba", order=True, minimize=True), 0),
        (answer("a", versus="b"), 0),
        (answer("", versus="b"), 1),
        (answer("ac", versus="b"), 3),
        (answer("c", versus="b", minimize=True), 0),
        (answer("ab", versus="c", margin=-3.5), 0.5),
        (answer("b", versus="a", margin="20%"), 0),
        (answer("c", cheapest=True, margin=1, cost={"a": 3, "b": 2, "c": 1}), 3),
    ],
)
def test_an_order_and_a_side_are_marked_on_every_pair_that_they_claim(result, expected):
    assert Truth(np.array([5.0, 4, 1]), None).miss(*result) == expected


class Listed:
    """a beats b, b beats c and c beats a, each on two cases of three. b has the best mean."""

    def draw(self, arms, starts, counts, seed):
        return np.array([[3.0, 2, 1], [2, 1, 9], [1, 3, 2]])[arms].ravel()


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (answer("b", cases=3), 0),
        (answer("a", cases=3), 2),
        (answer("b", cases=3, by="wins"), 1 / 3),
        (answer("a", cases=3, by="wins", versus="b"), 0),
        (answer("a", cases=3, by="wins", versus="b", minimize=True), 1 / 3),
        (answer("a", cases=3, by="wins", cycle=["a", "b", "c"]), 0),
        (answer("a", cases=3, by="wins", cycle=["c", "b", "a"]), 1 / 3),
        (answer("b", cases=3, scope="population"), None),
        (answer("b", by="wins"), None),
    ],
)
def test_a_list_is_marked_on_all_its_scores_and_nothing_is_said_beyond_it(result, expected):
    assert Truth(np.array([2.0, 4, 2]), Listed()).miss(*result) == expected

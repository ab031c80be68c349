import math

import pytest

from bestk_framework.plugin import Board


@pytest.fixture
def board():
    board = Board(list("abcde"), k=2)
    board.lead([0, 1], 0.3)
    return board


def test_a_tolerance_outlives_decisions_that_agree_with_its_answer(board):
    board.accept([1])
    board.reject([4])
    assert (board.leaders.tolist(), board.tolerance) == ([0], 0.3)
    assert (board.k_large, board.k_small) == (1, 2)


@pytest.mark.parametrize(("decision", "arm"), [("accept", 2), ("reject", 0)])
def test_a_tolerance_is_withdrawn_when_the_answer_changes(board, decision, arm):
    getattr(board, decision)([arm])
    assert (board.leaders, board.tolerance) == (None, math.inf)


def test_a_tolerance_that_is_no_number_certifies_nothing(board):
    board.lead([0, 1], math.nan)
    assert board.tolerance == math.inf


def test_impossible_standings_are_refused(board):
    with pytest.raises(ValueError, match="at most 2"):
        board.accept([0, 1, 2])
    board.reject([4])
    with pytest.raises(ValueError, match="open arms"):
        board.accept([4])
    with pytest.raises(ValueError, match="2 open arms"):
        board.lead([0], 0.0)

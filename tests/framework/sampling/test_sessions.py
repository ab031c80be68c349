import numpy as np
import pytest

from bestk_framework.sampling.sessions import session_duels, session_ratings


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_every_open_item_is_rated_and_the_rest_goes_by_urgency(rng):
    counts = session_ratings(np.array([3, 1, 1e-12, 0]), 43, rng)
    assert counts.tolist() == [31, 11, 1, 0]


def test_items_that_do_not_fit_take_turns_beside_the_leader(rng):
    urgency = np.r_[999.0, np.ones(999)]
    sessions = np.array([session_ratings(urgency, 60, rng) for _ in range(300)])
    assert sessions.max() == 1
    assert sessions[:, 0].all()
    assert (sessions.sum(axis=1) == 60).all()
    assert 0 < sessions[:, 1:].sum(axis=0).min() <= sessions[:, 1:].sum(axis=0).max() < 40


def test_settled_items_fill_a_session_when_the_open_ones_run_out(rng):
    assert session_ratings(np.array([5.0, 1, 0, 0]), 10, rng, 3).tolist() == [3, 3, 2, 2]


def test_a_session_is_full_unless_all_stimuli_run_out(rng):
    for _ in range(500):
        n, size = rng.integers(1, 30, 2)
        urgency, most = rng.random(n) ** 9 * rng.integers(0, 2, n), rng.integers(0, 5, n)
        counts = session_ratings(urgency, size, rng, most)
        assert counts.sum() == min(size, most.sum())
        assert ((counts >= 0) & (counts <= most)).all()


def test_the_most_needed_pair_gets_the_most_duels(rng):
    assert session_duels(np.array([[0, 1], [0, 2], [0, 3]]), 14, rng).tolist() == [7, 4, 3]

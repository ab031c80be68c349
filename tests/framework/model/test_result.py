import attrs
import pytest

from bestk_framework import Bounded, select_sync


@pytest.fixture(scope="module")
def result(coins):
    arms = coins(0.9, 0.1)
    arms[0].name = "<img src=x>"
    return select_sync(arms, k=1, noise=Bounded(0, 1))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, 'With 95% confidence, "<img src=x>" is the best of 2, provided that'),
        ({"delta": 1e-9}, "99.9999999% confidence"),
        ({"minimize": True}, "is the lowest of 2"),
        ({"scope": "file"}, "by their means in this file: this is a rehearsal"),
        ({"guarantee": "approximate"}, "approximate, not proven"),
        ({"guarantee": "heuristic"}, "guarantees nothing"),
        ({"status": "budget", "epsilon": 0.12301}, "The budget ran out; with 95%"),
        ({"status": "budget", "epsilon": 0.12301}, "to within 0.124,"),
        ({"epsilon": 0.1}, "to within 0.1,"),
        ({"status": "failed", "epsilon": None}, "nothing is certified"),
    ],
)
def test_the_sentence_claims_no_more_than_is_certified(result, changes, words):
    assert words in attrs.evolve(result, **changes).summary()


def test_a_notebook_shows_a_table_whose_names_stay_text(result):
    page = result._repr_html_()
    assert "<td>&lt;img src=x&gt;</td>" in page
    assert "<img" not in page

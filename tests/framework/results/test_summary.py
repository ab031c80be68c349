import pytest

from bestk_framework.cli import rounded_up

LIST = {"rows": "cases", "cases": 100, "scope": "cases", "calls_in_full": 400}
WINS = {"rows": "cases", "by": "wins"}
DUELS = {"duels": True, "by": "wins"}
VERSUS = {"versus": "c", "reference": "c"}


def differences(*lowers):
    columns = {"difference": 0.1, "difference_lower": 0, "difference_upper": 0.2}
    return {name: [x + shift for x in lowers] for name, shift in columns.items()}


def test_independent_samples_have_the_released_sentence(made):
    assert made("ab").summary() == (
        'With 95% confidence, "a" and "b" are the best 2 of 4, provided that the samples are '
        "independent and on the scale 0 to 1, and no arm's mean drifts."
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"delta": 1e-9}, "99.9999999% confidence"),
        ({"minimize": True}, "is the lowest of 4"),
        ({"scope": "file"}, "by their means in this file: this is a rehearsal"),
        ({"guarantee": "approximate"}, "approximate, not proven"),
        ({"guarantee": "heuristic"}, "guarantees nothing"),
        ({"status": "budget", "epsilon": 0.12301}, "The budget ran out; with 95%"),
        ({"status": "budget", "epsilon": 0.12301}, "to within 0.124,"),
        ({"epsilon": 0.1}, "to within 0.1,"),
        ({"status": "failed", "epsilon": None}, "nothing is certified"),
        ({"selected": "abcd"}, "All 4 arms are selected"),
        (LIST, "best of 4, on these 100 cases, provided that the scores are on the scale 0 to 1,"),
        (LIST, "That is about this list, and says nothing of other cases."),
        (
            LIST | {"calls_unfinished": 8},
            "48 calls, where the whole list takes 400: that saved 352",
        ),
        (LIST | {"status": "budget", "epsilon": 0.2}, "where the whole list takes 400."),
        (
            LIST | {"cases": 10, "each": {"mean": [0.8, 0.8, 0, 0]}},
            '"a" and "b" have the same mean',
        ),
        (LIST | {"scope": "population"}, "the 100 cases are a random sample"),
        (LIST | {"cases": 10, "status": "exhausted", "epsilon": 0.2}, "The cases ran out; with"),
        (LIST | {"status": "exhausted", "epsilon": 0.2}, "The run could get no further; with"),
        ({"rows": "cases", "status": "exhausted"}, "The run could get no further; with"),
        ({"rows": "people", "people": 9, "status": "budget"}, "The limit on people was reached"),
        ({"status": "budget", "cost": 9.9, "max_cost": 9.9}, "The money ran out"),
        ({"rows": "people", "people": 9}, "best of 4, among people who finish, provided"),
        ({"rows": "people", "people": 9, "cases": 8}, "people who finish, on these 8 cases"),
        (LIST, "a score does not depend on when it is taken"),
        (LIST | WINS, "provided that a score does not depend on when it is taken"),
        (LIST | {"seed": 7, "seed_given": False}, "in an order drawn with the seed 7."),
        (LIST | {"seed": 7}, "was tuned on an earlier run with the seed 7"),
        (LIST | {"seed_given": False}, "0 to 1 and a score does not depend on when it is taken."),
        (LIST | {"cost": 2.5, "cost_in_full": 10.0}, "costs 10: that saved 7.50 in money (75%)"),
        (WINS | {"status": "cycle", "cycle": list("abc")}, "That holds provided that each seed"),
        ({"assumptions": ["the sky is blue"]}, "and the sky is blue."),
        (DUELS | {"graded": True}, "it has a mean verdict of at least 0.5 against every other"),
        ({"status": "failed", "error": "It broke."}, "It stopped on this: It broke."),
        ({"rows": "cases"}, "each seed gives an independent case"),
        ({"rows": "moments", "drift": True}, "any drift moves the arms of a round alike"),
        ({"rows": "people", "people": 35}, "the 35 people counted are a random sample"),
        (WINS, "it wins at least as often as it loses against every other arm, provided that each"),
        (WINS | {"minimize": True}, "A win is the lower score on one case."),
        (WINS | {"epsilon": 0.2}, "to within 0.2 in the share of wins less the share of losses"),
        (DUELS | {"selected": "ab"}, "against every arm that is left out, provided that the duels"),
        (
            DUELS | {"unit": "votes", "status": "exhausted"},
            "votes that could settle it ran out; with",
        ),
        (DUELS | {"unit": "votes"}, "provided that the votes are independent."),
        (DUELS | {"scope": "file"}, "rehearsal on resampled votes"),
        (DUELS | {"selected": "ba", "order": True}, "against every arm below it"),
        ({"selected": "ba", "order": True}, '"b" and "a" are the best 2 of 4, in that order,'),
        ({"selected": "abdc", "order": True}, 'rank as "a", "b", "d" and "c", best first'),
        (VERSUS | {"selected": ""}, 'no arm is better than "c", provided'),
        (VERSUS | {"selected": "", "epsilon": 0.1}, 'no arm is better than "c", to within 0.1'),
        (
            VERSUS | {"each": differences(0.3, -0.3, 0, -0.3)},
            '"a" is better than "c", and no other arm is better than it,',
        ),
        (VERSUS | {"each": differences(0.3, 0, 0, 0)}, 'from "c": "a" +0.4 (+0.3 to +0.5).'),
        (
            VERSUS | WINS | {"minimize": True, "each": differences(-0.5, 0, 0, 0)},
            'Losses less wins against "c": "a" -0.4',
        ),
        (VERSUS | {"each": differences(-0.05, 0, 0, 0)}, '"a" is at least as good as "c"'),
        (
            VERSUS | {"selected": "", "status": "interrupted", "epsilon": None},
            'nothing is certified: the best guess so far is that no arm is better than "c".',
        ),
        (
            DUELS | {"status": "cycle", "cycle": ["a", "b", "c"], "epsilon": 0.3},
            'in a cycle: "a" beats "b", "b" beats "c" and "c" beats "a".',
        ),
    ],
)
def test_the_sentence_claims_no_more_than_is_certified(made, changes, words):
    result = made(**changes)
    assert words in result.summary()
    assert "arm" not in result.summary(noun="option")


@pytest.mark.parametrize("changes", [{}, WINS, {"status": "certified"}])
def test_a_tolerance_as_wide_as_the_scale_claims_nothing(made, changes):
    summary = made(**{"status": "budget", "epsilon": 1.0} | changes).summary()
    assert "nothing is certified" in summary
    assert "confidence" not in summary


def test_a_tolerance_is_never_rounded_down():
    assert [rounded_up(x) for x in (0.12301, 0.05, 0.0)] == ["0.124", "0.05", "0"]

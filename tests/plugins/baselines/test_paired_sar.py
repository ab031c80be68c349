import numpy as np
import pytest

from bestk_framework import InputError, select_sync
from bestk_framework.plugin import ArmSet, Registry, case_order

REGISTRY = Registry()


class Table:
    """A row of scores for each arm. A slot beyond the list is an IndexError."""

    def __init__(self, scores):
        self.scores = np.array(scores, dtype=float)

    def draw(self, arms, starts, counts, seed):
        order = case_order(self.scores.shape[1], seed)
        places = zip(arms, starts, counts, strict=True)
        return np.concatenate([self.scores[a, order[np.arange(s, s + n)]] for a, s, n in places])


def run(scores, k, budget, **options):
    names, cases = list("abcdefgh"[: len(scores)]), range(len(scores[0]))
    arms = ArmSet(names=names, simulator=Table(scores), cases=cases)
    options = {"algorithm": "sar", "scale": "0:1", "plugins": REGISTRY} | options
    return select_sync(arms, k, budget=budget, **options)


def shifted(leads, cases):
    """Cases vary far more than the arms do."""
    return np.array(leads)[:, None] + np.random.default_rng(0).uniform(0, 0.9, cases)


@pytest.mark.parametrize("minimize", [False, True])
def test_arms_are_ranked_on_the_cases_that_they_share(minimize):
    scores = shifted([0.001, 0.004, 0.002, 0.003, 0], 500)
    for seed in range(5):
        result = run(scores, 2, 60, seed=seed, minimize=minimize)
        assert (result.status, result.samples) == ("budget", 60)
        assert set(result.selected) == set("ae" if minimize else "bd")
        assert {arm.state for arm in result.arms} == {"open"}


def test_what_the_last_arms_cannot_take_goes_to_the_earlier_phases():
    # Two arms take the whole list, and the first two phases share the 136 that are left as ¼ to ⅓.
    scores = shifted([0.003, 0.002, 0.001, 0], 100)
    assert [arm.samples for arm in run(scores, 1, 340).arms][:2] == [100, 100]
    assert [arm.samples for arm in run(scores, 1, 340).arms][2:] == pytest.approx([79, 60], abs=2)


def test_a_budget_beyond_the_list_ends_a_tie_at_its_end():
    result = run(shifted([0, 0, 0], 30), 1, 10**6)
    assert (result.status, result.epsilon, result.samples) == ("certified", 0, 90)


def test_it_stops_once_the_answer_is_certified():
    result = run([[1] * 1000, [0] * 1000, [0, 1] * 500], 1, 2000)
    assert (result.status, result.selected, result.scope) == ("certified", ["a"], "cases")
    assert result.samples < 200


def test_a_best_arm_that_was_dropped_on_a_guess_is_covered_by_the_tolerance():
    # "a" loses a little on most cases, and is best by 0.05 through a few. A tolerance that fails in
    # 5% of runs does so over 4 times in 30 with a chance under 0.02.
    scores = [[0.1] * 180 + [1] * 20, [0.14] * 200, [0.13] * 200, [0.12] * 200]
    results = [run(scores, 1, 40, seed=seed) for seed in range(30)]
    wrong = [result for result in results if result.selected != ["a"]]
    assert len(wrong) > 4
    assert sum(result.epsilon < 0.05 for result in wrong) <= 4


def test_endless_cases_take_the_whole_budget():
    arms = {"a": lambda: 0.51, "b": lambda: 0.5, "c": lambda: 0.49}
    result = select_sync(arms, 1, paired=True, scale="0:1", algorithm="sar", budget=40)
    assert (result.status, result.samples, result.selected) == ("budget", 40, ["a"])


@pytest.mark.parametrize("options", [{"algorithm": "lucb++"}, {"by": "wins"}, {"drift": True}])
def test_what_a_baseline_cannot_prove_on_rows_is_refused(options):
    with pytest.raises(InputError, match="bilateral-race"):
        run(shifted([0, 0], 10), 1, 10, **options)

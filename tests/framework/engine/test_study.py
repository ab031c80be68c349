import random
import subprocess
import sys
from collections import Counter

import attrs
import pytest

from bestk_framework import Bounded, InputError, SampleError, Study
from bestk_framework.plugin import Journal, Registry


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.bestk"


def create(path, **options):
    return Study.create(path, ["a", "b", "c"], **{"k": 1, "noise": Bounded(0, 1), **options})


def test_answers_in_any_order_and_any_process_give_the_decisions_of_select(
    path, race, coins, decisions
):
    arms = {coin.name: coin for coin in coins(0.8, 0.4, 0.2)}
    create(path)
    while questions := Study.open(path).ask(40):
        with Study.open(path) as study:
            for question in reversed(questions):
                assert study.tell(question.id, arms[question.arm].toss(question.seed))
    result = Study.open(path).result()
    assert decisions(result) == decisions(race(arms.values()))
    with Journal(path) as journal:
        assert journal.result() == result


def test_one_ask_hands_out_a_large_batch_within_the_budget(path):
    study = create(path, budget=3000)
    first, second = study.ask(2000), Study.open(path).ask(5000)
    assert (len(first), len(second), study.ask()) == (2000, 1000, [])
    assert len({question.id for question in first + second}) == 3000
    assert min(Counter(question.arm for question in first).values()) > 400
    assert set(study.pending()) == {*first, *second}


def test_telling_again_counts_once_and_keeps_a_different_answer_as_late(path):
    study = create(path)
    (question,) = study.ask()
    assert [study.tell(question.id, value) for value in (1, 1, 0, 0)] == [True, False, False, False]
    assert (study.result().samples, study.pending()) == (1, [])
    with Journal(path) as journal:
        assert [(a.value, a.status) for a in journal.answers()] == [(1, "counted"), (0, "late")]


def test_a_bad_answer_is_refused_and_its_question_stays_open(path):
    study = create(path)
    (question,) = study.ask()
    with pytest.raises(SampleError, match="not on the scale 0 to 1"):
        study.tell(question.id, 2)
    for unknown in ("0-99", "9-0", "x", None, "1" * 40 + "-0"):
        with pytest.raises(InputError, match="has not asked"):
            study.tell(unknown, 1)
    assert study.pending() == [question]


def test_a_question_whose_lease_has_ended_is_handed_out_again_under_its_id(path):
    study = create(path, budget=3)
    lapsed = study.ask(3, lease=0)
    assert set(Study.open(path).ask(3)) == set(lapsed)
    assert study.ask(3) == []


def test_a_study_ends_on_its_budget_once_the_answers_are_in_and_goes_on_with_more(path):
    study = create(path, budget=10)
    *questions, last = study.ask(99)
    for question in questions:
        study.tell(question.id, 0.5)
    assert study.result().status == "running"
    study.tell(last.id, 0.5)
    assert (study.result().status, study.result().samples) == ("budget", 10)
    Study.open(path, budget=15)
    assert len(study.ask(99)) == 5


def test_creating_it_again_opens_it_unless_it_differs(path, race, coins):
    study = create(path)
    study.tell(study.ask()[0].id, 1)
    assert create(path).result().samples == 1
    with pytest.raises(InputError, match="its k is 1, not 2"):
        create(path, k=2)
    with pytest.raises(InputError, match=r"come from Study\.tell"):
        race(coins(0.5, 0.5, 0.5), journal=path)


WORKER = """
import sys
from bestk_framework import Study
study = Study.open(sys.argv[1])
while study.result().status == "running":
    for question in study.ask(3):
        assert study.tell(question.id, 0.5)
        print(question.id)
"""


def test_processes_that_ask_at_once_never_share_a_question(path):
    create(path, budget=90)
    command = [sys.executable, "-c", WORKER, path]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    told = [line for worker in workers for line in worker.communicate(timeout=100)[0].split()]
    assert [worker.returncode for worker in workers] == [0, 0, 0]
    assert len(told) == len(set(told)) == Study.open(path).result().samples == 90


def test_a_study_takes_an_algorithm_of_no_plugin(path):
    own = attrs.evolve(Registry().get("algorithm", "uniform"), name="own")
    study = create(path, algorithm=own)
    assert (len(study.ask(3)), study.result().algorithm) == (3, "own")
    assert len(Study.open(path, algorithm=own).pending()) == 3


def test_a_study_says_what_it_waits_for_and_can_be_released(bestk, path):
    study = create(path)
    (held,) = study.ask()
    assert study.result().warnings == []
    while questions := study.ask(50):
        for question in questions:
            study.tell(question.id, question.arm == "a")
    (warning,) = study.result().warnings
    assert f'"{held.id}" of "{held.arm}"' in warning
    assert "release(id)" in warning
    assert warning in bestk("status", path).err
    assert (study.release(held.id), study.release("9-9")) == (True, False)
    assert study.ask() == [held]


@pytest.mark.parametrize(("trust", "fooled"), [(False, False), (True, True)])
def test_questions_that_are_asked_again_bias_no_arm(path, trust, fooled):
    """Whoever would answer 1 for the good arm takes too long, and a second taker is fair."""
    study = Study.create(path, ["good", "poor"], 1, scale="0:1", budget=500, trust_repeats=trust)
    dice, seen = random.Random(0), set()
    while questions := study.ask(40, lease=0):
        for question in questions:
            value = 0.42 if question.arm == "poor" else dice.random() < 0.5
            if value != 1 or question.id in seen:
                study.tell(question.id, value)
            seen.add(question.id)
    result = Study.open(path).result()
    assert ((result.status, result.selected) == ("certified", ["poor"])) == fooled


def test_under_drift_an_arm_whose_answers_wait_holds_the_others_back(path):
    study = create(path, drift=True)
    answered = Counter()
    while questions := study.ask():
        if questions[0].arm != "b":
            answered[questions[0].arm] += study.tell(questions[0].id, 0.5)
    assert answered == {"a": 2, "c": 2}


def test_under_drift_questions_come_in_whole_rows(path):
    assert Counter(q.slot for q in create(path, drift=True).ask(11)) == {0: 3, 1: 3, 2: 3}


@pytest.mark.parametrize(("by_arm", "guarantee"), [(False, "proven"), (True, "approximate")])
def test_under_drift_answers_that_come_arm_by_arm_lower_the_label(path, by_arm, guarantee):
    study = create(path, drift=True, budget=90)
    questions = study.ask(90)
    random.Random(0).shuffle(questions)
    for question in sorted(questions, key=lambda question: by_arm and question.arm):
        study.tell(question.id, 0.5)
    assert (study.result().status, study.result().guarantee) == ("budget", guarantee)


@pytest.mark.parametrize("batch", [8, 22])
def test_under_drift_an_arm_whose_answers_wait_once_lowers_the_label(path, batch):
    study = Study.create(path, ["prompt", "late"], 1, sigma=1, drift=True, budget=60)
    questions = study.ask(batch)
    for question in sorted(questions, key=lambda question: question.arm == "late"):
        study.tell(question.id, 2 * (question.arm == "late"))  # The level has risen meanwhile.
    while questions := study.ask(batch):
        for question in questions:
            study.tell(question.id, 2)
    assert study.result().guarantee == "approximate"

import runpy

import anyio
import numpy as np
import pytest

from bestk_framework import Bounded, InputError, select_sync
from bestk_framework.plugin import Settings
from bestk_framework.testing import check_backend
from bestk_replay import Replay


@pytest.fixture
def example(root):
    return root / "examples" / "ratings.csv"


def simulator_of(backend):
    async def opened():
        async with backend.open(Settings(k=1)) as arm_set:
            return arm_set.simulator

    return anyio.run(opened)


def batch(arm, start, count):
    return np.array([arm]), np.array([start]), np.array([count])


@pytest.mark.parametrize("resample", [True, False])
def test_replay_keeps_the_contract_of_a_backend(example, resample):
    check_backend(Replay(example, resample=resample))


def test_the_demo_certifies_the_files_best_three_as_a_rehearsal(bestk, example):
    outcome = bestk("run", "replay", example, "-k", 3, "--json")
    result = outcome.json
    assert set(result["selected"]) == {"Pistachio", "Salted caramel", "Dark chocolate"}
    assert (result["status"], result["scope"], result["guarantee"]) == (
        "certified",
        "file",
        "proven",
    )
    assert "10 items, 600 ratings" in outcome.err
    assert "bestk analyze" in outcome.err


def test_the_example_file_is_what_its_script_writes(root, example, tmp_path):
    runpy.run_path(root / "examples" / "make_ratings.py")["main"](tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == example.read_text()


@pytest.mark.parametrize(
    ("script", "size", "line"), [("reading.py", 100, "one row a rating"), ("surveys.py", 1, "of 1")]
)
def test_the_benchmarks_run(root, capsys, script, size, line):
    runpy.run_path(root / "examples" / "benchmarks" / script)["main"](size)
    assert line in capsys.readouterr().out


def test_the_published_algorithm_gives_the_same_answer_from_sums(example):
    result = select_sync(Replay(example), k=3, subroutines="paper")
    assert set(result.selected) == {"Pistachio", "Salted caramel", "Dark chocolate"}
    assert result.samples > 10**7


def test_the_food_survey_names_its_best_cuisines(bestk, shared_data):
    file = shared_data / "food_world_cup.csv"
    result = bestk("run", "replay", file, "--columns", "Please rate*", "-k", 3, "--json").json
    assert set(result["selected"]) == {"Italy", "Mexico", "United States"}


def test_the_order_of_the_rows_makes_no_difference(saved):
    rows = ["3,1", "4,5", "5,2", "2,2"]
    first, second = (
        select_sync(Replay(saved("\n".join(["a,b", *order]))), k=1) for order in (rows, rows[::-1])
    )
    assert first == second


@pytest.mark.parametrize("size", [2, 50, 10**12])
def test_sums_have_the_mean_and_variance_of_so_many_draws(saved, size):
    simulator = simulator_of(Replay(saved("a,b\n0,7\n0,7\n1,7\n3,7\n")))
    arms = np.tile([0, 1], 4000)
    sums = simulator.sums(arms, np.arange(8000) * size, np.full(8000, size), 0)
    scores = (sums[::2] - size) / np.sqrt(1.5 * size)
    # Five standard errors of each.
    assert abs(scores.mean()) < 0.08
    assert abs(scores.var() - 1) < 0.12
    assert (sums[1::2] == 7 * size).all()


def test_sums_of_other_slots_are_drawn_afresh(example):
    simulator = simulator_of(Replay(example))
    first, again, later = (simulator.sums(*batch(0, start, 2**32), 0) for start in (0, 0, 2**32))
    assert first == again != later


def test_without_resampling_each_rating_comes_once_in_seeded_order(saved):
    content = "a,b\n" + "".join(f"{n},{n % 2}\n" for n in range(30))
    simulator = simulator_of(Replay(saved(content), resample=False, columns="1-2"))
    first, other, again = (simulator.draw(*batch(0, 0, 30), seed).tolist() for seed in (0, 1, 0))
    assert sorted(first) == list(range(30)) != first
    assert first == again != other


def test_without_resampling_a_run_ends_when_the_ratings_do(saved):
    backend = Replay(saved("a,b\n" + "1,5\n5,1\n" * 10), resample=False)
    result = select_sync(backend, k=1)
    assert (result.status, result.scope, result.samples) == ("exhausted", "population", 40)
    assert result.guarantee == "approximate"
    assert select_sync(backend, k=1, noise=Bounded(1, 5)).guarantee == "proven"


def test_a_winner_with_very_few_ratings_draws_a_warning(saved):
    path = saved("item,score\nlucky,5\n" + "a,4\na,3\nb,1\nb,2\n" * 10)
    (warning,) = select_sync(Replay(path), k=1).warnings
    assert '"lucky", with 1 rating. --min-ratings' in warning
    assert select_sync(Replay(path, min_ratings=10), k=1).warnings == []


def test_the_command_line_takes_each_way_of_reading(bestk, saved):
    path = saved("who,a,b\nx=1,good,bad\nx=1,good,?\ny,bad,good\n")
    words = ["--columns", "a", "--columns", "3", "--where", "who=x=*", "--missing", "?"]
    words += ["--label", "good=2", "--label", "bad=1"]
    arms = bestk("run", "replay", path, "-k", 1, "--json", *words).json["arms"]
    assert [(arm["name"], arm["mean"]) for arm in arms] == [("a", 2), ("b", 1)]


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ("a,b\n1,99\n2,3\n", ["--scale", "1:5"], '"b" has the rating 99'),
        ("a,b\n3,3\n", [], "--scale LOW:HIGH"),
        ("a,b\n1,2\n2,1\n", [], "--epsilon"),
        ("a,b\n1,2\n", ["--counts", "a"], "COL=RATING"),
        ("a,b\n1,2\n", ["--where", "a"], "COL=GLOB"),
    ],
)
def test_bad_input_is_refused_before_any_sample(bestk, saved, content, words, message):
    outcome = bestk("run", "replay", saved(content), "-k", 1, *words)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_run_resumes_only_on_the_same_ratings(bestk, saved):
    path = saved("a,b\n1,2\n5,3\n3,3\n")
    bestk("run", "replay", path, "-k", 1, "--budget", 10, "--journal", "run.bestk")
    assert bestk("resume", "run.bestk", "--budget", 20, "--json").json["samples"] == 20
    saved("a,b\n1,2\n5,2\n3,4\n")
    assert "changed" in bestk("resume", "run.bestk", "--budget", 30).err


@pytest.mark.parametrize("keyword", ["counts", "labels", "where"])
def test_text_in_place_of_a_mapping_is_a_clear_error(root, keyword):
    with pytest.raises(InputError, match="take a mapping"):
        Replay(root / "examples" / "ratings.csv", **{keyword: "bad=1,good=2"})

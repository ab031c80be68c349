import statistics
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from bestk_framework import select_sync
from bestk_framework.complexity import lower_bound
from bestk_gaussian import Gaussian

EASY = ["compare", "gaussian", "--means", "3,0,1", "-k", 1]
TWO = ["--variant", "uniform", "--variant", "lucb++"]

ARMS = """
from pathlib import Path
from bestk_framework import current_draw

def arm(value):
    async def sample():
        print("chatter")
        with Path(__file__).with_suffix(".log").open("a") as log:
            log.write(".")
        if Path(__file__).with_suffix(".log").stat().st_size > {patience}:
            raise OSError("out of credit")
        return value + current_draw().seed % 2 / 100
    return sample

arms = {{"good": arm(0.9), "bad": arm(0)}}
"""


@pytest.fixture
def live(tmp_path, monkeypatch):
    """Makes arms that log each sample, and gives the command that compares on them."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "logged", raising=False)

    def make(patience=10**6):
        (tmp_path / "logged.py").write_text(ARMS.format(patience=patience))
        return ["compare", "python", "logged:arms", "-k", 1, "--scale", "0:1", "--concurrency", 1]

    yield make
    sys.modules.pop("logged", None)


def test_the_json_has_each_seeds_run_and_their_summary(bestk):
    report = bestk(*EASY, *TWO, "--seeds", 3, "--seed", 7, "--sigma", 2, "--json").json
    assert report["lower_bound"] == lower_bound([3, 0, 1], 1, 0.05, 2)
    assert [variant["name"] for variant in report["variants"]] == ["uniform", "lucb++"]
    uniform = report["variants"][0]
    samples = [
        select_sync(Gaussian([3, 0, 1]), 1, algorithm="uniform", sigma=2, seed=seed).samples
        for seed in (7, 8, 9)
    ]
    assert [(run["seed"], run["samples"]) for run in uniform["runs"]] == [
        *zip((7, 8, 9), samples, strict=True)
    ]
    assert uniform["mean_samples"] == pytest.approx(statistics.mean(samples))
    assert uniform["standard_error"] == pytest.approx(statistics.stdev(samples) / 3**0.5)
    assert uniform["ratio"] == pytest.approx(statistics.mean(samples) / report["lower_bound"])
    assert (uniform["wrong"], uniform["certified"], uniform["budget"]) == (0, 3, 0)


def test_the_table_covers_algorithms_sets_and_mixes(bestk):
    names = ["top-two", "paper", "paper,partition=sequential"]
    outcome = bestk(*EASY, "--seeds", 1, *(f"--variant={name}" for name in names))
    rows = [line.split()[:3] for line in outcome.out.splitlines()[4:7]]
    assert rows == [[names[0], "heuristic", "1"], *([name, "proven", "1"] for name in names[1:])]
    assert "× lower bound" in outcome.out
    assert "3 of 3" in outcome.err


def test_runs_that_reach_the_budget_are_reported_and_their_guesses_marked(bestk):
    close = ["compare", "gaussian", "--means", "0.1,0", "-k", 1, "--variant", "uniform"]
    (uniform,) = bestk(*close, "--budget", 4, "--seeds", 12, "--json").json["variants"]
    wrong = [run["selected"] == ["1"] for run in uniform["runs"]]
    assert [run["wrong"] for run in uniform["runs"]] == wrong
    assert (uniform["budget"], uniform["wrong"], uniform["wrong_certified"]) == (12, sum(wrong), 0)
    table = bestk(*close, "--budget", 4, "--seeds", 12).out
    assert "≥ 4" in table
    assert f"{sum(wrong)} (0 certified)" in table


def test_an_answer_within_epsilon_is_right_and_has_no_lower_bound(bestk):
    close = ["compare", "gaussian", "--means", "0.01,0", "-k", 1, "--variant", "uniform"]
    report = bestk(*close, "--epsilon", 3, "--seeds", 8, "--json").json
    (uniform,) = report["variants"]
    assert any(run["miss"] for run in uniform["runs"])
    assert (uniform["wrong"], uniform["ratio"], report["lower_bound"]) == (0, None, None)


def test_minimizing_marks_and_bounds_the_lowest(bestk):
    report = bestk(*EASY, "--minimize", "--variant", "uniform", "--seeds", 1, "--json").json
    assert report["lower_bound"] == lower_bound([-3, 0, -1], 1, 0.05)
    assert report["variants"][0]["wrong"] == 0


def test_a_ratings_file_has_true_means_but_no_lower_bound(bestk):
    Path("r.csv").write_text("item,rating\na,5\na,4\nb,1\nb,2\n")
    report = bestk("compare", "replay", "r.csv", "-k", 1, "--sigma", 2, "--seeds", 1, "--json").json
    assert report["lower_bound"] is None
    assert [variant["wrong"] for variant in report["variants"]] == [0, 0, 0]


def test_the_plot_shows_each_variant_and_the_lower_bound(bestk):
    assert bestk(*EASY, *TWO, "--seeds", 2, "--plot", "cost.svg").code == 0
    picture = Path("cost.svg").read_text(encoding="utf-8")
    assert all(f"<!-- {text} -->" in picture for text in ("uniform", "lucb++", "lower bound"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--plot", "cost.csv"], ".png"),
        (["--plot", "nowhere/cost.png"], "folder"),
        (["--seeds", 0], "--seeds"),
        (["-k", 3], "smaller -k"),
        (["--variant", "uniform", "--variant", "kl-lucb"], "--scale"),
        (["--variant", "partition=none"], "no partition subroutine"),
        (["--variant", "uniform,estimate=paper"], "bilateral"),
    ],
)
def test_bad_input_is_refused_before_any_run(bestk, words, message):
    outcome = bestk(*EASY, *words)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert "Runs" not in outcome.err


def test_a_plot_without_matplotlib_names_the_extra(bestk, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    outcome = bestk(*EASY, "--plot", "cost.png")
    assert outcome.code == 2
    assert ".[plot]" in outcome.err


def test_raters_are_refused_and_nothing_is_started(bestk, tmp_path):
    Path("items.csv").write_text("item,text\na,One\nb,Two\n")
    outcome = bestk("compare", "raters", "items.csv", "-k", 1, *TWO, "--seeds", 2, "--port", 0)
    assert outcome.code == 2
    assert "compare replay" in outcome.err
    assert [file.name for file in tmp_path.iterdir()] == ["items.csv"]


@pytest.mark.parametrize("words", [[], TWO, ["--seeds", 2], [*TWO, "--variant=sar", "--seeds", 2]])
def test_no_real_sample_is_drawn_unless_all_runs_are_spelt_out_and_possible(bestk, live, words):
    assert bestk(*live(), *words).code == 2
    assert not Path("logged.log").exists()


def test_live_arms_are_compared_without_marks(bestk, live):
    (variant,) = bestk(*live(), "--variant", "uniform", "--seeds", 2, "--json").json["variants"]
    assert [run["selected"] for run in variant["runs"]] == [["good"], ["good"]]
    assert variant["wrong"] is None
    assert 2 * variant["mean_samples"] == len(Path("logged.log").read_text())


def test_the_runs_that_ended_are_kept_when_an_arm_fails(bestk, live):
    outcome = bestk(*live(100), "--variant", "uniform", "--seeds", 50, "--retries", 0, "--json")
    assert outcome.code == 1
    assert "out of credit" in outcome.err
    assert 0 < outcome.json["variants"][0]["certified"] < 50


@pytest.fixture
def cluster(monkeypatch):
    """Stands in for `connect`, with workers in this process."""
    distributed = pytest.importorskip("distributed")

    @contextmanager
    def connect(address):
        with distributed.Client(
            processes=False,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            host="127.0.0.1",
            protocol="tcp",
            set_as_default=False,
        ) as client:
            addresses.append(address)
            yield client

    addresses = []
    monkeypatch.setattr("bestk_dask.cluster.connect", connect)
    return addresses


def test_a_cluster_gives_the_same_runs(bestk, cluster):
    words = [*EASY, *TWO, "--seeds", 3, "--json"]
    assert bestk(*words, "--dask", "local").json == bestk(*words).json
    assert cluster == ["local"]


def test_with_python_arms_the_cluster_takes_whole_runs(bestk, live, cluster):
    outcome = bestk(*live(), "--variant", "uniform", "--seeds", 2, "--json", "--dask", "local")
    assert outcome.json["variants"][0]["certified"] == 2
    assert cluster == ["local"]


@pytest.fixture
def on_a_list(root):
    return ["compare", "replay", root / "examples" / "scores.csv", "--scale", "0:1", "--paired"]


def test_on_a_list_sar_is_the_rival_and_the_share_of_all_calls_is_shown(bestk, on_a_list):
    words = [*on_a_list, "-k", 1, "--budget", 240, "--seeds", 1]
    variants = bestk(*words, "--json").json["variants"]
    assert [(v["name"], v["share_of_full"]) for v in variants] == [
        ("bilateral-race", 0.01),
        ("sar", 0.01),
    ]
    assert None not in [variant["wrong"] for variant in variants]
    assert "≥ 1.0%" in bestk(*words).out


@pytest.mark.parametrize(
    ("words", "title"),
    [
        (["-k", 3, "--order"], "The order of all 3"),
        (["--versus", 2], 'Which arms are better than "2"'),
    ],
)
def test_another_question_is_named_and_marked_but_has_no_lower_bound(bestk, words, title):
    lines = bestk(*EASY[:-2], *words, "--seeds", 1).out.splitlines()
    assert lines[0].startswith(title)
    assert lines[2].split()[-2:] == ["samples", "wrong"]
    assert lines[4].split()[::4] == ["bilateral-race", "0"]


def test_duels_are_compared_and_said_to_be_beyond_marking(bestk, live, tmp_path):
    (tmp_path / "logged.py").write_text(
        "from bestk_framework import Duels\n"
        "duels = Duels(list('abc'), lambda a, b: float(a + b in 'abca'))"
    )
    words = ["logged:duels", "-k", 1, "--variant", "bilateral-race", "--seeds", 1]
    out = bestk("compare", "python", *words).out
    assert "head to head" in out
    assert out.splitlines()[2].split()[-1] == "cycle"
    assert "The true chances of winning are not known" in out

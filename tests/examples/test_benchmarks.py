"""Each benchmark still runs, at a tiny size. No time is judged here."""

import subprocess
import sys

import pytest


@pytest.fixture
def benchmark(root, tmp_path):
    def run(script, *words):
        command = [sys.executable, root / "examples" / "benchmarks" / script, *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_samples_benchmark_rewrites_its_tables_and_nothing_else(benchmark, root, tmp_path):
    page = tmp_path / "benchmarks.md"
    page.write_text(
        before := (root / "docs" / "benchmarks" / "samples.md").read_text("utf-8"), "utf-8"
    )
    benchmark(
        "samples.py", "--only", "linear10", "coins5", "--seeds", 2, "--held-out", 1, "--write", page
    )
    after = page.read_text("utf-8")

    def prose(text):
        return [line for line in text.splitlines() if not line.startswith("|")]

    assert prose(after) == prose(before)
    assert after.count("| `linear10` |") == before.count("| `linear10` |")
    assert after.count("| `power1000` |") == 1
    assert (tmp_path / "images" / "samples.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["calibration.py", "--seeds", 1], "| 1 of 2 normal arms |"),
        (["estimated_noise.py", "--seeds", 1], "| 5, or 1 in 27% of cases |"),
        (["speed.py", "--seeds", 1, "--arms", 50], "50 arms: certified"),
        (["lists_calibration.py", "--seeds", 1], "| the best of 20 arms, by one case |"),
        (["duels.py", "--seeds", 1, "--players", 5], "| 1 of 5 |"),
        (["people.py", "--seeds", 1, "--only", "people-errors"], "| opposed tastes |"),
        (["margins.py", "--seeds", 1], "| is identical |"),
        (["overhead.py", "--runs", 1], "bestk --help:"),
        (["durability.py", "--samples", 2000, "--kills", 1], "those of an unbroken run"),
    ],
)
def test_a_benchmark_runs(benchmark, words, expected):
    assert expected in benchmark(*words)


def test_the_slow_arms_benchmark_runs(benchmark, root):
    assert "workers busy" in benchmark("slow_arms.py", root / "examples/ratings.csv", "--seeds", 1)


def test_the_crash_benchmark_runs(benchmark):
    printed = benchmark(
        "crashes_and_hangs.py", "crashes", "--seeds", 1, "--gap", 0.5, "--workers", 64
    )
    assert "certified, proven, arm 0" in printed


def test_the_study_benchmark_runs(benchmark):
    assert "ms at 5,000" in benchmark("study_speed.py", "--questions", 2)


def test_the_test_sets_benchmark_runs(benchmark, tmp_path):
    (tmp_path / "test_sets").mkdir()
    rows = "".join(f"{case},1,{case % 2},0,0\n" for case in range(1, 61))
    for file in "test_sets/tiny.csv", "digits_splits.csv":
        (tmp_path / file).write_text("question,model 1,model 2,model 3,model 4\n" + rows, "utf-8")
    out = benchmark("test_sets.py", "--data", tmp_path, "--seeds", 1, "--size", 12)
    assert "| `tiny` | 60 × 4 |" in out
    assert "| `bilateral-race` | 100% | 100% |" in out


@pytest.mark.slow
def test_the_lists_benchmark_runs(benchmark, tmp_path):
    (tmp_path / "test_sets").mkdir()
    rows = (f"{case}," + ",".join(str(int(case > arm)) for arm in range(21)) for case in range(40))
    (tmp_path / "test_sets/tiny.csv").write_text("\n".join(["header", *rows]), "utf-8")
    out = benchmark("lists.py", "--data", tmp_path, "--seeds", 1, "--only", "new", "eight")
    assert "| the best 20 others are known |" in out
    assert "Mean batch:" in out

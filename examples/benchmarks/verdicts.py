"""`analyze` on public ratings: how often it parts identical items, and how much it settles.

Usage: python examples/benchmarks/verdicts.py FOLDER [TRIALS]

FOLDER holds the files named in docs/benchmarks/samples.md. It needs pandas.
"""

import sys
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bestk_analyze.panel import Panel
from bestk_reading import Reading, read_ratings
from bestk_replay import analyze

DELTA, K, RATERS = 0.05, 3, 200
FILES: dict[str, tuple[str, dict[str, Any]]] = {
    "food_world_cup.csv": ("1:5", {}),
    "star_wars.csv": ("1:5", {"columns": "16-29"}),
    "probly.csv": ("0:100", {}),
    "wmt21_ende_mqm.tsv": ("-25:0", {}),
    "test_sets/gsm.csv": ("0:1", {}),
}


def scores_of(path: Path, reading: dict[str, Any]) -> np.ndarray:
    """A row for each person or case and a column for each item, with NaN in the gaps."""
    ratings = read_ratings(path, Reading(**reading))
    panel = Panel.of(ratings)
    assert panel
    return np.array([panel.column(item) for item in range(len(ratings.names))]).T


def holm(scores: np.ndarray) -> np.ndarray:
    """Which item beats which by scipy's paired t-tests, among the rows that have both."""
    n = scores.shape[1]
    tests = {
        (i, j): stats.ttest_rel(scores[:, i], scores[:, j], nan_policy="omit")
        for i, j in combinations(range(n), 2)
    }
    beats = np.zeros((n, n), dtype=bool)
    for step, pair in enumerate(sorted(tests, key=lambda pair: tests[pair].pvalue)):
        if tests[pair].pvalue > DELTA / (len(tests) - step):
            break
        beats[pair if tests[pair].statistic > 0 else pair[::-1]] = True
    return beats


def print_settled(path: Path, scale: str, reading: dict[str, Any]) -> None:
    beats = holm(scores_of(path, reading))
    n = len(beats)
    cells = [f"{((beats.sum(1) >= n - K) | (beats.sum(0) >= K)).sum()} ({beats.sum()})"]
    for options in {"approximate": True}, {"scale": scale}:
        top = analyze(path, K, **options, **reading)
        order = analyze(path, n, order=True, **options, **reading)
        settled = sum(arm.state != "open" for arm in top.arms)
        cells.append(f"{settled} ({sum(len(arm.beats or ()) for arm in order.arms)})")
    print(f"{path.name:22}{n:6}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def count_false_winners(scores: np.ndarray, scale: str, trials: int) -> list[int]:
    """Raters are dealt into two items, and all that a rater gave counts as ratings of theirs."""
    rng, found = np.random.default_rng(0), np.zeros(3, dtype=int)
    for _ in range(trials):
        chosen = rng.permutation(scores)[:RATERS]
        raters, _ = np.nonzero(~np.isnan(chosen))
        items = np.where(raters % 2, "a", "b")
        frame = pd.DataFrame({"rater": raters, "item": items, "score": chosen[~np.isnan(chosen)]})
        ways: list[dict[str, Any]] = [{}, {"approximate": True}, {"rater": "none"}]
        found += [analyze(frame, 1, scale=scale, **way).status == "certified" for way in ways]
    return found.tolist()


def main(folder: Path, trials: int = 200) -> None:
    files = {folder / name: about for name, about in FILES.items() if (folder / name).exists()}
    print(f"Items settled at k = {K} (and pairs parted)")
    print(f"{'file':22}{'items':>6}{'Holm':>15}{'--approximate':>15}{'--scale':>15}")
    for path, (scale, reading) in files.items():
        print_settled(path, scale, reading)
    print(f"\nWinners among two identical items, in {trials} trials")
    print(f"{'raters from':28}{'--scale':>15}{'--approximate':>15}{'--rater none':>15}")
    for path, (scale, reading) in list(files.items())[:2]:
        found = count_false_winners(scores_of(path, reading), scale, trials)
        print(f"{path.name:28}" + "".join(f"{each:15}" for each in found), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))

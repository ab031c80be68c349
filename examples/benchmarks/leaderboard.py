"""`analyze --model bradley-terry` and `--generalize` on simulated data: how often they are wrong.

Usage: python examples/benchmarks/leaderboard.py [TRIALS]

It needs pandas.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from bestk_analyze import analyze

#: The spread of the true strengths, the votes, the voters, and the spread of a voter's tastes.
LEADERBOARDS = {
    "40 models, 27,000 votes": (3.0, 27_000, 3_000, 0.0),
    "the same, all equal": (0.0, 27_000, 3_000, 0.0),
    "all equal, 400 votes": (0.0, 400, 3_000, 0.0),
    "all equal, 30 voters with tastes": (0.0, 27_000, 30, 1.0),
}
MODELS, MET, TIES = 40, 0.25, 0.2


def leaderboard(
    rng: np.random.Generator, spread: float, votes: int, voters: int, taste: float
) -> pd.DataFrame:
    """A quarter of the pairs meet, and each model meets the next."""
    meets = (rng.random((MODELS, MODELS)) < MET) | np.eye(MODELS, k=1, dtype=bool)
    pairs = np.argwhere(np.triu(meets, 1))
    left, right = rng.permuted(pairs[rng.integers(len(pairs), size=votes)], axis=1).T
    who = rng.integers(voters, size=votes)
    liking = np.linspace(0, spread, MODELS) + taste * rng.normal(size=(voters, MODELS))
    chances = expit(liking[who, left] - liking[who, right])
    tied, toss = 4 * TIES * chances * (1 - chances), rng.random(votes)
    winner = np.where(toss < tied, "tie", np.where(toss < chances + tied / 2, "left", "right"))
    names = np.array([f"m{i:02}" for i in range(MODELS)])
    return pd.DataFrame(
        {"voter": who, "left": names[left], "right": names[right], "winner": winner}
    )


def listening_test(rng: np.random.Generator) -> pd.DataFrame:
    """40 people rate 4 equal systems on 10 sentences, each of which suits some systems better."""
    scores = rng.normal(size=(40, 10, 4)) + rng.normal(0, 0.5, (10, 4))
    rater, sentence, item = np.indices(scores.shape).reshape(3, -1)
    columns = {"rater": rater, "sentence": sentence, "item": np.array([*"abcd"])[item]}
    return pd.DataFrame(columns | {"score": scores.ravel()})


def main(trials: int = 100) -> None:
    rng = np.random.default_rng(0)
    for name, design in LEADERBOARDS.items():
        parted = wrong = warned = 0
        for _ in range(trials):
            result = analyze(leaderboard(rng, *design), votes=True, model="bradley-terry")
            pairs = [(arm.name, other) for arm in result.arms for other in arm.beats or ()]
            parted += len(pairs)
            wrong += any(not design[0] or winner < loser for winner, loser in pairs)
            warned += any("badly" in warning for warning in result.warnings)
        print(f"{name}: {parted / trials:.0f} pairs parted, {wrong} wrong, {warned} warned of fit")
    tests = [listening_test(rng) for _ in range(trials)]
    for generalize in False, True:
        results = (analyze(test, order=True, generalize=generalize) for test in tests)
        wrong = sum(any(arm.beats for arm in result.arms) for result in results)
        print(f"equal systems, generalize={generalize}: parted in {wrong} of {trials}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Guesses at the losses that have not been seen. They bear on the cost, and never on the proof."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bestk_framework.plugin import Floats, Ints

#: Some cases, and an arm's losses on them.
Seen = tuple[Ints, Floats]

#: The variance of the arms' terms, and the first guess at that of the cases' terms, in log odds.
ARM_VARIANCE, CASE_VARIANCE = 1.0, 3.0
#: That guess weighs as much as this many cases.
PRIOR_CASES = 5
#: An arm is likened to this many complete arms at most.
MOST_LIKENED = 20
#: The ridge penalties: on the level, on the slope, and on the likeness to the r-th complete arm.
RIDGES = np.array([20, 2, *0.6 * np.arange(1, MOST_LIKENED + 1) ** 0.8])
#: The penalties on likeness may also be this many times as strong.
STRENGTHS = np.array([[1.0], [8], [200]])
#: No loss is predicted to be nearer than this to 0 or 1.
LEAST_DOUBT = 0.001


class LossModel:
    """A logistic model with a term for each arm and each case.

    An arm's errors under it are then regressed on those of the complete arms, which finds a near
    copy. `known` is learnt once, and is the prior of every later fit.
    """

    def __init__(self, n: int, cases: int, known: Sequence[Seen]) -> None:
        self._arms, self._cases = np.zeros(len(known)), np.zeros(cases)
        self._arm_centre = 0.0
        self._variance, self._doubts = CASE_VARIANCE, np.full(cases, CASE_VARIANCE)
        self._prior: tuple[Floats, Floats] | None = None
        self._complete = np.zeros((0, cases), dtype=np.float32)
        if known:
            self.fit(known, rounds=8)
            self._prior = self._cases.copy(), self._doubts
        self._arms = np.full(n, self._arm_centre)

    def liken_to(self, cases: Ints, losses: Floats) -> None:
        """Take a complete arm as a guide. The first ones count the most."""
        if len(self._complete) < MOST_LIKENED:
            self._complete = np.vstack([self._complete, losses[cases.argsort()]], dtype=np.float32)

    def fit(self, seen: Sequence[Seen], rounds: int = 2) -> None:
        """Newton's steps from the last fit, for the arms and the cases in turn."""
        counts = np.array([len(cases) for cases, _ in seen])
        arms = np.arange(len(seen)).repeat(counts)
        cases, losses = (np.concatenate(parts) for parts in zip(*seen, strict=True))

        def step(terms: Floats, of: Ints, centre: Floats | float, spread: Floats | float) -> Floats:
            chances = _logistic(self._arms[arms] + self._cases[cases])
            slopes = np.bincount(of, losses - chances, len(terms)) - (terms - centre) / spread
            doubts: Floats = 1 / (np.bincount(of, chances * (1 - chances), len(terms)) + 1 / spread)
            terms += (slopes * doubts).clip(-1.5, 1.5)
            return doubts

        for _ in range(rounds):
            step(self._arms, arms, self._arm_centre, ARM_VARIANCE)
            self._doubts = step(self._cases, cases, *self._prior or (0.0, self._variance))
            if self._prior is None:
                self._arm_centre = float(self._arms[counts > 0].mean())
                told = (1 - self._doubts / self._variance).sum() + PRIOR_CASES
                self._variance = (self._cases @ self._cases + PRIOR_CASES * CASE_VARIANCE) / told

    def predict(self, arm: int, cases: Ints, losses: Floats) -> Floats:
        """The arm's loss on every case. Those that it has are predicted as if it had not."""
        odds, doubts = self._arms[arm] + self._cases, self._doubts.copy()
        fitted = _logistic(odds[cases])
        doubts[cases] /= np.maximum(1 - doubts[cases] * fitted * (1 - fitted), 0.3)
        odds[cases] -= doubts[cases] * (losses - fitted)
        plain = _logistic(odds / np.sqrt(1 + np.pi / 8 * doubts))
        own, usual = plain[cases], plain.mean()
        guides = np.vstack([np.ones(len(own)), own - usual, self._complete[:, cases] - own])
        weights = _regress(guides, losses - own)
        level, slope, likeness = weights[0], weights[1], weights[2:].astype(np.float32)
        guesses = plain * (1 + slope - likeness.sum()) + likeness @ self._complete
        predicted: Floats = (guesses + level - slope * usual).clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        return predicted


def _regress(guides: Floats, errors: Floats) -> Floats:
    """Ridge regression, averaged over how strong the penalties are, by each one's likelihood."""
    penalties = STRENGTHS * RIDGES[: len(guides)]
    penalties[:, :2] = RIDGES[:2]
    squares = guides @ guides.T + penalties[..., None] * np.eye(len(guides))
    products = guides @ errors
    weights = np.linalg.solve(squares, products[:, None])[..., 0]
    left = errors @ errors - weights @ products + 0.1
    fits = (
        np.log(penalties).sum(axis=1) - np.linalg.slogdet(squares)[1] - len(errors) * np.log(left)
    )
    mean: Floats = np.average(weights, axis=0, weights=np.exp((fits - fits.max()) / 2))
    return mean


def _logistic(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-odds))
    return chances

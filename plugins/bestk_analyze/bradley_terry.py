"""Items compared by their strengths in a Bradley–Terry model, fitted to votes.

Item i is taken to win a share 1/(1 + exp(θⱼ − θᵢ)) against item j, with a tie as half a win. So
a chain of wins stands in for a pair that never met, which is more than the votes can prove.
"""

from __future__ import annotations

import math

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Problem
from bestk_reading import Ratings
from bestk_reading.wording import counted, listed, quoted

from .method import Method
from .panel import Panel
from .t_tests import Estimates, TTests
from .wins import votes_by_row

#: On the Elo scale, 400 points are odds of 10 to 1.
ELO, AVERAGE = 400 / math.log(10), 1000.0
#: The chance that each of the two tests of fit warns of votes that do follow the model.
_FALSE_ALARM = 0.002
_MOST_STEPS = 100


class ByStrength(Method):
    span, model = math.inf, "Bradley-Terry"

    def __init__(self, ratings: Ratings, panel: Panel | None, problem: Problem) -> None:
        from scipy.sparse.csgraph import connected_components

        if not ratings.are_votes:
            raise InputError("--model bradley-terry fits votes. Add --votes, or leave it out.")
        super().__init__(ratings, panel, problem)
        self._names = ratings.names
        self._n = n = len(ratings.names)
        pairs, self._rows, leads, self._weights = votes_by_row(ratings, panel)
        self._firsts, self._seconds = np.divmod(pairs, n)
        self._shares = (1 + leads) / 2
        self._counts = self._by_pair(1.0, 1.0)
        self._wins = self._by_pair(self._shares, 1 - self._shares)
        self._groups = connected_components(self._counts)[1]
        self.met = np.equal.outer(self._groups, self._groups).astype(float)
        strengths, self._inverse = fit(self._counts, self._wins, self.met)
        self._chances = _chances(strengths)
        self.means = self.scores = (AVERAGE + ELO * strengths).round(6)
        # Ties, and a voter's averaged votes, vary less than wins and losses do.
        spread = self._weights @ (self._shares * (1 - self._shares))
        most = (self._counts * self._chances * self._chances.T).sum() / 2
        self._dispersion = max(1 - spread / (most + 0.25), 0.05)

    def t_tests(self) -> tuple[TTests, Estimates]:
        """Each error is the larger of the model's own and the one that is clustered by row."""
        scatter, clusters = self._clustered()
        own, robust = self._dispersion * self._inverse, self._inverse @ scatter @ self._inverse

        def estimates(means: Floats, own: Floats, robust: Floats, clusters: Floats) -> Estimates:
            variances = np.maximum(own, robust * clusters / np.maximum(clusters - 1, 1)).clip(0)
            unlimited = np.full(means.shape, math.inf)
            return Estimates(means, ELO * np.sqrt(variances), clusters - 1, unlimited, self.span)

        gaps = np.subtract.outer(self.scores, self.scores)
        fewest = np.minimum.outer(clusters, clusters) * np.equal.outer(self._groups, self._groups)
        pairs = estimates(gaps, _of_differences(own), _of_differences(robust), fewest)
        return TTests.of(pairs), estimates(self.scores, own.diagonal(), robust.diagonal(), clusters)

    def _clustered(self) -> tuple[Floats, Floats]:
        """The covariance of the items' wins, and how many equal rows each item's are worth."""
        from scipy.sparse import coo_array

        residuals = self._shares - self._chances[self._firsts, self._seconds]
        sizes = self._counts.sum(axis=1)
        if not self._panel:
            return _laplacian(self._by_pair(residuals**2, residuals**2)), sizes
        cells = np.tile(self._rows, 2), np.append(self._firsts, self._seconds)
        sums, counts = (
            coo_array((values, cells), shape=(self._panel.size, self._n)).tocsc()
            for values in (np.append(residuals, -residuals), np.ones(2 * len(residuals)))
        )
        return (sums.T @ sums).toarray(), sizes**2 / counts.power(2).sum(axis=0)

    def warnings(self) -> list[str]:
        return [warning for warning in (self._on_graph(), self._on_fit()) if warning]

    def _on_graph(self) -> str | None:
        from scipy.sparse.csgraph import connected_components

        if groups := int(self._groups.max()):
            apart = [self._names[int((self._groups == group).argmax())] for group in (0, 1)]
            return (
                f"The items fall into {groups + 1:,} groups that are not connected: no chain of "
                f"votes links {listed(apart)}. Strengths can be compared only within a group, and "
                "each group averages 1,000. Collect votes between the groups."
            )
        parts, labels = connected_components(self._wins, connection="strong")
        if parts == 1:
            return None
        few = np.flatnonzero(labels != np.bincount(labels).argmax()).tolist()
        return (
            f"The votes set no limit on the strength of {listed([self._names[i] for i in few])}: "
            "every vote that links them with the rest went the same way. Take those figures as "
            "rough."
        )

    def _on_fit(self) -> str | None:
        """Pearson's test over all the pairs that met, and a test of the one that fits worst."""
        from scipy.special import chdtrc, rel_entr

        firsts, seconds = np.nonzero(np.triu(self._counts))
        counts, chances = self._counts[firsts, seconds], self._chances[firsts, seconds]
        if (freedom := len(counts) - self._n + self._groups.max() + 1) < 1:
            return None
        shares = (self._wins[firsts, seconds] / counts).clip(0, 1)
        weights = counts / self._dispersion
        # With an expected count under 1, a single upset would pass for a misfit.
        squares = (counts * (shares - chances)) ** 2 / (counts * chances * (1 - chances)).clip(1)
        deviances = 2 * weights * (rel_entr(shares, chances) + rel_entr(1 - shares, 1 - chances))
        worst = deviances.argmax()
        overall = chdtrc(freedom, squares.sum() / self._dispersion)
        if min(overall, len(counts) * chdtrc(1, deviances[worst])) > _FALSE_ALARM:
            return None
        return (
            "The model fits these votes badly, so one strength for each item may mislead: "
            f"{quoted(self._names[firsts[worst]])} won {shares[worst]:.0%} of "
            f"{counted(int(counts[worst]), 'vote')} against {quoted(self._names[seconds[worst]])}, "
            f"where it expects {chances[worst]:.0%}. Leave out --model to compare pairs directly."
        )

    def _by_pair(self, for_first: Floats | float, for_second: Floats | float) -> Floats:
        """Sums over the votes between items i and j, of the value for i."""
        n, keys = self._n, self._firsts * self._n + self._seconds
        ours, theirs = (
            np.bincount(keys, self._weights * values, n * n).reshape(n, n)
            for values in (for_first, for_second)
        )
        return np.asarray(ours + theirs.T)


def fit(counts: Floats, wins: Floats, linked: Floats) -> tuple[Floats, Floats]:
    """Strengths that average 0 within each linked group, and the inverse of their information.

    Firth's correction adds to each pair a tie that weighs as much as the pair's leverage. That
    keeps the strength of an unbeaten item finite, and vanishes among many votes.
    """
    centring = linked / linked.sum(axis=1)
    strengths = np.zeros(len(counts))
    for _ in range(_MOST_STEPS):
        chances = _chances(strengths)
        variances = chances * chances.T
        inverse = np.linalg.inv(_laplacian(counts * variances) + centring) - centring
        leverages = counts * variances * _of_differences(inverse)
        slope = (wins + leverages / 2 - (counts + leverages) * chances).sum(axis=1)
        step = np.linalg.solve(_laplacian((counts + leverages) * variances) + centring, slope)
        if (size := abs(step).max()) < 1e-7:
            break
        strengths += step / max(size / 2, 1)
    return strengths, inverse


def _chances(strengths: Floats) -> Floats:
    from scipy.special import expit

    return np.asarray(expit(np.subtract.outer(strengths, strengths)))


def _laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def _of_differences(covariance: Floats) -> Floats:
    """The variance of each difference."""
    return np.asarray(np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance)

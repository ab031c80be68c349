"""What makes one arm better than another: its mean, its wins, or its strength in a model."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.result_data import ResultData
from .words import rounded_up


class Mean:
    #: Over the column of the arms' own figures.
    heading = "mean"
    #: Follows "the best of 4".
    how = ""
    #: Follows a tolerance or a margin.
    unit = ""
    difference = "the mean minus that of"

    def best(self, result: ResultData) -> str:
        return "lowest" if result.minimize else "best"

    def label(self, result: ResultData) -> str:
        """Follows "by"."""
        return f"{'lowest' if result.minimize else 'highest'} mean"

    def meaning(self, result: ResultData, rivals: str) -> str:
        """What it is for the selected arms to be better than `rivals`, if that needs saying."""
        return ""

    def assumptions(self, result: ResultData) -> Iterator[str]:
        yield f"the {'ratings' if result.rows == 'people' else 'scores'} are {result.noise}"

    def definition(self, result: ResultData, where: str) -> str | None:
        return None

    def lead_over(self, result: ResultData) -> str:
        """Goes before the reference's name, in a sentence of differences."""
        return "Difference from"


class Wins(Mean):
    how = " head to head"
    unit = " in the share of wins less the share of losses"
    difference = "the share of higher scores minus that of lower ones, against"

    def best(self, result: ResultData) -> str:
        return "best"

    def label(self, result: ResultData) -> str:
        return "wins"

    def meaning(self, result: ResultData, rivals: str) -> str:
        who = "it" if len(result.selected) == 1 else "each"
        return f": {who} wins at least as often as it loses against {rivals}"

    def assumptions(self, result: ResultData) -> Iterator[str]:
        return iter(())

    def definition(self, result: ResultData, where: str) -> str | None:
        return f"A win is the {'lower' if result.minimize else 'higher'} score {where}."

    def lead_over(self, result: ResultData) -> str:
        return "Losses less wins against" if result.minimize else "Wins less losses against"


class Verdicts(Wins):
    """Duels that are won, lost or tied."""

    heading = "won"
    difference = "wins less losses, as a share of the duels with"

    def label(self, result: ResultData) -> str:
        return "duels won"

    def definition(self, result: ResultData, where: str) -> str | None:
        if result.unit == "votes" or result.rows == "people" or result.scope == "file":
            return None
        return "A verdict between a win and a loss counts as that part of a win."


class GradedVerdicts(Verdicts):
    """An arm may lose most duels narrowly and still have the better mean verdict."""

    heading = "verdict"
    how = " by mean verdict"
    unit = " in its mean verdict less its rival's"
    difference = "its mean verdict less the rival's, in the duels with"

    def label(self, result: ResultData) -> str:
        return "mean verdict"

    def meaning(self, result: ResultData, rivals: str) -> str:
        who = "it" if len(result.selected) == 1 else "each"
        return f": {who} has a mean verdict of at least 0.5 against {rivals}"

    def definition(self, result: ResultData, where: str) -> str | None:
        return "The verdicts are graded from 0 to 1, so this does not say who wins more often."

    def lead_over(self, result: ResultData) -> str:
        return "Lead in mean verdict over"


class Strength(Mean):
    """A parameter of a model that was fitted to the duels."""

    heading = "strength"
    difference = "the strength minus that of"

    def __init__(self, model: str) -> None:
        self._model, self.how = model, f" by {model} strength"

    def label(self, result: ResultData) -> str:
        return f"{self._model} strength"

    def assumptions(self, result: ResultData) -> Iterator[str]:
        yield f"the {self._model} model fits"


def measure_of(result: ResultData) -> Mean:
    if result.model:
        return Strength(result.model)
    if result.duels:
        return GradedVerdicts() if result.graded else Verdicts()
    return Wins() if result.by == "wins" else Mean()


def within(result: ResultData, comma: str = "") -> str:
    """The end of a claim that has a tolerance."""
    if not result.epsilon:
        return ""
    return f"{comma} to within {rounded_up(result.epsilon)}{measure_of(result).unit}"

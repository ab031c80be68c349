"""A plugin with one question, `--above X`: which arms have a mean over X?

bestk run gaussian --means 0.9,0.6,0.1 --above 0.5 --plugin examples/above.py
"""

from typing import ClassVar

import attrs
import click

from bestk_framework import InputError, hookimpl
from bestk_framework.plugin import EachArmGoal, Question, describe_each


@attrs.frozen
class Above(Question):
    name = "above"
    help = "Which arms have a mean over X?"
    params: ClassVar = [click.Option(["--above"], type=float, metavar="X", help=help)]
    uses_intervals = True

    above: float

    def check(self, problem):
        if not isinstance(self.above, int | float):
            raise InputError(f"above must be a number, not {self.above!r}.")
        if problem.minimize:
            raise InputError("--above looks for high means. Leave out --minimize.")

    def goal(self, problem):
        return AboveGoal(problem.n, level=self.above)

    def describe(self, result, noun):
        return describe_each(result, noun, f"above {self.above:g}", f"not above {self.above:g}")


class AboveGoal(EachArmGoal):
    def leads(self, bounds, arms):
        means = bounds.intervals()
        over, under = means.low[arms] - self.level, self.level - means.high[arms]
        return self.rounded(over), self.rounded(under)


@hookimpl
def bestk_questions():
    return [Above]

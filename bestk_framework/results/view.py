"""What there is to say of a result. It claims what was shown and no more.

The terminal, a notebook, the report, the dashboard and `analyze` only render this.
"""

from __future__ import annotations

import decimal
from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs

from ..model.noise import Bounded
from ..model.result_data import ArmResult, ResultData
from ..questions.choosing import description_of
from ..questions.layouts import Layout, layout_of
from ..questions.measures import Mean, measure_of
from ..questions.question import Description
from ..questions.words import capitalised, joined
from ..stats.full_evaluation import SCORE_ALL
from . import spending
from .columns import Column, columns_of, legend_of

#: A table has this many rows, or the selected arms and a few more.
ROWS_SHOWN = 20


@attrs.frozen(slots=False, eq=False)
class View:
    """`noun` is what to call an arm. `extra` adds columns: by heading, each arm's cell by name."""

    result: ResultData
    noun: str = "arm"
    extra: Mapping[str, Mapping[str, str]] = attrs.field(factory=dict, kw_only=True)
    #: Of a further question.
    name: str | None = attrs.field(default=None, kw_only=True)

    @cached_property
    def description(self) -> Description:
        return description_of(self.result, self.noun)

    @cached_property
    def measure(self) -> Mean:
        return measure_of(self.result)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.result, self.noun)

    @cached_property
    def selects_all(self) -> bool:
        """Whether the answer needed no sample."""
        result = self.result
        is_all = len(result.selected) == len(result.arms)
        return is_all and not result.order and not self.description.judges_each

    @cached_property
    def has_guess(self) -> bool:
        """Whether the samples say anything for the selected arms."""
        result = self.result
        scored = [arm.mean is not None for arm in result.arms if arm.selected]
        if self.description.judges_each:
            arms = (arm for arm in result.arms if arm.name != result.baseline)
            is_paired = any(arm.difference_lower is not None for arm in result.arms)
            figures = (arm.difference if is_paired else arm.mean for arm in arms)
            scored = [any(figure is not None for figure in figures)]
        return all(scored) and result.status != "cycle"

    @cached_property
    def has_claim(self) -> bool:
        result = self.result
        is_founded = result.has_claim or self.has_guess
        return is_founded and self.description.claim is not None

    @property
    def is_guaranteed(self) -> bool:
        return self.has_claim and self.result.guarantee != "heuristic"

    @property
    def is_finished(self) -> bool:
        """Whether the whole question is answered, with a guarantee."""
        return self.is_guaranteed and self.result.status == "certified" and self.result.has_claim

    @property
    def headline(self) -> str:
        result, asked = self.result, self.description.asked
        if result.status == "cycle":
            return f"No answer: the {self.noun}s beat each other in a cycle"
        if self.selects_all:
            return f"All {len(result.arms):,} are selected"
        if self.is_guaranteed:
            headline = capitalised(self.description.headline)
        elif not self.has_guess:
            headline = f"No {'answer' if result.samples else result.unit} yet for {asked}"
        else:
            headline = ("Undecided: " if self.description.judges_each else "A guess at ") + asked
        for name in {result.baseline, *(arm.name for arm in result.arms[:2]), *result.selected[:1]}:
            headline = headline.replace(f'"{name}"', f"“{name}”")
        return headline

    @property
    def confidence(self) -> str:
        """Such as "95%" or "about 95%"."""
        percent = f"{(100 - 100 * decimal.Decimal(repr(self.result.delta))).normalize():f}%"
        return f"about {percent}" if self.result.guarantee == "approximate" else percent

    @property
    def exact(self) -> str:
        """What a tolerance of 0 stands for."""
        exact = "the exact order" if self.result.order else "the exact set"
        return f"{exact}, but for a tie" if self.description.tie else exact

    @property
    def tolerance_unit(self) -> str:
        """Follows a tolerance, to say what it is measured in."""
        noise = self.result.noise
        is_scaled = isinstance(noise, Bounded) and not self.result.model
        return self.measure.unit or f" {noise}" * is_scaled

    @cached_property
    def assumptions(self) -> list[str]:
        """Each follows "provided that"."""
        added = *self.description.assumptions, *self.result.assumptions
        return [*self.layout.assumptions(), *added]

    @property
    def ending(self) -> str | None:
        """Why the run stopped short of its aim, if it did."""
        result = self.result
        if result.status == "budget":
            return spending.limit_reached(result)
        if result.status == "exhausted":
            return spending.supply_ended(result)
        if result.status == "void":
            return "Ratings were removed since the last result"
        endings = {
            "interrupted": "was interrupted",
            "failed": "failed",
            "running": "is still going",
        }
        return f"The run {endings[result.status]}" if result.status in endings else None

    @cached_property
    def summary(self) -> str:
        """What is guaranteed, under what assumptions and at what cost; and any error."""
        error = self.result.error
        failure = [f"It stopped on this: {error.removesuffix('.')}."] if error else []
        return " ".join([self.verdict, *self.details, *self.savings, *failure])

    @property
    def verdict(self) -> str:
        result, noun = self.result, self.noun
        if result.status == "cycle":
            cycle = result.cycle or []
            steps = zip(cycle, [*cycle[1:], *cycle[:1]], strict=True)
            shown = joined([f'"{winner}" beats "{loser}"' for winner, loser in steps])
            cause = f"the {noun}s beat each other in a cycle: {shown}"
            grounds = self.layout.provided(self.assumptions).removeprefix(",")
            holds = f" That holds{grounds}." * bool(grounds)
            return f"No answer can be certified, since {cause}.{holds}"
        if result.algorithm == SCORE_ALL.name:
            is_done = result.status == "certified"
            return "Every case is scored." if is_done else f"{self.ending} before the last case."
        if self.selects_all:
            return f"All {len(result.arms):,} {noun}s are selected, so no sample was needed."
        if not self.has_claim:
            guess = f"the best guess so far is {self.description.guess}"
            return (
                f"{self.ending or 'The tolerance allows any answer'}, and nothing is certified: "
                f"{guess if self.has_guess else 'there is no guess'}."
            )
        level = f"{self.confidence} confidence"
        confidence = {
            "proven": f"with {level}",
            "approximate": f"with {level} (approximate, not proven)",
            "heuristic": f"by a rule that aims at {level} and guarantees nothing",
        }[result.guarantee]
        grounds = self.layout.about + self.layout.provided(self.assumptions)
        claim = f"{confidence}, {self.description.claim}{grounds}."
        return f"{self.ending}; {claim}" if self.ending else capitalised(claim)

    @property
    def details(self) -> list[str]:
        """The sentences that follow the verdict."""
        result, description = self.result, self.description
        said: list[str | None] = []
        if self.has_claim and not self.selects_all:
            said += [self.layout.limit, self.measure.definition(result, self.layout.where)]
        if self.has_guess:
            said += [*description.details, description.tie]
        return [sentence for sentence in said if sentence]

    @property
    def savings(self) -> list[str]:
        """Sentences on what was reused, on a drawn seed, and on what scoring all would take."""
        return list(spending.savings(self.result))

    @property
    def effort(self) -> str:
        """What was spent, in the unit of the budget and in money."""
        return spending.effort(self.result)

    @property
    def status_line(self) -> str:
        return f"{self.result.status}: {self.effort}, by {self.result.algorithm}."

    @property
    def warnings(self) -> list[str]:
        return self.result.warnings

    @cached_property
    def rows(self) -> list[ArmResult]:
        """Every arm: first those of the answer, and within each group by the figure shown."""
        return self.result.ranked(self.is_chosen)

    def is_chosen(self, arm: ArmResult) -> bool:
        """Whether to show it as part of the answer."""
        if self.description.judges_each and self.result.status != "certified":
            return self.has_claim and arm.state == "accepted"
        return arm.selected and (self.has_claim or self.has_guess or self.selects_all)

    def state(self, arm: ArmResult) -> str:
        """One of "accepted", "rejected", "open" and "reference"."""
        return "reference" if arm.name == self.result.baseline else arm.state

    @cached_property
    def columns(self) -> list[Column]:
        added = (
            Column(heading, lambda arm, cells=cells: cells.get(arm.name, ""))  # type: ignore[misc]
            for heading, cells in self.extra.items()
        )
        parts = self.result, self.rows, self.description, self.is_chosen, self.state
        return [*columns_of(*parts), *added]

    @property
    def legend(self) -> list[str]:
        """What the columns mean, where their headings cannot say it."""
        return list(legend_of(self.result, self.rows, self.description, self.noun))

    def with_further(self) -> list[View]:
        """This view, and then one for each further question that the same people answered."""
        further: Mapping[str, ResultData] = getattr(self.result, "further", {})
        return [self, *(View(each, self.noun, name=name) for name, each in further.items())]

    @property
    def title(self) -> str | None:
        """Says which further question this is."""
        return self.name and f"{self.name}: {self.result.facts['Question']}"

    def cells(self, most: int | None = None) -> Iterator[list[str]]:
        """The rows as text: up to `most`, or by default those around the boundary."""
        shown = self.rows[: most or max(ROWS_SHOWN, len(self.result.selected) + 5)]
        return ([column.cell(arm) for column in self.columns] for arm in shown)

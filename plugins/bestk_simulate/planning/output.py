"""A plan, as JSON and in words."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import click

from bestk_framework.cli import printable
from bestk_framework.plugin import Settings

from ..terminal import print_table
from .figures import Need, Outlook, priced
from .forecast import DEFAULT
from .pay import Pay, money
from .people_forecast import Recruitment

_LABELS = {DEFAULT: f"{DEFAULT} (default)", "uniform": "uniform (all equally)"}


@attrs.frozen(kw_only=True)
class Plan:
    settings: Settings
    #: The question, in words.
    asked: str
    arms: int
    #: How many ratings the pilot has. None if the means were given.
    pilot_ratings: int | None
    limit: int
    #: Of one person, of one sample, or of one sample of each arm.
    cost: float | Mapping[str, float] | None
    #: The length of the list, if there is one.
    cases: int | None
    #: By arm, how many of the list's scores are not known already.
    unknown: Mapping[str, int]
    pay: Pay
    needs: Sequence[Need]
    outlooks: Sequence[Outlook]
    assumptions: Sequence[str]
    #: If given, all counts are of people.
    recruitment: Recruitment | None
    #: On average, within the budget.
    people_paid: float | None

    @property
    def _unit(self) -> str:
        return "people" if self.recruitment else "calls" if self.cases else "samples"

    @property
    def _in_full(self) -> tuple[int | None, float | None]:
        """The calls and the money that scoring the whole list takes."""
        calls, cost = self.cases and sum(self.unknown.values()), self.cost
        if self.cases and isinstance(cost, Mapping):
            return calls, priced(1, sum(cost[name] * left for name, left in self.unknown.items()))
        return calls, self._price(calls)

    @property
    def _known(self) -> int:
        return (self.cases or 0) * self.arms - sum(self.unknown.values())

    @property
    def _budget(self) -> int | None:
        return self.recruitment.people if self.recruitment else self.settings.budget

    def to_dict(self) -> dict[str, Any]:
        echoed = ("k", "delta", "epsilon", "budget", "minimize", "seed", "approximate", "max_cost")
        own = ("arms", "pilot_ratings", "limit", "cost", "people_paid", "cases")
        recruiting = attrs.fields_dict(Recruitment)
        return {
            "schema": 1,
            **{name: getattr(self.settings, name) for name in echoed},
            **{name: getattr(self, name) for name in own},
            **{name: getattr(self.recruitment, name, None) for name in recruiting},
            **self.settings.asked,
            "unit": self._unit,
            "samples_known": self._known,
            "budget_cost": self._price(self._budget),
            "people_cost": self._price(self.people_paid),
            **attrs.asdict(self.pay),
            **dict(zip(("calls_in_full", "cost_in_full"), self._in_full, strict=True)),
            "tolerances": [attrs.asdict(need) for need in self.needs],
            "algorithms": [attrs.asdict(outlook) for outlook in self.outlooks],
        }

    def print(self) -> None:
        self._print_needs()
        studies = f"{self.needs[0].simulations:,} simulated studies"
        if self.outlooks:
            self._print_outlooks()
            if not self.recruitment:
                studies += f", and {self.outlooks[0].simulations:,} for each algorithm"
        click.echo("\n".join([f"\nFrom {studies}.", *self.assumptions]))
        if self.outlooks:
            margin = min(math.ceil(100 / math.sqrt(self.outlooks[0].simulations)), 100)
            click.echo(f"A chance may be off by {margin} points; more --simulations narrow that.")

    def _print_needs(self) -> None:
        settings, plan = self.settings, self.recruitment
        what = f"People, at {plan.session:,} ratings each," if plan else self._unit.capitalize()
        click.echo(
            f"{what} needed to certify {printable(self.asked)} with "
            f"{'about ' * settings.approximate}"
            f"{100 - 100 * settings.delta:.10g}% confidence:\n"
        )
        print_table(
            ["differences to ignore", "enough for half of studies", "enough for 9 in 10"],
            (
                [
                    f"up to {need.epsilon:g}" if need.epsilon else "0 (exact)",
                    self._amount(need.median, need.median_cost),
                    self._amount(need.p90, need.p90_cost),
                ]
                for need in self.needs
            ),
        )
        if self.cases:
            full = self._amount(*self._in_full)
            beside = f", beside the {self._known:,} known scores" * bool(self._known)
            click.echo(f"\nScoring every arm on all {self.cases:,} cases takes {full}{beside}.")
        if (
            any(need.p90 is None for need in self.needs)
            and self.limit == (self.cases or 0) * self.arms
        ):
            click.echo("Some studies reached the end of the list without a certificate.")
        elif any(need.p90 is None for need in self.needs):
            click.echo(
                f"\nSome studies were given up at {self.limit:,} {self._unit}: the arms at the "
                "boundary may be too close to part. A higher --limit simulates further."
            )

    def _print_outlooks(self) -> None:
        epsilon = self.settings.epsilon
        within = f", if {epsilon:g} is too small to matter" if epsilon else ""
        limits = [money(self.settings.max_cost)] if self.settings.max_cost else []
        if self._budget:
            limits.insert(0, self._amount(self._budget) + "," * (self._price(1) is not None))
        budget = " or ".join(limits)
        click.echo(f"\nWhat a budget of {budget} buys{within}:\n")
        print_table(
            [
                "algorithm",
                "chance of the\nright answer",
                "chance of\ncertifying it",
                "typically certified\nto within",
                "9 answers in 10\nare off by at most",
            ],
            (
                [
                    _LABELS.get(outlook.algorithm, outlook.algorithm),
                    "" if outlook.chance_right is None else f"{outlook.chance_right:.0%}",
                    f"{outlook.chance_certified:.0%}",
                    _tolerance(outlook),
                    "" if outlook.miss_p90 is None else f"{outlook.miss_p90:.2g}",
                ]
                for outlook in self.outlooks
            ),
        )
        if self.people_paid is not None:
            paid = self._amount(round(self.people_paid))
            click.echo(f"\nA study stops once it is certified, so on average it takes {paid}.")

    def _amount(self, count: int | None, cost: float | None = None) -> str:
        """In samples or people, and in money. None is beyond the limit."""
        over, count = ("", count) if count is not None else ("over ", self.limit)
        price = self._price(count) if cost is None else cost
        return f"{over}{count:,} {self._unit}{'' if price is None else f', costing {money(price)}'}"

    def _price(self, count: float | None) -> float | None:
        return None if isinstance(self.cost, Mapping) else priced(count, self.cost)


def _tolerance(outlook: Outlook) -> str:
    if outlook.epsilon is None:
        return "none"
    return f"{'(unproven) ' * (outlook.guarantee == 'heuristic')}{outlook.epsilon:.3g}"

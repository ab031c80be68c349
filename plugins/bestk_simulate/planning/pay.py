"""What one person costs: from an hourly rate, the length of a session and the panel's fee."""

from __future__ import annotations

import math

import attrs
import click

from bestk_framework import InputError


@attrs.frozen(kw_only=True)
class Pay:
    hourly: float | None = None
    minutes: float | None = None
    #: In percent of what the person is paid.
    fee: float | None = None

    def __attrs_post_init__(self) -> None:
        for name, value in attrs.asdict(self).items():
            if not 0 <= (value or 0) < math.inf:
                raise InputError(f"--{name} must be a finite number, 0 or more, not {value:g}.")
        if self.minutes is not None and self.hourly is None:
            raise InputError("--minutes prices a session at an hourly rate. Add --hourly.")

    def timed(self, session: int, seconds: float | None) -> Pay:
        """With the minutes filled in from the seconds that one of the pilot's ratings took."""
        if self.hourly is None or self.minutes is not None:
            return self
        if seconds is None:
            raise InputError(
                "The pilot does not say how long its ratings took, as a study's journal does. "
                "Give the length of one session with --minutes."
            )
        return attrs.evolve(self, minutes=session * seconds / 60)

    def price(self, cost: float | None) -> float | None:
        """Of one person, fee included. `cost` is what each is paid, unless that is by the hour."""
        if self.hourly is not None:
            if cost is not None:
                raise InputError("Give the pay once: --cost for a person, or --hourly for an hour.")
            cost = self.hourly * (self.minutes or 0) / 60
        if cost is None and self.fee is not None:
            raise InputError("--fee is a share of the pay. Add --hourly or --cost.")
        return cost and cost * (1 + (self.fee or 0) / 100)

    def describe(self, price: float) -> str:
        parts = [f"{self.minutes:.3g} minutes at {self.hourly:,.2f} an hour"] if self.hourly else []
        parts += [f"a fee of {self.fee:g}%"] if self.fee else []
        return f"One person costs {money(price)}, with {' and '.join(parts)}." if parts else ""


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 else f"{amount:.2g}"


def _percent(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    fee: float = click.FLOAT(text.strip().removesuffix("%"), param, ctx)
    if 0 < fee < 1 and "%" not in text:
        raise click.BadParameter(f"it is in percent. Give {100 * fee:g}% or {fee:g}%.")
    return fee


def pay_params() -> list[click.Option]:
    return [
        click.Option(["--hourly"], type=float, metavar="RATE", help="What people earn an hour."),
        click.Option(["--minutes"], type=float, help="The length of a session [as in the pilot]."),
        click.Option(
            ["--fee"], metavar="PERCENT", callback=_percent, help="The panel's fee, on top of pay."
        ),
    ]

"""Putting the page together. It has no script and fetches nothing."""

from __future__ import annotations

import functools
import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

import jinja2

from bestk_framework import ArmResult
from bestk_framework.cli import money, printable, rounded_up
from bestk_framework.plugin import View

from . import axes, charts, repeating, verdict
from .exports.methods import paragraph
from .ranking import RANKED, Ranking
from .record import Record

#: Up to this many arms, a chart has room for their names.
NAMED = 10
#: The most rows in a list of arms, which keeps the page fit for email.
LISTED = 20_000


def write_page(path: Path, record: Record) -> None:
    said = View(record.result, "option")  # Its counts are in the budget's unit already.
    methods = paragraph(record)
    record = record.in_budget_units()
    result, history, view = record.result, record.history, View(record.result, "option")
    origin = repeating.Origin.of(record.recipe) if record.recipe else None
    command = origin and origin.command(record)
    ranking = Ranking(view)
    ranked, k, n = view.rows, ranking.chosen, len(result.arms)

    page = _template().render(
        redacted=repeating.redactor(record),
        result=result,
        history=history,
        k=k,
        n=n,
        unit=result.unit,
        view=view,
        summary=" ".join([said.verdict, *said.details, *said.savings]),
        figures=list(verdict.figures(view)),
        facts=verdict.other_facts(view),
        caveats=list(verdict.caveats(view, record, origin.backend if origin else None)),
        ranking=ranking,
        ranked=ranked,
        listed=LISTED,
        interval=charts.interval,
        overview=charts.intervals(list(map(ranking.drawn, ranked)), k) if n > RANKED else None,
        prices=charts.prices(view) if view.description.weighs_prices else None,
        further=list(record.views().items())[1:],
        methods=methods if "Methods" in result.facts else None,
        named=n <= NAMED,
        spending=charts.spending(ranked, k),
        stretched=n > axes.EVEN_RANKS,
        busiest=_busiest(ranked),
        settling=charts.settling(view, history),
        tolerance=charts.tolerance(result, history),
        settings=list(repeating.described(record, view)),
        source=(origin.backend or "a file") if origin else "Python",
        command=command or (None if history.one_look else repeating.call(record)),
        omissions=list(origin.omissions(command or "")) if origin else [],
        version=importlib.metadata.version("bestk"),
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "value": jinja2.pass_context(lambda page, x: page["ranking"].value(x)),
        "difference": jinja2.pass_context(lambda page, x: page["ranking"].difference(x)),
        "tolerance": lambda epsilon: "none" if epsilon is None else rounded_up(epsilon),
        "money": money,
        "text": printable,
        "safe_to_show": jinja2.pass_context(lambda page, text: printable(page["redacted"](text))),
    }
    return environment.get_template("report.html")


def _busiest(arms: Sequence[ArmResult]) -> tuple[int, int]:
    """The fewest arms that took half of the samples, and how many samples they took."""
    counts = sorted(arm.samples for arm in arms)
    total, taken = sum(counts), 0
    while 2 * taken < total:
        taken += counts.pop()
    return len(arms) - len(counts), taken

"""Putting the page together. It has no script and fetches nothing."""

from __future__ import annotations

import functools
import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

import attrs
import jinja2

from bestk_framework import ArmResult
from bestk_framework.cli import printable, rounded_up

from . import axes, charts, repeating, verdict
from .ranking import RANKED, Ranking
from .record import Record
from .redaction import redacted

#: Up to this many arms, a chart has room for their names.
NAMED = 10
#: The most rows in a list of arms, which keeps the page fit for email.
LISTED = 20_000


def write_page(path: Path, record: Record) -> None:
    summary = record.result.summary(noun="option")
    record = record.in_budget_units()
    result, history = record.result, record.history
    if result.status == "cycle":
        arms = [attrs.evolve(arm, selected=False) for arm in result.arms]
        result = attrs.evolve(result, selected=[], arms=arms)
    origin = repeating.Origin.of(record.recipe) if record.recipe else None
    command = origin and origin.command(record)
    ranking = Ranking(result)
    ranked, k, n = ranking.arms, len(result.selected), len(result.arms)

    page = _template().render(
        secrets=list(origin.secrets.values()) if origin else [],
        harmless=origin.data_words if origin else [],
        result=result,
        history=history,
        k=k,
        n=n,
        unit=result.unit,
        answered=result.samples or result.has_claim,
        guaranteed=verdict.is_guaranteed(result),
        headline=verdict.headline(result),
        summary=summary,
        figures=list(verdict.figures(record)),
        facts=verdict.other_facts(record),
        caveats=list(verdict.caveats(record, origin.backend if origin else None)),
        ranking=ranking,
        ranked=ranked,
        listed=LISTED,
        interval=charts.interval,
        overview=charts.intervals(list(map(ranking.drawn, ranked)), k) if n > RANKED else None,
        named=n <= NAMED,
        spending=charts.spending(ranked, k),
        stretched=n > axes.EVEN_RANKS,
        busiest=_busiest(ranked),
        settling=charts.settling(result, history),
        tolerance=charts.tolerance(result, history),
        settings=list(repeating.described(record)),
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
        "text": printable,
        "safe_to_show": jinja2.pass_context(
            lambda page, text: printable(redacted(text, page["secrets"], page["harmless"]))
        ),
    }
    return environment.get_template("report.html")


def _busiest(arms: Sequence[ArmResult]) -> tuple[int, int]:
    """The fewest arms that took half of the samples, and how many samples they took."""
    counts = sorted(arm.samples for arm in arms)
    total, taken = sum(counts), 0
    while 2 * taken < total:
        taken += counts.pop()
    return len(arms) - len(counts), taken

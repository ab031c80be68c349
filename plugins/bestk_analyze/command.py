"""`bestk analyze`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

import click

from bestk_framework import Result
from bestk_framework.cli import OutputFile, current_registry, print_result, printable, run_options
from bestk_reading import Sources, reading_keywords, reading_params
from bestk_reading.wording import about

from .function import MODELS, SETTINGS, analyze_source
from .verdicts import Analysis

_VERDICTS = {"accepted": "Clearly in", "open": "Too close to call", "rejected": "Clearly out"}
_ROWS_A_VERDICT = 15


def analyze_command() -> click.Command:
    report = click.Option(["--report"], type=OutputFile(), help="Write an HTML report here.")
    model = click.Option(
        ["--model"],
        type=click.Choice(MODELS),
        help="With --votes: fit one strength for each item, on the Elo scale. Approximate.",
    )
    return click.Command(
        "analyze",
        short_help="Say what the ratings or votes in a file already prove.",
        help="Say what the ratings or votes in FILE already prove about the people who might have "
        "given them.\n\nEach person counts once. Items are clearly in the top k, clearly out, or "
        "too close to call. The guarantee is proven with --scale, --sigma, --by wins or --votes.",
        params=[*run_options(*SETTINGS, "as_json"), model, report, *reading_params()],
        callback=_analyze,
    )


def _analyze(file: Sources, as_json: bool, **values: Any) -> None:
    registry, typed = current_registry(), click.get_current_context().params
    recipe = {
        "command": "analyze",
        "options": typed,
        "folder": os.getcwd(),
        "plugins": registry.files,
    }
    analysis = analyze_source(file, reading_keywords(**values), _note, registry, recipe)
    result = analysis.result
    if as_json:
        click.echo(json.dumps(analysis.to_dict(), allow_nan=False))
    elif result.order or result.versus is not None:
        print_result(result, noun="item")
    else:
        for line in (*_standings(analysis), _conclusion(result), *result.remarks):
            click.echo(printable(line))
        for warning in result.warnings:
            _note(f"Warning: {warning}")


def _note(text: str) -> None:
    click.echo(printable(text), err=True)


def _standings(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    more = dict(zip((arm.name for arm in result.arms), analysis.more or (), strict=False))
    ranked = result.ranked()
    figures = ["mean", "lower", "upper"] if result.by == "mean" else ["mean"]
    headings = ["won"] if result.duels else figures
    for state, verdict in _VERDICTS.items():
        arms = [arm for arm in ranked if arm.state == state]
        yield f"{verdict}: {len(arms):,}" if arms else f"{verdict}: none"
        shown = arms[: max(_ROWS_A_VERDICT, sum(arm.selected for arm in arms) + 5)]
        asks = any(more.get(arm.name) for arm in shown)
        if shown:
            yield _row([*headings, result.unit, *["more"] * asks], " ", "item")
        for arm in shown:
            numbers = (getattr(arm, figure) for figure in figures)
            cells = ["" if x is None else f"{x:#.4g}" for x in numbers] + [f"{arm.samples:,}"]
            cells += [about(more.get(arm.name, 0))] * asks
            yield _row(cells, "✓" if arm.selected and not result.cycle else " ", arm.name)
        if len(arms) > len(shown):
            yield f"  … and {len(arms) - len(shown):,} more; --json lists them all."
        yield ""


def _row(cells: list[str], mark: str, name: str) -> str:
    return "".join(f" {cell:>9}" for cell in cells) + f"  {mark} {name}"


def _conclusion(result: Result) -> str:
    if len(result.selected) == len(result.arms):
        return f"All {len(result.arms):,} items are in, since k is their number."
    opening = "Settled." if result.status == "certified" else "Not settled."
    return f"{opening} {result.summary('item')}"

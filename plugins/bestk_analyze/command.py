"""`bestk analyze`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

import click

from bestk_framework.cli import (
    AskingCommand,
    OutputFile,
    current_registry,
    exit_unless_passed,
    print_result,
    printable,
    run_options,
)
from bestk_framework.plugin import View
from bestk_reading import Sources, reading_keywords, reading_params
from bestk_reading.wording import about

from .function import MODELS, SETTINGS, analyze_source

_GROUPS = {"accepted": "Clearly in", "open": "Too close to call", "rejected": "Clearly out"}
_ROWS_A_GROUP = 15


class _Analyze(AskingCommand):
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """With any further ways to write a report."""
        with ctx.scope(cleanup=False):
            outputs = current_registry().get("observer", "report").params
        return [*super().get_params(ctx), *(param for param in outputs if param.name != "report")]


def analyze_command() -> click.Command:
    model = click.Option(
        ["--model"],
        type=click.Choice(list(MODELS)),
        help="With --votes: fit one strength for each item, on the Elo scale. Approximate.",
    )
    report = click.Option(
        ["--report"], type=OutputFile(), help="Write a report here, as for `bestk run`."
    )
    shared = run_options(*SETTINGS, "require", "as_json")
    return _Analyze(
        "analyze",
        short_help="Say what the scores, ratings or votes in a file already prove.",
        help="Say what the scores, ratings or votes in FILE already prove.\n\nEach person or case "
        "counts once. Items are clearly in, clearly out, or too close to call. The guarantee is "
        "proven with --scale, --sigma, --by wins or --votes.",
        params=[*shared, model, report, *reading_params()],
        callback=_analyze,
    )


def _analyze(file: Sources, as_json: bool, require: tuple[str, ...], **values: Any) -> None:
    registry, typed = current_registry(), click.get_current_context().params
    if (cost := typed["cost"]) is not None:  # The report repeats the command as it was typed.
        prices = [f"{name}={x}" for name, x in cost.items()] if isinstance(cost, dict) else [cost]
        typed = typed | {"cost": prices}
    recipe = {"command": "analyze", "options": typed, "folder": os.getcwd()}
    recipe["plugins"] = registry.files
    analysis = analyze_source(file, reading_keywords(**values), _note, registry, recipe)
    result = analysis.result
    more = {arm.name: about(n) for arm, n in zip(result.arms, analysis.more or (), strict=False)}
    view = View(result, "item", extra={"more": more} if any(more.values()) else {})
    if as_json:
        click.echo(json.dumps(analysis.to_dict(), allow_nan=False))
    elif any(column.heading == "state" for column in view.columns):
        verdict = f"{'Settled' if result.status == 'certified' else 'Not settled'}. {view.summary}"
        for line in *_groups(view), *view.legend, verdict, *result.remarks:
            click.echo(printable(line))
        for warning in view.warnings:
            _note(f"Warning: {warning}")
    else:
        print_result(result, noun=view.noun, extra=view.extra)
    exit_unless_passed(result, require)


def _note(text: str) -> None:
    click.echo(printable(text), err=True)


def _groups(view: View) -> Iterator[str]:
    """The view's rows under a heading for each state, with the names last."""
    figures = [column for column in view.columns if column.heading not in ("", "arm", "state")]
    for state, heading in (_GROUPS | {"reference": "Compared with"}).items():
        arms = [arm for arm in view.rows if view.state(arm) == state]
        if not (arms or state in _GROUPS):
            continue
        yield f"{heading}: {f'{len(arms):,}' if arms else 'none'}"
        shown = arms[: max(_ROWS_A_GROUP, sum(map(view.is_chosen, arms)) + 5)]
        used = [column for column in figures if any(map(column.cell, shown))]
        if shown:
            yield _row([column.heading for column in used], " ", view.noun)
        for arm in shown:
            mark = "✓" if view.is_chosen(arm) else " "
            yield _row([column.cell(arm) for column in used], mark, arm.name)
        if len(arms) > len(shown):
            yield f"  … and {len(arms) - len(shown):,} more; --json lists them all."
        yield ""


def _row(cells: list[str], mark: str, name: str) -> str:
    return "".join(f" {cell:>10}" for cell in cells) + f"  {mark} {name}"

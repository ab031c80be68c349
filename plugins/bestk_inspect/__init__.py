"""The `inspect` backend: race the models of an Inspect task, on its own samples and scorer."""

from __future__ import annotations

from typing import Any

import click

from bestk_framework import hookimpl
from bestk_framework.plugin import BackendSpec

from .backend import InspectTask, require_inspect

__all__ = ["InspectTask"]


def _create(task: str, model: list[str], **values: Any) -> InspectTask:
    require_inspect()
    from .loading import parse_pairs

    pairs = {name: parse_pairs(values.pop(name)) for name in _PAIRS}
    given = {name: value for name, value in (values | pairs).items() if value not in (None, {})}
    others = given.pop("eval_option", {})
    return InspectTask(task, ",".join(model), **(others | given))


#: The options that take NAME=VALUE, and may be repeated.
_PAIRS = {
    "task_args": (["-T"], "An argument of the task."),
    "model_args": (["-M"], "An argument of every model."),
    "model_roles": (["--model-role"], "The model for a role, as in grader=openai/gpt-4o."),
    "eval_option": (["--eval-option"], "Another keyword of Inspect's eval(), as in temperature=0."),
}


@hookimpl
def bestk_backends() -> list[BackendSpec]:
    count = click.IntRange(1)
    params: list[click.Parameter] = [
        click.Argument(["task"]),
        click.Option(
            ["--model"],
            metavar="NAME",
            multiple=True,
            required=True,
            help="A model, as Inspect names it. Repeat it for each.",
        ),
        click.Option(
            ["--metric"],
            metavar="NAME",
            help="The score to compare, if there are several: SCORER, or SCORER.KEY.",
        ),
        click.Option(["--limit"], metavar="N", type=count, help="Use only the first N samples."),
        click.Option(["--epochs"], metavar="N", type=count, help="Run each sample N times."),
        click.Option(
            ["--epochs-reducer"], metavar="NAME", help="Combine a sample's epochs with this."
        ),
        click.Option(["--log-dir"], metavar="FOLDER", help="Where Inspect writes its logs."),
        click.Option(
            ["--model-cost-config"], metavar="FILE", help="Inspect's file of prices per token."
        ),
        *(
            click.Option([*flags, name], metavar="NAME=VALUE", multiple=True, help=text)
            for name, (flags, text) in _PAIRS.items()
        ),
    ]
    text = (
        "The models of an Inspect task.\n\nTASK is as for `inspect eval`: FILE.py, FILE.py@NAME or "
        "PACKAGE/NAME. Each model gets an ordinary log of the samples that it was run on."
    )
    return [BackendSpec(name="inspect", help=text, create=_create, params=params)]

"""The `raters` backend: every sample is a rating by a person in a browser."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

import click

from bestk_framework import hookimpl
from bestk_framework.plugin import Backend, BackendSpec, Export, Journal

__all__: list[str] = []


def _create(exclude_rater: Sequence[str] = (), **options: Any) -> Backend:
    from .backend import Raters

    given = {name: value for name, value in options.items() if value is not None}
    return Raters(**given, excluded=exclude_rater, say=_say)


def _before_resume(journal: Path, options: dict[str, Any]) -> Path:
    from .fieldwork.exclusion import without_raters

    path = without_raters(journal, options)
    if path != journal:
        _say(f"Wrote {path}, and going on there. {journal.name} is as it was.")
    return path


def _export_people(journal: Journal, file: TextIO) -> None:
    from .fieldwork.roster import Roster
    from .results.payroll import totals, write_people

    roster = Roster(journal)
    write_people(roster, file)
    counts = (f"{outcome} {count:,}" for outcome, count in totals(roster).items())
    _say(f"People: {', '.join(counts) or 'none'}. Ratings: {roster.tally['ratings']:,}.")


def _export_ids(journal: Journal, file: TextIO) -> None:
    from .fieldwork.roster import Roster
    from .results.payroll import ids_to_approve

    ids, odd = ids_to_approve(Roster(journal))
    for id in ids:
        file.write(f"{id}\r\n")
    _say(f"People with the completion code, guests aside: {len(ids) + odd:,}.")
    if odd:
        _say(f"Left out, since no panel gives such an ID: {odd:,}. --raters lists them.")


@click.command("withdraw")
@click.argument("journal", type=click.Path(path_type=Path))
@click.argument("raters", metavar="RATER...", nargs=-1, required=True)
def _withdraw(journal: Path, raters: Sequence[str]) -> None:
    """Erase a rater's ID and answers from a study, for good.

    It also erases them from the journals that --exclude-rater wrote beside it. If their ratings
    had counted, `bestk resume` gives the result without them, which is `approximate`.
    """
    from .fieldwork.exclusion import withdraw

    for path, is_void in withdraw(journal, [id.strip() for id in raters]):
        again = " `bestk resume` gives its result without them, which is approximate." * is_void
        _say(f"Erased from {path}.{again}")
    _say("Exports and backups that you made earlier are yours to delete.")


def _say(line: str) -> None:
    from bestk_framework.cli import printable

    click.echo(printable(line), err=True)


def _changeable_options() -> list[click.Option]:
    return [
        click.Option(
            ["--people"], type=int, metavar="N", help="Raters: the most people who may finish."
        ),
        click.Option(
            ["--session"], type=int, metavar="N", help="Raters: the ratings that each gives [60]."
        ),
        click.Option(
            ["--early-stop/--no-early-stop"],
            default=None,
            help="Raters: stop at a certified answer [the default], or wait for all --people.",
        ),
        click.Option(
            ["--keep-out"],
            metavar="FILE",
            multiple=True,
            help="Raters: refuse the people in this journal or list of IDs, such as a pilot's.",
        ),
        click.Option(["--host"], metavar="ADDRESS", help="Raters: where to listen [127.0.0.1]."),
        click.Option(
            ["--port"],
            type=click.IntRange(0, 65535),
            metavar="PORT",
            help="Raters: the port, or 0 for a free one [as last time, or 8000].",
        ),
        click.Option(
            ["--rater-key"], metavar="KEY", help="Raters: the key in their link [a random one]."
        ),
        click.Option(
            ["--lease"],
            type=float,
            metavar="SECONDS",
            help="Raters: someone has left after this long without a sign [300; 120 for a block].",
        ),
        click.Option(
            ["--grace"],
            type=float,
            metavar="SECONDS",
            help="Raters: after the end, how long they can still get their codes [3600].",
        ),
    ]


@hookimpl
def bestk_backends() -> list[BackendSpec]:
    return [
        BackendSpec(
            name="raters",
            help="People, over the web.\n\nITEMS is a table with the columns `item` and `text` or "
            "`media`, a row for each stimulus. This prints a link for raters and a private link to "
            "a dashboard. It needs --people, --budget (in ratings) or --epsilon. The same command "
            "again goes on with the same study.",
            create=_create,
            params=[
                click.Argument(["items"]),
                click.Option(["--question"], help="What raters are asked about each stimulus."),
                click.Option(
                    ["--study"],
                    metavar="FILE.toml",
                    help="Instructions, labels, block size, checks and completion codes.",
                ),
                click.Option(
                    ["--design"],
                    type=click.Choice(["adaptive", "balanced"]),
                    help="adaptive [the default] spends ratings on the close items. With balanced, "
                    "every person rates every item equally often.",
                ),
                *_changeable_options(),
            ],
            resume_params=[
                click.Option(
                    ["--exclude-rater"],
                    metavar="ID",
                    multiple=True,
                    help="Raters: go on in a new journal, without this rater's ratings.",
                ),
                *_changeable_options(),
            ],
            before_resume=_before_resume,
            exports={
                "raters": Export("A row for each rater, with outcome and code.", _export_people),
                "approve": Export("The IDs of the raters to pay, one a line.", _export_ids),
            },
        )
    ]


@hookimpl
def bestk_commands() -> list[click.Command]:
    return [_withdraw]

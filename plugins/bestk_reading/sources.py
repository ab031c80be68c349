"""From the paths that the user gave to files, and from each file to the format that it is in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from bestk_framework.plugin import Registry, TableFormat

from .columns.names import words_of
from .tables import Source, Table

Sources = Source | Sequence[str | os.PathLike[str]]
"""A file, a folder, several of them, or a data frame."""


def paths_of(source: Sources) -> list[Path]:
    """The files and folders as they were given. A data frame has none."""
    given = source if isinstance(source, list | tuple) else [source]
    return [Path(each) for each in given if isinstance(each, str | os.PathLike)]


def known_formats(plugins: Registry | Iterable[object]) -> list[Any]:
    """Those of the running command, unless plugins are named. Other people's come first."""
    context = click.get_current_context(silent=True)
    registry = plugins or (context and context.find_object(Registry)) or ()
    if not isinstance(registry, Registry):
        registry = Registry(registry)
    entries = [entry for entry in registry.entries if entry.kind == "format"]
    return [entry.item for entry in sorted(entries, key=lambda e: e.origin == __package__)]


def table_format(table: Table, formats: Iterable[Any]) -> TableFormat | None:
    header = [words_of(name) + "?" * bool(re.search(r"\?|\]$", name)) for name in table.header]
    for each in formats:
        if isinstance(each, TableFormat) and (
            each.name == "surveymonkey" if table.has_two_headers else each.recognises(header)
        ):
            return each
    return None

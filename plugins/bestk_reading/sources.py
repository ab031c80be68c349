"""From the paths that the user gave to files, and from each file to the format that it is in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click

from bestk_framework import InputError
from bestk_framework.plugin import Format, Registry, TableFormat

from .columns.names import words_of
from .logs.parsing import HEAD, open_text
from .tables import Source, Table

Sources = Source | Sequence[str | os.PathLike[str]]
"""A file, a folder, several of them, or a data frame."""

Formats = Sequence[Format | TableFormat]

#: A folder such as a home directory is refused before all of it is read.
MOST_FILES = 100_000


def paths_of(source: Sources) -> list[Path]:
    """The files and folders as they were given. A data frame has none."""
    given = source if isinstance(source, list | tuple) else [source]
    return [Path(each) for each in given if isinstance(each, str | os.PathLike)]


def list_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once. Within a folder they go by name, and hidden ones are passed over."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _below(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
            if len(files) > MOST_FILES:
                raise InputError(f"{path} holds more than {MOST_FILES:,} files. Name fewer.")
    return list(files.values())


def _below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, files)


def label_files(files: Sequence[Path]) -> list[str]:
    """Each path without the folders, the name or the suffix that all of them share."""
    paths = [Path(os.path.abspath(file)) for file in files]
    if len(paths) == 1:
        return [paths[0].stem]
    if len({path.suffix for path in paths}) == 1:
        paths = [path.with_suffix("") for path in paths]
    while len({path.name for path in paths}) == 1 and len({path.parent for path in paths}) > 1:
        paths = [path.parent for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def known_formats(plugins: Registry | Iterable[object]) -> Formats:
    """Those of the running command, unless plugins are named. Other people's come first."""
    context = click.get_current_context(silent=True)
    registry = plugins or (context and context.find_object(Registry)) or ()
    if not isinstance(registry, Registry):
        registry = Registry(registry)
    entries = [entry for entry in registry.entries if entry.kind == "format"]
    return [entry.item for entry in sorted(entries, key=lambda e: e.origin == __package__)]


def file_format(path: Path, formats: Formats) -> Format | None:
    try:
        with path.open("rb") as raw:
            head = raw.read(HEAD).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if not head.startswith(("PK", "SQLite")):
        with suppress(InputError, UnicodeError), open_text(path) as text:
            head = text.read(HEAD)
    return next((f for f in formats if isinstance(f, Format) and f.recognises(path, head)), None)


def table_format(table: Table, formats: Formats) -> TableFormat | None:
    header = [words_of(name) + "?" * bool(re.search(r"\?|\]$", name)) for name in table.header]
    for each in formats:
        if isinstance(each, TableFormat) and (
            each.name == "surveymonkey" if table.has_two_headers else each.recognises(header)
        ):
            return each
    return None

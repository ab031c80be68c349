"""From files, folders or a data frame to each item's ratings, by whichever format they are in."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import Score

from .logs.choose import Chosen, Hint, UnknownName, as_options
from .logs.collect import Log
from .logs.plain import join_tables, open_table
from .logs.read import read_log
from .options import Reading
from .ratings import Ratings
from .scores.read import read_scores
from .sources import (
    Formats,
    Sources,
    file_format,
    known_formats,
    label_files,
    list_files,
    paths_of,
    table_format,
)
from .tables import Table, read_table
from .tables.text import read_bytes
from .wording import counted, listed

Read = tuple[Ratings, Chosen | None]

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet"}
#: Its files are told by their shape alone, so beside another tool's they are something else.
_BY_SHAPE = "nested"


def read_source(source: Sources, reading: Reading, hint: Hint | None = None) -> Read:
    """The ratings, and a log's rows too. A caller with its own `hint` gets the cases in full."""
    paths = paths_of(source)
    if len(paths) == 1 and (paths[0].is_fifo() or paths[0].is_char_device()):
        return _read_pipe(paths[0], reading, hint)
    reader = _Reader(source, paths, reading, known_formats(reading.plugins), hint)
    if reading.columns or reading.rows or reading.counts:
        return reader.read(as_table=True)
    if reading.votes:
        try:
            return reader.read(as_table=True)
        except InputError:
            if reader.is_log():
                return reader.read(as_table=False)
            raise
    try:
        return reader.read(as_table=False)
    except UnknownName:
        # The options may name the columns that the file has as a plain table.
        names = reading.item, reading.case, reading.rater, *reading.where
        if reading.value is not None or any(name and name.isdigit() for name in names):
            with suppress(InputError):
                return reader.read(as_table=True)
        raise


def _read_pipe(path: Path, reading: Reading, hint: Hint | None) -> Read:
    """A pipe can be read only once, and telling a file's format reads it too."""
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_bytes(read_bytes(path))
        try:
            ratings, chosen = read_source(copy, reading, hint)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from error
    notes = [note.replace(str(copy), str(path)) for note in ratings.notes]
    return attrs.evolve(ratings, source=str(path), notes=notes), chosen


@attrs.frozen
class _Reader:
    source: Sources
    paths: list[Path]
    reading: Reading
    formats: Formats
    hint: Hint | None

    @property
    def name(self) -> str:
        first, *others = self.paths
        return f"{first} and {len(others):,} more" if others else str(first)

    @property
    def keeps_cases(self) -> bool:
        return self.hint is not None

    def is_log(self) -> bool:
        return any(file_format(file, self.formats) for file in list_files(self.paths))

    def read(self, *, as_table: bool) -> Read:
        if not self.paths:
            frame = read_table(self.source, self.reading.header_row, sheet=self.reading.sheet)  # type: ignore[arg-type]
            return self._tables(frame.name, [frame], ["frame"], as_table)
        files = list_files(self.paths)
        tools = {} if as_table else {file: file_format(file, self.formats) for file in files}
        found = {tool.name: tool for tool in tools.values() if tool}
        if len(found) > 1:
            found.pop(_BY_SHAPE, None)
        if len(found) > 1:
            examples = {tool.name: file for file, tool in tools.items() if tool}
            kinds = ", ".join(f"{examples[name]} ({name})" for name in found)
            raise InputError(
                f"These are from different tools: {kinds}. Name only one tool's files."
            )
        chosen: Chosen | None
        if found:
            (tool,) = found.values()
            used = [file for file in files if tools[file] is tool]
            log = Log(tool, self.reading, contents=self.keeps_cases)
            for file, label in zip(used, label_files(used), strict=True):
                log.add(str(file), label, _lazily(tool.read, file))
            ratings, chosen = read_log(log, self.name, self.reading, self.hint or as_options)
        else:
            used = [f for f in files if f in self.paths or f.suffix.lower() in _TABLES]
            if not used:
                raise InputError(f"{self.name} holds no tables or logs. Check the folder.")
            tables = (open_table(file, self.reading, whole=self.keeps_cases) for file in used)
            ratings, chosen = self._tables(self.name, tables, label_files(used), as_table)
        if skipped := sorted(map(str, set(files) - set(used))):
            note = (
                f"Skipped {counted(len(skipped), 'other file')}: {listed(skipped, 2, whole=True)}."
            )
            ratings = attrs.evolve(ratings, notes=[*ratings.notes, note])
        return ratings, chosen

    def _tables(
        self, name: str, tables: Iterable[Table], labels: Sequence[str], as_table: bool
    ) -> Read:
        """They are opened one at a time."""
        first = next(rest := iter(tables))
        tool, tables = table_format(first, self.formats), chain([first], rest)
        if tool and tool.read and not as_table:
            log = Log(tool, self.reading, contents=self.keeps_cases)
            for table, label in zip(tables, labels, strict=True):
                if table_format(table, self.formats) is not tool:
                    raise InputError(f"{table.name} is unlike {first.name}. Name only one kind.")
                rows = (dict(zip(table.header, row, strict=True)) for _, row in table)
                log.add(table.name, label, _lazily(tool.read, rows))
            return read_log(log, name, self.reading, self.hint or as_options)
        if tool and tool.read and first.find("picked_from") is not None:
            raise InputError(
                f"{name} is from a run that chose each item's cases, so it cannot be read as a "
                "plain table. Leave out the options that name its columns."
            )
        table = join_tables(name, tables, labels, whole=self.keeps_cases) if labels[1:] else first
        return read_scores(table, self.reading, tool), None


def _lazily(read: Callable[[Any], Iterable[Score | str]], given: object) -> Iterator[Score | str]:
    """So that a format which returns a list fails where one that yields would."""
    yield from read(given)

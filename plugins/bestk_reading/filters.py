"""The rows of a table that count, and the cells in them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial, reduce
from itertools import compress, count, islice
from operator import iadd

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import TableFormat

from .cells.values import BadCell
from .columns.describe import Column, find_column, matches
from .columns.names import words_of
from .options import Reading
from .tables import Table, fold, is_number, tidy
from .wording import counted, listed, quoted, typed

Test = Callable[[str], bool]

_KIND = re.compile(r"(metric|scorer)( name)?")


def with_metric(table: Table, reading: Reading) -> Reading:
    """In a plain table, `--metric` names a column, or else the rows of a column "metric"."""
    if reading.metric is None:
        return reading
    if table.find(reading.metric) is None:
        for name in table.header:
            if _KIND.fullmatch(words_of(name)):
                where = {**reading.where, name: reading.metric}
                return attrs.evolve(reading, metric=None, where=where)
    find_column(table, reading.metric, "--metric")
    return attrs.evolve(reading, metric=None, value=reading.metric)


class Selection:
    """The rows that `--where` keeps, less those that the exporting tool marks as not counting."""

    def __init__(self, table: Table, reading: Reading, tool: TableFormat | None) -> None:
        self.table = table
        #: By column: what leaves rows out, and the test of a cell.
        self._filters: dict[int, tuple[str, Test]] = {}
        status = tool.status if tool and tool.drops_marked else None
        if tool and status and (index := table.find(status)) is not None:
            cause = f"The column {quoted(table.header[index])}"
            self._filters[index] = cause, cache(partial(_is_none_of, tool.marks))
        for name, globs in reading.where.items():
            test = cache(partial(_matches_any, globs))
            self._filters[find_column(table, name, "--where")] = "--where", test
        self._left_out: Counter[str] = Counter()

    def leave_out(self, column: Column, summaries: frozenset[str]) -> None:
        cause = f"As a summary, {listed(sorted(summaries))} in {column}"
        self._filters.setdefault(column.index, (cause, cache(partial(_is_none_of, summaries))))

    def refuse_mixtures(self, columns: Sequence[Column], used: Collection[Column | None]) -> None:
        """Scores of several kinds must not be averaged, unless --where asks for them."""
        for column in columns:
            is_free = column not in used and column.index not in self._filters
            is_filter = column.words == "filter" and "doc_id" in self.table.header
            if is_free and column.holds_text and (is_filter or _KIND.fullmatch(column.words)):
                kinds = [
                    text for text in dict.fromkeys(map(tidy, self.count_texts([column]))) if text
                ]
                if len(kinds) > 1:
                    raise InputError(
                        f"{self.table.name} has several values of {column} ({listed(kinds, 12)}), "
                        "which bestk does not average. Choose, as with "
                        f"--where {typed(f'{column.name}={kinds[0]}')}."
                    )

    def chunks(self, *, numbered: bool = False) -> Iterator[list[str]]:
        """Many rows at a time, end to end. If `numbered`, a row's number is its last cell."""
        width, is_empty = len(self.table.header) + numbered, True
        self._left_out.clear()
        for cells in self._numbered_chunks() if numbered else self.table.chunks():
            for index, (cause, is_wanted) in self._filters.items():
                wanted = list(map(is_wanted, cells[index::width]))
                self._left_out[cause] += wanted.count(False)
                cells = reduce(iadd, compress(split_rows(cells, width), wanted), [])
            if cells:
                is_empty = False
                yield cells
        if is_empty:
            raise self._nothing_left()

    def _numbered_chunks(self) -> Iterator[list[str]]:
        numbers, width = map(str, count(1)), len(self.table.header)
        for cells in self.table.chunks():
            rows = (row for row in split_rows(cells, width) if "".join(row).strip())
            yield [cell for row in rows for cell in (*row, next(numbers))]

    def _nothing_left(self) -> InputError:
        index = next(reversed(self._filters))
        held = listed(list(dict.fromkeys(row[index] for _, row in self.table)), 4)
        return InputError(
            f"No row of {self.table.name} counts and matches --where. Check the pattern: "
            f"{quoted(self.table.header[index])} holds {held}."
        )

    def notes(self) -> list[str]:
        """What the last pass left out."""
        return [f"{why} left out {counted(n, 'row')}." for why, n in self._left_out.items() if n]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """With their lines. This is the slow way, for messages."""
        for line, row in self.table:
            if all(is_wanted(row[index]) for index, (_, is_wanted) in self._filters.items()):
                yield line, row

    def count_texts(self, columns: Sequence[Column]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for cells in self.chunks():
            for column in columns:
                counts.update(cells[column.index :: len(self.table.header)])
        return counts

    def locate(self, bad: BadCell, columns: Sequence[Column]) -> InputError:
        """The fault, with the first line on which one of these columns has that cell."""
        line, column = next(
            (line, column)
            for line, row in self.rows()
            for column in columns
            if tidy(row[column.index]) == bad.text
        )
        name = f"column {column}" if column.name else column
        message = f"{self.table.place(line)}: {quoted(bad.text)} in {name} {bad.fault}"
        (first_line, first), *below = islice(self.table, 50)
        is_words = not any(is_number(first[each.index]) for each in columns)
        is_unique = all(tidy(row[column.index]) != bad.text for _, row in below)
        if line == first_line and is_words and is_unique and self.table.has_free_form:
            message += f" If this row names the columns, add --header-row {self.table.first_row}."
        return InputError(message)


def split_rows(cells: list[str], width: int) -> Iterator[tuple[str, ...]]:
    return zip(*[iter(cells)] * width, strict=True)


def _matches_any(globs: tuple[str, ...], text: str) -> bool:
    return any(matches(text, glob) for glob in globs)


def _is_none_of(texts: frozenset[str], text: str) -> bool:
    return fold(text) not in texts
